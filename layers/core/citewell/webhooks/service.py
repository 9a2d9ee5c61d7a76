"""Webhooks: what an operator does with them, and the three calls through which a home keeps them moving."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic_core import to_json

from citewell.clock import iso, new_id
from citewell.errors import Conflict, InvalidRequest, NotFound
from citewell.settings import Settings
from citewell.store.ports import Item, Key, Ports, Write
from citewell.store.records import Listing, paged, position_in, retrying
from citewell.webhooks.courier import Courier
from citewell.webhooks.fan_out import fan_out
from citewell.webhooks.quotes import listed_as_receiver
from citewell.webhooks.sender import Sender, entry_for
from citewell.webhooks.state import WEBHOOKS, Delivery, Entry, Format, Webhook, deliveries_of, new_secret
from citewell.work.addresses import Guard
from citewell.work.events import EventType, Nudge

MAX_WEBHOOKS = 100


class Webhooks:
    def __init__(self, settings: Settings, ports: Ports, courier: Courier | None = None) -> None:
        self._cluster = settings.cluster
        self._ports = ports
        self._table = ports.table
        self._courier = courier or Courier(Guard(settings.webhook_allow_private))

    def fan_out(self, nudges: Sequence[Mapping[str, Any]]) -> None:
        fan_out(self._ports, self._cluster, [Nudge.model_validate(nudge) for nudge in nudges])

    def deliver(self, message: Mapping[str, Any]) -> None:
        self._sender(message["webhook"]).drain(message)

    def overdue(self, item: Item) -> None:
        entry = Entry.of(item)
        self._sender(entry.webhook_id).overdue(entry)

    def create(
        self,
        url: str,
        events: Sequence[EventType],
        namespace: str | None = None,
        collection: str | None = None,
        description: str = "",
        format: Format = "events",
    ) -> Webhook:
        self._courier.guard.admit(url)
        if sum(1 for _ in Webhook.scan(self._table, WEBHOOKS)) >= MAX_WEBHOOKS:
            raise Conflict(
                f"A cluster has at most {MAX_WEBHOOKS} webhooks. Delete one first.", code="too_many_webhooks"
            )
        now = time.time()
        webhook = Webhook(
            id=new_id("whk"),
            url=url,
            description=description,
            format=format,
            subscribed=dict.fromkeys(events, now),
            namespace=namespace,
            collection=collection,
            secret=new_secret(),
            created_at=now,
            updated_at=now,
        )
        return self._save(_scoped(webhook))

    def get(self, webhook_id: str) -> Webhook:
        webhook = Webhook.load(self._table, Key(WEBHOOKS, webhook_id))
        if not webhook:
            raise NotFound("There is no such webhook.")
        return webhook

    def failing(self, webhook_id: str) -> str | None:
        """Deliveries go out in order, so the latest attempt is of one of the newest."""
        attempts = [one for sent in self.deliveries(webhook_id, 3, None, None).items for one in sent.attempts[-1:]]
        latest = max(attempts, key=lambda attempt: attempt.at, default=None)
        if latest is None or latest.accepted:
            return None
        return f"The receiver replied {latest.status_code}." if latest.status_code else latest.error

    def page(self, limit: int, cursor: str | None) -> Listing[Webhook]:
        return paged(Webhook.scan(self._table, WEBHOOKS, after=position_in(cursor)), limit, lambda webhook: webhook.id)

    def update(self, webhook_id: str, **changes: Any) -> Webhook:
        """Takes `url`, `events`, `namespace`, `collection`, `description`, `format` and `status`."""
        before = self.get(webhook_id)
        if "url" in changes:
            self._courier.guard.admit(changes["url"])
        events = changes.pop("events", None)

        def change(webhook: Webhook, now: float) -> Webhook:
            since = webhook.subscribed if webhook.status == "active" else {}
            subscribed = {name: since.get(name, now) for name in events or webhook.subscribed}
            changed = _scoped(webhook.but(subscribed=subscribed, **changes))
            return changed.but(disabled_reason=None) if changed.status == "active" else changed

        after = self._change(webhook_id, change)
        if after.status == "active" and (before.status, before.url) != (after.status, after.url):
            self._sender(webhook_id).hurry()
        return after

    def rotate_secret(self, webhook_id: str) -> Webhook:
        return self._change(webhook_id, Webhook.rotated)

    def delete(self, webhook_id: str) -> None:
        """Nothing more is sent. Its outbox and deliveries expire by themselves."""

        def attempt() -> None:
            webhook = self.get(webhook_id)
            self._table.transact([webhook.delete(), *listed_as_receiver(webhook, deleted=True)])

        retrying(attempt)

    def test(self, webhook_id: str) -> Delivery:
        """Sends one `webhook.test` event now, past the outbox, and does not retry it."""
        webhook, now = self.get(webhook_id), time.time()
        event = {"id": new_id("evt"), "type": "webhook.test", "occurred_at": iso(now), "cluster": self._cluster}
        subjects = dict.fromkeys(("job_id", "file_id", "research_id"))
        scope = {"namespace": webhook.namespace, "collection": webhook.collection}
        body = to_json({"events": [{**event, **scope, **subjects, "data": {"webhook_id": webhook.id}}]}).decode()
        delivery = Delivery(id=new_id("dlv"), webhook_id=webhook.id, body=body, give_up_at=now, created_at=now)
        delivery = delivery.ended_by(self._courier.send(webhook, delivery), now)
        self._table.transact([delivery.put()])
        return delivery.stored()

    def deliveries(
        self, webhook_id: str, limit: int, cursor: str | None, status: str | None = None
    ) -> Listing[Delivery]:
        log = deliveries_of(self.get(webhook_id).id)
        page = max(limit + 1, 50) if status else limit + 1
        newest = Delivery.scan(self._table, log, after=position_in(cursor), descending=True, page=page)
        return paged((delivery for delivery in newest if status in (None, delivery.status)), limit, lambda one: one.id)

    def delivery(self, webhook_id: str, delivery_id: str) -> Delivery:
        delivery = Delivery.load(self._table, Key(deliveries_of(self.get(webhook_id).id), delivery_id))
        if not delivery:
            raise NotFound("There is no such delivery. Deliveries are kept for 7 days.")
        return delivery

    def retry(self, webhook_id: str, delivery_id: str) -> Delivery:
        """Sends it again with the same id and body, ahead of events that have no delivery yet."""

        def attempt() -> Delivery:
            delivery = self.delivery(webhook_id, delivery_id)
            if self.get(webhook_id).status != "active":
                raise Conflict('The webhook is disabled. PATCH its status to "active" first.', code="webhook_disabled")
            reopened = delivery.reopened(time.time())
            writes: list[Write] = [reopened.put()]
            if delivery.status != "pending":
                writes.append(entry_for(reopened, f"1#{delivery.id}").put())
            self._table.transact(writes)
            return reopened.stored()

        delivery = retrying(attempt)
        self._sender(webhook_id).wake()
        return delivery

    def _sender(self, webhook_id: str) -> Sender:
        return Sender(self._ports, self._courier, webhook_id)

    def _change(self, webhook_id: str, change: Callable[[Webhook, float], Webhook]) -> Webhook:
        def attempt() -> Webhook:
            now = time.time()
            return self._save(change(self.get(webhook_id), now).but(updated_at=now))

        return retrying(attempt)

    def _save(self, webhook: Webhook) -> Webhook:
        webhook = webhook.but(has_had_quotes=webhook.has_had_quotes or "watch.changed" in webhook.subscribed)
        self._table.transact([webhook.put(), *listed_as_receiver(webhook)])
        return webhook.stored()


def _scoped(webhook: Webhook) -> Webhook:
    if webhook.collection and not webhook.namespace:
        raise InvalidRequest("collection: name its namespace too.")
    return webhook
