// The dialog that makes a condition on a table's rows. Each type of column offers what it can be compared by.

import { operatorName } from "../research/scope.js";
import { formDialog } from "../ui/dialogs.js";
import { fill, h } from "../ui/dom.js";
import { select } from "../ui/fields.js";
import { field } from "../ui/forms.js";
import { formOf, worded } from "./values.js";

const [EQUALITY, ORDER] = [
  ["eq", "ne"],
  ["gt", "gte", "lt", "lte"],
];
const OPERATORS = {
  text: ["mentions", ...EQUALITY, "prefix"],
  number: [...ORDER, ...EQUALITY],
  date: [...ORDER, ...EQUALITY],
  duration: [...ORDER, ...EQUALITY],
  boolean: ["eq"],
  choice: EQUALITY,
  list: ["mentions", "contains"],
  path: ["prefix"],
};
const PRESENCE = { filled: "is filled", blank: "is blank" };
const UNITS = { "P#Y": "years", "P#M": "months", "P#W": "weeks", "P#D": "days", "PT#H": "hours", "PT#M": "minutes" };

export function condition(column, op, value) {
  const name = column.type === "path" ? "path" : `cells.${column.name}`;
  if (op in PRESENCE)
    return { filter: { field: name, op: "exists", value: op === "filled" }, label: `${column.name} ${PRESENCE[op]}` };
  const label = `${column.name} ${operatorName(op, column.type === "date")} ${worded(column.type, { value })}`;
  return { filter: { field: name, op, value }, label };
}

/** The fields for a value, and how to read it from them. */
function valueFields({ type, options }) {
  const input = (attributes) => field("Value", h("input", { name: "value", required: true, ...attributes }));
  const among = (options) => field("Value", select("value", options));
  switch (type) {
    case "number":
      return [input({ type: "number", step: "any" }), Number];
    case "date":
      return [input({ type: "date" }), String];
    case "duration":
      return [
        h("div.pair", input({ type: "number", step: "any", min: 0 }), field("Unit", select("unit", UNITS))),
        (amount, data) => data.get("unit").replace("#", Number(amount)),
      ];
    case "boolean":
      return [among({ yes: "Yes", no: "No" }), (word) => word === "yes"];
    case "choice":
      return [among(Object.fromEntries(options.map((option) => [option, option]))), String];
    default:
      return [input(), (text) => (type === "path" ? text.trim().replace(/^\/?/, "/") : text.trim())];
  }
}

export function askCondition(columns) {
  const offered = [...columns, { name: "File", type: "path" }];
  const which = select(
    "field",
    offered.map((column) => column.name),
  );
  const [operator, value] = [h("select", { name: "op" }), h("fieldset")];
  let read;

  operator.onchange = () => (value.hidden = value.disabled = operator.value in PRESENCE);
  which.onchange = () => {
    const { type } = offered[which.value];
    const names = OPERATORS[formOf(type)].map((op) => [op, operatorName(op, type === "date")]);
    const all = [...names, ...(type === "path" ? [] : Object.entries(PRESENCE))];
    fill(
      operator,
      all.map(([op, name]) => h("option", { value: op }, name)),
    );
    let fields;
    [fields, read] = valueFields(offered[which.value]);
    fill(value, fields);
    operator.onchange();
  };
  which.onchange();

  const submit = (data) =>
    condition(offered[which.value], operator.value, data.has("value") && read(data.get("value"), data));
  return formDialog(
    { title: "Filter the rows", action: "Apply", submit },
    h("div.pair", field("Column", which), field("Comparison", operator)),
    value,
  );
}
