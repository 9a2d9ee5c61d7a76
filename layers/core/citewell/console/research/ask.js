// The Ask page.

import { emptyState } from "../ui/notices.js";
import { desk } from "./desk.js";
import { questionForm } from "./question.js";
import { resultView } from "./result.js";
import { downloads, runView } from "./run.js";
import { earlierTurns, followUpForm } from "./thread.js";

function view(collection, run, options) {
  const result = (run) => [
    resultView(run, options.viewer),
    downloads(run, options.path),
    followUpForm(collection, run, options.start),
  ];
  // A follow-up that came to nothing must not end its thread.
  const otherwise = (run) => run.request?.history?.length > 0 && followUpForm(collection, run, options.start);
  return [earlierTurns(collection, run, options.viewerOf), runView(run, { ...options, result, otherwise })];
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
