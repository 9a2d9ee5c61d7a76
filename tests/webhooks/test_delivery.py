"""Fan-out and the sender on a real table and a real receiver. The test is the bus, the queue and the clock."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from email.utils import formatdate
from fnmatch import fnmatch
from itertools import pairwise

import pytest
from standardwebhooks import WebhookVerificationError

from citewell.errors import Conflict, Unavailable
from citewell.local.table import SqliteTable
from citewell.settings import Settings
from citewell.store.aws_limits import key_of
from citewell.store.ports import Ports
from citewell.webhooks.service import Webhooks
from citewell.work.events import Event, Nudge
from tests.aws.emulator import template
from tests.waiting import until
from tests.webhooks.receiver import Receiver

TYPES = ["research.updated", "research.progress"]


class Rig:
    def __init__(self, path, monkeypatch):
        self.table, self.messages, self.skipped = SqliteTable(path / "db"), [], 0
        self.webhooks = Webhooks(Settings(webhook_allow_private=True), Ports(self.table, None, None, None, self))
        real = time.time
        monkeypatch.setattr(time, "time", lambda: real() + self.skipped)

    def send(self, message, delay=0):
        self.messages.append((time.time() + min(delay, 900), message))

    def log(self, subject, *numbers, type="research.progress", namespace="acme", collection="logs", data=None):
        where = {"subject": subject, "research_id": subject, "namespace": namespace, "collection": collection}
        where |= {"type": type, "occurred_at": time.time(), "expires_at": None}
        events = [Event(number=number, data={"step": number, **(data or {})}, **where) for number in numbers]
        for event in events:
            self.table.transact([event.put()])
        return [Nudge.model_validate(event, from_attributes=True).model_dump() for event in events]

    def emit(self, *arguments, **options):
        self.webhooks.fan_out(self.log(*arguments, **options))

    def run(self, seconds=0):
        """Handles the messages that fall due in that time, skipping the waits between them."""
        end = time.time() + seconds
        while self.messages and (first := min(self.messages, key=lambda pair: pair[0]))[0] <= max(end, time.time()):
            self.messages.remove(first)
            self.skipped += max(first[0] - time.time(), 0)
            self.webhooks.deliver(first[1])
        self.skipped += max(end - time.time(), 0)

    def sweep(self):
        for key in self.table.due(time.time(), 100):
            self.webhooks.overdue(self.table.get(key))

    def deliveries(self, webhook):
        return self.webhooks.deliveries(webhook.id, 100, None).items


@pytest.fixture
def rig(tmp_path, monkeypatch):
    rig = Rig(tmp_path, monkeypatch)
    yield rig
    rig.table.close()


@pytest.fixture
def webhook(rig, receiver):
    return rig.webhooks.create(receiver.url, TYPES)


def steps(receiver, **matching):
    return [event["data"]["step"] for event in receiver.events(**matching)]


def test_nudges_that_race_repeat_and_come_out_of_order_deliver_each_event_once_in_order(rig, webhook, receiver):
    def one_run(subject):
        late = []
        for number in range(1, 13):
            late += rig.log(subject, number) * 2
            random.Random(number).shuffle(late)
            bus.submit(handle, late.pop())
        for nudge in late:
            bus.submit(handle, nudge)

    def handle(nudge):
        rig.webhooks.fan_out([nudge])
        rig.webhooks.deliver({"webhook": webhook.id})

    with ThreadPoolExecutor(6) as bus, ThreadPoolExecutor(4) as runs:
        list(runs.map(one_run, "abcd"))
    assert [steps(receiver, research_id=subject) for subject in "abcd"] == [list(range(1, 13))] * 4


def test_a_webhook_gets_only_its_types_in_its_scope_from_when_it_was_made(rig, receiver):
    rig.log("a", 1, type="research.updated")
    rig.webhooks.create(receiver.url, ["research.updated"], "acme", "logs")
    rig.emit("a", 2)
    rig.emit("b", 1, type="research.updated", namespace="other")
    rig.emit("c", 1, type="research.updated", collection="other")
    assert rig.messages == []
    rig.emit("a", 3, type="research.updated")
    rig.run()
    assert [(event["research_id"], event["data"]["step"]) for event in receiver.events()] == [("a", 3)]


def test_a_burst_goes_out_in_full_batches(rig, webhook, receiver):
    for number in range(30):
        rig.emit(f"early{number}", 1)
    rig.run()
    rig.webhooks.fan_out([nudge for number in range(150) for nudge in rig.log(f"file{number}", 1, 2, 3)])
    rig.run()
    sizes = [len(request.verified(webhook.secret)) for request in receiver.requests]
    assert (sizes[0], sum(sizes), max(sizes)) == (30, 480, 100)
    assert len(sizes) <= 7
    assert all(steps(receiver, research_id=f"file{number}") == [1, 2, 3] for number in range(150))


def test_large_events_are_split_to_fit_an_item(rig, webhook, receiver):
    rig.emit("a", *range(1, 41), data={"path": '"' * 10_000})
    rig.run()
    assert steps(receiver) == list(range(1, 41))


def test_retries_back_off_with_the_same_id_and_body_and_hold_later_events_back(rig, webhook, receiver):
    receiver.replies = [500, 404, (307, {"location": "/elsewhere"}), 503]
    rig.emit("a", 1)
    rig.run()
    rig.emit("a", 2)
    rig.run(60)
    *tries, _ = receiver.requests
    assert len({(request.path, request.headers["webhook-id"], request.body) for request in tries}) == 1
    for power, (earlier, later) in enumerate(pairwise(tries)):
        assert later.at - earlier.at >= 0.8 * 2**power
    assert steps(receiver) == [1, 2]
    assert [attempt.status_code for attempt in rig.deliveries(webhook)[1].attempts] == [500, 404, 307, 503, 204]


@pytest.mark.parametrize("header", [lambda: "2000", lambda: formatdate(time.time() + 2000, usegmt=True)])
def test_retry_after_is_honoured_past_the_queues_longest_delay(rig, webhook, receiver, header):
    receiver.replies = [(429, {"retry-after": header()})]
    rig.emit("a", 1)
    for number in range(2, 6):
        rig.run(490)
        rig.emit("a", number)
    rig.run()
    assert (len(receiver.requests), len(rig.messages)) == (1, 1)
    rig.run(45)
    assert steps(receiver) == [1, 2, 3, 4, 5]


def test_after_a_day_a_delivery_is_given_up_and_can_be_sent_again(rig, webhook, receiver):
    receiver.status = 500
    rig.emit("a", 1)
    rig.run(86_000)
    assert [delivery.status for delivery in rig.deliveries(webhook)] == ["pending"]
    rig.run(2000)
    [failed] = rig.deliveries(webhook)
    assert (failed.status, rig.messages, rig.table.due(time.time() + 10**6, 1)) == ("failed", [], [])
    receiver.status = 200
    rig.webhooks.retry(webhook.id, failed.id)
    rig.run()
    assert (steps(receiver), receiver.requests[-1].headers["webhook-id"]) == ([1], failed.id)


def test_410_disables_the_webhook_until_it_is_made_active_again(rig, webhook, receiver):
    receiver.replies = [410]
    rig.emit("a", 1)
    rig.run(5)
    rig.emit("a", 2)
    rig.run(5000)
    assert (rig.webhooks.get(webhook.id).status, len(receiver.requests)) == ("disabled", 1)
    with pytest.raises(Conflict):
        rig.webhooks.retry(webhook.id, rig.deliveries(webhook)[0].id)
    assert rig.webhooks.update(webhook.id, status="active").disabled_reason is None
    rig.emit("a", 3)
    rig.run()
    assert steps(receiver) == [3]


def test_a_corrected_url_gets_the_waiting_delivery_at_once(rig, webhook, receiver):
    receiver.status = 404
    rig.emit("a", 1)
    rig.run(600)
    with Receiver() as other:
        rig.webhooks.update(webhook.id, url=other.url)
        rig.run()
        assert steps(other) == [1]


@pytest.mark.parametrize("age", [86_300, 86_500])
def test_after_a_rotation_both_secrets_sign_for_a_day(rig, webhook, receiver, age):
    rig.skipped = -age
    new = rig.webhooks.rotate_secret(webhook.id).secret
    rig.skipped = 0
    rig.emit("a", 1)
    rig.run()
    [request] = receiver.requests
    assert request.verified(new)
    with nullcontext() if age < 86_400 else pytest.raises(WebhookVerificationError):
        request.verified(webhook.secret)


def test_a_second_rotation_leaves_each_earlier_secret_its_own_day(rig, webhook, receiver):
    secrets = [webhook.secret]
    for age in (86_500, 86_300, 60, 0):
        rig.skipped = -age
        secrets.append(rig.webhooks.rotate_secret(webhook.id).secret)
    rig.emit("a", 1)
    rig.run()
    [request] = receiver.requests
    assert all(request.verified(secret) for secret in secrets[1:])
    with pytest.raises(WebhookVerificationError):
        request.verified(secrets[0])


def test_a_rotation_that_would_have_to_end_a_secret_early_is_refused(rig, webhook):
    secrets = [rig.webhooks.rotate_secret(webhook.id).secret for _ in range(20)]
    with pytest.raises(Conflict, match="20 times in 24 hours"):
        rig.webhooks.rotate_secret(webhook.id)
    assert set(rig.webhooks.get(webhook.id).signing_secrets(time.time())) == {webhook.secret, *secrets}
    rig.skipped = 86_500
    assert rig.webhooks.rotate_secret(webhook.id).earlier_secrets == {}


def test_the_sweep_restarts_a_delivery_whose_wake_was_lost_and_forgets_a_deleted_webhook(rig, webhook, receiver):
    receiver.replies = [500, 500]
    rig.emit("a", 1)
    rig.run()
    rig.messages.clear()
    rig.run(60)
    rig.sweep()
    rig.run()
    assert len(receiver.requests) == 2
    rig.webhooks.delete(webhook.id)
    rig.run(60)
    rig.sweep()
    assert (len(receiver.requests), rig.messages, rig.table.due(time.time() + 10**6, 1)) == (2, [], [])


def test_a_fan_out_that_dies_before_its_wake_is_completed_by_the_repeat(rig, webhook, receiver, monkeypatch):
    def down(*_):
        raise Unavailable("The queue is down.")

    nudges = rig.log("a", 1)
    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(rig, "send", down)
        rig.webhooks.fan_out(nudges)
    rig.webhooks.fan_out(nudges)
    rig.run()
    assert steps(receiver) == [1]


def test_an_event_that_comes_during_a_request_is_sent_by_the_same_sender(rig, webhook, receiver):
    receiver.open.clear()
    rig.emit("a", 1)
    sender = threading.Thread(target=rig.run)
    sender.start()
    until(lambda: receiver.requests)
    rig.emit("a", 2)
    rig.run()
    assert len(receiver.requests) == 1
    receiver.open.set()
    sender.join()
    assert steps(receiver) == [1, 2]


@pytest.mark.parametrize("function", ["WebhookFanOutFunction", "WebhookSenderFunction"])
def test_the_webhook_functions_stay_in_the_partitions_that_their_roles_allow(rig, webhook, receiver, function):
    touched, table = set(), rig.table
    partitions = {
        "get": lambda key: [key.pk],
        "get_many": lambda keys: [key.pk for key in keys],
        "query": lambda pk, *_: [pk],
        "transact": lambda writes: [key_of(write).pk for write in writes],
    }

    def spy(name, real):
        return lambda *given, **options: touched.update(partitions[name](*given)) or real(*given, **options)

    receiver.replies = [500, 410]
    nudges = rig.log("a", 1)
    if "Sender" in function:
        rig.webhooks.fan_out(nudges)
    for name in partitions:
        setattr(table, name, spy(name, getattr(table, name)))
    rig.run(5) if "Sender" in function else rig.webhooks.fan_out(nudges)
    statement = template()["Resources"][function]["Properties"]["Policies"][0]["Statement"][0]
    allowed = statement["Condition"]["ForAllValues:StringLike"]["dynamodb:LeadingKeys"]
    assert {next((pattern for pattern in allowed if fnmatch(pk, pattern)), pk) for pk in touched} == set(allowed)
