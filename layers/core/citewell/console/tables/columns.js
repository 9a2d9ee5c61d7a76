// The form that names a table's columns, and starts it.

import { api } from "../api.js";
import { prefixField, scopeIn } from "../research/scope.js";
import { session, tableMode } from "../session.js";
import { h } from "../ui/dom.js";
import { asNames, namesIn, partsFor, select, textField } from "../ui/fields.js";
import { button, field, form } from "../ui/forms.js";
import { icon, iconButton } from "../ui/icons.js";

const TYPES = {
  "": "Automatic",
  text: "Text",
  number: "Number",
  date: "Date",
  duration: "Duration",
  boolean: "Yes or no",
  choice: "One of a few",
  list: "List",
  place: "Place",
  parties: "Parties",
  formula: "Formula",
};

function columnFields({ name, question, type, options, formula }, remove) {
  const kind = select("type", TYPES, formula ? "formula" : type);
  const required = (attributes) => h("input", { required: true, autocomplete: "off", ...attributes });
  const asking = required({ name: "question", value: formula ?? question, maxlength: 1000 });
  const asked = field("Question", asking);
  function label() {
    const isFormula = kind.value === "formula";
    asked.firstChild.textContent = isFormula ? "Formula" : "Question";
    asking.placeholder = isFormula ? "start + term" : "How long does it last?";
  }
  kind.addEventListener("change", label);
  label();
  return h(
    "fieldset.column",
    field("Name", required({ name: "name", value: name, maxlength: 100, placeholder: "Term" })),
    asked,
    field("Type", kind),
    iconButton("close", "Remove column", (control) => remove(control.closest("fieldset"))),
    partsFor(kind, { choice: textField("Options", "options", asNames(options), "Use commas.", { required: true }) }),
  );
}

function columnIn({ elements }) {
  const [name, question, type] = ["name", "question", "type"].map((part) => elements.namedItem(part).value.trim());
  if (type === "formula") return { name, formula: question };
  return {
    name,
    question,
    type: type || undefined,
    options: type === "choice" ? namesIn(elements.namedItem("options").value) : undefined,
  };
}

/** The fields of some columns, and `read` for what they hold. */
export function columnList(columns) {
  const list = h("fieldset.stack", { name: "columns", "aria-label": "Columns" });
  const adding = button([icon("plus"), "Add a column"], () => add({}).querySelector("input").focus());

  function renumber() {
    for (const [index, column] of [...list.children].entries()) {
      Object.assign(column, { name: `columns[${index}]`, ariaLabel: `Column ${index + 1}` });
      column.querySelector("button").disabled = list.children.length === 1;
    }
    adding.disabled = list.children.length >= session.info.limits.max_table_columns;
  }

  function add(column) {
    const added = list.appendChild(columnFields(column, remove));
    renumber();
    return added;
  }

  function remove(column) {
    column.remove();
    renumber();
    adding.focus();
  }

  (columns ?? [{}]).forEach(add);
  return { element: h("div.stack.column-list", list, h("div", adding)), read: () => [...list.children].map(columnIn) };
}

async function requireFiles(collection, { filter, principals }) {
  if (!filter && !collection.guarded) return;
  const query = { limit: 1, path_prefix: filter?.value, principals };
  if ((await api.get(`${collection.path}/files`, { query })).items.length) return;
  const which = [
    filter && `has a path that starts with ${filter.value}`,
    principals && "may be seen by these principals",
  ];
  throw new Error(`No file ${which.filter(Boolean).join(" and ")}, so the table would be empty.`);
}

/** `earlier` is the request of the table that the page opens with, if any. */
export function columnsForm(collection, start, earlier) {
  const list = columnList(earlier?.columns);
  const hasOwnFilter = earlier?.filter && !(earlier.filter.field === "path" && earlier.filter.op === "prefix");

  async function submit(data) {
    const scope = scopeIn(collection, data);
    await requireFiles(collection, scope);
    // A filter that came through the API has no field here, and must not get lost.
    const filters = [hasOwnFilter && earlier.filter, scope.filter].filter(Boolean);
    const filter = filters.length > 1 ? { and: filters } : filters[0];
    const [query, columns] = [data.get("query").trim() || undefined, list.read()];
    await start({ mode: tableMode().name, query, columns, ...scope, filter });
    element.open = false;
    summary.textContent = "Change the columns";
    summary.focus();
  }

  list.element.querySelector("input").toggleAttribute("data-start", !earlier);
  const summary = h("summary", earlier ? "Change the columns" : "Name the columns");
  const which = { placeholder: "All files", spellcheck: "true" };
  const element = h(
    "details.card.columns",
    { open: !earlier },
    summary,
    form(
      submit,
      h(
        "p.muted",
        "Each file gets a row, and each cell a quote. Cells that were read before are not read or billed again.",
      ),
      list.element,
      h("div.pair", textField("Only files about", "query", earlier?.query, null, which), prefixField(earlier?.filter)),
      collection.principalsField("Only files that they may see are read."),
      h("div.row.end", h("button.primary", { type: "submit" }, "Build the table")),
    ),
  );
  return element;
}
