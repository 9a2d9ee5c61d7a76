// The form that makes a key.

import { api } from "../api.js";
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

function submit(data) {
  const reach = namesIn(data.get("allowed_collections") ?? "");
  const json = {
    name: data.get("name"),
    permissions: [data.get("permissions")],
    collection_scope: reach.length ? "restricted" : "all",
    allowed_collections: reach,
    allowed_principals: { none: [], some: namesIn(data.get("allowed_principals") ?? "") }[data.get("naming")] ?? null,
    allow_recall: data.has("allow_recall"),
    rate_limit_per_minute: Number(data.get("rate_limit_per_minute")) || null,
    max_active_runs: Number(data.get("max_active_runs")) || null,
  };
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
  const made = await formDialog(
    { title: "New key", action: "Create", submit },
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
