// One run: its stages while it works, and then what came of it.

import { api, download, poll } from "../api.js";
import { modeOf } from "../session.js";
import { fill, h } from "../ui/dom.js";
import { capitalized, counted } from "../ui/format.js";
import { button } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { announce, failure, warning } from "../ui/notices.js";
import { answerText, sourceList } from "./answer.js";
import { matches } from "./matches.js";
import { trail } from "./trail.js";

const STAGES = ["Planning", "Exploring", "Writing"];
const ENDINGS = {
  succeeded: "The answer is ready.",
  canceled: "The research was canceled.",
  failed: "The research failed.",
};

function stages({ progress }) {
  const step = progress?.step ?? 0;
  const stage = (name, index) =>
    h(index + 1 < step ? "li.done" : "li", { "aria-current": index + 1 === step && "step" }, name);
  return h("ol.stages", { "aria-label": "Stages" }, STAGES.map(stage));
}

function facts(run) {
  const seconds = (new Date(run.completed_at) - new Date(run.created_at)) / 1000;
  const writer = run.report?.writer === "model" ? "written by a language model" : "quoted from the files";
  const done =
    run.status === "succeeded"
      ? [seconds ? `${seconds} s` : "under 1 s", counted(run.usage.credits, "credit"), writer]
      : [];
  return [capitalized(run.mode), ...done].join(" · ");
}

function outcome(run, path, viewer) {
  if (run.status === "canceled") return h("div.notice", "Canceled. It cost no credits.");
  if (run.status === "failed") return failure(h("strong", ENDINGS.failed), h("p", run.error.message));
  if (run.withheld) return warning("This answer is withheld: it quotes a file that its principals can no longer see.");
  const save = (label, format) =>
    button([icon("download"), label], () => download(`${path}/export`, `${run.id}.${format}`, { format }), "quiet", {
      "aria-label": `Download ${label}`,
    });
  const listing = modeOf(run).covers_every_file && run.sources;
  return [
    run.report.warnings.map((text) => warning(text)),
    run.image_description && h("p.hint", `The image shows: ${run.image_description}`),
    listing ? matches(run, viewer) : answerText(run, viewer),
    run.report.steps.length > 1 && trail(run, viewer),
    !listing && sourceList(run, viewer),
    h("div.row.downloads", save("Markdown", "md"), save("CSV", "csv"), save("JSON", "json")),
  ];
}

export function runView(run, { collection, viewer, question, signal, onStatus }) {
  const path = `${collection.path}/research/${run.id}`;
  const [meta, body] = [h("p.hint"), h("div.stack.loose")];
  let canceling = false;
  let shown;

  async function cancel() {
    await api.post(`${path}:cancel`, { repeatable: true });
    canceling = true;
    show();
  }

  function show() {
    const label = ENDINGS[run.status] ?? (canceling ? "Canceling" : (run.progress?.label ?? "Waiting to start"));
    if (label === shown) return;
    announce((shown = label));
    fill(meta, facts(run));
    if (run.status in ENDINGS) fill(body, outcome(run, path, viewer));
    else
      fill(
        body,
        h(
          "div.card.padded.stack",
          stages(run),
          h("div.spread", h("p.muted", `${label}…`), !canceling && button("Cancel", cancel)),
        ),
      );
  }

  async function look() {
    const { status } = run;
    run = await api.get(path, { signal });
    if (run.status !== status) onStatus();
    show();
    return run.status in ENDINGS;
  }

  function follow() {
    shown = null;
    show();
    poll(look, signal).catch((error) => {
      if (!signal.aborted) fill(body, failure(error.message), h("div", button("Try again", follow)));
    });
  }

  if (run.status in ENDINGS) show();
  else follow();
  return h("article.run.stack", { "aria-label": "Research" }, h("header", h("h2", question), meta), body);
}
