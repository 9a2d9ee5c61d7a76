// The form that makes a key.

import { api, ApiError } from "../api.js";
import { collections, loadCollections } from "../library/collections.js";
import { formDialog, showOnce } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { namesIn, partsFor, select, textField } from "../ui/fields.js";
import { capitalized } from "../ui/format.js";
import { choice, field, group } from "../ui/forms.js";
import { warning } from "../ui/notices.js";

export const KEYS = "api/admin/api-keys";
const PERMISSIONS = {
  read: "Ask questions and read files.",
  manage: "Also add and delete files and collections.",
  admin: "Everything, in every collection.",
};
const NAMING = { none: "None: it sees no such file", some: "Only these principals", any: "Any principal" };
const REACH = /^[a-z0-9][a-z0-9_-]*\/(\*|[a-z0-9][a-z0-9_-]*)$/;

const problem = (field, cause) => new ApiError(cause, 422, { problems: [{ field, cause }] });

/** Separators alone would make an empty list, which means something else than was meant. */
function listIn(data, name) {
  const typed = data.get(name) ?? "";
  const names = namesIn(typed);
  if (typed && !names.length) throw problem(name, "has no name in it.");
  return names;
}

/** The well-formed entries that reach no collection. The server refuses the others. */
async function unknownIn(reach) {
  if (!reach.length) return [];
  await loadCollections();
  const known = [...collections.values()].flatMap((one) => [one.fullName, `${one.namespace}/*`]);
  return reach.filter((name) => REACH.test(name) && !known.includes(name));
}

/** `questioned` has the unknown collections that the user has been told of. A key may precede its collection. */
async function create(data, questioned) {
  const reach = listIn(data, "allowed_collections");
  const naming = data.get("naming");
  const json = {
    name: data.get("name"),
    permissions: [data.get("permissions")],
    collection_scope: reach.length ? "restricted" : "all",
    allowed_collections: reach,
    allowed_principals: { none: [], some: listIn(data, "allowed_principals") }[naming] ?? null,
    any_principal: naming === "any",
    allow_recall: data.has("allow_recall"),
    rate_limit_per_minute: Number(data.get("rate_limit_per_minute")) || null,
    max_active_runs: Number(data.get("max_active_runs")) || null,
  };
  const unknown = (await unknownIn(reach)).filter((name) => !questioned.has(name));
  if (unknown.length) {
    for (const name of unknown) questioned.add(name);
    const cause = `there is no ${unknown.join(" or ")}. Correct it, or choose Create again if it will be made later.`;
    throw problem("allowed_collections", cause);
  }
  return api.post(KEYS, { json });
}

/** What a key below admin can be held to. */
function reachFields() {
  const naming = select("naming", NAMING, "none");
  return [
    textField("Collections", "allowed_collections", "", "Such as acme/logs, support/*", { placeholder: "All" }),
    field("Principals it may name", naming, "In collections with access control, it sees the files of those it names."),
    partsFor(naming, {
      some: textField("Principals", "allowed_principals", "", "Use commas.", { required: true }),
      any: warning(
        "Whoever holds this key can read every file, by naming its principals. Give it only to a server that you trust to say who is asking.",
      ),
    }),
    choice("Allow recall and tables", { name: "allow_recall" }, "They read every file, and cost more."),
  ];
}

export async function newKey() {
  const option = ([value, hint]) =>
    choice(capitalized(value), { type: "radio", name: "permissions", value, checked: value === "read" }, hint);
  const permissions = group("Permission", Object.entries(PERMISSIONS).map(option));
  const limit = (label, name) => field(label, h("input", { type: "number", name, min: 1, placeholder: "No limit" }));
  const questioned = new Set();
  const made = await formDialog(
    { title: "New key", action: "Create", submit: (data) => create(data, questioned) },
    field("Name", h("input", { name: "name", required: true, maxlength: 200, placeholder: "support-bot" })),
    permissions,
    partsFor(permissions, { "read manage": reachFields() }),
    h(
      "details",
      h("summary", "Limits"),
      h("div.pair", limit("Requests a minute", "rate_limit_per_minute"), limit("Runs at once", "max_active_runs")),
    ),
  );
  if (made) await showOnce(`${made.name} is ready`, "API key", made.key);
}
