"""A run's life under repeated and reordered stream records, stages and cancels, with a fault at any port call."""

import time
from collections import Counter
from contextlib import suppress
from itertools import count
from unittest import mock

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from citewell.app.relay import relay
from citewell.app.services import Services
from citewell.errors import Unavailable
from citewell.local.blobs import FolderBlobs
from citewell.local.table import SqliteTable
from citewell.research.runs.query import Query
from citewell.research.runs.service import Idempotency
from citewell.shapes import as_json
from citewell.store.ports import Ports
from citewell.store.records import scan
from citewell.work.events import events_after
from tests.reports import REPORTS, WHY
from tests.servers import serving
from tests.waiting import until

pytestmark = pytest.mark.slow

STAGES = ["research.plan", "research.explore", "research.synthesize"]
LIFE = ["queued", "running", "planning", "exploring", "synthesizing"]


class Fuse:
    """Fails one port call: before it has had its effect, or after, as when a reply is lost."""

    def __init__(self):
        self.calls_left, self.after, self.blown = None, False, False

    def around(self, port):
        fuse = self

        class Fused:
            def __getattr__(self, name):
                return lambda *arguments, **options: fuse.call(getattr(port, name), arguments, options)

        return Fused()

    def call(self, method, arguments, options):
        due = self.calls_left == 0
        self.calls_left = self.calls_left - 1 if self.calls_left else None
        self.blown |= due
        result = method(*arguments, **options) if self.after or not due else None
        if due:
            raise Unavailable("An injected fault.")
        return result


class World:
    """Real storage and real stages. Only the delivery of stream records and tasks is in the test's hands."""

    def __init__(self, folder):
        with serving(folder) as api:
            name, options = api.collection(REPORTS).full_name, api.services.settings
            api.services.cleanup()
            until(lambda: not api.services.jobs.open())
        self.table, self.fuse, self.names = SqliteTable(folder / "citewell.sqlite"), Fuse(), count()
        self.workflows, self.bus = mock.Mock(), mock.Mock()
        ports = (self.table, FolderBlobs(folder / "blobs"), self.workflows, self.bus, mock.Mock())
        self.services = Services(options, Ports(*map(self.fuse.around, ports)), folder / "cache")
        self.collection = self.services.collections.get(name)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return World(tmp_path_factory.mktemp("world"))


class RunLife(RuleBasedStateMachine):
    def __init__(self, world):
        super().__init__()
        self.world, self.services = world, world.services
        self.key = self.services.keys.cluster_key.but(id=f"key{next(world.names)}")
        self.records, self.finished_stages, self.final, self.ahead = [], 0, None, 0
        self.fault = None

    def act(self, work):
        """Whether it went through."""
        fuse, now = self.world.fuse, time.time
        fuse.calls_left, fuse.after = self.fault or (None, False)
        self.fault = None
        try:
            with suppress(Unavailable), mock.patch("time.time", lambda: now() + self.ahead):
                work()
                return True
            return False
        finally:
            fuse.calls_left = None
            for kind in ("launch", "event"):
                while self.world.table.drain(kind, self.records.extend):
                    pass

    @property
    def run(self):
        listed = scan(self.world.table, f"runs#{self.world.collection.full_name}", f"{self.key.id}#")
        runs = [self.services.run_store.find(entry["run_id"]) for entry in listed]
        assert len(runs) <= 1
        return runs[0] if runs else None

    def launched(self):
        return self.run and any(call.args[1] == self.run.id for call in self.world.workflows.start.call_args_list[-50:])

    @rule(calls=st.integers(0, 12), after=st.booleans())
    def break_a_call_of_the_next_step(self, calls, after):
        self.fault = calls, after

    @rule()
    def start_or_replay(self):
        self.start()

    def start(self):
        return self.act(
            lambda: self.services.runs.start(self.key, self.world.collection, Query(query=WHY), Idempotency("k", WHY))
        )

    @precondition(lambda self: self.records)
    @rule(dice=st.randoms(use_true_random=False))
    def deliver_stream_records(self, dice):
        self.act(lambda: relay(self.services.ports, dice.choices(self.records, k=4)))

    @precondition(launched)
    @rule(back=st.sampled_from([0, 0, 0, 1, 2]))
    def run_a_stage_or_repeat_an_earlier_one(self, back):
        stage = max(0, min(self.finished_stages, 2) - back)
        task = {"task": STAGES[stage], "state": {"run": self.run.id}}
        if self.act(lambda: self.services.run_task(task)):
            self.finished_stages = max(self.finished_stages, stage + 1)

    @precondition(lambda self: self.run)
    @rule(how=st.sampled_from(["cancel", "abort", "wait", "wait long"]))
    def interrupt(self, how):
        run = self.run
        self.ahead += {"wait": 40, "wait long": 700}.get(how, 0)
        interruptions = {
            "cancel": lambda: self.services.runs.cancel(run),
            "abort": lambda: self.services.execution_ended("research", run.id),
        }
        self.act(interruptions.get(how, self.services.sweep))

    @invariant()
    def events_credits_and_status_agree(self):
        if not (run := self.run):
            return
        events = list(events_after(self.world.table, run.id, 0))
        story = [event.data.get("status") or event.data["stage"] for event in events]
        assert [event.number for event in events] == list(range(1, len(events) + 1))
        assert story == LIFE[: len(story) - run.is_final] + [run.status] * run.is_final
        assert self.services.usage.of([self.key.id]).credits == (run.status == "succeeded")
        assert (run.id in self.services.run_store.active().values()) == (not run.is_final) == (run.due_at is not None)
        if run.is_final:
            shown = as_json(self.services.runs.show(self.key, run.collection, run))
            assert shown == (self.final or shown)
            assert (shown["answer"] is not None) == (run.status == "succeeded")
            self.final = shown

    def teardown(self):
        """With every record and task lost, the sweep alone ends the run."""
        self.fault, self.ahead = None, self.ahead + 700
        self.act(self.services.sweep)
        self.events_credits_and_status_agree()
        assert not self.run or self.run.is_final


def test_a_run_keeps_its_promises_whatever_the_order(world):
    run_state_machine_as_test(lambda: RunLife(world), settings=settings(max_examples=60, stateful_step_count=30))


@pytest.mark.parametrize("after", [False, True])
def test_a_run_succeeds_and_is_billed_once_whichever_port_call_fails(world, after):
    faults = Counter()
    for step in ("start", "relay", *STAGES):
        for calls in count():
            life, world.fuse.blown = RunLife(world), False
            chores = {
                "start": life.start,
                "relay": lambda life=life: life.act(lambda: relay(world.services.ports, life.records)),
            }
            for name in ("start", "relay", *STAGES):
                chore = chores.get(name, lambda life=life: life.run_a_stage_or_repeat_an_earlier_one(0))
                life.fault = (calls, after) if name == step else None
                finished = life.finished_stages
                if not chore() and life.finished_stages == finished:
                    chore()
                life.events_credits_and_status_agree()
            assert life.run.status == "succeeded"
            if not world.fuse.blown:
                break
            faults[step] += 1
    assert all(faults[step] >= 2 for step in ("start", "relay", *STAGES))
