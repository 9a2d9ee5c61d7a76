"""What is stored for a webhook: its settings, how far it has read each log, its outbox and its deliveries."""

import base64
import json
import random
import secrets
from typing import Any, Literal, Self, cast

from pydantic import BaseModel, Field

from citewell.clock import iso
from citewell.errors import Conflict
from citewell.store.ports import Key
from citewell.store.records import Record
from citewell.work.events import KEEP_SECONDS, Event, EventType, Nudge

WEBHOOKS = "webhooks"
RETRY_SECONDS = 86_400
ROTATION_SECONDS = 86_400
BATCH_EVENTS = 100
BATCH_BYTES = 128 * 1024
_LONGEST_PAUSE_SECONDS = 900
# Each secret adds a signature to a header, and receivers limit a header's size.
_MOST_ROTATIONS = 20
_FEWEST_ATTEMPTS = 3
_ATTEMPTS_KEPT = 20

Format = Literal["events", "slack"]
DeliveryStatus = Literal["pending", "succeeded", "failed"]


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


class Webhook(Record, frozen=True):
    kind = "webhook"

    id: str
    url: str
    description: str = ""
    format: Format = "events"
    subscribed: dict[EventType, float]
    """Each event type, and since when. What happened earlier is not sent."""
    namespace: str | None = None
    collection: str | None = None
    status: Literal["active", "disabled"] = "active"
    disabled_reason: str | None = None
    secret: str
    previous_secret: str | None = None
    previous_secret_expires_at: float | None = None
    earlier_secrets: dict[str, float] = Field(default_factory=dict)
    """Those before the previous one, each with the time until which it signs."""
    has_had_quotes: bool = False
    """It has asked for `watch.changed` at some time, so its outbox and deliveries may hold documents' words."""
    created_at: float
    updated_at: float

    @property
    def key(self) -> Key:
        return Key(WEBHOOKS, self.id)

    @property
    def events(self) -> list[EventType]:
        return list(self.subscribed)

    def covers(self, event: Event | Nudge) -> bool:
        in_scope = self.namespace in (None, event.namespace) and self.collection in (None, event.collection)
        return self.status == "active" and event.type in self.subscribed and in_scope

    def wants(self, event: Event) -> bool:
        return self.covers(event) and event.occurred_at >= self.subscribed[cast(EventType, event.type)]

    def rotated(self, now: float) -> Self:
        earlier = self._replaced_secrets(now)
        if len(earlier) >= _MOST_ROTATIONS:
            raise Conflict(
                f"The secret has been rotated {_MOST_ROTATIONS} times in 24 hours, and each of those still signs. "
                f"Rotate it after {iso(min(earlier.values()))}, or make a new webhook.",
                code="too_many_rotations",
            )
        return self.but(
            secret=new_secret(),
            previous_secret=self.secret,
            previous_secret_expires_at=now + ROTATION_SECONDS,
            earlier_secrets=earlier,
        )

    def signing_secrets(self, now: float) -> list[str]:
        return [self.secret, *self._replaced_secrets(now)]

    def _replaced_secrets(self, now: float) -> dict[str, float]:
        previous = {self.previous_secret: self.previous_secret_expires_at or 0} if self.previous_secret else {}
        return {secret: until for secret, until in (previous | self.earlier_secrets).items() if now < until}


class Cursor(Record, frozen=True):
    """How much of one subject's log has gone into one webhook's outbox."""

    kind = "webhook_cursor"

    webhook_id: str
    subject: str
    number: int = 0
    position: int = 0
    """Where its last events went. Later ones go after that, whatever another machine's clock says."""

    @property
    def key(self) -> Key:
        return Key(f"cursor#{self.webhook_id}#{self.subject}", "cursor")


class Entry(Record, frozen=True):
    """A place in a webhook's outbox. It holds events that wait for a delivery, or names a delivery that is open.

    Open deliveries sort first: the one in turn, and then those that someone asked to have sent again.
    """

    kind = "webhook_entry"

    webhook_id: str
    place: str
    events: list[dict[str, Any]] = Field(default_factory=list)
    queued_at: float = 0
    delivery_id: str | None = None

    @property
    def key(self) -> Key:
        return Key(outbox_of(self.webhook_id), self.place)


def outbox_of(webhook_id: str) -> str:
    return f"outbox#{webhook_id}"


def deliveries_of(webhook_id: str) -> str:
    return f"deliveries#{webhook_id}"


class Attempt(BaseModel, frozen=True):
    at: float
    seconds: float
    status_code: int | None = None
    error: str | None = None
    retry_after: float | None = None

    @property
    def attempted_at(self) -> float:
        return self.at

    @property
    def duration_ms(self) -> int:
        return round(self.seconds * 1000)

    @property
    def accepted(self) -> bool:
        return self.status_code is not None and 200 <= self.status_code < 300

    @property
    def gone(self) -> bool:
        return self.status_code == 410


class Delivery(Record, frozen=True):
    """One request. Its id and body are stored before it is first sent. Only erasing a file changes the body."""

    kind = "webhook_delivery"

    id: str
    webhook_id: str
    body: str
    status: DeliveryStatus = "pending"
    attempts: list[Attempt] = Field(default_factory=list)
    attempt_count: int = 0
    failures: int = 0
    """In a row, since it was last opened."""
    next_attempt_at: float | None = None
    give_up_at: float
    created_at: float

    @property
    def key(self) -> Key:
        return Key(deliveries_of(self.webhook_id), self.id)

    @property
    def events(self) -> list[dict[str, Any]]:
        return list(json.loads(self.body)["events"])

    @property
    def event_ids(self) -> list[str]:
        return [event["id"] for event in self.events]

    def after(self, attempt: Attempt, now: float) -> Self:
        tried = self.ended_by(attempt, now).but(failures=self.failures + 1)
        # A batch that spent its day waiting behind another still gets a few tries of its own.
        out_of_time = now >= self.give_up_at and tried.failures >= _FEWEST_ATTEMPTS
        if attempt.accepted or attempt.gone or out_of_time:
            return tried
        backoff = min(2 ** min(self.failures, 16), _LONGEST_PAUSE_SECONDS) * random.uniform(0.8, 1)
        asked = min(attempt.retry_after or 0, self.give_up_at - now)
        return tried.but(status="pending", next_attempt_at=now + max(backoff, asked))

    def ended_by(self, attempt: Attempt, now: float) -> Self:
        return self.but(
            status="succeeded" if attempt.accepted else "failed",
            attempts=[*self.attempts, attempt][-_ATTEMPTS_KEPT:],
            attempt_count=self.attempt_count + 1,
            next_attempt_at=None,
            expires_at=now + KEEP_SECONDS,
        )

    def reopened(self, now: float) -> Self:
        return self.but(
            status="pending",
            failures=0,
            next_attempt_at=now,
            give_up_at=now + RETRY_SECONDS,
            expires_at=now + KEEP_SECONDS,
        )
