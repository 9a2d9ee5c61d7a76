// The list of files, and what can be done to each.

import { api, download } from "../api.js";
import { may } from "../session.js";
import { confirmed, formDialog } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { saveChanges } from "../ui/editing.js";
import { asNames, jsonField, namesIn, objectIn, textField } from "../ui/fields.js";
import { shortPath, size, when } from "../ui/format.js";
import { button, chooseFiles } from "../ui/forms.js";
import { iconButton } from "../ui/icons.js";
import { sourceLink } from "../ui/links.js";
import { badge } from "../ui/notices.js";
import { table } from "../ui/tables.js";
import { nameIn, replacement } from "./replacing.js";
import { uploadsTo } from "./uploads.js";

const isEarly = (file) => file.searchable && file.status === "processing";

function edit(collection, file, path) {
  const labelsIn = (data) => ({
    metadata: objectIn(data.get("metadata"), "Metadata"),
    principals: collection.guarded ? namesIn(data.get("principals")) : undefined,
  });
  const submit = (data, opened) => saveChanges(path, file, labelsIn(opened), labelsIn(data));
  return formDialog(
    { title: `Edit ${shortPath(file.path)}`, action: "Save", submit },
    collection.guarded &&
      textField("Principals", "principals", asNames(file.principals), "Who may see it. Use commas.", {
        required: true,
      }),
    jsonField(
      "Metadata",
      "metadata",
      file.metadata,
      'For filters. A JSON object, such as {"team": "ops", "year": 2025}.',
    ),
  );
}

function labels({ metadata }) {
  const pairs = Object.entries(metadata).map(([name, value]) => `${name}: ${[value].flat().join(", ")}`);
  return pairs.length > 0 && h("p.hint.clipped", pairs.join(" · "));
}

export function fileTable(collection, files, { open, changed }) {
  function actions(file) {
    const path = `${collection.path}/files/${file.id}`;
    const save = () => download(`${path}/content`, nameIn(file.path), collection.audience);
    const saving = iconButton("download", `Download ${file.path}`, save);
    if (!may("manage")) return saving;
    const changing = (name, label, act) => iconButton(name, label, () => act().then(changed));
    const replace = () =>
      chooseFiles({}, async ([chosen]) =>
        uploadsTo(collection).add((await replacement(collection, file, chosen)) ?? []),
      );
    const remove = () =>
      confirmed("Delete this file?", `${file.path} will be in no later answer.`, "Delete", () => api.delete(path));
    return [
      file.status === "failed" && changing("again", `Process ${file.path} again`, () => api.post(`${path}:reprocess`)),
      changing("edit", `Edit ${file.path}`, () => edit(collection, file, path)),
      iconButton("upload", `Replace ${file.path}`, replace),
      saving,
      changing("trash", `Delete ${file.path}`, remove),
    ];
  }

  const columns = {
    File: (file) => [
      file.status === "ready" || isEarly(file)
        ? button(shortPath(file.path), (control) => open(file, control), "link")
        : shortPath(file.path),
      file.title && h("p.hint.clipped", file.title),
      file.connector_id && h("p.hint", "Copied by a connector"),
      sourceLink(file),
      collection.guarded && h("p.hint", `Seen by ${asNames(file.principals)}`),
      file.narrowed && h("p.hint", "Narrowed by hand. No sync or import widens it."),
      labels(file),
      isEarly(file) && h("p.hint.warn", "Questions find it by its words already. Search by meaning is on its way."),
      file.error && h("p.hint.bad", file.error.message),
      file.warnings.map((text) => h("p.hint.warn", text)),
    ],
    Status: (file) => badge(isEarly(file) ? "searchable" : file.status),
    Size: (file) => size(file.size),
    Added: (file) => when(file.created_at),
    Actions: actions,
  };
  return table("Files", columns, files);
}
