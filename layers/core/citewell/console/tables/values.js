// A cell's value, as people read it.

import { counted } from "../ui/format.js";

const DATE_UNITS = { Y: "year", M: "month", W: "week", D: "day" };
const TIME_UNITS = { H: "hour", M: "minute", S: "second" };

function duration(iso) {
  const parts = (text = "", units) =>
    [...text.matchAll(/([\d.]+)([A-Z])/g)].map(([, amount, unit]) => counted(Number(amount), units[unit]));
  const [date, time] = iso.split("T");
  return [...parts(date, DATE_UNITS), ...parts(time, TIME_UNITS)].join(" ");
}

function amount(value, unit) {
  // 2025 may be a year.
  const useGrouping = Boolean(unit) || Math.abs(value) >= 10_000;
  const digits = Math.abs(value).toLocaleString("en", { useGrouping, maximumSignificantDigits: 17 });
  const sign = value < 0 ? "−" : "";
  if (/\p{Sc}$/u.test(unit ?? "")) return sign + unit + digits;
  return sign + digits + (!unit || unit === "%" ? (unit ?? "") : ` ${unit}`);
}

/** A place is compared and shown as a text, and parties as a list. */
export const formOf = (type) => ({ place: "text", parties: "list" })[type] ?? type;

export const isCorrected = (row, { name }) => row.cells[name]?.status === "corrected" || row.emptied?.includes(name);

export const isDoubtful = (cell) => cell?.status === "doubtful" || Boolean(cell?.doubtful_inputs?.length);

export function worded(type, { value, unit }) {
  if (type === "boolean") return value ? "Yes" : "No";
  if (type === "number") return amount(value, unit);
  if (type === "duration") return duration(value);
  return Array.isArray(value) ? value.join("; ") || "None" : value;
}
