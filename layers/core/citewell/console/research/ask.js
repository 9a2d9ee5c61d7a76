// The Ask page.

import { modeOf } from "../session.js";
import { emptyState } from "../ui/notices.js";
import { answerView } from "./answer.js";
import { desk } from "./desk.js";
import { matches } from "./matches.js";
import { questionForm } from "./question.js";
import { downloads, runView } from "./run.js";
import { earlierTurns, followUpForm } from "./thread.js";

function view(collection, run, options) {
  const result = (run) => [
    (modeOf(run).covers_every_file ? matches : answerView)(run, options.viewer),
    downloads(run, options.path),
    followUpForm(collection, run, options.start),
  ];
  return [earlierTurns(run), runView(run, { ...options, result })];
}

export function page(visit) {
  const hint = "Each answer cites exact quotes. Select a citation to see it in its document.";
  return desk(visit, {
    name: "ask",
    title: "Ask",
    compose: (start, shown) => questionForm(visit.collection, start, shown),
    view: (run, options) => view(visit.collection, run, options),
    recent: { heading: "Recent research", empty: () => emptyState("Ask your first question", hint) },
  });
}
