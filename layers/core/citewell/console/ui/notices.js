// Ways to tell the user how things stand.

import { h } from "./dom.js";
import { capitalized, number } from "./format.js";

const MOST_LISTED = 100;
const TONES = {
  good: ["ready", "succeeded", "completed", "active"],
  busy: ["pending", "processing", "searchable", "queued", "running"],
  bad: ["failing", "failed"],
};

export const failure = (...content) => h("div.notice.bad", { role: "alert" }, content);
export const warning = (...content) => h("div.notice.warn", content);
export const success = (...content) => h("div.notice.good", content);

export function badge(status) {
  const tone = Object.keys(TONES).find((tone) => TONES[tone].includes(status)) ?? "plain";
  return h(`span.badge.${tone}`, capitalized(status));
}

/** A list that scrolls, and leaves out the end of a very long one. */
export function someOf(lines) {
  const rest = lines.length - MOST_LISTED;
  const shown = [...lines.slice(0, MOST_LISTED), ...(rest > 0 ? [`and ${number(rest)} more`] : [])];
  return h(
    "ul",
    { tabindex: lines.length > 3 && 0 },
    shown.map((line) => h("li", line)),
  );
}

export const emptyState = (title, text, action) => h("div.empty", h("h2", title), h("p.muted", text), action);

/** Without a fraction, the bar shows that work goes on for an unknown time. */
export function progress(label, fraction) {
  return h("div.progress", h("p", label), h("progress", { value: fraction, "aria-label": label }));
}

/** For screen readers. */
export function announce(text) {
  const announcer = document.getElementById("announcer");
  if (announcer.textContent !== text) announcer.textContent = text;
}

/** For a failure that has no place of its own on the page. */
export function toast(text) {
  const notice = h("div.notice.bad.spread", text, h("button.quiet", { onclick: () => notice.remove() }, "Dismiss"));
  document.getElementById("toasts").replaceChildren(notice);
  addEventListener("hashchange", () => notice.remove(), { once: true });
  return notice;
}
