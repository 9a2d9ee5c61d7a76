"""The further sources of a follow-up. No one way of joining it to earlier questions finds them all, so several vote."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from citewell.research.answers.findings import Findings
from citewell.search.ranking import Ranking
from citewell.search.view import View
from citewell.text.evidence import Evidence
from citewell.work.budget import Budget

_PASSAGES = 12
_FILES = 10
# Reciprocal rank fusion. The lower this is, the more a first place counts.
_DAMPING = 3
# A file that scores this share of the best one may be quoted, and keeps its place.
_KEPT_FROM = 0.75
_BELOW_THOSE = 0.7


def widened(findings: Findings, question: str, earlier: Sequence[str], view: View, budget: Budget) -> list[Evidence]:
    """Best first. `earlier` are the last few questions, oldest first."""
    if not (evidence := findings.evidence):
        return evidence
    queries = (f"{earlier[-1]} {question}", " ".join([*earlier, question]))
    rankings = (islice(Ranking(view, query, budget).hits, _PASSAGES) for query in queries)
    votes: defaultdict[str, float] = defaultdict(float)
    best: dict[str, Evidence] = {}
    for passages in (evidence, *(list(map(view.evidence, rows)) for rows in rankings)):
        for place, origin in enumerate(dict.fromkeys(passage.origin for passage in passages)):
            votes[origin] += 1 / (_DAMPING + place)
        best = {passage.origin: passage for passage in reversed(passages)} | best
    top = evidence[0].score
    kept = {passage.origin for passage in evidence if passage.score >= _KEPT_FROM * top}
    kept |= {quote.origin for quote in findings.verdict.quotes} if findings.verdict else set()
    others = sorted(votes.keys() - kept, key=lambda origin: (-votes[origin], origin))[:_FILES]
    scale = _BELOW_THOSE * top / max(votes.values())
    further = [best[origin].model_copy(update={"score": votes[origin] * scale}) for origin in others]
    return sorted([*(one for one in evidence if one.origin in kept), *further], key=lambda one: -one.score)
