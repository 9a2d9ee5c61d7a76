// The Status page.

import { api } from "../api.js";
import { keepFresh } from "../polling.js";
import { may, session } from "../session.js";
import { fill, h, pageOf } from "../ui/dom.js";
import { capitalized, number, size, when } from "../ui/format.js";
import { announce, badge, progress, success, warning } from "../ui/notices.js";
import { figures, table } from "../ui/tables.js";

const TASK_NAMES = {
  ingest: "Reading new files",
  reprocess: "Reading files again",
  compact: "Tidying the index",
  reindex: "Rebuilding the index",
  graph: "Building the graph",
  sync: "Syncing a connector",
  disconnect: "Removing a connector's files",
  delete_collection: "Removing a collection",
  purge: "Clearing away old data",
  erase: "Erasing files",
  library_export: "Exporting the library",
  library_check: "Checking an archive",
  library_import: "Importing an archive",
  library_undo: "Bringing a library back",
  reset: "Resetting the library",
};

function progressOf({ progress_current: done, progress_total: total }) {
  return total ? progress(`${number(done)} of ${number(total)}`, done / total) : progress("Under way");
}

const TASK_COLUMNS = {
  Task: ({ task_type: type, collection_id: where, status, message }) => [
    h("strong", TASK_NAMES[type] ?? capitalized(type.replaceAll("_", " "))),
    h("p.hint", where ?? "The whole library", message.toLowerCase() !== status && ` · ${message}`),
  ],
  Status: (task) => badge(task.status),
  Progress: progressOf,
  Started: (task) => (task.started_at ? when(task.started_at) : "Not yet"),
};

function setUp(status, config) {
  const { cluster, version, query, limits } = session.info;
  const facts = {
    Cluster: cluster,
    Version: version,
    Storage: status.neo4j_connected ? "Reachable" : "Out of reach",
    "Language model": config?.openai_model || (query.language_model ? "On" : "None: answers quote the files"),
    "Embedding model": config?.embedding_model,
    "Web search": query.web_search ? "On" : "Off",
    "Questions about images": query.query_image ? "On" : "Off",
    "Largest file": size(limits.max_file_bytes),
    "Last question": when(status.last_query_at),
  };
  const lines = Object.entries(facts)
    .filter(([, value]) => value)
    .map(([name, value]) => h("div", h("dt", name), h("dd", value)));
  return h("dl.facts.card", lines);
}

export async function page({ signal }) {
  const body = h("div.stack.loose");
  const config = may("admin") ? await api.get("api/admin/config", { signal }) : null;

  async function look() {
    // An old "Safe to redeploy" must not stand while the server does not answer.
    const status = await api.get("api/instance/status", { signal }).catch((error) => {
      fill(body, warning(h("strong", "The cluster's status is not known."), h("p", error.message)));
      throw error;
    });
    const verdict = status.safe_to_redeploy ? "Safe to redeploy." : "Work is under way, so wait before you redeploy.";
    announce(verdict);
    fill(
      body,
      (status.safe_to_redeploy ? success : warning)(
        h("strong", verdict),
        h(
          "ul",
          status.reasons.map((reason) => h("li", reason)),
        ),
      ),
      figures({
        "Active questions": number(status.active_query_count),
        "Files processing": number(status.processing_count),
        "Files waiting": number(status.pending_count),
        "Files failed": number(status.failed_count),
      }),
      status.running_tasks.length > 0 && table("Running tasks", TASK_COLUMNS, status.running_tasks),
      setUp(status, config),
      h("p.hint", `Checked at ${new Date(status.checked_at).toLocaleTimeString()}. This page keeps itself up to date.`),
    );
    return status.safe_to_redeploy;
  }

  await keepFresh(look, signal, 3000);
  return pageOf("Status", "What this cluster is doing, and how it is set up.", null, body);
}
