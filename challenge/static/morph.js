// Updates a DOM tree in place, so that unchanged elements keep focus, selection and scroll position.

const KEYED = "[id], a[href], form";

// The key of a link or form is its target, so that an update never retargets a control.
function getKey(node) {
  if (!node.matches?.(KEYED)) return null;
  const fields = [...node.querySelectorAll("[type=hidden]:not([name=csrfmiddlewaretoken])")];
  const values = node.matches("form") ? fields.map(({ name, value }) => [name, value]) : [];
  return JSON.stringify([...["id", "href", "action"].map((name) => node.getAttribute(name)), values]);
}

function describeNode(node) {
  const descendantKeys = new Set([...(node.querySelectorAll?.(KEYED) ?? [])].map(getKey));
  return { node, signature: `${node.nodeName} ${getKey(node)}`, descendantKeys };
}

// Returns a Map from children of `source` to the children of `target` that they update.
// Children with the most keyed descendants in common are paired first, and the rest in order.
function matchChildren(target, source) {
  const candidates = Map.groupBy([...target.childNodes].map(describeNode), (child) => child.signature);
  const pairs = [...source.childNodes].map(describeNode).flatMap((child) =>
    (candidates.get(child.signature) ?? []).map(({ node, descendantKeys }) => ({
      sourceNode: child.node,
      targetNode: node,
      sharedCount: [...descendantKeys].filter((key) => child.descendantKeys.has(key)).length,
    })),
  );
  const matches = new Map();
  const matchedTargets = new Set();
  for (const { sourceNode, targetNode } of pairs.sort((a, b) => b.sharedCount - a.sharedCount)) {
    if (matches.has(sourceNode) || matchedTargets.has(targetNode)) continue;
    matches.set(sourceNode, targetNode);
    matchedTargets.add(targetNode);
  }
  return matches;
}

function copyAttributes(target, source) {
  for (const name of new Set([...target.getAttributeNames(), ...source.getAttributeNames()])) {
    const value = source.getAttribute(name);
    // The user, not the server, opens and closes a <details>.
    if (name === "open" || value === target.getAttribute(name)) continue;
    if (value === null) target.removeAttribute(name);
    else target.setAttribute(name, value);
  }
}

function morphNode(target, source) {
  if (target.isEqualNode(source)) return;
  if (target.nodeType !== Node.ELEMENT_NODE) {
    target.nodeValue = source.nodeValue;
    return;
  }
  copyAttributes(target, source);
  const matches = matchChildren(target, source);
  const retained = new Set(matches.values());
  for (const child of [...target.childNodes]) if (!retained.has(child)) child.remove();
  for (const [index, sourceChild] of [...source.childNodes].entries()) {
    const child = matches.get(sourceChild) ?? sourceChild;
    if (child !== sourceChild) morphNode(child, sourceChild);
    if (child !== target.childNodes[index]) target.insertBefore(child, target.childNodes[index] ?? null);
  }
}

// Makes `target` equal to `source`, whose nodes it may take.
export function morphElement(target, source) {
  const focused = document.activeElement;
  morphNode(target, source);
  // Reordering an element blurs it.
  if (focused?.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
}
