// Keeps the parts of a page that have data-refresh up to date, by fetching the page again.
import { noteAnswer } from "./outage.js";
import { fetchPage } from "./server.js";

const SCROLLERS = ".table, .bracket, .events";

function isInUse(part) {
  const selection = getSelection();
  const hasSelection = !selection.isCollapsed && part.contains(selection.anchorNode);
  return hasSelection || part.querySelector(":focus-visible, [aria-busy]");
}

function swap(part, fresh) {
  const places = [...part.querySelectorAll(SCROLLERS)].map((each) => [
    each.scrollLeft,
    each.scrollTop,
  ]);
  part.replaceWith(fresh);
  fresh.querySelectorAll(SCROLLERS).forEach((each, index) => {
    each.scrollTo(...(places[index] ?? [0, 0]));
  });
}

export function keepFresh(signal, enhance) {
  const sources = new Map();
  const parts = () => [...document.querySelectorAll("[data-refresh]")];

  const refresh = async () => {
    if (document.hidden) return plan();
    const { status, page } = await fetchPage();
    if (signal.aborted) return;
    noteAnswer(status);
    for (const part of status === 200 ? parts() : []) {
      const fresh = page.getElementById(part.id);
      if (fresh && fresh.outerHTML !== sources.get(part.id) && !isInUse(part)) {
        sources.set(part.id, fresh.outerHTML);
        swap(part, fresh);
        enhance(fresh);
      }
    }
    plan();
  };

  const plan = () => {
    const seconds = parts().map((part) => Number(part.dataset.refresh));
    if (seconds.length) setTimeout(refresh, 1000 * Math.min(...seconds));
  };
  plan();
}
