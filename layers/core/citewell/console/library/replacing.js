// Asks before an upload replaces a file, or lands beside a file of the same name in another folder.

import { api, everyItem } from "../api.js";
import { dialog, formDialog } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { counted, shortPath } from "../ui/format.js";
import { button, choice, group } from "../ui/forms.js";
import { someOf, warning } from "../ui/notices.js";

const MOST_LOOKUPS = 10;
const MOST_OFFERED = 5;
const SPELLINGS = { markdown: "md", htm: "html", jpeg: "jpg", tiff: "tif", yml: "yaml" };

export const nameIn = (path) => path.split("/").at(-1);

const keeps = (collection) =>
  `A new version keeps the old one's metadata${collection.guarded ? " and principals" : ""}.`;

/** The stored paths that these could be. It lists only what was dropped on, unless that takes many requests. */
async function pathsNear(collection, folder, files) {
  const tops = new Set(files.map(({ path }) => folder + path.slice(folder.length).split("/")[0]));
  const prefixes = tops.size > MOST_LOOKUPS ? [folder] : [...tops];
  const lists = await Promise.all(
    prefixes.map((path_prefix) => everyItem(`${collection.path}/files`, { path_prefix })),
  );
  return new Set(lists.flat().map((file) => file.path));
}

function agreeToReplace(collection, files) {
  const [added, old] = [false, true].map((wanted) => files.filter((one) => one.replaces === wanted));
  const option = (value, label) => choice(label, { type: "radio", name: "old", value, checked: value === "replace" });
  return formDialog(
    {
      title: old.length === 1 ? "Replace this file?" : `Replace ${counted(old.length, "file")}?`,
      action: added.length ? "Upload" : "Replace",
      submit: (data) => (data.get("old") === "keep" ? added : files),
    },
    h("p.muted", `What is there now will be in no later answer. ${keeps(collection)}`),
    h("div.notice", someOf(old.map(({ path }) => shortPath(path)))),
    added.length > 0 &&
      group(
        `Add ${counted(added.length, "new file")}, and`,
        option("replace", "Replace the ones above"),
        option("keep", "Leave the ones above as they are"),
      ),
  );
}

async function placeAmongNamesakes(collection, one) {
  const name = nameIn(one.path);
  const { items } = await api.get(`${collection.path}/files`, { query: { q: `/${name}`, limit: 50 } });
  const namesakes = items.filter(({ path }) => nameIn(path) === name).slice(0, MOST_OFFERED);
  if (!namesakes.length) return [one];
  const option = (value, label) => choice(label, { type: "radio", name: "path", value, required: true });
  const submit = (data) => [{ ...one, path: data.get("path"), replaces: data.get("path") !== one.path }];
  return formDialog(
    { title: "Is this a new version?", action: "Upload", submit },
    h("p.muted", `There is a file named ${name} in another folder. ${keeps(collection)}`),
    group(
      "What to do",
      namesakes.map(({ path }) => option(path, `Replace ${shortPath(path)}`)),
      option(one.path, `Add it as another file, at ${shortPath(one.path)}`),
    ),
  );
}

/** Gives the files to send into `folder`, each with `replaces`; or nothing, if the user cancels. */
export async function placed(collection, folder, dropped) {
  const moved = dropped.map(({ path, file }) => ({ path: (folder + path.slice(1)).normalize(), file }));
  const stored = await pathsNear(collection, folder, moved);
  const files = moved.map((one) => ({ ...one, replaces: stored.has(one.path) }));
  if (files.some((one) => one.replaces)) return agreeToReplace(collection, files);
  return files.length === 1 && files[0].path.lastIndexOf("/") === 0 ? placeAmongNamesakes(collection, files[0]) : files;
}

function kindOf(path) {
  const extension = /\.([a-z][a-z\d]*)$/.exec(path.toLowerCase())?.[1];
  return SPELLINGS[extension] ?? extension;
}

function refuseOtherKind(path, file) {
  return dialog("This is another kind of file", (close) =>
    h(
      "div.stack",
      h("p", `${file.name} cannot take the place of ${shortPath(path)}, whose name would no longer say what it is.`),
      h("p.muted", "Add it as a new file, and then delete the old one."),
      h(
        "div.row.end",
        button("Close", () => close()),
      ),
    ),
  );
}

/** As `placed`, for a new version of a stored file. */
export function replacement(collection, { path, connector_id }, file) {
  if (kindOf(path) && kindOf(file.name) && kindOf(path) !== kindOf(file.name)) return refuseOtherKind(path, file);
  return formDialog(
    { title: "Replace this file?", action: "Replace", submit: () => [{ path, file, replaces: true }] },
    h("p", `${shortPath(path)} gets the content of ${file.name}.`),
    connector_id && warning("A connector copied this file. Change it at its source, or it will no longer follow that."),
    h("p.muted", `What is there now will be in no later answer. ${keeps(collection)}`),
  );
}
