// The Export and import page.

import { api, download } from "../api.js";
import { loadCollections } from "../library/collections.js";
import { poll } from "../polling.js";
import { formDialog } from "../ui/dialogs.js";
import { fill, h, pageOf } from "../ui/dom.js";
import { counted, number, size, when } from "../ui/format.js";
import { button, choice, field, form, group } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { announce, failure, progress, success, warning } from "../ui/notices.js";
import { table } from "../ui/tables.js";
import { withUpload } from "./archive-upload.js";

const MOST_NAMED = 5;
const KEPT = "What is replaced is kept for 24 hours, and this page can bring it back.";

const isOpen = (task) => ["pending", "running"].includes(task.status);

/** Shows a task's progress in `element`, and then its result. The task goes on if the user leaves. */
function taskView(signal, usualResult, onEnd) {
  const element = h("div.stack");

  function show(task, result = usualResult) {
    const cancel = button("Cancel", () => api.delete(`api/tasks/${task.task_id}`));
    const fraction = task.progress_total ? task.progress_percent / 100 : null;
    if (isOpen(task)) fill(element, h("div.row", h("div.grow", progress(task.message, fraction)), cancel));
    else fill(element, task.status === "failed" ? failure(task.error ?? task.message) : result(task));
    return !isOpen(task) && task;
  }

  async function follow({ task_id }, result) {
    const task = await poll(async () => show(await api.get(`api/tasks/${task_id}`, { signal }), result), signal);
    announce(task.message);
    await onEnd?.();
    return task;
  }

  /** `results` has a way to show each type of task. The latest of any of them is shown. */
  async function resume(results) {
    const latestOf = (task_type) => api.get("api/tasks", { query: { task_type, limit: 1 }, signal });
    const tasks = (await Promise.all(Object.keys(results).map(latestOf))).flatMap((list) => list.tasks);
    // Ids sort by time.
    const [latest] = tasks.sort((a, b) => (a.task_id < b.task_id ? 1 : -1));
    if (latest && !show(latest, results[latest.task_type])) follow(latest, results[latest.task_type]);
  }

  return { element, follow, resume };
}

function exported({ task_id, result, completed_at }) {
  const save = () => download(`api/admin/export/${task_id}/download`, result.filename);
  const contents = `${counted(result.documents, "file")} in ${counted(result.collections, "collection")}`;
  return success(
    h(
      "div.spread",
      h("p", "Exported ", when(completed_at), `: ${contents}, ${size(result.file_size)}.`),
      button([icon("download"), "Download archive"], save),
    ),
  );
}

function imported({ result, completed_at }) {
  loadCollections();
  const contents = `${counted(result.documents_imported, "file")} in ${counted(result.collections_imported, "collection")}`;
  return [
    result.documents_imported || result.documents_left_out
      ? success("Imported ", when(completed_at), `: ${contents}.`)
      : warning("The archive held no files, so it left the library empty ", when(completed_at), "."),
    result.documents_failed > 0 &&
      warning(`${counted(result.documents_failed, "file")} failed. The Files page has the cause.`),
    result.warnings.map((text) => warning(text)),
  ];
}

function undone({ result, completed_at }) {
  loadCollections();
  return [
    success("Brought back ", when(completed_at), `: ${described(result)}.`),
    (result.warnings ?? []).map((text) => warning(text)),
  ];
}

function described({ documents, by_collection }) {
  if (!documents) return "no files";
  const named = Object.entries(by_collection).filter(([, files]) => files);
  const shown = named.slice(0, MOST_NAMED).map(([name, files]) => `${name}: ${number(files)}`);
  return `${counted(documents, "file")} (${[...shown, ...(named.length > MOST_NAMED ? ["…"] : [])].join(", ")})`;
}

const confirmReplace = (title, action, submit, ...content) =>
  formDialog({ title, action, submit, kind: "danger" }, content, h("p.muted", KEPT));

/** Has the server read the archive, and asks with what it found. */
async function agreesToReplace(view, upload, name) {
  const task = await view.follow(await api.post(`${upload}/check`), () => null);
  if (task.status === "failed") return false;
  const { archive, library, export_date, warnings } = task.result;
  return confirmReplace(
    "Replace the whole library?",
    "Replace",
    () => true,
    h("p", name, export_date && [", exported ", when(export_date), ","], ` holds ${described(archive)}.`),
    h("p", `The library that will go has ${described(library)}.`),
    !archive.documents && warning("The library will be empty."),
    warnings.map((text) => warning(text)),
  );
}

/** The libraries that were replaced, each with a button that brings it back. */
function replacedList(signal, onUndo) {
  const element = h("div.stack");

  async function bringBack(library) {
    const start = () => api.post("api/admin/import/undo", { json: { library_id: library.id } });
    const text = [
      h("p", `It has ${described(library)}, and replaces the whole of the present library.`),
      h("p", "Its connectors and watches come back paused. What was narrowed or erased since stays so."),
    ];
    const started = await confirmReplace("Bring this library back?", "Bring back", start, text);
    if (started) await onUndo(started);
  }

  async function refresh() {
    const { libraries } = await api.get("api/admin/import/undo", { signal });
    const columns = {
      Library: described,
      Replaced: (library) => when(library.replaced_at),
      Expires: (library) => when(library.kept_until),
      Actions: (library) => button("Bring back", () => bringBack(library)),
    };
    fill(element, libraries.length ? table("Replaced libraries", columns, libraries) : h("p", "There are none now."));
  }

  return { element, refresh };
}

function importForm(view, signal) {
  async function submit(data) {
    const [file, mode] = [data.get("archive"), data.get("mode")];
    if (!file.size) throw new Error(`${file.name} is empty.`);
    const stopping = new AbortController();
    const bar = h("div.grow");
    const showSent = (bytes) =>
      fill(bar, progress(`Uploaded ${size(bytes)} of ${size(file.size)}. Stay on this page.`, bytes / file.size));
    fill(
      view.element,
      h(
        "div.row",
        bar,
        button("Cancel", () => stopping.abort(new Error("The upload was canceled."))),
      ),
    );
    showSent(0);
    const start = async (upload) =>
      (mode === "clean" || (await agreesToReplace(view, upload, file.name))) &&
      api.post(`${upload}/finish`, { query: { mode } });
    const started = await withUpload(file, showSent, AbortSignal.any([signal, stopping.signal]), start).catch(
      (error) => {
        fill(view.element);
        throw error;
      },
    );
    if (started) await view.follow(started);
  }

  const mode = (value, label, hint) =>
    choice(label, { type: "radio", name: "mode", value, checked: value === "clean" }, hint);
  return form(
    submit,
    field("Archive", h("input", { type: "file", name: "archive", accept: ".zip", required: true })),
    group(
      "Mode",
      mode("clean", "Into an empty library", "Changes nothing if there are files here. Watches and connectors stay."),
      mode("replace", "Replace the library", "You see what the archive holds before anything is replaced."),
    ),
    h("div", h("button", { type: "submit" }, "Start import")),
  );
}

export async function page({ signal }) {
  const replaced = replacedList(signal, (started) => importing.follow(started, undone));
  const [exporting, importing] = [taskView(signal, exported), taskView(signal, imported, replaced.refresh)];
  await Promise.all([
    exporting.resume({ library_export: exported }),
    importing.resume({ library_import: imported, library_undo: undone }),
    replaced.refresh(),
  ]);
  const section = (title, text, ...content) =>
    h("section.card.padded.stack", h("div", h("h2", title), h("p.muted", text)), content);
  return pageOf(
    "Export and import",
    "Back up the library, or move it to another cluster.",
    null,
    section(
      "Export",
      "One ZIP with every collection, file, index and graph. It holds no keys, webhooks or runs.",
      h(
        "div",
        button("Start export", () => api.post("api/admin/export").then(exporting.follow)),
      ),
      exporting.element,
    ),
    section("Import", "Takes a Citewell or a Cortex archive.", importForm(importing, signal), importing.element),
    section(
      "Replaced libraries",
      "A library that an import replaced can be brought back for 24 hours.",
      replaced.element,
    ),
  );
}
