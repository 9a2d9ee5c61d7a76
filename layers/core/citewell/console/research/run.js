// One run: its stages while it works, and then what came of it.

import { api, download } from "../api.js";
import { onEvents, poll } from "../polling.js";
import { fill, h } from "../ui/dom.js";
import { capitalized, counted, when } from "../ui/format.js";
import { button } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { announce, failure, warning } from "../ui/notices.js";
import { scopeOf } from "./scope.js";
import { hasEnded } from "./start.js";

const STAGES = ["Planning", "Exploring", "Writing"];
const ENDINGS = {
  succeeded: "The answer is ready.",
  canceled: "The research was canceled.",
  failed: "The research failed.",
};
const FORMATS = { xlsx: "Excel", docx: "Word", csv: "CSV", md: "Markdown", json: "JSON" };

export const WITHHELD = "This answer is withheld: it quotes a file that its principals can no longer see.";

export const titleOfRun = (query, columns) => query || (columns?.length ? columns.join(", ") : "Earlier research");

function stages({ progress }) {
  const step = progress?.step ?? 0;
  const stage = (name, index) =>
    h(index + 1 < step ? "li.done" : "li", { "aria-current": index + 1 === step && "step" }, name);
  return h("ol.stages", { "aria-label": "Stages" }, STAGES.map(stage));
}

function facts(run) {
  const seconds = (new Date(run.completed_at) - new Date(run.created_at)) / 1000;
  const writer = run.report?.writer === "model" ? "written by a language model" : "quoted from the files";
  const done = run.report ? [seconds ? `${seconds} s` : "under 1 s", counted(run.usage.credits, "credit"), writer] : [];
  return [[capitalized(run.mode), ...done, ""].join(" · "), when(run.created_at)];
}

export function downloads(run, path) {
  const save = ([format, label]) =>
    button([icon("download"), label], () => download(`${path}/export`, `${run.id}.${format}`, { format }), "quiet", {
      "aria-label": `Download ${label}`,
    });
  return h(
    "div.row.downloads",
    Object.entries(FORMATS)
      .filter(([format]) => run.table || run.report?.computed?.rows || format !== "xlsx")
      .filter(([format]) => run.report?.sections || format !== "docx")
      .map(save),
  );
}

function outcome(run, result) {
  if (run.status === "canceled") return h("div.notice", "Canceled. It cost no credits.");
  if (run.status === "failed") return failure(h("strong", ENDINGS.failed), h("p", run.error.message));
  if (run.withheld) return warning(WITHHELD);
  return [
    run.report.warnings.map((text) => warning(text)),
    run.image_description && h("p.hint", `The image shows: ${run.image_description}`),
    result(run),
  ];
}

/**
 * `result` draws a run that succeeded, and `otherwise`, if any, adds to one that did not.
 * `meanwhile`, if any, has an `element` for a run at work, and `update(run)`.
 * `onStatus` is told when the status changes.
 */
export function runView(run, { path, signal, viewer, result, otherwise, meanwhile, onStatus }) {
  const [meta, scope, body] = [h("p.hint"), h("div"), h("div.stack.loose")];
  let canceling = false;
  let shown;

  async function cancel() {
    await api.post(`${path}:cancel`, { repeatable: true });
    canceling = true;
    show();
  }

  function working(label) {
    const state = h("div.spread", h("p.muted", `${label}…`), !canceling && button("Cancel", cancel));
    return [h("div.card.padded.stack", stages(run), state), meanwhile?.element];
  }

  function show() {
    const label = ENDINGS[run.status] ?? (canceling ? "Canceling" : (run.progress?.label ?? "Waiting to start"));
    if (label === shown) return;
    announce((shown = label));
    fill(meta, facts(run));
    fill(scope, scopeOf(run, viewer));
    fill(body, hasEnded(run) ? [outcome(run, result), run.status !== "succeeded" && otherwise?.(run)] : working(label));
  }

  async function look() {
    const { status } = run;
    run = await api.get(path, { signal });
    if (run.status !== status) onStatus();
    show();
    if (!hasEnded(run)) await meanwhile?.update(run);
    return hasEnded(run);
  }

  show();
  // A table's rows fill in between its events.
  const follow = () => (meanwhile ? poll(look, signal) : onEvents(`${path}/events`, look, signal));
  if (!hasEnded(run)) follow().catch((error) => signal.aborted || fill(body, failure(error.message)));
  const title = titleOfRun(
    run.request?.query,
    run.request?.columns?.map((column) => column.name),
  );
  const heading = h("header", h("h2", { tabindex: -1 }, title), meta);
  return h("article.run.stack", { "aria-label": "Research" }, heading, scope, body);
}
