// What narrows a run: the field that sets it, and the words that show it.

import { h } from "../ui/dom.js";
import { asNames, pathIn, textField } from "../ui/fields.js";
import { counted, shortPath } from "../ui/format.js";

const OPERATORS = {
  eq: "is",
  ne: "is not",
  in: "is one of",
  gt: "is above",
  gte: "is at least",
  lt: "is below",
  lte: "is at most",
  prefix: "starts with",
  contains: "has",
  mentions: "mentions",
};
const FIELDS = { file_id: "the file", created_at: "the date added", content_type: "the type" };
const MOST_NAMED = 5;
const FOR_DATES = { gt: "is after", gte: "is on or after", lt: "is before", lte: "is on or before" };

export const operatorName = (op, isDate) => (isDate && FOR_DATES[op]) || (OPERATORS[op] ?? op);

const fieldName = (field) => FIELDS[field] ?? field.replace(/^(?:metadata|cells)\./, "");

/** The ids of files that a filter names, as far as their names would be shown. */
function filesIn(filter) {
  const members = filter?.and ?? filter?.or ?? (filter?.not && [filter.not]);
  if (members) return members.flatMap(filesIn);
  return filter?.field === "file_id" ? [filter.value].flat().slice(0, MOST_NAMED) : [];
}

function filesInWords(ids, paths) {
  const named = ids.flatMap((id) => (paths[id] ? `“${shortPath(paths[id])}”` : []));
  const others = ids.length - named.length;
  if (!named.length) return counted(others, "chosen file");
  return named.join(", ") + (others ? ` and ${counted(others, "other")}` : "");
}

/** `paths` has the paths of files by their ids. */
export function inWords(filter, paths = {}, isInner = false) {
  if (filter.not) return `not (${inWords(filter.not, paths)})`;
  const joiner = ["and", "or"].find((name) => filter[name]);
  if (joiner) {
    const joined = filter[joiner].map((member) => inWords(member, paths, true)).join(` ${joiner} `);
    return isInner ? `(${joined})` : joined;
  }
  const { field, op, value } = filter;
  if (op === "exists") return `${fieldName(field)} is ${value === false ? "not " : ""}set`;
  const values = [value].flat().map((one) => (typeof one === "string" ? `“${one}”` : one));
  const listed = field === "file_id" ? filesInWords([value].flat(), paths) : values.join(", ");
  return `${fieldName(field)} ${operatorName(op, ["date", "created_at"].includes(field))} ${listed}`;
}

/** Says what a run could not see, so that a narrowed answer does not look like the whole truth. */
export function scopeOf({ request, query, report }, viewer) {
  /** The names of files follow once they have been looked up. */
  function described(filter) {
    const [words, ids] = [h("span", inWords(filter)), filesIn(filter)];
    if (ids.length) viewer.pathsOf(ids).then((paths) => (words.textContent = inWords(filter, paths)));
    return words;
  }

  const { query: searched, filter: taken } = report?.understood ?? {};
  const terms = Object.entries({
    "Only files where": request?.filter && described(request.filter),
    "Only files seen by": asNames(request?.principals),
    "Rules in force on": request?.as_of,
    "Taken from the question": taken && described(taken),
    "Searched as": searched !== (request?.query ?? query) && searched,
    "Web search": request?.web_search === "use_if_needed" && "if the files do not answer",
  }).filter(([, text]) => text);
  const line = ([label, text]) => h("div", h("dt", label), h("dd", text));
  return terms.length > 0 && h("dl.scope.notice", terms.map(line));
}

export function prefixField(filter) {
  const prefix = filter?.field === "path" && filter.op === "prefix" ? filter.value : "";
  return textField("Only files whose path starts with", "filter", prefix, null, { placeholder: "/incidents/2025" });
}

/** The fields of a request that a form's principals and `prefixField` give. */
export function scopeIn(collection, data) {
  const prefix = data.get("filter").trim();
  const filter = prefix ? { field: "path", op: "prefix", value: pathIn(prefix) } : undefined;
  return { filter, principals: collection.principals };
}
