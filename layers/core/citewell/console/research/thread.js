// A thread of questions. The server keeps none: each run's request has the turns before it.

import { api } from "../api.js";
import { askingModes } from "../session.js";
import { fill, h } from "../ui/dom.js";
import { select } from "../ui/fields.js";
import { capitalized } from "../ui/format.js";
import { form } from "../ui/forms.js";
import { inline } from "../ui/markdown.js";
import { warning } from "../ui/notices.js";
import { withoutMarkers } from "./answer.js";
import { questionBox } from "./question.js";
import { resultView } from "./result.js";
import { WITHHELD } from "./run.js";
import { sourcesOf } from "./sources.js";

const [MOST_TURNS, MOST_FILES, MOST_CHARS] = [20, 2000, 1000];

function turnOf(run) {
  const files = new Set(sourcesOf(run, true).flatMap((source) => source.file_id ?? []));
  // Cut by code points, since half of a surrogate pair is not valid text.
  const characters = [...withoutMarkers(run.answer)];
  const answer = characters.slice(0, MOST_CHARS).join("") + (characters.length > MOST_CHARS ? "…" : "");
  return { query: run.request.query, answer, file_ids: [...files].slice(0, MOST_FILES), research_id: run.id };
}

/** The answer as it was first shown, while its run is kept. Otherwise, the words that the thread has of it. */
async function earlierAnswer(collection, { answer, research_id: id }, viewerOf) {
  const path = `${collection.path}/research/${id}`;
  const run = /^rsr_\w+$/.test(id) && (await api.get(path).catch(() => null));
  if (run?.withheld) return warning(WITHHELD);
  if (run?.answer) return [run.report.warnings.map((text) => warning(text)), resultView(run, viewerOf(run))];
  return [
    h("p.muted.kept", inline(withoutMarkers(answer ?? "No answer was kept."))),
    answer && h("p.hint", "Its sources cannot be shown. Ask it again to see them."),
  ];
}

export function earlierTurns(collection, { request }, viewerOf) {
  function turn(earlier) {
    const body = h("div.stack");
    const ontoggle = async ({ target }) =>
      target.open && fill(body, await earlierAnswer(collection, earlier, viewerOf));
    return h("li", h("details", { ontoggle }, h("summary", earlier.query), body));
  }
  return (
    request?.history?.length > 0 && h("ol.thread", { "aria-label": "Earlier questions" }, request.history.map(turn))
  );
}

/** A follow-up has the filter of the run before it, and the principals that the page shows. */
export function followUpForm(collection, run, start) {
  const { filter, as_of, web_search, history } = run.request;

  function submit(data) {
    const mode = data.get("mode");
    const { principals } = collection;
    const turns = [...(history ?? []), ...(run.answer ? [turnOf(run)] : [])].slice(-MOST_TURNS);
    // What was answered to other principals may be hidden from these, so only the questions go along.
    const seesAsMuch = (run.request.principals ?? []).every((name) => principals?.includes(name));
    return start({
      query: data.get("query").trim(),
      mode,
      filter,
      principals,
      as_of,
      web_search,
      history: seesAsMuch ? turns : turns.map(({ query }) => ({ query })),
      early: true,
    });
  }

  const box = questionBox("Follow-up", "Ask a follow-up…");
  if (!run.answer) box.value = run.request.query;
  const modes = select(
    "mode",
    Object.fromEntries(askingModes().map(({ name }) => [name, capitalized(name)])),
    run.request.mode,
  );
  modes.ariaLabel = "Follow-up mode";
  return form(submit, h("div.composer.follow-up.card", box, modes, h("button", { type: "submit" }, "Follow up")));
}
