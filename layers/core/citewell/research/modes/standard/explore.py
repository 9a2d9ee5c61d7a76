"""One round of hybrid search and reranking, and the evidence that a run keeps of it."""

import numpy as np

from citewell.models.catalog import Models
from citewell.research.answers.findings import Findings, Step
from citewell.research.answers.intent import intent_of
from citewell.research.modes.standard.answerable import chance_of_answer
from citewell.search.ranking import RERANKED, Hits, Ranking
from citewell.search.view import View
from citewell.text.evidence import Evidence
from citewell.work.budget import Budget


def explore(question: str, view: View, models: Models, budget: Budget) -> Findings:
    ranking = Ranking(view, question, budget)
    hits = dict(list(ranking.hits.items())[:RERANKED])
    warnings = []
    if not hits:
        evidence = []
    elif budget.remaining() > 0:
        hits = ranking.rerank(models.reranker, list(hits))
        evidence = gather(ranking, hits, chance_of_answer(ranking, hits))
    else:
        evidence = gather(ranking, hits, max(hits.values()))
        warnings.append("Time ran short, so the passages were not reranked.")
    return Findings(evidence=evidence, steps=[Step.of(question, evidence)], warnings=[*view.warnings, *warnings])


_PASSAGES = 24
_FILES_READ_FURTHER = 3
_PASSAGES_CONSIDERED = 40
_PASSAGES_ADDED = 3
_OPENING_PASSAGES = 2
_ADDED_SCORE = 0.6


def gather(ranking: Ranking, hits: Hits, chance_of_answer: float) -> list[Evidence]:
    """Best first. The best passage's score is the chance that the files answer, and the rest are in proportion."""
    view = ranking.view
    scores = dict(list(hits.items())[:_PASSAGES])
    best: dict[range, float] = {}
    for row, score in scores.items():
        best.setdefault(view.file_rows_at(row), score)
    for rows, score in list(best.items())[:_FILES_READ_FURTHER]:
        for row in _further_reading(ranking, rows):
            scores[row] = max(scores.get(row, 0), score * _ADDED_SCORE)
    scale = chance_of_answer / max(*scores.values(), 1e-9)
    return [view.evidence(row, scores[row] * scale) for row in sorted(scores, key=lambda row: -scores[row])]


def _further_reading(ranking: Ranking, rows: range) -> list[int]:
    """A question that describes a problem finds the passage on the problem. Its cause or cure is often in
    another, or in the summary that the file opens with."""
    intent = intent_of(ranking.query)
    if intent is None or len(rows) == 1:
        return list(rows[:_OPENING_PASSAGES])
    cosines = np.nan_to_num(ranking.cosines[rows.start : rows.stop])
    closest = np.argsort(-cosines, kind="stable")[:_PASSAGES_CONSIDERED].tolist()
    fit = {index: intent.fit(ranking.view.evidence(rows[index])) for index in closest}
    fitting = sorted((index for index in closest if fit[index]), key=lambda index: -fit[index] / 2 - cosines[index])
    return [*rows[:_OPENING_PASSAGES], *(rows[index] for index in fitting[:_PASSAGES_ADDED])]
