"""One step of the job that has models read a collection. Each reply is stored as it comes, so none is paid twice."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from citewell.errors import ModelError, Unavailable
from citewell.graph import extraction
from citewell.graph.extraction import Unread
from citewell.graph.jobs import GraphJob
from citewell.graph.notes import CommunityNote, Note, Notes, PassageNote, Sidecars
from citewell.graph.stored import stamp
from citewell.models.catalog import Models
from citewell.store.ports import Ports
from citewell.work.budget import Budget
from citewell.work.jobs import Jobs

if TYPE_CHECKING:
    from citewell.graph.communities import Community
    from citewell.graph.visible import VisibleGraph
    from citewell.models.chat import Chat
    from citewell.search.view import View

_FAILURES_IN_A_ROW = 5
_MIN_MEMBERS_TO_SUMMARIZE = 3
_PASSAGES_PER_SUMMARY = 12

Extract = Callable[[Sequence[Unread], "Chat", Budget], list[PassageNote]]


class _Call(NamedTuple):
    make: Callable[[], Sequence[Note]]
    passages: Sequence[Unread] = ()


class Enrichment:
    def __init__(self, ports: Ports, jobs: Jobs, models: Models, job: GraphJob, budget: Budget) -> None:
        self._table = ports.table
        self._sidecars = Sidecars(ports, job.target)
        self._jobs = jobs
        self._models = models
        self._settings = models.settings.models
        self._job = job
        self._budget = budget
        self._stored = 0
        self._skipped = False

    def step(self, view: "View", graph: Callable[[], "VisibleGraph"]) -> bool:
        """Whether the job is done. Passages that the model failed on hold up no others, and fail it at the end."""
        try:
            if not (self._read_passages(view) and self._summarize(graph)):
                return False
        except Unavailable:
            # The workflow's retries are for steps that get nowhere, so a long job outlasts any number of rate limits.
            if self._stored:
                return False
            raise
        finally:
            # A file may have been deleted while its call was in flight.
            self._sidecars.tidy()
        cause = self._job.state.cause
        if (cause or self._skipped) and not self._starts_over():
            raise ModelError(f"Part of the graph is missing, because a model gave no usable reply. {cause}".strip())
        return True

    def _starts_over(self) -> bool:
        """Whether more files have come since the job began."""
        job = self._jobs.find(self._job.id)
        return job is not None and job.again

    def _read_passages(self, view: "View") -> bool:
        notes = self._sidecars.read()
        self._skipped = any(note.failed_in == self._job.id for note in notes.passages.values())
        calls = self._calls(view, notes, self._models.chat("extraction"), "entities", extraction.find_entities)
        relating = self._calls(
            view, notes, self._models.chat("relationship"), "relationships", extraction.find_relationships
        )
        finished = self._run([*calls, *relating], self._settings.concurrent_relations)
        if finished and relating:
            stamp(self._table, self._job.target, "last_relationship_analysis_at")
        return finished

    def _calls(self, view: "View", notes: Notes, chat: "Chat | None", field: str, extract: Extract) -> list[_Call]:
        if chat is None:
            return []
        passages = (view.evidence(row) for rows in view.rows_by_path().values() for row in rows)
        unread = {
            (note.file_id, note.digest): Unread(passage.text, note)
            for passage in passages
            if not passage.flagged
            and passage.origin not in notes.files
            and getattr(note := notes.on(passage.origin, passage.text), field) is None
            and note.failed_in != self._job.id
        }
        # What failed in an earlier job goes last and alone, so that one bad passage keeps no other out of the graph.
        fresh = extraction.calls_for([each for each in unread.values() if not each.note.failed_in], chat)
        again = ([each] for each in unread.values() if each.note.failed_in)
        return [_Call(partial(extract, some, chat, self._budget), some) for some in (*fresh, *again)]

    def _summarize(self, build: Callable[[], "VisibleGraph"]) -> bool:
        chat = self._models.chat("relationship")
        if chat is None or self._starts_over():
            return True
        graph = build()
        stamp(self._table, self._job.target, "last_community_detection_at")
        current = {community.note for community in graph.communities if community.note}
        self._sidecars.tidy(lambda note: isinstance(note, CommunityNote) and not note.imported and note not in current)
        bare = [c for c in graph.communities if not c.note and len(c.members) >= _MIN_MEMBERS_TO_SUMMARIZE]
        calls = [_Call(partial(self._summary, graph, community, chat)) for community in bare]
        return self._run(calls, self._settings.parallel_relationship_batches)

    def _summary(self, graph: "VisibleGraph", community: "Community", chat: "Chat") -> list[CommunityNote]:
        rows = Counter(row for member in community.members for row in member.rows.tolist())
        passages = (graph.view.evidence(row) for row, _ in rows.most_common())
        shown = list(islice((passage for passage in passages if not passage.flagged), _PASSAGES_PER_SUMMARY))
        members = sorted(member.id for member in community.members)
        return [extraction.summarize(members, shown, chat, self._budget)] if shown else []

    def _run(self, calls: Sequence[_Call], at_once: int) -> bool:
        """Whether every call was made before the step's time was up."""
        waiting, failures = deque(calls), 0
        running: set[Future[ModelError | None]] = set()
        total = self._job.done + len(calls)
        with ThreadPoolExecutor(at_once) as pool:
            while True:
                # One call is made however long the planning took, or a very large collection would never start.
                while (
                    waiting and len(running) < at_once and (self._budget.remaining() > 0 or len(waiting) == len(calls))
                ):
                    running.add(pool.submit(self._make, waiting.popleft()))
                if not running:
                    return not waiting
                ended, running = wait(running, return_when=FIRST_COMPLETED)
                for future in ended:
                    error = future.result()
                    failures = failures + 1 if error else 0
                    if error and failures == _FAILURES_IN_A_ROW:
                        raise error
                    state = GraphJob.State(cause=error.message) if error else self._job.state
                    self._job = self._jobs.update(self._job, done=self._job.done + 1, total=total, state=state)

    def _make(self, call: _Call) -> ModelError | None:
        try:
            notes = call.make()
        except ModelError as error:
            self._sidecars.write(each.note.model_copy(update={"failed_in": self._job.id}) for each in call.passages)
            return error
        self._sidecars.write(notes)
        self._stored += len(notes)
        return None
