// A thread of questions. The server keeps none: each run's request has the turns before it.

import { askingModes } from "../session.js";
import { h } from "../ui/dom.js";
import { select } from "../ui/fields.js";
import { capitalized } from "../ui/format.js";
import { form } from "../ui/forms.js";
import { inline } from "../ui/markdown.js";
import { withoutMarkers } from "./answer.js";
import { questionBox } from "./question.js";
import { sourcesOf } from "./sources.js";

const [MOST_TURNS, MOST_FILES, MOST_CHARS] = [20, 2000, 1000];

function turnOf(run) {
  const files = new Set(sourcesOf(run, true).flatMap((source) => source.file_id ?? []));
  // Cut by code points, since half of a surrogate pair is not valid text.
  const characters = [...withoutMarkers(run.answer)];
  const answer = characters.slice(0, MOST_CHARS).join("") + (characters.length > MOST_CHARS ? "…" : "");
  return { query: run.request.query, answer, file_ids: [...files].slice(0, MOST_FILES) };
}

export function earlierTurns({ request }) {
  const turn = ({ query, answer }) =>
    h("li", h("details", h("summary", query), h("p.muted", inline(withoutMarkers(answer ?? "No answer was kept.")))));
  return (
    request?.history?.length > 0 && h("ol.thread", { "aria-label": "Earlier questions" }, request.history.map(turn))
  );
}

/** A follow-up has the filter of the run before it, and the principals that the page shows. */
export function followUpForm(collection, run, start) {
  const { filter, web_search, history } = run.request;

  function submit(data) {
    const mode = data.get("mode");
    const { principals } = collection;
    const turns = [...(history ?? []), turnOf(run)].slice(-MOST_TURNS);
    // What was answered to other principals may be hidden from these, so only the questions go along.
    const seesAsMuch = (run.request.principals ?? []).every((name) => principals?.includes(name));
    return start({
      query: data.get("query").trim(),
      mode,
      filter,
      principals,
      web_search,
      history: seesAsMuch ? turns : turns.map(({ query }) => ({ query })),
      early: true,
    });
  }

  const box = questionBox("Follow-up", "Ask a follow-up…");
  const modes = select(
    "mode",
    Object.fromEntries(askingModes().map(({ name }) => [name, capitalized(name)])),
    run.mode,
  );
  modes.ariaLabel = "Follow-up mode";
  return form(submit, h("div.composer.follow-up.card", box, modes, h("button", { type: "submit" }, "Follow up")));
}
