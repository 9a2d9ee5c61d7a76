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
from citewell.research.modes.following.explore import explore
from citewell.research.modes.mode import Inquiry, Mode
from citewell.research.plans.plan import Plan
from citewell.research.runs.exploration import (
    Exploration,
    Lane,
    note_unready_among_many,
    note_unready_files,
    with_notes_of,
)
from citewell.research.runs.planning import plan_of
from citewell.research.runs.preview import put_preview
from citewell.research.runs.run import EXPLORING, PLANNING, SYNTHESIZING, Run
from citewell.research.runs.spread import Spread
from citewell.research.runs.store import RunStore
from citewell.research.runs.synthesis import Synthesis
from citewell.search.snapshot import Scope, Snapshot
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

    def scout(self, state: State) -> State:
        return self._stage(state, EXPLORING, lambda run, budget: self._scout(run, state, budget))

    def gather(self, state: State) -> State:
        return self._stage(state, EXPLORING, lambda run, budget: self._gather(run, state["round"], budget))

    def explore(self, state: State) -> State:
        return self._stage(state, EXPLORING, lambda run, budget: self._explore(run, state.get("round", 0), budget))

    def read(self, state: State) -> State:
        return self._stage(state, EXPLORING, lambda run, budget: self._read(run, state["lane"], budget))

    def synthesize(self, state: State) -> State:
        return self._stage(state, SYNTHESIZING, self._synthesize)

    def _plan(self, run: Run, budget: Budget) -> State | None:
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
        if not (self._models.settings.max_function_passages and self._index.is_large(self._pinned(run, mode))):
            return None
        counts, snapshot = count_files(self._table, run.collection), self._index.pin(run.collection)
        return Spread.begin(self._blobs, self._index, run.but(mode=mode.name), plan, snapshot, counts).scouting()

    def _pinned(self, run: Run, mode: Mode) -> Snapshot:
        return self._index.pin(run.collection, early=not mode.covers_every_file)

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

    def _scout(self, run: Run, state: State, budget: Budget) -> None:
        plan, spread = self._plan_of(run, budget), Spread(self._blobs, self._index, run, state["round"])
        view = spread.view(self._scope(run, plan), state["group"], with_extracts=False)
        spread.scout(state["group"], self._inquiry(run, plan, view, budget, f"group {state['group']}"))

    def _gather(self, run: Run, number: int, budget: Budget) -> State:
        plan, spread = self._plan_of(run, budget), Spread(self._blobs, self._index, run, number)
        scope = self._scope(run, plan)
        has_more = spread.gather(self._inquiry(run, plan, spread.view(scope), budget, "gathering"), scope)
        return spread.scouting() if has_more else {"round": spread.number}

    def _explore(self, run: Run, rounds: int, budget: Budget) -> State | None:
        """`rounds` have been gathered. A collection that one function holds needs none."""
        plan, mode = self._plan_of(run, budget), MODES[run.mode]
        scope = self._scope(run, plan)
        files = FileStore(self._table, run.collection, scope.principals)
        if rounds:
            spread = Spread(self._blobs, self._index, run, rounds)
            snapshot, shares = spread.round.snapshot, spread.shares
            findings = spread.explore(self._inquiry(run, plan, spread.view(scope), budget, "exploring"))
            note_unready_among_many(mode, findings, files, spread.round.unready, scope)
        else:
            counts, snapshot, shares = count_files(self._table, run.collection), self._pinned(run, mode), []
            view = self._index.view_of_part(run.collection, scope, snapshot)
            findings = explore(mode, self._inquiry(run, plan, view, budget, "exploring"))
            findings.warnings = list(dict.fromkeys([*findings.warnings, *view.warnings]))
            note_unready_files(mode, findings, files, counts, scope, view)
        lanes = shares[-1].stop if shares else mode.lanes(findings, self._models)
        exploration = Exploration(
            findings=findings if lanes else findings.model_copy(update={"ranked_files": []}),
            snapshot=snapshot if lanes and not rounds else Snapshot(position=snapshot.position),
            lanes=lanes,
            rounds=rounds,
            tokens=(budget.input_tokens, budget.output_tokens),
        )
        self._blobs.put(run.folder + "exploration", exploration.model_dump_json().encode())
        return {"lanes": [{"run": run.id, "lane": lane} for lane in range(lanes)]} if lanes else None

    def _read(self, run: Run, lane: int, budget: Budget) -> None:
        if self._blobs.size(f"{run.folder}lane-{lane}") is not None:
            return
        plan, explored = self._plan_of(run, budget), self._explored(run)
        scope, own = self._scope(run, plan), range(explored.lanes)
        if explored.rounds:
            spread = Spread(self._blobs, self._index, run, explored.rounds)
            group, own = next(((at, share) for at, share in enumerate(spread.shares) if lane in share), (None, own))
            view, survey = spread.view(scope, group), spread.round.survey
            findings = explored.findings if group is None else spread.findings(group)
        else:
            view, survey = self._index.view_of_part(run.collection, scope, explored.snapshot), None
            findings = explored.findings
        inquiry = self._inquiry(run, plan, view, budget, f"lane {lane}")._replace(survey=survey)
        verdicts = MODES[run.mode].read(inquiry, findings, lane - own.start, len(own))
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
        explored, mode = self._explored(run), MODES[run.mode]

        def combined(findings: Findings, numbers: range) -> Findings:
            lanes = [Lane.model_validate_json(self._blobs.get(f"{run.folder}lane-{n}")) for n in numbers]
            for lane in lanes:
                budget.spend(*lane.tokens)
            return mode.combine(findings, [lane.reading for lane in lanes]) if lanes else findings

        if explored.rounds and mode.explores_by_group:
            spread = Spread(self._blobs, self._index, run, explored.rounds)
            parts = (combined(spread.findings(group), own) for group, own in enumerate(spread.shares))
            explored.findings = with_notes_of(explored.findings, mode.joined(parts))
        else:
            explored.findings = combined(explored.findings, range(explored.lanes))
        for tokens in (run.tokens, explored.tokens):
            budget.spend(*tokens)
        self._synthesis.conclude(run, self._store.request(run), self._plan_of(run, budget), explored, budget)
        if explored.rounds:
            self._store.drop_rounds(run)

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
