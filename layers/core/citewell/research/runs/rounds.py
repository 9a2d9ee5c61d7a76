"""Exploring a collection that is larger than one function holds.

The mode explores again and again. Each try notes the scans that it lacked, and a Map state has those made, by a
function for each group of segments. The first try that lacks nothing has found what one function would have.
"""

import hashlib
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from pydantic import BaseModel

from citewell.library.index.views import Index
from citewell.research.answers.findings import Findings
from citewell.research.runs.run import Run
from citewell.search.snapshot import Scope, Snapshot
from citewell.search.spread import Scanned, Scans, scan
from citewell.store.ports import Blobs
from citewell.work.budget import Budget, Canceled, OutOfTime, Stopped

if TYPE_CHECKING:
    from citewell.search.view import View

# A try that lacks something goes on for this long, to learn what else it will lack.
_LOOK_AHEAD_SECONDS = 2
# An execution's history holds 25,000 events, and each group adds 7 to a round.
_MAX_ROUNDS = 100
_FETCHES_AT_ONCE = 16


class _Notes(BaseModel):
    """What the tries so far have left for the next."""

    snapshot: Snapshot
    rounds: list[Scans] = []
    replies: dict[str, str] = {}
    """A model endpoint's, by the digest of the request. Each is paid for once, and is the same in every try."""


class _Try(Budget):
    """Stops a try that lacks something, soon, and before it pays for a model's reply."""

    def __init__(self, whole: Budget, wanted: Scans, replies: dict[str, str]) -> None:
        super().__init__(pause_at=time.time() + whole.remaining())
        self._whole = whole
        self._wanted = wanted
        self._replies = replies
        self._lacked_at: float | None = None

    def check(self) -> None:
        self._whole.check()
        if self._wanted:
            self._lacked_at = self._lacked_at or time.monotonic()
            if time.monotonic() > self._lacked_at + _LOOK_AHEAD_SECONDS:
                raise Stopped

    def spend(self, input_tokens: int, output_tokens: int) -> None:
        self._whole.spend(input_tokens, output_tokens)

    def reply_to(self, request: str, ask: Callable[[], bytes]) -> bytes:
        key = hashlib.sha256(request.encode()).hexdigest()
        if key not in self._replies:
            if self._wanted:
                raise Stopped
            self._replies[key] = ask().decode(errors="replace")
        return self._replies[key].encode()


class Rounds:
    def __init__(self, blobs: Blobs, index: Index, run: Run) -> None:
        self._blobs = blobs
        self._index = index
        self._run = run

    def snapshot(self) -> Snapshot:
        """The one that the first try pinned."""
        return self._notes(0).snapshot

    def explore(
        self, number: int, snapshot: Snapshot, scope: Scope, budget: Budget, work: "Callable[[View, Budget], Findings]"
    ) -> Findings | None:
        """One try. `None` when it lacked something, which round `number` must then scan for."""
        if number >= _MAX_ROUNDS:
            raise OutOfTime
        notes = self._notes(number - 1) if number else _Notes(snapshot=snapshot)
        wanted = Scans()
        view = self._index.distant_view(self._run.collection, scope, snapshot, self._scanned(notes, wanted))
        try:
            findings = work(view, _Try(budget, wanted, notes.replies))
        except (Canceled, OutOfTime):
            raise
        except Exception:
            # Whatever came of guesses, an error too, counts for nothing.
            if not wanted:
                raise
        if not wanted:
            return findings
        notes.rounds.append(wanted)
        self._blobs.put(self._key(number, "notes"), notes.model_dump_json().encode())
        return None

    def scan(self, number: int, group: int, budget: Budget) -> None:
        notes = self._notes(number)
        for place in self._index.groups(notes.snapshot)[group]:
            budget.check()
            segment = self._index.segment(self._run.collection, notes.snapshot.segments[place])
            self._blobs.put(self._key(number, place), scan(segment, notes.rounds[number]))

    def view_for_reading(self, snapshot: Snapshot, scope: Scope) -> "View":
        """For lanes, which read files that were already chosen, and scan nothing."""
        return self._index.distant_view(self._run.collection, scope, snapshot, [None] * len(snapshot.segments))

    def _scanned(self, notes: _Notes, wanted: Scans) -> Sequence[Scanned]:
        def of_segment(place: int) -> Scanned:
            scanned = Scanned(wanted)
            for number, scans in enumerate(notes.rounds):
                scanned.add(scans, self._blobs.get(self._key(number, place)))
            return scanned

        with ThreadPoolExecutor(_FETCHES_AT_ONCE) as pool:
            return list(pool.map(of_segment, range(len(notes.snapshot.segments))))

    def _notes(self, number: int) -> _Notes:
        return _Notes.model_validate_json(self._blobs.get(self._key(number, "notes")))

    def _key(self, number: int, name: str | int) -> str:
        return f"{self._run.rounds_folder}{number}-{name}"
