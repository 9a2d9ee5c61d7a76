"""Several rounds of search. Each extends the likeliest chain of passages by the names in its last link."""

from typing import NamedTuple

from citewell.errors import Unavailable
from citewell.models.catalog import Models
from citewell.research.answers.findings import Findings, Statement, Step, Verdict
from citewell.research.modes import weights
from citewell.research.modes.standard.answerable import chance_of_answer
from citewell.research.modes.standard.explore import findings_of, findings_with, gather
from citewell.research.modes.standard.in_force import InForce
from citewell.research.modes.standard.study import Study
from citewell.research.modes.ultra.stepping import Walk, walk
from citewell.research.plans.plan import Plan
from citewell.search.chains import Chains, Link
from citewell.search.context import Context
from citewell.search.focus import Focus
from citewell.search.ranking import RERANKED, best_first
from citewell.search.view import View
from citewell.text.evidence import Evidence
from citewell.work.budget import Budget

REREAD = 6
_ROUNDS = 5
_MAX_LINKS = 4
_FOLLOWED_FROM = 0.1
_QUOTED_FROM = 0.4
_MAX_QUOTED = 5
_SHORT_FROM, _WALK_QUOTED_FROM = 0.65, 0.15
# What a step's passage is worth, however the walk ends.
_STEP_CHANCE = 0.5
_RIVAL_FILES = 2
_ABOUT_FROM = 0.5
_DEPTH_IN_LONG_FILES = 40


class _Chain(NamedTuple):
    chance: float
    """That its last link is needed for the answer."""
    rows: tuple[int, ...]


def explore(plan: Plan, view: View, models: Models, budget: Budget, context: Context | None = None) -> Findings:
    question, focus = plan.question, Focus(view, plan.wording, budget, context)
    study = Study(plan, focus, models, budget, _DEPTH_IN_LONG_FILES if focus.has_long_homes else RERANKED)
    if not study.first_hits or focus.is_ruled_out or plan.language != "en" or budget.remaining() <= 0:
        return findings_of(study, budget)
    search = Search(question, study, models, budget)
    search.follow()
    lead, is_right = None, 0.0
    if walked := walk_for(plan, study, search, budget):
        is_right = walked.chance()
        search.take(walked, is_right)
        best = walked.last.candidates[0]
        is_short = is_right >= _SHORT_FROM and best.words in best.quote.text
        lead = Statement(quote=best.quote, words=best.words * is_short) if is_right >= _WALK_QUOTED_FROM else None
    links = quoted_links(search.best, view)
    chances = search.chances
    rules = InForce(study, budget)
    if len(links) == 1 or rules.are_one_rule(links):
        # No chain formed, so the question is of the kind that one search answers best.
        findings = findings_of(study, budget)
        leads = {} if focus.has_long_homes else chances
        findings.evidence = _with_leads(findings.evidence, leads, view)
    else:
        ranked = best_first(list(chances), list(chances.values()))
        if all(view.language_at(row) == "en" for row in links):
            covered = chance_of_answer(search.ranking, search.hits)
        else:
            # The reader and the weights above know only English.
            single = findings_of(study, budget)
            covered, lead = single.chance_of_answer, single.verdict.lead if single.verdict else None
        evidence = rules.marked(gather(plan, search.ranking, ranked, covered))
        scale = evidence[0].score / max(*ranked.values(), 1e-9)
        findings = findings_with(question, focus, evidence)
        findings.chain = [rules.standings.in_force(view.evidence(row, ranked[row] * scale)) for row in links]
        is_linked = lead and any(lead.quote.origin == link.origin for link in findings.chain)
        lead = lead if lead and is_linked and not rules.standings.mark(lead.quote).is_out_of_force else None
        signals = {"weakest": weakest(findings.chain)}
        right = is_right if lead and lead.words else weights.chance(weights.CHAIN_QUOTED, signals)
        findings.verdict = Verdict(answered=covered, right=right, lead=lead)
    findings.steps = search.steps
    findings.warnings += search.warnings
    return findings


def weakest(chain: list[Evidence]) -> float:
    """The least likely link, as a share of the likeliest."""
    return min(link.score for link in chain) / max(*(link.score for link in chain), 1e-9)


def walk_for(plan: Plan, study: Study, search: "Search", budget: Budget) -> Walk | None:
    """A comparison has no last step, and long files that look alike are searched by their subject."""
    is_a_look_up = plan.language == "en" and plan.ask.kind != "yes_no" and " or " not in plan.asking
    if not is_a_look_up or study.focus.has_long_homes or budget.remaining() <= 0:
        return None
    try:
        return walk(plan, study.focus.view, budget)
    except Unavailable as error:
        search.warnings.append(f"The reader could not be loaded, so only names were followed. {error.message}")
        return None


class Search:
    """The likeliest chain to each passage, so far."""

    def __init__(self, question: str, study: Study, models: Models, budget: Budget) -> None:
        self._view, self._budget = study.focus.view, budget
        self._homes = study.focus.homes if study.focus.has_long_homes else []
        self.ranking = study.ranking if self._homes or study.focus.context.files else study.focus.ranking
        self._chains = Chains(self.ranking, self._view.reranker, budget)
        self.hits, starts = self._chains.starts()
        at_home = [link for link in starts if any(link.row in rows for rows in self._homes)]
        self.best = {
            link.row: _Chain(weights.chance(weights.START, link.signals), (link.row,)) for link in at_home or starts
        }
        firsts = (self._view.evidence(chain.rows[0]) for chain in sorted(self.best.values(), reverse=True))
        self.steps = [Step.of(question, firsts)]
        self.warnings: list[str] = []

    @property
    def chances(self) -> dict[int, float]:
        return {row: chain.chance for row, chain in self.best.items()}

    def take(self, walked: Walk, chance: float) -> None:
        """Adds the passages that a walk went through. `chance` is that it ended at the answer."""
        rows: tuple[int, ...] = ()
        last = walked.last.candidates[0]
        for answer in (*walked.steps, last):
            rows = tuple(dict.fromkeys((*rows, answer.row)))
            own = max(chance, _STEP_CHANCE if answer is not last else _QUOTED_FROM * (chance >= _WALK_QUOTED_FROM))
            known = self.best.get(answer.row, _Chain(0, rows))
            self.best[answer.row] = _Chain(1 - (1 - known.chance) * (1 - own), rows)
        sources = [self._view.evidence(step.row) for step in walked.steps]
        for number, answer in enumerate((*walked.steps, last)):
            step = Step.of(answer.asked.asking, [answer.quote])
            step.informed_by = [source.origin for source in sources[:number]]
            step.paths |= {source.origin: source.path or "" for source in sources[:number]}
            self.steps.append(step)

    def follow(self) -> None:
        followed: set[int] = set()
        files = self._view.file_of_row
        for _ in range(_ROUNDS):
            open_ends = (c for row, c in self.best.items() if files[row] not in followed and len(c.rows) < _MAX_LINKS)
            chain = max(open_ends, default=None)
            if chain is None or chain.chance < _FOLLOWED_FROM:
                break
            if self._budget.remaining() <= 0:
                self.warnings.append("Time ran short before every lead had been followed.")
                break
            followed.add(files[chain.rows[-1]])
            self._extend(chain)

    def _extend(self, chain: _Chain) -> None:
        links = self._chains.next_links(chain.rows)
        if self._homes:
            # Files that look alike share all their names, so only one that is about a name is a next link.
            links = [link for link in links if link.signals["about_a_name"] >= _ABOUT_FROM]
        added = []
        for chance, link in _likeliest(self._chains, links):
            # A fitting next link speaks for the chain too, so the doubt about it counts less than in full.
            longer = _Chain(min(chain.chance**0.6 * chance, chain.chance * 0.999), (*chain.rows, link.row))
            if link.row not in self.best or longer.chance > self.best[link.row].chance:
                self.best[link.row] = longer
                added += [link] if longer.chance >= _FOLLOWED_FROM else []
        if added:
            source = self._view.evidence(chain.rows[-1])
            names = ", ".join(dict.fromkeys(" ".join(link.through.split()) for link in added if link.through))
            query = f"{names} (named in {source.path})" if names else f"What {source.path} leaves unanswered"
            self.steps.append(Step.of(query, (self._view.evidence(link.row) for link in added), source))


def _likeliest(chains: Chains, links: list[Link]) -> list[tuple[float, Link]]:
    """The few likeliest, each with its chance, best first."""
    links = sorted(links, key=lambda link: -weights.odds(weights.LINK, link.signals))[:REREAD]
    chances = (
        weights.chance(weights.REREAD, {"link": weights.odds(weights.LINK, link.signals), "answers_hop": gap})
        for link, gap in zip(links, chains.reread(links), strict=True)
    )
    return sorted(zip(chances, links, strict=True), key=lambda pair: -pair[0])


def quoted_links(best: dict[int, _Chain], view: View) -> list[int]:
    """The links of the likeliest chains, one for each file, each after the link that leads to it."""
    ranked = sorted(best.values(), reverse=True)
    kept: dict[int, tuple[int, ...]] = {}
    for chain in [ranked[0], *(chain for chain in ranked if chain.chance >= _QUOTED_FROM)]:
        for length, row in enumerate(chain.rows, 1):
            if len(kept) < _MAX_QUOTED:
                kept.setdefault(view.file_of_row[row], chain.rows[:length])
    order = {rows[-1]: number for number, rows in enumerate(kept.values())}
    return [rows[-1] for rows in sorted(kept.values(), key=lambda rows: [order.get(row, 0) for row in rows])]


def _with_leads(evidence: list[Evidence], chances: dict[int, float], view: View) -> list[Evidence]:
    """After the first files of the one search come those that a chain may need, though none was sure enough."""
    if not chances:
        return evidence
    first = list(dict.fromkeys(passage.origin for passage in evidence))[:_RIVAL_FILES]
    scale = 0.99 * evidence[0].score / max(chances.values())
    likeliest = sorted(chances, key=lambda row: -chances[row])[:RERANKED]
    leads = [view.evidence(row, chances[row] * scale) for row in likeliest]
    kept = [*(one for one in evidence if one.origin in first), *leads]
    distinct = {(one.origin, one.start): one for one in sorted(kept, key=lambda one: one.score)}
    return sorted(distinct.values(), key=lambda one: -one.score)
