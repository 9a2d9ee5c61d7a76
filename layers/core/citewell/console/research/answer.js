// An answer: its short form and confidence, and its text with the citations as buttons.

import { isMarkdown } from "../library/typesetting.js";
import { h } from "../ui/dom.js";
import { percent } from "../ui/format.js";
import { button } from "../ui/forms.js";
import { inline, markdown } from "../ui/markdown.js";
import { WORKING, workingView } from "./computed.js";
import { numberOf, passageList, sourceList, sourcesOf, titleOf } from "./sources.js";
import { trail } from "./trail.js";

const MARKER = / ?\[(\[SRC:\d+\])\]/;
const CLOSEST_SHOWN = 5;
const STATUSES = { supported: "Supported", computed: "Computed", unverified: "Not verified" };
const CONFIDENCES = [
  [0.8, "good", "High"],
  [0.5, "warn", "Medium"],
  [0, "bad", "Low"],
];

export const withoutMarkers = (text) => text.replace(new RegExp(MARKER, "g"), "");

function citation(name, sources, viewer) {
  const label = `Source ${numberOf(name)}: ${titleOf(sources[name])}`;
  const open = (control) => viewer.showSource(sources[name], control);
  return button(numberOf(name), open, "cite", { "aria-label": label, title: label });
}

function confidenceOf({ confidence }) {
  if (confidence == null) return null;
  const [, tone, word] = CONFIDENCES.find(([from]) => confidence >= from);
  const title = "The estimated chance that this is right";
  return h(`span.badge.${tone}`, { title }, `${word} confidence, ${percent(confidence)}`);
}

/** Gives a function that turns a text's markers into buttons. */
export const withCitations = (sources, viewer) => (text) =>
  text.split(MARKER).map((piece, index) => (index % 2 ? citation(piece, sources, viewer) : piece));

function textOf(text, { sources, report }, viewer) {
  const cited = withCitations(sources, viewer);
  if (report.writer === "model") return h("div.answer", markdown(text, cited));

  // An extractive answer names each file on a line of its own, above the quotes from it.
  function line(text) {
    if (text.endsWith(":")) return h("p.lead-in", cited(text));
    // In any other file, an asterisk is an asterisk.
    const hasMarks = isMarkdown(sources?.[MARKER.exec(text)?.[1]]?.path ?? "");
    return h("p", hasMarks ? inline(text.replace(/(?<=“)(?:#{1,6}|[-*+>]) /, ""), cited) : cited(text));
  }
  return h(
    "div.answer",
    text
      .split("\n")
      .filter((text) => text.trim())
      .map(line),
  );
}

/** What the checks made of each sentence that a language model wrote. */
function claimsOf({ report: { claims }, sources }, viewer) {
  if (!claims?.length) return null;
  const checked = claims.filter(({ status }) => status !== "unverified").length;
  const row = ({ text, status, sources: names }) =>
    h(
      "li",
      h(`span.badge.${status === "unverified" ? "warn" : "good"}`, STATUSES[status]),
      " ",
      inline(text.replace(/^[-*+•] /, "")),
      names.map((name) => citation(name, sources, viewer)),
    );
  return h(
    "details.claims",
    { open: checked < claims.length },
    h("summary", `Sentences checked against the files: ${checked} of ${claims.length}`),
    h("ul", claims.map(row)),
  );
}

function closestPassages(run, viewer) {
  const closest = sourcesOf(run, false).slice(0, CLOSEST_SHOWN);
  return (
    closest.length > 0 &&
    h("section", h("h3.eyebrow", "Closest passages"), passageList("Closest passages", closest, viewer))
  );
}

function notFound(run, viewer) {
  const { unmatched = [] } = run.report;
  return [
    h(
      "div.lead.missing",
      h("div.spread", h("p.short", "Not found"), confidenceOf(run.report)),
      h("p", "The files do not answer this question."),
      unmatched.length > 0 &&
        h(
          "p.row",
          "No file in scope has",
          unmatched.map((words) => h("span.term", words)),
        ),
    ),
    closestPassages(run, viewer),
  ];
}

function unable(run, viewer) {
  return [
    h("div.lead.missing", h("p.short", "Could not work it out"), h("p", "The files may still have the answer.")),
    textOf(run.answer, run, viewer),
    sourcesOf(run, true).length ? sourceList(run, viewer) : closestPassages(run, viewer),
  ];
}

/** The few words that an answer leads with, and their source. */
function shortFormOf({ report }, opening) {
  const source = MARKER.exec(opening)?.[1];
  if (report.yes_no != null) return { text: report.yes_no ? "Yes" : "No", source };
  return report.short_answer;
}

/** The chart and the working stand for the answer's own lines about them. */
function computedView(run, viewer) {
  const [opening, ...rest] = run.answer.split("\n\n");
  const first = run.report.computed.sources[0];
  const value = h("p.short", withoutMarkers(opening), first && citation(first, run.sources, viewer));
  const inputs = rest.slice(rest.findIndex((block) => block.startsWith(WORKING)) + 1);
  return [
    h("div.lead.spread", value, confidenceOf(run.report)),
    workingView(run, viewer),
    textOf(inputs.join("\n\n"), run, viewer),
    sourceList(run, viewer),
  ];
}

export function answerView(run, viewer) {
  const { answer, sources, report } = run;
  if (report.outcome === "unable") return unable(run, viewer);
  // A run from before version 0.2 has no outcome.
  const isMissing = report.outcome ? report.outcome === "not_found" : answer.startsWith("Not found:");
  if (isMissing && !sourcesOf(run, true).length) return notFound(run, viewer);
  if (report.computed && report.writer !== "model") return computedView(run, viewer);
  const [opening, ...rest] = answer.split("\n\n");
  const short = shortFormOf(run, opening);
  const isRepeated = short && withoutMarkers(opening).trim() === short.text.trim();
  return [
    short
      ? h(
          "div.lead.spread",
          h("p.short", short.text, short.source && citation(short.source, sources, viewer)),
          confidenceOf(report),
        )
      : h("div", confidenceOf(report)),
    textOf(isRepeated ? rest.join("\n\n") : answer, run, viewer),
    claimsOf(run, viewer),
    report.steps.length > 1 && trail(run, viewer),
    sourceList(run, viewer),
  ];
}
