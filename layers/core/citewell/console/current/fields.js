// Parts of the forms for connectors and watches.

import { h } from "../ui/dom.js";
import { field } from "../ui/forms.js";

/** The reverse of `namesIn`. */
export const asNames = (names) => (names ?? []).map((one) => (one.includes(",") ? `"${one}"` : one)).join(", ");

export const textField = (label, name, value, hint, attributes = {}) =>
  field(label, h("input", { name, value, autocapitalize: "none", spellcheck: "false", ...attributes }), hint);

/** `options` maps each value to its label. */
export function select(name, options, chosen) {
  const option = ([value, label]) => h("option", { value, selected: value === String(chosen) }, label);
  return h("select", { name }, Object.entries(options).map(option));
}

/** Shows each part only while the control has the value that it stands under. A hidden part's fields are not sent. */
export function partsFor(control, parts) {
  const sets = Object.entries(parts).map(([values, content]) => [values.split(" "), h("fieldset.stack", content)]);
  function show() {
    for (const [values, set] of sets) set.hidden = set.disabled = !values.includes(control.value);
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
