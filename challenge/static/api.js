// The API's page: filters routes, opens linked entries, copies commands and sends requests.

const filter = document.getElementById("filter");
const token = document.getElementById("token");

function createElement(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  let matchCount = 0;
  for (const section of document.querySelectorAll(".api-section")) {
    for (const entry of section.querySelectorAll("details")) {
      const text = entry.textContent.toLowerCase();
      entry.hidden = !words.every((word) => text.includes(word));
      if (!entry.hidden) matchCount += 1;
    }
    section.hidden = !section.querySelector("details:not([hidden])");
  }
  document.getElementById("match-count").textContent = words.length ? `Matches: ${matchCount}` : "";
}

function revealEntry(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  if (target.closest("[hidden]")) {
    filter.value = "";
    applyFilter();
  }
  if (target.matches("details")) target.open = true;
  target.scrollIntoView();
}

async function copyCommand(button) {
  const command = button.parentElement.previousElementSibling;
  getSelection().selectAllChildren(command);
  // Browsers provide the clipboard only over HTTPS and on loopback.
  await navigator.clipboard?.writeText(command.textContent);
  button.nextElementSibling.textContent = navigator.clipboard ? "Copied." : "Selected. Press Ctrl-C.";
}

function buildRequest(form) {
  const { method, mediaType } = form.dataset;
  let { path } = form.dataset;
  const query = new URLSearchParams();
  const headers = new Headers(token.value.trim() ? { Authorization: `Bearer ${token.value.trim()}` } : {});
  let body = mediaType === "multipart/form-data" ? new FormData() : undefined;
  for (const { name, value, files, dataset } of form.querySelectorAll("[data-location]")) {
    if (!value) continue;
    if (dataset.location === "path") path = path.replace(`{${name}}`, encodeURIComponent(value));
    else if (dataset.location === "query") query.set(name, value);
    else if (dataset.location === "header") headers.set(name, value);
    else if (dataset.location === "form") for (const item of files ?? [value]) body.append(name, item);
    else {
      body = files ? files[0] : value;
      headers.set("Content-Type", mediaType);
    }
  }
  // Without cookies, the response is the one that a script with this token gets.
  return new Request(query.size ? `${path}?${query}` : path, { method, headers, body, credentials: "omit" });
}

async function renderBody(response) {
  if (response.status === 204) return "";
  const disposition = response.headers.get("Content-Disposition");
  if (!disposition && response.headers.get("Content-Type")?.includes("json")) {
    return createElement("pre", { textContent: JSON.stringify(await response.json(), null, 2), tabIndex: 0 });
  }
  const download = disposition?.match(/filename="(.+?)"/)?.[1] ?? "response";
  const href = URL.createObjectURL(await response.blob());
  return createElement("a", { href, download, textContent: `Save ${download}` });
}

async function sendRequest(event) {
  event.preventDefault();
  const form = event.target;
  const [button, output] = [form.querySelector("button"), form.querySelector("output")];
  button.disabled = true;
  try {
    const response = await fetch(buildRequest(form));
    const className = `tag ${response.ok ? "done" : "failed"}`;
    output.replaceChildren(createElement("span", { className, textContent: response.status }), " ", await renderBody(response));
  } catch (error) {
    output.textContent = `The request failed: ${error.message}`;
  } finally {
    button.disabled = false;
  }
}

filter.addEventListener("input", applyFilter);
for (const form of document.querySelectorAll("form[data-path]")) form.addEventListener("submit", sendRequest);
for (const button of document.querySelectorAll("[data-copy]")) button.addEventListener("click", () => copyCommand(button));
for (const link of document.querySelectorAll('main a[href^="#"]')) link.addEventListener("click", () => revealEntry(link.hash));
window.addEventListener("hashchange", () => revealEntry(location.hash));
revealEntry(location.hash);
