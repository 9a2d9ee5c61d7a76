"""Considers every file in scope, and lists each one that matches."""

from citewell.models.catalog import Models
from citewell.research.answers.findings import Coverage, Findings, Step
from citewell.research.modes.recall.membership import judge
from citewell.research.modes.recall.topic import topic_of
from citewell.search.view import View
from citewell.text.evidence import Evidence
from citewell.text.excerpts import excerpts
from citewell.text.words import key_terms, terms, with_parts
from citewell.work.budget import Budget

_QUOTE_CHARS = 280
_NEIGHBOURS = 10


def explore(question: str, view: View, models: Models, budget: Budget) -> Findings:
    topic = topic_of(question)
    files = len(view.files())
    if not view.size:
        coverage = Coverage(files_in_scope=files, files_scored=0, files_matched=0)
        return Findings(evidence=[], steps=[Step.of(topic, [])], coverage=coverage)

    verdicts = judge(topic, view, budget)
    rarities = {term: view.rarity(term) for term in key_terms(topic)}
    quotes = []
    for row, score in zip(verdicts.rows[: verdicts.matched].tolist(), verdicts.scores.tolist(), strict=False):
        budget.check()
        quotes.append(_quote(view, row, score, rarities))
    hurried = ["Time ran short, so files were judged by their first scores alone."] if verdicts.hurried else []
    return Findings(
        evidence=quotes,
        steps=[Step.of(topic, quotes)],
        warnings=[*view.warnings, *hurried],
        coverage=Coverage(
            files_in_scope=files, files_scored=len(verdicts.rows), files_matched=len(quotes), complete=not hurried
        ),
        ranked_files=[view.file_id_at(row) for row in verdicts.rows.tolist()],
    )


def _quote(view: View, row: int, score: float, rarities: dict[str, float]) -> Evidence:
    """Some sentences with the topic's words, or the whole passage when the file puts the topic in other words."""

    def weight(part: Evidence) -> float:
        return sum(rarities.get(term, 0) for term in set(terms(with_parts(part.text))))

    # A passage may owe its score to its file's title, so its neighbours are tried next.
    rows = view.file_rows_at(row)
    for tried in ([row], range(max(rows.start, row - _NEIGHBOURS), min(rows.stop, row + _NEIGHBOURS))):
        best = max((part for each in tried for part in excerpts(view.evidence(each, score), _QUOTE_CHARS)), key=weight)
        if weight(best) >= sum(rarities.values()) / 3:
            return best
    passage = view.evidence(row, score)
    parts = excerpts(passage)
    return passage.narrow(parts[0].start - passage.start, parts[-1].end - passage.start)
