// The Files page.

import { api } from "../api.js";
import { keepFresh } from "../polling.js";
import { may } from "../session.js";
import { confirmed } from "../ui/dialogs.js";
import { fill, h, pageOf } from "../ui/dom.js";
import { capitalized, number } from "../ui/format.js";
import { button } from "../ui/forms.js";
import { announce, emptyState } from "../ui/notices.js";
import { pagedList } from "../ui/tables.js";
import { forget } from "./collections.js";
import { dropZone } from "./drop-zone.js";
import { fileTable } from "./file-table.js";
import { outdatedNotice } from "./outdated.js";
import { uploadReport } from "./upload-report.js";
import { uploadsTo } from "./uploads.js";
import { viewerFor } from "./viewer.js";

const STATUSES = ["ready", "processing", "pending", "failed"];

async function deleteCollection(collection) {
  const consequence = "Its files and its research go with it. This cannot be undone.";
  if (await confirmed(`Delete ${collection.fullName}?`, consequence, "Delete", () => api.delete(collection.path))) {
    uploadsTo(collection).discard();
    forget(collection.fullName);
    location.hash = "#/";
  }
}

export async function page({ collection, signal }) {
  const queue = uploadsTo(collection);
  const viewer = viewerFor(collection);
  const summary = h("p.muted.grow");
  const words = h("input", { type: "search", "aria-label": "Find a file", placeholder: "Find by name or title…" });
  const options = STATUSES.map((value) => h("option", { value }, capitalized(value)));
  const status = h("select", { "aria-label": "Status" }, h("option", { value: "" }, "Any status"), options);
  const filters = h("div.row.filters", summary, words, status);
  const unnamed = () => collection.audience.principals?.length === 0;
  let rereading = null;

  const list = pagedList({
    async load(cursor) {
      const query = { limit: 50, cursor, status: status.value, q: words.value.trim(), ...collection.audience };
      return unnamed() ? { items: [] } : api.get(`${collection.path}/files`, { query, signal });
    },
    show: (files) => fileTable(collection, files, { open: viewer.showFile, changed: () => lookAgain() }),
    empty() {
      if (unnamed()) return emptyState("Who is looking?", "Enter principals to list the files that they may see.");
      if (status.value || words.value) return emptyState("No file matches", "Try another name or status.");
      return emptyState(
        "No files yet",
        may("manage") ? "Add some, then ask about them." : "There are none that you may see.",
      );
    },
  });

  /** The list is read after the counts, so it is never the older. */
  async function look() {
    const sending = queue.busy;
    if (rereading && (await api.get(`${collection.path}/jobs/${rereading.id}`, { signal })).completed_at)
      rereading = null;
    const files = await collection.count(collection.audience, signal);
    const counts = STATUSES.filter((name) => files[name]).map((name) => `${number(files[name])} ${name}`);
    await Promise.all([list.refresh(), viewer.refresh()]);
    fill(summary, counts.join(" · "));
    filters.hidden = !counts.length && !words.value && !status.value;
    const atRest = !sending && !queue.busy && !rereading && !files.pending && !files.processing;
    if (atRest) announce(`Files: ${counts.join(", ") || "none"}`);
    return atRest;
  }

  /** Principals that are refused must leave the field in reach, so that they can be corrected. */
  async function showRefusal(error) {
    if (!collection.audience.principals || ![400, 403].includes(error.status)) throw error;
    filters.hidden = true;
    await list.restart();
    return true;
  }

  const lookAgain = await keepFresh(() => look().catch(showRefusal), signal);
  queue.addEventListener("start", lookAgain, { signal });
  words.oninput = status.onchange = list.restart;
  const viewAs = !may("manage") && collection.principalsField("Whose files to list.");
  if (viewAs) viewAs.onchange = () => list.restart().then(lookAgain);

  function reread(job) {
    rereading = job;
    lookAgain();
  }

  const ask = h("a.button.primary", { href: collection.link("ask") }, "Ask a question");
  const deletable = may("manage") && collection.fullName !== "default/default";
  const footer = h(
    "div.row.end",
    deletable && button("Delete collection", () => deleteCollection(collection), "quiet"),
  );
  const listing = h("div.stack", !unnamed() && outdatedNotice(collection, signal, reread), filters, list.element);
  const lead = collection.description || collection.fullName;
  const adding = may("manage") ? [dropZone(collection, queue, signal), uploadReport(queue, signal)] : viewAs;
  return viewer.beside(pageOf("Files", lead, ask, adding, listing, footer));
}
