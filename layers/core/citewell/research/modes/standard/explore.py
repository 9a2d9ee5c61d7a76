"""One round of hybrid search and reranking."""

from citewell.models.catalog import Models
from citewell.research.answers.findings import Findings, Step
from citewell.research.modes.standard.answerable import chance_of_answer
from citewell.research.modes.standard.gathering import gather
from citewell.search.ranking import RERANKED, Ranking
from citewell.search.view import View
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
