// Polls the page and updates the element #live for as long as it has data-refresh, in milliseconds.
// While polling fails, #live has the attribute data-stale and #stale-notice gives the cause.

import { morphElement } from "./morph.js";
import { formatTime, localizeTimes } from "./times.js";

const REQUEST_TIMEOUT_MS = 15_000;
const MAX_BACKOFF_FACTOR = 6;
// How long each event suspends updates. Nothing may move during a click, and both clicks of a
// double click must send one CSRF token, by which the server deduplicates them.
const SUSPENSION_MS = { pointerdown: 3000, pointerup: 500, pointercancel: 0, submit: 10_000 };

const region = document.getElementById("live");
const notice = document.getElementById("stale-notice");
let updatedAt = new Date();
let unchangedCount = 0;
let previousMarkup = "";
let suspendedUntil = 0;
let isSubmitting = false;
let interruptSleep = () => {};

class RefreshError extends Error {}

function sleep(milliseconds) {
  return new Promise((resolve) => {
    interruptSleep = resolve;
    setTimeout(resolve, milliseconds);
  });
}

function suspendUpdates({ type }) {
  isSubmitting = type === "submit" || (isSubmitting && performance.now() < suspendedUntil);
  if (type === "submit" || !isSubmitting) suspendedUntil = performance.now() + SUSPENSION_MS[type];
}

// Returns the current #live from the server. Throws if the response has none.
async function fetchRegion() {
  const response = await fetch(location.href, {
    cache: "no-store",
    headers: { "Live-Refresh": "1" },
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  });
  if (response.status >= 500) throw new RefreshError(`The site answers with error ${response.status}.`);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const source = page.getElementById("live");
  if (response.ok && source) return source;
  if (document.querySelector(".who") && page.querySelector(".top") && !page.querySelector(".who")) {
    throw new RefreshError("You are signed out.");
  }
  throw new RefreshError("The site no longer shows it to you.");
}

function updateRegion(source) {
  // The CSRF token differs in every response, so it does not count as a change.
  const markup = source.innerHTML.replace(/<input type="hidden"[^>]*>/g, "");
  unchangedCount = markup === previousMarkup ? unchangedCount + 1 : 0;
  previousMarkup = markup;
  localizeTimes(source);
  morphElement(region, source);
  updatedAt = new Date();
  notice.hidden = true;
  // The message that the job has started is obsolete once the job has ended.
  if (!region.dataset.refresh) document.querySelector("main > :is(.success, .info)[role=status]")?.remove();
}

function markStale(error) {
  const cause = error instanceof RefreshError ? error.message : "The site does not answer.";
  const message = `This page is out of date: it is from ${formatTime(updatedAt)}. ${cause}`;
  // Screen readers announce every write to an alert.
  if (notice.firstElementChild.textContent !== message) notice.firstElementChild.textContent = message;
  notice.hidden = false;
  region.dataset.stale = "";
  unchangedCount += 1;
}

if (region) {
  for (const type of Object.keys(SUSPENSION_MS)) region.addEventListener(type, suspendUpdates);
  document.addEventListener("visibilitychange", () => interruptSleep());
  window.addEventListener("online", () => interruptSleep());
  notice.querySelector("button").addEventListener("click", () => location.reload());
}

while (region?.dataset.refresh) {
  await sleep(region.dataset.refresh * Math.min(1.2 ** unchangedCount, MAX_BACKOFF_FACTOR));
  if (document.hidden) continue;
  try {
    const source = await fetchRegion();
    while (performance.now() < suspendedUntil) await sleep(100);
    updateRegion(source);
  } catch (error) {
    markStale(error);
  }
}
