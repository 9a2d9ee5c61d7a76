"""One round of search, reranking and reading, and the evidence that a run keeps of it."""

import numpy as np

from citewell.errors import Unavailable
from citewell.models.catalog import Models
from citewell.research.answers.extractive import ANSWERED_FROM
from citewell.research.answers.findings import Findings, Step, Understood, Verdict
from citewell.research.answers.intent import INTENTS
from citewell.research.modes.standard.answerable import chance_of_answer
from citewell.research.modes.standard.computing import with_tables
from citewell.research.modes.standard.dated import on_the_day
from citewell.research.modes.standard.foreign import Lookup, foreign_hits
from citewell.research.modes.standard.helped import with_a_model
from citewell.research.modes.standard.in_force import InForce
from citewell.research.modes.standard.study import Study
from citewell.research.plans.plan import Plan
from citewell.search.context import Context
from citewell.search.focus import Focus
from citewell.search.ranking import Hits, Ranking, best_first
from citewell.search.view import View
from citewell.text.evidence import Evidence
from citewell.text.language import ENGLISH
from citewell.work.budget import Budget

_UNREAD = "so the passages were chosen by their subject alone, and may not hold the answer."
_PLAIN_LOOK_UP = (
    "The question is not in English, so it was taken as a plain look-up. To count, compare or list files, ask in "
    "English or set up a language model."
)
_NEEDS_ENGLISH = (
    "I could not work this out: it may take several rows of a table, and without a language model I calculate only "
    "for questions in English. Ask in English with the table's own column names, or name one row."
)
_NEEDS_MODELS = "I could not read what is not in English, because a multilingual model could not be loaded."
_SURE_FROM = 0.9
# Of the questions that are ruled out, about this share have an answer in other words.
_RULED_OUT = Verdict(answered=0.05, right=0, is_ruled_out=True)


def explore(plan: Plan, view: View, models: Models, budget: Budget, context: Context | None = None) -> Findings:
    def read(plan: Plan) -> Findings:
        return findings_of(Study(plan, Focus(view, plan.wording, budget, context), models, budget), budget)

    findings = on_the_day(plan, view, lambda plan: with_tables(plan, view, lambda: read(plan)))
    return with_a_model(plan, findings, view, models, budget)


def findings_of(study: Study, budget: Budget) -> Findings:
    """English passages go to the reader, and the others to the multilingual models. The surer of the two answers."""
    foreign = foreign_hits(study) if budget.remaining() > 0 else {}
    if not foreign:
        return _read(study, budget)
    view, is_english = study.focus.view, study.plan.language == ENGLISH
    study.first_hits = {
        row: score
        for row, score in study.first_hits.items()
        if is_english and row not in foreign and view.language_at(row) == ENGLISH
    }
    english = _read(study, budget)
    if english.chance_of_answer >= _SURE_FROM:
        return english
    other = _looked_up(study, foreign, budget)
    if other.declined:
        return english if english.chance_of_answer >= ANSWERED_FROM else other
    surer, less_sure = sorted([english, other], key=lambda one: -one.chance_of_answer)
    if surer.evidence and not (less_sure.verdict and less_sure.verdict.is_ruled_out):
        # A language model reads both.
        best = surer.evidence[0].score * _ADDED_SCORE
        surer.evidence += [one.model_copy(update={"score": min(one.score, best)}) for one in less_sure.evidence]
        surer.evidence.sort(key=lambda one: -one.score)
    return surer


def _looked_up(study: Study, hits: Hits, budget: Budget) -> Findings:
    plan, focus = study.plan, study.focus
    # Another language spells names and periods in its own way.
    absent = [one.specific for one in focus.targets if one.specific.is_firm and not one.exists]
    unmatched = [one.written for one in absent if one.kind in ("identifier", "file") and not one.is_listed]
    lookup, verdict, chance, declined = Lookup(plan, focus, hits, budget), None, _RULED_OUT.answered, ""
    try:
        verdict, hits = (_RULED_OUT, hits) if unmatched else lookup.conclude()
        chance = verdict.answered
        if plan.language != ENGLISH and not unmatched and lookup.needs_many_rows:
            declined = _NEEDS_ENGLISH
    except Unavailable as error:
        declined = f"{_NEEDS_MODELS} {error.message}"
    findings = findings_with(plan.question, focus, gather(plan, study.ranking, hits, chance))
    findings.verdict, findings.unmatched = verdict, unmatched
    if not focus.view.models.chat():
        findings.declined = declined
        findings.warnings += [_PLAIN_LOOK_UP] if plan.language != ENGLISH and not declined else []
    return findings


def _read(study: Study, budget: Budget) -> Findings:
    focus, hits, verdict, warnings = study.focus, study.first_hits, None, []
    rules = InForce(study, budget)
    if not hits:
        chance = 0.0
    elif focus.is_ruled_out:
        verdict, chance = _RULED_OUT, _RULED_OUT.answered
    elif budget.remaining() <= 0:
        chance = max(study.ranking.hits.values())
        warnings.append("Time ran short, so the passages were not reranked or read.")
    else:
        try:
            verdict, hits = rules.conclude()
            chance = verdict.answered
        except Unavailable as error:
            hits, chance = study.hits, chance_of_answer(study.ranking, study.hits)
            warnings.append(f"The reader could not be loaded, {_UNREAD} {error.message}")
    evidence = rules.marked(gather(study.plan, study.ranking, hits, chance)) if hits else []
    for other in verdict.differing if verdict else ():
        score = max((passage.score for passage in evidence if passage.origin == other.quote.origin), default=0)
        other.quote = other.quote.model_copy(update={"score": score})
    findings = findings_with(study.plan.question, focus, evidence)
    findings.verdict = verdict
    findings.warnings += warnings
    return findings


def findings_with(question: str, focus: Focus, evidence: list[Evidence]) -> Findings:
    is_reworded = focus.question.lower() != question.lower()
    return Findings(
        evidence=evidence,
        unmatched=focus.unmatched,
        understood=Understood(query=focus.question, informed_by=focus.informed_by) if is_reworded else None,
        steps=[Step.of(question, evidence)],
        warnings=list(focus.view.warnings),
    )


_PASSAGES = 24
_FILES_READ_FURTHER = 3
_PASSAGES_CONSIDERED = 40
_PASSAGES_ADDED = 3
_OPENING_PASSAGES = 2
_ADDED_SCORE = 0.6
_SAME_PAGE_SCORE = 0.3


def gather(plan: Plan, ranking: Ranking, hits: Hits, chance_of_answer: float) -> list[Evidence]:
    """Best first. The best passage's score is the chance that the files answer, and the rest are in proportion."""
    view = ranking.view
    scores = _page_by_page(view, {row: max(score, 1e-5) for row, score in list(hits.items())[:_PASSAGES]})
    best: dict[range, float] = {}
    for row, score in scores.items():
        best.setdefault(view.file_rows_at(row), score)
    for rows, score in list(best.items())[:_FILES_READ_FURTHER]:
        for row in _further_reading(plan, ranking, rows):
            scores[row] = max(scores.get(row, 0), score * _ADDED_SCORE)
    scale = chance_of_answer / max(*scores.values(), 1e-9)
    return [view.evidence(row, scores[row] * scale) for row in sorted(scores, key=lambda row: -scores[row])]


def _page_by_page(view: View, hits: Hits) -> Hits:
    """Whoever opens a page sees all of it, so in a long file a page's other passages come after the other pages."""
    pages: dict[object, int] = {}
    for row in hits:
        passage = view.evidence(row)
        pages.setdefault((passage.origin, passage.page) if passage.page and view.is_in_long_file(row) else row, row)
    firsts = set(pages.values())
    scores = [score * (1 if row in firsts else _SAME_PAGE_SCORE) for row, score in hits.items()]
    return best_first(list(hits), scores)


def _further_reading(plan: Plan, ranking: Ranking, rows: range) -> list[int]:
    """A question that describes a problem finds the passage on the problem. Its cause or cure is often in
    another, or in the summary that the file opens with."""
    intent = INTENTS.get(plan.seeks)
    # A long file opens with its cover.
    opening = [] if ranking.view.is_in_long_file(rows.start) else list(rows[:_OPENING_PASSAGES])
    if intent is None or len(rows) == 1:
        return opening
    cosines = np.nan_to_num(ranking.cosines[rows.start : rows.stop])
    closest = np.argsort(-cosines, kind="stable")[:_PASSAGES_CONSIDERED].tolist()
    fit = {index: intent.fit(ranking.view.evidence(rows[index])) for index in closest}
    fitting = sorted((index for index in closest if fit[index]), key=lambda index: -fit[index] / 2 - cosines[index])
    return [*opening, *(rows[index] for index in fitting[:_PASSAGES_ADDED])]
