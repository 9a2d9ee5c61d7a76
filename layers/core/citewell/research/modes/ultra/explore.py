"""Several rounds of search. Each extends the likeliest chain of passages by the names in its last link."""

from typing import NamedTuple

from citewell.models.catalog import Models
from citewell.research.answers.findings import Findings, Step
from citewell.research.modes import weights
from citewell.research.modes.standard import explore as standard
from citewell.research.modes.standard.answerable import chance_of_answer
from citewell.research.modes.standard.explore import gather
from citewell.search.chains import Chains, Link
from citewell.search.ranking import Hits, Ranking, best_first
from citewell.search.view import View
from citewell.work.budget import Budget

REREAD = 6
_ROUNDS = 5
_MAX_LINKS = 4
_FOLLOWED_FROM = 0.1
_QUOTED_FROM = 0.4
_MAX_QUOTED = 5
_RIVAL_FILES = 3


class _Chain(NamedTuple):
    chance: float
    """That its last link is needed for the answer."""
    rows: tuple[int, ...]


def explore(question: str, view: View, models: Models, budget: Budget) -> Findings:
    ranking = Ranking(view, question, budget)
    if not ranking.hits or budget.remaining() <= 0:
        return standard.explore(question, view, models, budget)
    chains = Chains(ranking, models.reranker, budget)
    hits, starts = chains.starts()
    best = {link.row: _Chain(weights.chance(weights.START, link.signals), (link.row,)) for link in starts}
    steps = [Step.of(question, (view.evidence(chain.rows[0]) for chain in sorted(best.values(), reverse=True)))]
    warnings = []

    followed: set[int] = set()
    for _ in range(_ROUNDS):
        open_ends = (c for row, c in best.items() if view.file_of_row[row] not in followed and len(c.rows) < _MAX_LINKS)
        chain = max(open_ends, default=None)
        if chain is None or chain.chance < _FOLLOWED_FROM:
            break
        if budget.remaining() <= 0:
            warnings.append("Time ran short before every lead had been followed.")
            break
        followed.add(view.file_of_row[chain.rows[-1]])
        added = []
        for chance, link in _next_links(chains, chain):
            # A fitting next link speaks for the chain too, so the doubt about it counts less than in full.
            longer = _Chain(min(chain.chance**0.6 * chance, chain.chance * 0.999), (*chain.rows, link.row))
            if link.row not in best or longer.chance > best[link.row].chance:
                best[link.row] = longer
                added += [link] if longer.chance >= _FOLLOWED_FROM else []
        if added:
            source = view.evidence(chain.rows[-1])
            names = ", ".join(dict.fromkeys(" ".join(link.through.split()) for link in added if link.through))
            query = f"{names} (named in {source.path})" if names else f"What {source.path} leaves unanswered"
            steps.append(Step.of(query, (view.evidence(link.row) for link in added), source))

    links = _quoted(best, view)
    chances = {row: chain.chance for row, chain in best.items()}
    if len(links) == 1:
        # No chain formed, so the question is of the kind that one search answers best.
        links = []
        scale = max(chances.values()) / max(hits.values())
        chances |= {row: max(chances[row] * 0.99, hits[row] * scale) for row in _of_first_files(hits, view)}
    ranked = best_first(list(chances), list(chances.values()))
    evidence = gather(ranking, ranked, chance_of_answer(ranking, hits))
    scale = evidence[0].score / max(*ranked.values(), 1e-9)
    quoted = [view.evidence(row, ranked[row] * scale) for row in links]
    return Findings(evidence=evidence, chain=quoted, steps=steps, warnings=[*view.warnings, *warnings])


def _next_links(chains: Chains, chain: _Chain) -> list[tuple[float, Link]]:
    """The few likeliest, each with its chance, best first."""
    links = sorted(chains.next_links(chain.rows), key=lambda link: -weights.odds(weights.LINK, link.signals))[:REREAD]
    chances = (
        weights.chance(weights.REREAD, {"link": weights.odds(weights.LINK, link.signals), "answers_hop": gap})
        for link, gap in zip(links, chains.reread(links), strict=True)
    )
    return sorted(zip(chances, links, strict=True), key=lambda pair: -pair[0])


def _quoted(best: dict[int, _Chain], view: View) -> list[int]:
    """The links of the likeliest chains, one for each file, each after the link that leads to it."""
    ranked = sorted(best.values(), reverse=True)
    kept: dict[int, tuple[int, ...]] = {}
    for chain in [ranked[0], *(chain for chain in ranked if chain.chance >= _QUOTED_FROM)]:
        for length, row in enumerate(chain.rows, 1):
            if len(kept) < _MAX_QUOTED:
                kept.setdefault(view.file_of_row[row], chain.rows[:length])
    order = {rows[-1]: number for number, rows in enumerate(kept.values())}
    return [rows[-1] for rows in sorted(kept.values(), key=lambda rows: [order.get(row, 0) for row in rows])]


def _of_first_files(hits: Hits, view: View) -> list[int]:
    files = list(dict.fromkeys(view.file_of_row[row] for row in hits))[:_RIVAL_FILES]
    return [row for row in hits if view.file_of_row[row] in files]
