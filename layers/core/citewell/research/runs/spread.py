"""A run over a collection that is larger than one function holds.

In each round, a function *scouts* each group of segments, and one *gathers* their reports. It copies the files that
could matter into a small segment, an extract, and words the next round's searches from the best of them.
"""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, chain, islice, pairwise
from typing import Any

from pydantic import BaseModel

from citewell.errors import Unavailable
from citewell.library.index.views import MAX_GROUPS, Index
from citewell.research.answers.findings import Coverage, Findings
from citewell.research.modes.catalog import MODES
from citewell.research.modes.following.explore import explore
from citewell.research.modes.joining import warnings_of
from citewell.research.modes.leads import Lead
from citewell.research.modes.mode import Inquiry, Survey
from citewell.research.plans.plan import Plan
from citewell.research.runs.run import Run
from citewell.search.narrowing import Candidate, Found, Search, best_of_each_file, census_of, search_group
from citewell.search.snapshot import Scope, SegmentRef, Snapshot
from citewell.search.view import Census, View
from citewell.store.ports import Blobs

# In passages. An extract is indexed anew, at about 5,000 a second.
_ROOM_FOR_SEARCHES, _ROOM_FOR_A_SURVEY = 20_000, 100_000
_MISSED_AMONG = 3
_LEADS_READ, _LEADS_FOLLOWED = 16, 4
_LANES_WITH_A_MODEL = 8
_FETCHES_AT_ONCE = 16
_NO_ROOM = "Some long files that may bear on the question were not read. Name the file, or choose it with `filter`."
_NO_TIME = "Time ran short before amendments and other leads had been searched for in the whole collection."

_Ranked = list[tuple[float, Candidate]]


class Round(BaseModel):
    """What a round starts from, which is all that the rounds before it have gathered."""

    snapshot: Snapshot
    groups: list[list[int]]
    unready: dict[str, int]
    """The collection's counts of files, from just before the snapshot."""
    searches: list[Search]
    began: float
    asked: list[Search] = []
    followed: list[str] = []
    """The ids of the files whose leads have been searched for."""
    extracts: list[SegmentRef] = []
    census: Census = Census(0, {})
    survey: Survey = Survey()
    lanes: list[int] = []
    """How many each group has."""
    warnings: list[str] = []
    tokens: tuple[int, int] = (0, 0)


class _Report(BaseModel):
    found: Found
    survey: Survey
    lanes: int
    warnings: list[str]
    tokens: tuple[int, int]


class Spread:
    def __init__(self, blobs: Blobs, index: Index, run: Run, number: int) -> None:
        self._blobs = blobs
        self._index = index
        self._run = run
        self._mode = MODES[run.mode]
        self.number = number
        self.round = Round.model_validate_json(blobs.get(_key(run, number, "start")))

    @staticmethod
    def begin(
        blobs: Blobs, index: Index, run: Run, plan: Plan, snapshot: Snapshot, unready: dict[str, int]
    ) -> "Spread":
        searches = list(dict.fromkeys(MODES[run.mode].first_searches(plan)))
        first = Round(
            snapshot=snapshot, groups=index.groups(snapshot), unready=unready, searches=searches, began=time.time()
        )
        blobs.put(_key(run, 0, "start"), first.model_dump_json().encode())
        return Spread(blobs, index, run, 0)

    def scouting(self) -> dict[str, Any]:
        """The input of the round's Map state."""
        groups = [{"run": self._run.id, "round": self.number, "group": at} for at in range(len(self.round.groups))]
        return {"round": self.number, "groups": groups}

    @property
    def shares(self) -> list[range]:
        """Each group's lanes, where each is explored by itself."""
        ends = accumulate(self.round.lanes if self._mode.explores_by_group else (), initial=0)
        return [range(*pair) for pair in pairwise(ends)]

    def view(self, scope: Scope, group: int | None = None, *, with_extracts: bool = True) -> View:
        """Of one group, or with none, the narrowed collection."""
        snapshot, extracts = self.round.snapshot, self.round.extracts if with_extracts else []
        places = () if group is None else self.round.groups[group]
        own = snapshot.model_copy(update={"segments": tuple(snapshot.segments[place] for place in places)})
        view = self._index.view_of_part(self._run.collection, scope, own, extracts)
        view.census = self.round.census if group is None else None
        return view

    def scout(self, group: int, inquiry: Inquiry) -> None:
        mode, budget, survey, lanes = self._mode, inquiry.budget, Survey(), 0
        found = search_group(inquiry.view, self.round.searches, budget)
        if not self.number:
            findings = explore(mode, inquiry) if mode.explores_by_group else None
            survey = mode.survey(inquiry, findings)
            if findings:
                lanes = mode.lanes(findings, inquiry.models)
                findings.ranked_files = findings.ranked_files if lanes else []
                self._put(0, f"findings-{group}", findings)
        tokens = budget.input_tokens, budget.output_tokens
        report = _Report(found=found, survey=survey, lanes=lanes, warnings=inquiry.view.warnings, tokens=tokens)
        self._put(self.number, f"report-{group}", report)

    def explore(self, inquiry: Inquiry) -> Findings:
        """After the last round. Where each group was explored by itself, only what holds for all of them."""
        state = self.round
        inquiry.budget.spend(*state.tokens)
        if self._mode.explores_by_group:
            findings = Findings(evidence=[], coverage=Coverage(files_in_scope=0, files_scored=0, files_matched=0))
        else:
            findings = explore(self._mode, inquiry._replace(survey=state.survey))
        warnings = [*findings.warnings, *inquiry.view.warnings, *state.warnings, state.survey.warning]
        findings.warnings = list(dict.fromkeys(filter(None, warnings)))
        return findings

    def findings(self, group: int) -> Findings:
        return Findings.model_validate_json(self._blobs.get(_key(self._run, 0, f"findings-{group}")))

    def gather(self, inquiry: Inquiry, scope: Scope) -> bool:
        """Becomes the next round, and stores it. True when that has something to search for."""
        state, budget = self.round, inquiry.budget
        with ThreadPoolExecutor(_FETCHES_AT_ONCE) as pool:
            reports = list(pool.map(self._report, range(len(state.groups))))
        for tokens in (state.tokens, *(report.tokens for report in reports)):
            budget.spend(*tokens)
        state.warnings += warnings_of(report.warnings for report in reports)
        census = census_of(report.found for report in reports)
        state.census = Census(census.passages, census.counts | state.census.counts)
        # A passage and its copies are the best match for their own names, and would crowd out what they lead to.
        ranked = [
            best_of_each_file([one for one in chain(*found) if one.file_id not in state.followed], state.census)
            for found in zip(*(report.found.candidates for report in reports), strict=True)
        ]
        wanted = self._within_room(ranked, inquiry.view)
        if not self.number:
            earlier = inquiry.plan.earlier
            state.survey = self._mode.joined_survey([report.survey for report in reports], wanted, _ROOM_FOR_A_SURVEY)
            state.lanes = _dealt([report.lanes for report in reports], has_a_model=bool(inquiry.models.chat()))
            wanted += [*state.survey.files, *((earlier and earlier.file_ids) or ())]
        state.extracts += self._index.extract(self._run.collection, scope, wanted, self._run.rounds_folder, budget)
        state.asked += state.searches
        searches = self._further(ranked, inquiry._replace(view=self.view(scope), survey=state.survey))
        if searches and budget.remaining() < 2 * (time.time() - state.began):
            searches = []
            state.warnings.append(_NO_TIME)
        state.searches, state.began, state.tokens = searches, time.time(), (budget.input_tokens, budget.output_tokens)
        self.number += 1
        self._put(self.number, "start", state)
        return bool(searches)

    def _within_room(self, ranked: Sequence[_Ranked], held: View) -> list[str]:
        """The new files. Searches take turns, so that each has its best ones."""
        turns = [
            (place / search.files, place, one)
            for search, found in zip(self.round.searches, ranked, strict=True)
            for place, (_, one) in enumerate(found[: search.files])
            if not held.rows_of(one.file_id)
        ]
        kept: dict[str, int] = {}
        for _, place, one in sorted(turns, key=lambda turn: turn[0]):
            if one.file_id in kept or not kept or sum(kept.values()) + one.passages <= _ROOM_FOR_SEARCHES:
                kept[one.file_id] = one.passages
            elif place < _MISSED_AMONG and not self.number:
                self.round.warnings.append(_NO_ROOM)
        return list(kept)

    def _further(self, ranked: Sequence[_Ranked], inquiry: Inquiry) -> list[Search]:
        state, view = self.round, inquiry.view
        if self.number >= self._mode.further_rounds:
            return []
        leads = list(islice(self._leads(ranked, inquiry), _LEADS_FOLLOWED))
        state.followed += (view.file_id_at(lead.row) for lead in leads)
        searches = self._mode.further_searches(inquiry, leads, state.asked)
        state.warnings += view.warnings
        return [search for search in dict.fromkeys(searches) if search not in state.asked]

    def _leads(self, ranked: Sequence[_Ranked], inquiry: Inquiry) -> Iterator[Lead]:
        """The best passages of this round."""
        view, best = inquiry.view, dict[str, tuple[Lead, str]]()
        found = [
            (score, one, search)
            for search, own in zip(self.round.searches, ranked, strict=True)
            for score, one in (own[: search.files] if search.is_followed else ())
            if one.place < len(view.rows_of(one.file_id))
        ]
        for _, one, search in sorted(found, key=lambda each: -each[0]):
            lead = Lead(view.rows_of(one.file_id)[one.place], search.text)
            best.setdefault(one.file_id, (lead, f"{search.name} {search.text}".strip()))
        read = list(best.values())[:_LEADS_READ]
        try:
            pairs = [(query, view.evidence(lead.row).in_context) for lead, query in read]
            logits = view.reranker.score_pairs(pairs, inquiry.budget).tolist() if pairs else []
        except Unavailable:
            # Exploring meets the same, and says so.
            logits = [0] * len(read)
        # The first ranking keeps a say, since it alone knows which file the question is about.
        order = sorted(range(len(read)), key=lambda at: at / 2 - logits[at])
        return (read[at][0] for at in order)

    def _report(self, group: int) -> _Report:
        return _Report.model_validate_json(self._blobs.get(_key(self._run, self.number, f"report-{group}")))

    def _put(self, number: int, name: str, value: BaseModel) -> None:
        self._blobs.put(_key(self._run, number, name), value.model_dump_json().encode())


def _key(run: Run, number: int, name: str) -> str:
    return f"{run.rounds_folder}{number}-{name}"


def _dealt(wanted: Sequence[int], *, has_a_model: bool) -> list[int]:
    """So that all lanes run at once. Each group that has something to read gets at least one."""
    spare = max((_LANES_WITH_A_MODEL if has_a_model else MAX_GROUPS) - sum(map(bool, wanted)), 0)
    return [lanes and min(lanes, 1 + lanes * spare // sum(wanted)) for lanes in wanted]
