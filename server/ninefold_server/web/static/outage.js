// Says when a page has stopped following the arena, or a frozen one would pass for a live one.
import { html } from "./dom.js";

function words(status) {
  if (status !== 401) return "This page cannot be updated just now. It keeps trying.";
  return [
    "You are signed out, so this page is not updated. ",
    html("a", { href: "/sign-in" }, "Sign in"),
  ];
}

/** Takes the status of the latest answer, or 0 if none came. */
export function noteAnswer(status) {
  const shown = document.querySelector(".outage");
  if (shown?.dataset.answer === String(status)) return;
  shown?.remove();
  if (status === 200) return;
  const attributes = { class: "notice outage", role: "status", "data-answer": status };
  document.body.append(html("p", attributes, words(status)));
}
