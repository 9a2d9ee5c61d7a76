// The Files page.

import { api, download, poll } from "../api.js";
import { may } from "../session.js";
import { confirmed } from "../ui/dialogs.js";
import { fill, h, pageOf } from "../ui/dom.js";
import { capitalized, number, shortPath, size, when } from "../ui/format.js";
import { button } from "../ui/forms.js";
import { iconButton } from "../ui/icons.js";
import { sourceLink } from "../ui/links.js";
import { announce, badge, emptyState } from "../ui/notices.js";
import { pagedList, table } from "../ui/tables.js";
import { collections } from "./collections.js";
import { dropZone } from "./drop-zone.js";
import { outdatedNotice } from "./outdated.js";
import { uploadsTo } from "./uploads.js";
import { viewerFor } from "./viewer.js";

const STATUSES = ["ready", "processing", "pending", "failed"];

function fileTable(collection, files, { open, changed }) {
  const path = (file) => `${collection.path}/files/${file.id}`;
  const save = (file) => download(`${path(file)}/content`, file.path.split("/").at(-1), collection.audience);
  const retry = (file) => api.post(`${path(file)}:reprocess`).then(changed);
  const remove = (file) =>
    confirmed("Delete this file?", `${file.path} will be in no later answer.`, "Delete", () =>
      api.delete(path(file)),
    ).then(changed);

  const columns = {
    File: (file) => [
      file.status === "ready"
        ? button(shortPath(file.path), (control) => open(file, control), "link")
        : shortPath(file.path),
      sourceLink(file),
      collection.guarded && h("p.hint", file.principals.join(", ")),
      file.error && h("p.hint.bad", file.error.message),
      file.warnings.map((text) => h("p.hint.warn", text)),
    ],
    Status: (file) => badge(file.status),
    Size: (file) => size(file.size),
    Added: (file) => when(file.created_at),
    Actions: (file) => [
      may("manage") && file.status === "failed" && iconButton("again", `Process ${file.path} again`, () => retry(file)),
      iconButton("download", `Download ${file.path}`, () => save(file)),
      may("manage") && iconButton("trash", `Delete ${file.path}`, () => remove(file)),
    ],
  };
  return table("Files", columns, files);
}

async function deleteCollection(collection) {
  const consequence = "Its files and its research go with it. This cannot be undone.";
  if (await confirmed(`Delete ${collection.fullName}?`, consequence, "Delete", () => api.delete(collection.path))) {
    collections.delete(collection.fullName);
    location.hash = "#/";
  }
}

export async function page({ collection, signal }) {
  const queue = uploadsTo(collection);
  const viewer = viewerFor(collection);
  const summary = h("p.muted.grow");
  const prefix = h("input", { type: "search", "aria-label": "Path starts with", placeholder: "Path starts with…" });
  const options = STATUSES.map((value) => h("option", { value }, capitalized(value)));
  const status = h("select", { "aria-label": "Status" }, h("option", { value: "" }, "Any status"), options);
  const filters = h("div.row.filters", summary, prefix, status);
  const unnamed = () => collection.audience.principals?.length === 0;

  const list = pagedList({
    async load(cursor) {
      const query = { limit: 50, cursor, status: status.value, path_prefix: prefix.value, ...collection.audience };
      return unnamed() ? { items: [] } : api.get(`${collection.path}/files`, { query, signal });
    },
    show: (files) => fileTable(collection, files, { open: viewer.showFile, changed: watch }),
    empty() {
      if (unnamed()) return emptyState("Who is looking?", "Enter principals to list the files that they may see.");
      if (status.value || prefix.value) return emptyState("No file matches", "Try another path or status.");
      return emptyState(
        "No files yet",
        may("manage") ? "Add some, then ask about them." : "There are none that you may see.",
      );
    },
  });

  let rereading = null;

  /** Says whether nothing is left to wait for. The list is read after the counts, so it is never the older. */
  async function look() {
    const sending = queue.busy;
    const { files } = await api.get(collection.path, { query: collection.audience, signal });
    const counts = STATUSES.filter((name) => files[name]).map((name) => `${number(files[name])} ${name}`);
    await list.refresh();
    fill(summary, counts.join(" · "));
    filters.hidden = !counts.length && !prefix.value && !status.value;
    if (rereading && (await api.get(`${collection.path}/jobs/${rereading.id}`, { signal })).completed_at) {
      // The counts were read before the job ended, so they are read once more.
      rereading = null;
      return false;
    }
    const settled = !rereading && !sending && !queue.busy && !files.pending && !files.processing;
    if (settled) announce(`Files: ${counts.join(", ") || "none"}`);
    return settled;
  }

  let watching = null;
  function watch() {
    watching?.abort();
    const { signal: superseded } = (watching = new AbortController());
    poll(look, AbortSignal.any([signal, superseded]));
  }

  let wasBusy = queue.busy;
  const onQueueChange = () => {
    if (queue.busy !== wasBusy) watch();
    wasBusy = queue.busy;
  };
  queue.addEventListener("change", onQueueChange, { signal });
  prefix.oninput = status.onchange = list.restart;
  const viewAs = !may("manage") && collection.principalsField("Whose files to list.");
  if (viewAs) viewAs.onchange = () => list.restart().then(watch);

  if (!(await look())) watch();
  const ask = h("a.button.primary", { href: collection.link("ask") }, "Ask a question");
  const deletable = may("manage") && collection.fullName !== "default/default";
  const footer = h(
    "div.row.end",
    deletable && button("Delete collection", () => deleteCollection(collection), "quiet"),
  );
  const reread = (job) => {
    rereading = job;
    watch();
  };
  const listing = h("div.stack", !unnamed() && outdatedNotice(collection, signal, reread), filters, list.element);
  const lead = collection.description || collection.fullName;
  const adding = may("manage") ? dropZone(collection, queue, signal) : viewAs;
  return viewer.beside(pageOf("Files", lead, ask, adding, listing, footer));
}
