"""Drains one webhook's outbox, in order. The table holds all state; a queue message only wakes the sender."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from pydantic_core import to_json

from citewell.clock import new_id
from citewell.store.ports import Check, ConditionFailed, Key, Ports, Write
from citewell.store.records import retrying
from citewell.webhooks import slack
from citewell.webhooks.courier import Courier
from citewell.webhooks.state import (
    BATCH_BYTES,
    BATCH_EVENTS,
    RETRY_SECONDS,
    WEBHOOKS,
    Attempt,
    Delivery,
    Entry,
    Webhook,
    deliveries_of,
    outbox_of,
)
from citewell.work.events import KEEP_SECONDS
from citewell.work.leases import lease

log = logging.getLogger(__name__)

_SHIFT_SECONDS = 20
"""After this long a sender hands over through the queue, so that it fits one function call."""
_ENTRIES_AT_ONCE = 50
_SWEEP_AFTER_SECONDS = 45


class Sender:
    def __init__(self, ports: Ports, courier: Courier, webhook_id: str) -> None:
        self._table = ports.table
        self._queue = ports.queue
        self._courier = courier
        self._id = webhook_id

    def wake(self, at: float | None = None) -> None:
        self._queue.send({"webhook": self._id, "at": at}, max(at - time.time(), 0) if at else 0)

    def drain(self, message: Mapping[str, Any]) -> None:
        shift_ends = time.monotonic() + _SHIFT_SECONDS
        # A wake that finds the lease taken is dropped, so whoever held it looks again after letting go.
        while self._has_work(message.get("at")):
            if time.monotonic() >= shift_ends:
                self.wake()
                return
            with lease(self._table, f"webhook#{self._id}") as fence, suppress(ConditionFailed):
                if not fence:
                    return
                while time.monotonic() < shift_ends and self._send_next(fence):
                    pass
            message = {}

    def hurry(self) -> None:
        """Ends the wait of the delivery in turn."""

        def attempt() -> None:
            entry = next(self._entries(1), None)
            if entry and (delivery := self._delivery(entry)):
                self._table.transact([delivery.reopened(time.time()).put()])

        retrying(attempt)
        self.wake()

    def overdue(self, entry: Entry) -> None:
        """An open delivery that nothing attended to: its wake was lost, or its sender died."""
        active = self._webhook() and not entry.expired
        with suppress(ConditionFailed):
            self._table.transact([entry.but(due_at=time.time() + _SWEEP_AFTER_SECONDS if active else None).put()])
        if active:
            self.wake()

    def _webhook(self) -> Webhook | None:
        webhook = Webhook.load(self._table, Key(WEBHOOKS, self._id))
        return webhook if webhook and webhook.status == "active" else None

    def _entries(self, page: int) -> Iterator[Entry]:
        return Entry.scan(self._table, outbox_of(self._id), page=page)

    def _delivery(self, entry: Entry) -> Delivery | None:
        return (
            Delivery.load(self._table, Key(deliveries_of(self._id), entry.delivery_id)) if entry.delivery_id else None
        )

    def _has_work(self, timer: float | None) -> bool:
        entry = next(self._entries(1), None)
        if not entry or not self._webhook():
            return False
        delivery = self._delivery(entry)
        if not delivery or (delivery.next_attempt_at or 0) <= time.time():
            return True
        # The queue delays by 900 s at most. Only the wait's own timer is set again, or timers would multiply.
        if timer == delivery.next_attempt_at:
            self.wake(timer)
        return False

    def _send_next(self, fence: Check) -> bool:
        entry = next(self._entries(1), None)
        if not entry or not (webhook := self._webhook()):
            return False
        if not entry.delivery_id:
            entry, delivery = self._open_delivery(fence, 1 if webhook.format == "slack" else BATCH_EVENTS)
        elif found := self._delivery(entry):
            delivery = found
        else:
            self._table.transact([fence, entry.delete()])
            return True
        if (delivery.next_attempt_at or 0) > time.time():
            return False
        attempt = self._courier.send(webhook, delivery)
        self._record(fence, webhook, entry, delivery, attempt)
        if webhook.format == "slack":
            # Under the lease, so that no other sender starts sooner.
            time.sleep(slack.PAUSE_SECONDS)
        return True

    def _open_delivery(self, fence: Check, most: int) -> tuple[Entry, Delivery]:
        taken: list[Entry] = []
        events: list[dict[str, Any]] = []
        size = 0
        for entry in islice(self._entries(10), _ENTRIES_AT_ONCE):
            size += len(to_json(entry.events))
            if entry.delivery_id or (taken and (len(events) + len(entry.events) > most or size > BATCH_BYTES)):
                break
            taken.append(entry)
            events += entry.events
        if not taken:
            raise ConditionFailed
        now = time.time()
        delivery = Delivery(
            id=new_id("dlv"),
            webhook_id=self._id,
            body=to_json({"events": events[:most]}).decode(),
            next_attempt_at=now,
            give_up_at=taken[-1].queued_at + RETRY_SECONDS,
            created_at=now,
            expires_at=now + KEEP_SECONDS,
        )
        head = entry_for(delivery, f"0#{delivery.id}")
        # Only an entry that is taken alone can have more events than fit.
        rest = [entry.but(events=events[most:]).put() if events[most:] else entry.delete() for entry in taken]
        self._table.transact([fence, delivery.put(), head.put(), *rest])
        return head.stored(), delivery.stored()

    def _record(self, fence: Check, webhook: Webhook, entry: Entry, delivery: Delivery, attempt: Attempt) -> None:
        delivery = delivery.after(attempt, time.time())
        # The sweep may have touched the entry during the request, and the fence already keeps other senders out.
        entry = Entry.load(self._table, entry.key) or entry
        writes: list[Write] = [fence, delivery.put()]
        if delivery.next_attempt_at:
            # The timer comes first: a crash after it repeats an attempt, where a crash before it would lose the wake.
            self.wake(delivery.next_attempt_at)
            writes.append(entry_for(delivery, entry.place).but(version=entry.version).put())
        else:
            writes.append(entry.delete())
        if attempt.gone:
            reason = "The receiver answered 410 Gone."
            writes.append(webhook.but(status="disabled", disabled_reason=reason, updated_at=time.time()).put())
        self._table.transact(writes)
        if delivery.status == "failed":
            log.warning("Gave up on delivery %s to webhook %s.", delivery.id, self._id)


def entry_for(delivery: Delivery, place: str) -> Entry:
    return Entry(
        webhook_id=delivery.webhook_id,
        place=place,
        delivery_id=delivery.id,
        due_at=(delivery.next_attempt_at or 0) + _SWEEP_AFTER_SECONDS,
        expires_at=delivery.expires_at,
    )
