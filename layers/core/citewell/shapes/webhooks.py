"""The replies of the webhook routes. The client reads replies into them too."""

from typing import Any, Literal

from pydantic import Field

from citewell.shapes import Shape, Time


class Webhook(Shape):
    id: str
    url: str
    events: list[str]
    namespace: str | None
    collection: str | None
    description: str
    format: str = "events"
    status: Literal["active", "disabled"]
    disabled_reason: str | None
    failing: str | None = Field(None, description="Why its latest attempt failed. Null if that was accepted.")
    previous_secret_expires_at: Time | None
    created_at: Time
    updated_at: Time


class WebhookWithSecret(Webhook):
    secret: str = Field(description="Shown this once.")


class Attempt(Shape):
    attempted_at: Time
    status_code: int | None = Field(description="Null when no reply came; `error` then says why.")
    error: str | None
    duration_ms: int


class Delivery(Shape):
    id: str = Field(description="The request's `webhook-id` header.")
    webhook_id: str
    status: Literal["pending", "succeeded", "failed"]
    event_ids: list[str]
    attempt_count: int
    attempts: list[Attempt] = Field(description="The latest 20, oldest first.")
    next_attempt_at: Time | None
    created_at: Time


class DeliveryWithEvents(Delivery):
    events: list[dict[str, Any]]
