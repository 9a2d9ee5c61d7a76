"""Moves events from their logs into the outboxes of the webhooks that want them.

The bus may repeat nudges and keeps no order. So a nudge only names a log, and a cursor says what is new in it.
"""

import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from pydantic_core import to_json

from citewell.clock import new_id
from citewell.store.ports import Ports, Table
from citewell.store.records import retrying
from citewell.webhooks.state import BATCH_BYTES, BATCH_EVENTS, WEBHOOKS, Cursor, Entry, Webhook
from citewell.work.events import KEEP_SECONDS, Event, Nudge, events_after

_SUBJECTS_AT_ONCE = 90

ReadLog = Callable[[str, int], list[Event]]


def fan_out(ports: Ports, cluster: str, nudges: Sequence[Nudge]) -> None:
    read_log = cache(lambda subject, number: list(events_after(ports.table, subject, number)))
    for webhook in Webhook.scan(ports.table, WEBHOOKS):
        newest: dict[str, int] = {}
        for nudge in filter(webhook.covers, nudges):
            newest[nudge.subject] = max(nudge.number, newest.get(nudge.subject, 0))
        if not newest:
            continue
        subjects = list(newest.items())
        for start in range(0, len(subjects), _SUBJECTS_AT_ONCE):
            some = dict(subjects[start : start + _SUBJECTS_AT_ONCE])
            while retrying(partial(_move, ports.table, cluster, webhook, some, read_log)):
                pass
        # Also when nothing moved: an earlier try may have died between its write and this.
        ports.queue.send({"webhook": webhook.id})


def _move(table: Table, cluster: str, webhook: Webhook, newest: dict[str, int], read_log: ReadLog) -> bool:
    """Writes one outbox entry together with the cursors that it advances. True when there is more than it held."""
    fresh = [Cursor(webhook_id=webhook.id, subject=subject) for subject in newest]
    stored = table.get_many([cursor.key for cursor in fresh])
    cursors = {new.subject: Cursor.of(item) if item else new for new, item in zip(fresh, stored, strict=True)}
    behind = (cursor for cursor in cursors.values() if cursor.number < newest[cursor.subject])
    reached: dict[str, int] = {}
    events: list[dict[str, Any]] = []
    size, more = 0, False
    for event in (event for cursor in behind for event in read_log(cursor.subject, cursor.number)):
        wanted = [event.as_json(cluster)] if webhook.wants(event) else []
        size += sum(len(to_json(one)) for one in wanted)
        # An event that is larger than a batch goes alone.
        if more := len(events) == BATCH_EVENTS or (bool(events) and size > BATCH_BYTES):
            break
        reached[event.subject] = event.number
        events += wanted
    if not reached:
        return False
    now = time.time()
    position = max(time.time_ns(), *(cursors[subject].position + 1 for subject in reached))
    # A cursor outlives the events that it has passed, or they would be sent again.
    changes = {"position": position, "expires_at": now + KEEP_SECONDS + 3600}
    writes = [cursors[subject].but(number=number, **changes).put() for subject, number in reached.items()]
    if events:
        place = f"2#{position:020}#{new_id('box')}"
        entry = Entry(webhook_id=webhook.id, place=place, events=events, queued_at=now, expires_at=now + KEEP_SECONDS)
        writes.append(entry.put())
    table.transact(writes)
    return more
