// Numbers, sizes and times, as people read them.

import { h } from "./dom.js";

const SPANS = { day: 86_400, hour: 3600, minute: 60 };
const relative = new Intl.RelativeTimeFormat("en");

export const number = (value) => value.toLocaleString("en");
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
/** An estimate is never shown as a certainty. */
export const percent = (chance) => `${Math.min(99, Math.max(1, Math.round(100 * chance)))}%`;
export const capitalized = (word) => word[0].toUpperCase() + word.slice(1);
export const shortPath = (path) => path.replace(/^\//, "");

export function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(bytes || 1) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["B", "KB", "MB", "GB", "TB"][power]}`;
}

function fromNow(iso) {
  const seconds = (new Date(iso) - Date.now()) / 1000;
  const unit = Object.keys(SPANS).find((unit) => Math.abs(seconds) >= SPANS[unit]);
  const near = seconds > 2 ? "within a minute" : "just now";
  return unit ? relative.format(Math.trunc(seconds / SPANS[unit]), unit) : near;
}

export const when = (iso) =>
  iso ? h("time.aging", { datetime: iso, title: new Date(iso).toLocaleString() }, fromNow(iso)) : "Never";

/** A page is drawn again only when its data changes, and times age without that. */
export function ageTimes() {
  for (const time of document.querySelectorAll("time.aging")) {
    const text = fromNow(time.dateTime);
    if (time.textContent !== text) time.textContent = text;
  }
}
