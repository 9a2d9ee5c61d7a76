import json
import threading
import time
from types import SimpleNamespace

import pytest

from citewell.aws.home import aws_ports
from citewell.local.database import Database
from citewell.local.machine import Machine
from citewell.local.queue import DirectBus, SqliteQueue
from citewell.local.runner import Runner, Widths
from tests.aws.emulator import make_machine, make_stack
from tests.waiting import until


@pytest.fixture
def local(tmp_path):
    database, closing = Database(tmp_path / "db"), threading.Event()
    yield database, closing
    closing.set()
    database.close()


def read_queue(client, url, into):
    while messages := client("sqs").receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages"):
        into += [json.loads(message["Body"]) for message in messages]
    return into


@pytest.fixture
def queue(aws, local):
    seen = []
    if aws:
        client, stack = aws[0], make_stack(aws[0])
        yield SimpleNamespace(
            port=aws_ports(stack, client).queue, seen=lambda: read_queue(client, stack.queue_url, seen)
        )
        return
    port = SqliteQueue(*local)
    threading.Thread(target=port.consume, args=[seen.append], daemon=True).start()
    yield SimpleNamespace(port=port, seen=lambda: seen)
    local[1].set()
    port.wake()


def test_a_message_arrives_no_sooner_than_its_delay(queue):
    sent = time.time()
    queue.port.send({"name": "much later"}, 100_000)
    queue.port.send({"name": "later", "at": 1798283556.6660311}, 0.4)
    queue.port.send({"name": "now"})
    until(lambda: len(queue.seen()) == 2)
    assert time.time() - sent >= 0.4
    assert queue.seen() == [{"name": "now"}, {"name": "later", "at": 1798283556.6660311}]


def test_every_nudge_reaches_the_fan_out(aws):
    nudges = [{"subject": f"fil_{number}", "number": 1} for number in range(620)]
    seen = []
    if not aws:
        DirectBus(seen.extend).publish(nudges)
        assert seen == nudges
        return
    client, stack = aws[0], make_stack(aws[0])
    arn = client("sqs").get_queue_attributes(QueueUrl=stack.queue_url, AttributeNames=["QueueArn"])["Attributes"]
    allow = {"Effect": "Allow", "Principal": {"Service": "events.amazonaws.com"}, "Action": "sqs:SendMessage"}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [allow | {"Resource": arn["QueueArn"]}]})
    client("sqs").set_queue_attributes(QueueUrl=stack.queue_url, Attributes={"Policy": policy})
    client("events").put_rule(Name="all", EventBusName=stack.bus, EventPattern='{"source": ["citewell"]}')
    client("events").put_targets(Rule="all", EventBusName=stack.bus, Targets=[{"Id": "q", "Arn": arn["QueueArn"]}])
    aws_ports(stack, client).bus.publish(nudges)
    until(lambda: sum(len(event["detail"]["nudges"]) for event in read_queue(client, stack.queue_url, seen)) == 620)
    arrived = [nudge for event in seen for nudge in event["detail"]["nudges"]]
    assert sorted(arrived, key=str) == sorted(nudges, key=str)


@pytest.fixture
def workflows(aws, local):
    """A workflow named `long` that goes on until it is stopped."""
    if aws:
        client, stack = aws[0], make_stack(aws[0])
        states = {"Wait": {"Type": "Wait", "Seconds": 30, "End": True}}
        arn = make_machine(client, stack, "long", {"StartAt": "Wait", "States": states})

        def executions(status=None):
            found = client("stepfunctions").list_executions(stateMachineArn=arn)["executions"]
            return sorted(execution["name"] for execution in found if status in (None, execution["status"]))

        port = aws_ports(stack, client).workflows
        return SimpleNamespace(port=port, started=executions, stopped=lambda: executions("ABORTED"))
    started, stopped = [], []

    def task(payload):
        if "name" in payload["state"]:
            started.append(payload["state"]["name"])
        time.sleep(0.01)
        return {}

    states = {"Step": {"Type": "Task", "Resource": "f", "Parameters": {"state.$": "$"}, "Next": "Step"}}
    machines = {"long": Machine.model_validate({"StartAt": "Step", "States": states})}
    port = Runner(local[0], machines, task, lambda _, name: stopped.append(name), local[1], Widths())
    return SimpleNamespace(port=port, started=lambda: sorted(started), stopped=lambda: stopped)


def test_a_name_starts_one_execution_ever(workflows):
    workflows.port.start("long", "a", {"name": "a"})
    workflows.port.start("long", "a", {"name": "a", "changed": True})
    until(lambda: workflows.started() == ["a"])
    workflows.port.stop("long", "a")
    until(lambda: workflows.stopped() == ["a"])
    workflows.port.stop("long", "a")
    workflows.port.start("long", "a", {"name": "a"})
    workflows.port.stop("long", "unknown")
    workflows.port.start("long", "b", {"name": "b"})
    assert until(lambda: "b" in workflows.started() and workflows.started()) == ["a", "b"]
    workflows.port.stop("long", "b")


@pytest.mark.parametrize(("name", "state"), [("a#1", {}), ("a" * 81, {}), ("a", {"text": "x" * 256 * 1024})])
def test_what_step_functions_refuses_is_refused_in_both_homes(workflows, name, state):
    with pytest.raises(ValueError):
        workflows.port.start("long", name, state)
    assert workflows.started() == []
