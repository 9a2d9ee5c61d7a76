// What a run that succeeded found, drawn as suits its mode.

import { modeOf } from "../session.js";
import { answerView } from "./answer.js";
import { briefView } from "./brief.js";
import { matches } from "./matches.js";

export function resultView(run, viewer) {
  if (run.mode === "brief") return (run.report.sections ? briefView : answerView)(run, viewer);
  if (run.report.computed) return answerView(run, viewer);
  const isList = modeOf(run).covers_every_file && run.report.coverage && run.report.outcome !== "unable";
  return (isList ? matches : answerView)(run, viewer);
}
