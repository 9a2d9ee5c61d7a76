// Kinds of field, and how to read what was typed in them.

import { h } from "./dom.js";
import { field } from "./forms.js";

/** Reads names that commas part. A name with a comma in it stands in double quotes. */
export function namesIn(text) {
  const found = [...text.matchAll(/\s*"([^"]*)"|([^,]+)/g)].map(([, quoted, bare]) => quoted ?? bare.trim());
  return found.filter(Boolean);
}

/** The reverse of `namesIn`. */
export const asNames = (names) => (names ?? []).map((one) => (one.includes(",") ? `"${one}"` : one)).join(", ");

/** A typed path as the server stores it, so that `./policies` and `/policies` are seen to be one. */
export const pathIn = (text) => `/${text.trim()}`.normalize().replace(/[\\/](?:\.?[\\/])*/g, "/");

export const textField = (label, name, value, hint, attributes = {}) =>
  field(label, h("input", { name, value, autocapitalize: "none", spellcheck: "false", ...attributes }), hint);

/** `options` maps each value to its label. */
export function select(name, options, chosen) {
  const option = ([value, label]) => h("option", { value, selected: value === String(chosen) }, label);
  return h("select", { name }, Object.entries(options).map(option));
}

/** Shows each part only while a select or radio group has a value that it stands under. Hidden fields are not sent. */
export function partsFor(control, parts) {
  const sets = Object.entries(parts).map(([values, content]) => [values.split(" "), h("fieldset.stack", content)]);
  function show() {
    const { value } = control.querySelector(":checked");
    for (const [values, set] of sets) set.hidden = set.disabled = !values.includes(value);
  }
  control.addEventListener("change", show);
  show();
  return sets.map(([, set]) => set);
}

export function jsonField(label, name, value, hint) {
  const text = Object.keys(value ?? {}).length ? JSON.stringify(value, null, 1) : "";
  return field(label, h("textarea.mono", { name, rows: 3, spellcheck: "false" }, text), hint);
}

export function objectIn(text, label) {
  try {
    const value = text.trim() ? JSON.parse(text) : {};
    if (value?.constructor === Object) return value;
  } catch {
    // The message below says it better than the parser's.
  }
  throw new Error(`${label} must be a JSON object, such as {"name": "value"}.`);
}
