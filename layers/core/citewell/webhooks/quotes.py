"""Takes erased files' words out of `watch.changed` events, the only ones that have any, wherever they are stored."""

import time
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any, Self, TypeVar

from pydantic_core import to_json

from citewell.store.ports import Key, Put, Table
from citewell.store.records import Record, retrying, scan
from citewell.webhooks.state import Delivery, Entry, Webhook, deliveries_of, outbox_of
from citewell.work.events import KEEP_SECONDS, Event

_RECEIVERS = "receivers"
_MOST_FILES = 5000
_ERASED = "This answer is withheld: one of its files has been erased."

Json = dict[str, Any]
Stored = TypeVar("Stored", bound=Record)


class Quoting(Record, frozen=True):
    """Where an event is, and the files that its answer rests on. It outlasts the watch, the run and the event."""

    kind = "quoting"

    full_name: str
    event_id: str
    event: Key
    files: list[str] | None
    """`None` when they are too many to list, so that any file may be among them."""

    @classmethod
    def of_event(cls, event: Event, files: list[str]) -> Self:
        return cls(
            full_name=f"{event.namespace}/{event.collection}",
            event_id=event.id,
            event=event.key,
            files=files if len(files) <= _MOST_FILES else None,
            expires_at=event.occurred_at + 3 * KEEP_SECONDS,
        )

    @property
    def key(self) -> Key:
        return Key(f"quoting#{self.full_name}", self.event_id)


def listed_as_receiver(webhook: Webhook, *, deleted: bool = False) -> list[Put]:
    """Erasing may not read webhooks, which hold secrets, and must also find what a deleted one has left."""
    if not webhook.has_had_quotes:
        return []
    expiry = {"expires_at": int(time.time()) + 2 * KEEP_SECONDS} if deleted else {}
    return [Put({"pk": _RECEIVERS, "sk": webhook.id, **expiry})]


def erase_quotes(table: Table, full_name: str, file_ids: Collection[str]) -> None:
    """It follows an event's way from the log to a delivery, so that one on the move is met further on."""
    if not file_ids:
        return
    known = list(Quoting.scan(table, f"quoting#{full_name}"))
    clean = {one.event_id for one in known if one.files is not None and set(one.files).isdisjoint(file_ids)}
    newest = max((one.event_id for one in known), default="")

    def erased(event: Json) -> Json:
        is_here = event["type"] == "watch.changed" and f"{event['namespace']}/{event['collection']}" == full_name
        # An event that was made after the look above cannot quote a file that was gone by then.
        is_suspect = is_here and event["id"] not in clean and not (known and event["id"] > newest)
        return event | {"data": _without(event["data"], file_ids)} if is_suspect else event

    def in_entry(entry: Entry) -> Entry:
        return entry.but(events=list(map(erased, entry.events)))

    def in_delivery(delivery: Delivery) -> Delivery:
        events = list(map(erased, delivery.events))
        return delivery if events == delivery.events else delivery.but(body=to_json({"events": events}).decode())

    for key in (one.event for one in known if one.event_id not in clean):
        retrying(partial(_rewrite, table, Event, key, lambda event: event.but(data=_without(event.data, file_ids))))
    for receiver in scan(table, _RECEIVERS):
        for key in _with_quotes(table, outbox_of(receiver["sk"])):
            retrying(partial(_rewrite, table, Entry, key, in_entry))
        for key in _with_quotes(table, deliveries_of(receiver["sk"])):
            retrying(partial(_rewrite, table, Delivery, key, in_delivery))


def _without(data: Json, file_ids: Collection[str]) -> Json:
    quoting = {name: files for name, files in data.items() if name in ("added", "changed")}
    kept = {name: [file for file in files if file["file_id"] not in file_ids] for name, files in quoting.items()}
    # A title is in the words of its files.
    kept |= {"themes": []} if "themes" in data else {}
    return data | kept | {"answer": _ERASED}


def _with_quotes(table: Table, partition: str) -> Iterator[Key]:
    return (Key(partition, item["sk"]) for item in scan(table, partition) if "watch.changed" in item["body"])


def _rewrite(table: Table, kind: type[Stored], key: Key, change: Callable[[Stored], Stored]) -> None:
    """Also a record that has expired, since the store may keep it for days."""
    if (item := table.get(key)) and (after := change(before := kind.of(item))) != before:
        table.transact([after.put()])
