// Asking the server for pages, sending it forms, and listening to it.

const RETRY_MS = 5000;

async function parsed(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

export async function fetchPage(address = location.href) {
  const response = await fetch(address);
  return response.ok ? parsed(response) : null;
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
    source.onerror = () => {
      if (source.readyState !== EventSource.CLOSED) return;
      onRefused();
      retry = setTimeout(open, RETRY_MS);
    };
  };
  document.addEventListener("visibilitychange", open, { signal });
  signal.addEventListener("abort", close);
  open();
}
