// Asking the server for pages, sending it forms, and listening to it.
import { noteAnswer } from "./outage.js";

const RETRY_MS = 5000;

async function parsed(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/** This page as it is now. The status is 0 if the arena cannot be reached. */
export async function fetchPage() {
  try {
    const response = await fetch(location.href);
    return { status: response.status, page: await parsed(response) };
  } catch {
    return { status: 0 };
  }
}

/** Gives where to go, a page to show, or neither. A refusal is thrown, in the arena's words. */
export async function post(address, body) {
  const headers = { "x-csrf-token": document.querySelector("meta[name=csrf]").content };
  const response = await fetch(address, { method: "POST", headers, body }).catch(() => {
    throw new Error("the arena cannot be reached; try again shortly");
  });
  if (response.redirected) return { address: response.url };
  if (response.status === 204) return {};
  const page = await parsed(response);
  if (response.ok) return { page };
  throw new Error(page.querySelector("#cause")?.textContent ?? `error ${response.status}`);
}

/** Listens while the tab is in view: a browser has only six connections to a site. */
export function listen(address, onEvent, onRefused, signal) {
  let source;
  let retry;
  const close = () => {
    source?.close();
    clearTimeout(retry);
  };
  const open = () => {
    close();
    if (document.hidden || signal.aborted) return;
    source = new EventSource(address);
    source.onmessage = (event) => onEvent(JSON.parse(event.data));
    source.onopen = () => noteAnswer(200);
    source.onerror = () => {
      const isRefused = source.readyState === EventSource.CLOSED;
      noteAnswer(isRefused ? 200 : 0);
      if (!isRefused) return;
      onRefused();
      retry = setTimeout(open, RETRY_MS);
    };
  };
  document.addEventListener("visibilitychange", open, { signal });
  signal.addEventListener("abort", close);
  open();
}
