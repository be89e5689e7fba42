// Keeps a page that is marked data-live up to date. Every page also works without this script.
"use strict";

const period = 2000;
const main = () => document.querySelector("main");
const atEnd = (box) => box.scrollHeight - box.scrollTop - box.clientHeight < 24;
let shown = main().innerHTML;

function followLog() {
  const log = document.getElementById("log");
  if (log) log.scrollTop = log.scrollHeight;
}

// Replacing the page under someone who is selecting text, or reading back in a log, loses their place.
function reading() {
  const log = document.getElementById("log");
  return !getSelection().isCollapsed || (log && !atEnd(log));
}

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(30000) });
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
  if (fresh.innerHTML === shown || reading()) return;
  shown = fresh.innerHTML;

  const kept = [...main().querySelectorAll("[id]")].map(({ id, open, scrollLeft }) => ({ id, open, scrollLeft }));
  const focused = document.activeElement.getAttribute("href");
  main().replaceWith(fresh);
  for (const { id, ...state } of kept) Object.assign(document.getElementById(id) ?? {}, state);
  if (focused) fresh.querySelector(`a[href="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  followLog();
}

async function watch() {
  while (main().hasAttribute("data-live")) {
    await new Promise((wake) => setTimeout(wake, period));
    if (document.hidden) continue;
    document.getElementById("stale").hidden = await refresh().then(() => true, () => false);
  }
}

followLog();
watch();
