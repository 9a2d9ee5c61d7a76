import json
import subprocess
import sys
import threading
import time
from collections import Counter
from datetime import UTC, datetime

import pytest
from pydantic import ValidationError

from citewell.local.database import Database
from citewell.local.machine import Machine, load_machines
from citewell.local.priority import Priority
from citewell.local.runner import Runner, Widths
from tests.waiting import until


def task(name, **more):
    step = {} if "Next" in more else {"End": True}
    return {"Type": "Task", "Resource": "f", "Parameters": {"task": name, "state.$": "$"}, **step, **more}


def machine(states, **more):
    return Machine.model_validate({"StartAt": next(iter(states)), "States": states, **more})


def each(name, **more):
    processor = {"StartAt": "Item", "States": {"Item": task(name)}}
    return {"Type": "Map", "ItemsPath": "$.items", "ItemProcessor": processor, **more}


class Rig:
    def __init__(self, path, machines, work, widths=None):
        self.calls, self.ended_badly, self.closing = [], [], threading.Event()
        self.database = Database(path / "db")

        def run_task(payload):
            self.calls.append((payload["task"], payload["state"]))
            return work(payload["task"], payload["state"])

        def ended(*which):
            self.ended_badly.append(which)

        self.runner = Runner(self.database, machines, run_task, ended, self.closing, widths or Widths())
        self.runner.resume()

    def settle(self):
        for workers in self.runner.pools.values():
            workers.wait(20)
        return [name for name, _ in self.calls]

    def run(self, workflow="flow", state=None):
        self.runner.start(workflow, "one", state or {})
        return self.settle()


@pytest.fixture
def rig(tmp_path):
    made = []
    yield lambda *arguments: made.append(Rig(tmp_path, *arguments)) or made[-1]
    for one in made:
        one.closing.set()
        one.runner.halt()
        one.database.close()


def fail(*_):
    raise RuntimeError("broken")


def test_the_research_workflow_takes_its_stages_in_order_and_reads_each_lane(rig):
    def work(name, state):
        return {"done": False} | ({"lanes": [{"lane": 0}, {"lane": 1}]} if name == "research.explore" else {})

    stages = [name.removeprefix("research.") for name in rig(load_machines(), work).run("research")]
    assert stages == ["plan", "explore", "read", "read", "synthesize"]


@pytest.mark.parametrize(
    "states",
    [
        {"A": {"Type": "Wait", "Seconds": 1, "End": True}},
        {"A": task("a", OutputPath="$.x")},
        {"A": task("a", ResultPath="$.x")},
        {"A": task("a", Next="Nowhere")},
        {"A": task("a", End=False)},
    ],
)
def test_a_machine_that_would_run_differently_on_aws_is_refused(states):
    with pytest.raises(ValidationError):
        machine(states)


def test_a_task_is_retried_with_its_original_input_and_then_caught(rig):
    def work(name, state):
        return {} if name == "give_up" else fail(state.clear())

    retry = [{"ErrorEquals": ["KeyError"]}, {"ErrorEquals": ["States.ALL"], "IntervalSeconds": 0.01, "MaxAttempts": 2}]
    catch = [{"ErrorEquals": ["RuntimeError"], "ResultPath": None, "Next": "GiveUp"}]
    made = rig({"flow": machine({"A": task("a", Retry=retry, Catch=catch), "GiveUp": task("give_up")})}, work)
    assert made.run(state={"run": 1}) == ["a", "a", "a", "give_up"]
    assert made.calls[-1][1] == {"run": 1}
    assert made.ended_badly == []


CATCH_ALL = [{"ErrorEquals": ["States.ALL"], "Next": "Caught"}]
CHOICE = {"Type": "Choice", "Choices": [{"Variable": "$.done", "BooleanEquals": True, "Next": "A"}], "Default": "A"}


@pytest.mark.parametrize(
    ("flow", "work"),
    [
        (machine({"A": task("a")}), fail),
        (machine({"A": task("a", Next="B"), "B": {"Type": "Fail"}}), lambda *_: {}),
        (machine({"A": task("a", Next="B"), "B": CHOICE}), lambda *_: {}),
        (machine({"A": task("a", Catch=CATCH_ALL), "Caught": task("caught")}), lambda *_: {"text": "x" * 256 * 1024}),
        (machine({"A": task("a", Next="A")}, TimeoutSeconds=0.3), lambda *_: time.sleep(0.35) or {}),
    ],
    ids=["uncaught error", "fail state", "choice on a missing field", "state over 256 KB", "timeout"],
)
def test_an_execution_that_cannot_end_itself_is_reported_once(rig, flow, work):
    made = rig({"flow": flow}, work)
    assert made.run() == ["a"]
    assert made.ended_badly == [("flow", "one")]
    assert rig({"flow": flow}, work).settle() == []


def test_a_map_keeps_to_its_width_and_gives_results_in_order(rig):
    three, running, widest = threading.Barrier(3), set(), []

    def work(name, state):
        if name == "item":
            running.add(state)
            three.wait(10)
            widest.append(len(running))
            three.wait(10)
            running.remove(state)
        return state * 2

    made = rig({"flow": machine({"Each": each("item", MaxConcurrency=3, Next="After"), "After": task("after")})}, work)
    made.run(state={"items": list(range(9))})
    assert set(widest) == {3}
    assert made.calls[-1] == ("after", list(range(0, 18, 2)))


def test_a_failed_iteration_stops_the_rest_of_its_map(rig):
    states = {"Each": each("item", MaxConcurrency=1, End=True, Catch=CATCH_ALL), "Caught": task("caught")}
    made = rig({"flow": machine(states)}, lambda name, state: fail() if state == 1 else {})
    assert made.run(state={"items": [0, 1, 2]}) == ["item", "item", "caught"]
    assert made.calls[-1][1] == {"Error": "RuntimeError", "Cause": "broken"}


def test_a_wait_state_ends_at_its_time_also_after_a_restart(rig):
    flow = {"flow": machine({"Wait": {"Type": "Wait", "TimestampPath": "$.until", "Next": "A"}, "A": task("a")})}
    first, until = rig(flow, lambda *_: {}), time.time() + 0.4
    first.runner.start("flow", "one", {"until": datetime.fromtimestamp(until, UTC).isoformat()})
    first.closing.set()
    first.runner.halt()
    assert first.settle() == []
    assert rig(flow, lambda *_: {}).settle() == ["a"]
    assert time.time() >= until


def test_two_hundred_waiting_runs_progress_while_ingest_is_saturated(rig):
    parsing, all_runs = threading.Event(), threading.Barrier(200)

    def work(name, state):
        return parsing.wait(30) if name == "parse" else all_runs.wait(30)

    machines = {"ingest": machine({"Each": each("parse", End=True)}), "research": machine({"A": task("plan")})}
    made = rig(machines, work, Widths({"research": 200, "ingest": 4}, {"parse": 2}))
    for number in range(10):
        made.runner.start("ingest", f"job{number}", {"items": [1, 2, 3]})
    for number in range(200):
        made.runner.start("research", f"run{number}", {})
    made.runner.pools["research"].wait(30)
    assert Counter(name for name, _ in made.calls) == {"plan": 200, "parse": 2}
    parsing.set()
    assert Counter(made.settle()) == {"plan": 200, "parse": 30}
    assert made.ended_badly == []


@pytest.mark.parametrize("closes", [False, True])
def test_a_task_of_the_last_priority_pauses_for_the_first_and_holds_up_no_iteration(rig, closes):
    last_is_reading, release, embedded = threading.Event(), threading.Event(), []

    def work(name, item):
        if name == "read" and item == 2:
            last_is_reading.set()
            release.wait(30)
        elif name == "embed":
            last_is_reading.wait(30)
            made.runner.precedence.give_way()
            embedded.append(item)
        return item

    def priority(payload):
        return Priority.FIRST if payload["task"] == "read" else Priority.LAST

    steps = {"StartAt": "Read", "States": {"Read": task("read", Next="Embed"), "Embed": task("embed")}}
    flow = machine({"Each": each("read", MaxConcurrency=1, End=True) | {"ItemProcessor": steps}})
    made = rig({"flow": flow}, work, Widths(tasks={"read": 3}, priority=priority))
    made.runner.start("flow", "one", {"items": [0, 1, 2]})
    until(lambda: len(made.calls) == 5)
    made.runner.precedence.give_way()
    made.runner.pools["flow"].wait(0.1)
    assert embedded == []
    if closes:
        made.runner.halt()
        until(lambda: len(embedded) == 2)
    release.set()
    made.settle()
    assert sorted(embedded) == ([0, 1] if closes else [0, 1, 2])


CRASHING = """
import os, pathlib, signal, sys, threading
from citewell.local.database import Database
from citewell.local.machine import Machine
from citewell.local.runner import Runner, Widths

def work(payload):
    if payload["state"] == 2:
        os.kill(os.getpid(), signal.SIGKILL)
    return {"items": [0, 1, 2, 3]} if payload["task"] == "split" else f"before {payload['state']}"

machines = {"flow": Machine.model_validate_json(sys.argv[2])}
runner = Runner(Database(pathlib.Path(sys.argv[1])), machines, work, print, threading.Event(), Widths())
runner.start("flow", "one", {})
runner.pools["flow"].wait()
"""


def test_after_a_kill_only_the_task_in_flight_is_repeated(rig, tmp_path):
    states = {"A": task("split", Next="Each"), "Each": each("item", MaxConcurrency=1, Next="Z"), "Z": task("join")}
    definition = json.dumps({"StartAt": "A", "States": states})
    assert subprocess.run([sys.executable, "-c", CRASHING, tmp_path / "db", definition]).returncode == -9
    made = rig({"flow": machine(states)}, lambda _, state: f"after {state}")
    made.settle()
    assert made.calls == [("item", 2), ("item", 3), ("join", ["before 0", "before 1", "after 2", "after 3"])]


def test_a_task_cut_short_by_closing_is_not_counted_as_failed(rig):
    flow = {"flow": machine({"A": task("a", Catch=CATCH_ALL), "Caught": task("caught")})}
    first = rig(flow, lambda *_: fail(first.closing.wait(10), time.sleep(0.05)))
    first.runner.start("flow", "one", {})
    until(lambda: first.calls)
    first.closing.set()
    first.runner.halt()
    assert first.settle() == ["a"]
    assert first.ended_badly == []
    assert rig(flow, lambda *_: {}).settle() == ["a"]
