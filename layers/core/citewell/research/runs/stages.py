"""The stages of the research workflow. Each is safe to repeat, and passes only ids to the next."""

import logging
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from citewell.clock import new_id
from citewell.errors import CitewellError, Unavailable
from citewell.library.files.store import FileStore, count_files
from citewell.library.index.views import Index
from citewell.models.catalog import Models
from citewell.models.vision import describe_image
from citewell.research.answers.findings import Findings
from citewell.research.modes.auto import Auto
from citewell.research.modes.catalog import MODES
from citewell.research.modes.mode import Inquiry
from citewell.research.plans.plan import Plan
from citewell.research.runs.exploration import Exploration, Lane, note_unready_files
from citewell.research.runs.planning import plan_of
from citewell.research.runs.preview import put_preview
from citewell.research.runs.rounds import Rounds
from citewell.research.runs.run import EXPLORING, PLANNING, SYNTHESIZING, Run
from citewell.research.runs.store import RunStore
from citewell.research.runs.synthesis import Synthesis
from citewell.search.snapshot import Scope
from citewell.store.ports import BlobMissing, ConditionFailed, Ports
from citewell.work.budget import Budget, Canceled, OutOfTime, every

if TYPE_CHECKING:
    from citewell.search.view import View

logger = logging.getLogger(__name__)

State = dict[str, Any]


class Stages:
    def __init__(self, ports: Ports, store: RunStore, index: Index, models: Models, synthesis: Synthesis) -> None:
        self._table = ports.table
        self._blobs = ports.blobs
        self._store = store
        self._index = index
        self._models = models
        self._synthesis = synthesis

    def plan(self, state: State) -> State:
        return self._stage(state, PLANNING, self._plan)

    def explore(self, state: State) -> State:
        return self._stage(state, EXPLORING, lambda run, budget: self._explore(run, state.get("round", 0), budget))

    def scan(self, state: State) -> State:
        def work(run: Run, budget: Budget) -> None:
            Rounds(self._blobs, self._index, run).scan(state["round"], state["group"], budget)

        return self._stage(state, EXPLORING, work)

    def read(self, state: State) -> State:
        return self._stage(state, EXPLORING, lambda run, budget: self._read(run, state["lane"], budget))

    def synthesize(self, state: State) -> State:
        return self._stage(state, SYNTHESIZING, self._synthesize)

    def _plan(self, run: Run, budget: Budget) -> None:
        image, chat = self._store.request(run).query_image, self._models.chat("vision")
        if image and chat and run.image_description is None:
            description = describe_image(chat, image.media_type, image.decoded(), budget)[:4000]
            run = self._store.change(run.id, lambda run, _: run.but(image_description=description)) or run
        plan, mode = self._plan_of(run, budget), MODES[run.mode]
        if isinstance(mode, Auto):
            mode = mode.pick(plan, [MODES[name] for name in run.allowed_modes])
        seconds = self._store.request(run).seconds(self._models.settings, mode)
        tokens = max(run.tokens, (budget.input_tokens, budget.output_tokens))
        self._store.change(run.id, lambda run, _: run.in_mode(mode.name, seconds).but(tokens=tokens))

    def _plan_of(self, run: Run, budget: Budget) -> Plan:
        """Made once, and the same for every stage after."""
        with suppress(BlobMissing):
            return Plan.model_validate_json(self._blobs.get(run.folder + "plan"))
        plan = plan_of(run, self._store.request(run), self._index, self._models, budget)
        self._blobs.put(run.folder + "plan", plan.model_dump_json().encode())
        return plan

    def _scope(self, run: Run, plan: Plan) -> Scope:
        scope = self._store.request(run).scope_in(run.collection)
        if not (among := plan.scope.filter):
            return scope
        return Scope(filter={"and": [scope.filter, among]} if scope.filter else among, principals=scope.principals)

    def _explore(self, run: Run, number: int, budget: Budget) -> State | None:
        """`number` counts the rounds of scans so far. A collection that one function holds needs none."""
        plan, counts = self._plan_of(run, budget), count_files(self._table, run.collection)
        mode, scope = MODES[run.mode], self._scope(run, plan)
        rounds = Rounds(self._blobs, self._index, run)
        snapshot = rounds.snapshot() if number else self._index.pin(run.collection, early=not mode.covers_every_file)

        def work(view: "View", budget: Budget) -> Findings:
            from citewell.research.modes.following.explore import explore

            findings = explore(mode, self._inquiry(run, plan, view, budget, "exploring"))
            findings.warnings = list(dict.fromkeys([*findings.warnings, *view.warnings]))
            files = FileStore(self._table, run.collection, scope.principals)
            note_unready_files(mode, findings, files, counts, scope, view)
            return findings

        if not (groups := self._index.groups(snapshot)):
            findings = work(self._index.view(run.collection, scope, snapshot), budget)
        elif found := rounds.explore(number, snapshot, scope, budget, work):
            findings = found
        else:
            scans = [{"run": run.id, "round": number, "group": group} for group in range(len(groups))]
            return {"groups": scans, "round": number + 1}
        lanes = mode.lanes(findings, self._models)
        exploration = Exploration(
            findings=findings if lanes else findings.model_copy(update={"ranked_files": []}),
            snapshot=snapshot if lanes else snapshot.model_copy(update={"segments": (), "changes": ()}),
            lanes=lanes,
            rounds=number,
            tokens=(budget.input_tokens, budget.output_tokens),
        )
        self._blobs.put(run.folder + "exploration", exploration.model_dump_json().encode())
        return {"lanes": [{"run": run.id, "lane": lane} for lane in range(lanes)]} if lanes else None

    def _read(self, run: Run, lane: int, budget: Budget) -> None:
        if self._blobs.size(f"{run.folder}lane-{lane}") is not None:
            return
        plan, explored = self._plan_of(run, budget), self._explored(run)
        scope, snapshot = self._scope(run, plan), explored.snapshot
        if self._index.groups(snapshot):
            view = Rounds(self._blobs, self._index, run).view_for_reading(snapshot, scope)
        else:
            view = self._index.view(run.collection, scope, snapshot)
        inquiry = self._inquiry(run, plan, view, budget, f"lane {lane}")
        verdicts = MODES[run.mode].read(inquiry, explored.findings, lane, explored.lanes)
        done = Lane(reading=verdicts, tokens=(budget.input_tokens, budget.output_tokens))
        self._blobs.put(f"{run.folder}lane-{lane}", done.model_dump_json().encode())

    def _inquiry(self, run: Run, plan: Plan, view: "View", budget: Budget, part: str) -> Inquiry:
        request, due, preview_due = self._store.request(run), 0.0, 0.0

        def tally(done: int, total: int) -> None:
            nonlocal due
            if time.time() >= due:
                due = time.time() + 1
                self._store.tally(run.id, part, done, total)

        def preview(rows: Mapping[str, Mapping[str, Any]]) -> None:
            nonlocal preview_due
            if time.time() >= preview_due:
                preview_due = time.time() + 1
                put_preview(self._blobs, run, rows, len(next(iter(rows.values()))["cells"]))

        files = FileStore(self._table, run.collection, request.principals)
        return Inquiry(plan, view, self._models, budget, files, tally, preview)

    def _synthesize(self, run: Run, budget: Budget) -> None:
        explored = self._explored(run)
        if explored.rounds:
            self._store.drop_rounds(run)
        lanes = [Lane.model_validate_json(self._blobs.get(f"{run.folder}lane-{n}")) for n in range(explored.lanes)]
        if lanes:
            explored.findings = MODES[run.mode].combine(explored.findings, [lane.reading for lane in lanes])
        for tokens in (run.tokens, explored.tokens, *(lane.tokens for lane in lanes)):
            budget.spend(*tokens)
        self._synthesis.conclude(run, self._store.request(run), self._plan_of(run, budget), explored, budget)

    def _stage(self, state: State, step: int, work: Callable[[Run, Budget], State | None]) -> State:
        """A passing failure is raised, for the workflow to retry. Any other ends the run."""
        run_id = state["run"]
        run = self._store.change(run_id, lambda run, now: run.enter(step, now))
        try:
            if run and run.status == "running" and run.step >= step:
                return {"run": run_id, "done": False} | (work(run, self._budget(run)) or {})
        except Canceled:
            self._store.change(run_id, lambda run, now: run.finish("canceled", now))
        except OutOfTime:
            self._store.change(run_id, Run.time_out)
        except Unavailable as error:
            trouble = error.failure()
            with suppress(Unavailable):
                self._store.change(run_id, lambda run, _: run.but(trouble=trouble))
            raise
        except CitewellError as error:
            failure = error.failure()
            self._store.change(run_id, lambda run, now: run.fail(failure, now))
        except (OSError, MemoryError, ConditionFailed):
            raise
        except Exception:
            bug = new_id("err")
            logger.exception("Internal error %s in the run %s", bug, run_id)
            message = f"A bug in Citewell stopped this research. It is not billed. The server's log has it as {bug}."
            self._store.change(run_id, lambda run, now: run.fail(CitewellError(message).failure(), now))
        return {"run": run_id, "done": True}

    def _budget(self, run: Run) -> Budget:
        def canceled() -> bool:
            current = self._store.find(run.id)
            return not current or current.is_final or current.cancel_requested or self._store.is_abandoned(current)

        assert run.deadline
        to_write = min(60.0, run.seconds / 4) if self._models.chat() else min(10.0, run.seconds / 5)
        return Budget(run.deadline, every(0.4, canceled), run.deadline - (to_write if run.step < SYNTHESIZING else 0))

    def _explored(self, run: Run) -> Exploration:
        return Exploration.model_validate_json(self._blobs.get(run.folder + "exploration"))
