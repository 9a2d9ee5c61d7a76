"""Webhooks and their deliveries. Every route needs a cluster key."""

import json
from typing import Annotated, Any, Literal

from fastapi import Depends
from pydantic import Field

from citewell.api.bodies import Body, new_router
from citewell.api.dependencies import Admin, App, Paging, page_json
from citewell.api.replies import gives
from citewell.clock import iso, iso_or_none
from citewell.shapes import Page
from citewell.shapes.webhooks import Delivery, DeliveryWithEvents, Webhook, WebhookWithSecret
from citewell.store.collection import NAME_PATTERN
from citewell.webhooks import state
from citewell.webhooks.service import Webhooks
from citewell.work.events import EventType

router = new_router(prefix="/webhooks", tags=["Webhooks"])

Url = Annotated[str, Field(max_length=2048, examples=["https://example.com/hooks/citewell"])]
EventTypes = Annotated[list[EventType], Field(min_length=1, max_length=20)]
Name = Annotated[str, Field(pattern=NAME_PATTERN)]
Description = Annotated[str, Field(max_length=1000)]
Status = Literal["active", "disabled"]


class NewWebhook(Body):
    url: Url
    events: EventTypes
    namespace: Name | None = None
    collection: Name | None = None
    description: Description = ""


class WebhookChange(Body):
    """Only the fields that are sent change. A null `namespace` or `collection` lifts that limit."""

    url: Url = Field(default_factory=str)
    events: EventTypes = Field(default_factory=list)
    namespace: Name | None = None
    collection: Name | None = None
    description: Description = ""
    status: Status = "active"


def _webhooks(app: App, _: Admin) -> Webhooks:
    return app.webhooks


Service = Annotated[Webhooks, Depends(_webhooks)]


def _existing(webhook_id: str, webhooks: Service) -> str:
    return webhooks.get(webhook_id).id


Existing = Annotated[str, Depends(_existing)]


def _show(webhook: state.Webhook) -> dict[str, Any]:
    shown = {"id", "url", "namespace", "collection", "description", "status", "disabled_reason"}
    return webhook.model_dump(include=shown) | {
        "events": list(webhook.subscribed),
        "previous_secret_expires_at": iso_or_none(webhook.previous_secret_expires_at),
        "created_at": iso(webhook.created_at),
        "updated_at": iso(webhook.updated_at),
    }


def _show_with_secret(webhook: state.Webhook) -> dict[str, Any]:
    return _show(webhook) | {"secret": webhook.secret}


def _show_delivery(delivery: state.Delivery) -> dict[str, Any]:
    attempts = [
        {
            "attempted_at": iso(one.at),
            "status_code": one.status_code,
            "error": one.error,
            "duration_ms": round(one.seconds * 1000),
        }
        for one in delivery.attempts
    ]
    return delivery.model_dump(include={"id", "webhook_id", "status", "attempt_count"}) | {
        "event_ids": [event["id"] for event in json.loads(delivery.body)["events"]],
        "attempts": attempts,
        "next_attempt_at": iso_or_none(delivery.next_attempt_at),
        "created_at": iso(delivery.created_at),
    }


@router.post("", **gives(WebhookWithSecret, 201))
def create_webhook(webhooks: Service, body: NewWebhook) -> dict[str, Any]:
    """It gets the events that happen from now on."""
    return _show_with_secret(webhooks.create(**body.model_dump()))


@router.get("", **gives(Page[Webhook]))
def list_webhooks(webhooks: Service, page: Paging) -> dict[str, Any]:
    return page_json(webhooks.page(page.limit, page.cursor), _show)


@router.get("/{webhook_id}", **gives(Webhook))
def get_webhook(webhook_id: str, webhooks: Service) -> dict[str, Any]:
    return _show(webhooks.get(webhook_id))


@router.patch("/{webhook_id}", **gives(Webhook))
def update_webhook(found: Existing, webhooks: Service, body: WebhookChange) -> dict[str, Any]:
    """A new URL, or being made active again, sends what is waiting at once."""
    return _show(webhooks.update(found, **body.model_dump(exclude_unset=True)))


@router.delete("/{webhook_id}", status_code=204)
def delete_webhook(webhook_id: str, webhooks: Service) -> None:
    webhooks.delete(webhook_id)


@router.post("/{webhook_id}:test", **gives(Delivery))
def test_webhook(webhook_id: str, webhooks: Service) -> dict[str, Any]:
    """Sends one signed `webhook.test` event, and replies with how the receiver took it."""
    return _show_delivery(webhooks.test(webhook_id))


@router.post("/{webhook_id}:rotate_secret", **gives(WebhookWithSecret))
def rotate_webhook_secret(webhook_id: str, webhooks: Service) -> dict[str, Any]:
    """The old secret goes on signing for 24 hours, whatever rotations follow."""
    return _show_with_secret(webhooks.rotate_secret(webhook_id))


@router.get("/{webhook_id}/deliveries", **gives(Page[Delivery]))
def list_deliveries(
    webhook_id: str, webhooks: Service, page: Paging, status: state.DeliveryStatus | None = None
) -> dict[str, Any]:
    """The last 7 days, newest first."""
    return page_json(webhooks.deliveries(webhook_id, page.limit, page.cursor, status), _show_delivery)


@router.get("/{webhook_id}/deliveries/{delivery_id}", **gives(DeliveryWithEvents))
def get_delivery(webhook_id: str, delivery_id: str, webhooks: Service) -> dict[str, Any]:
    delivery = webhooks.delivery(webhook_id, delivery_id)
    return {**_show_delivery(delivery), **json.loads(delivery.body)}


@router.post("/{webhook_id}/deliveries/{delivery_id}:retry", **gives(Delivery, 202))
def retry_delivery(webhook_id: str, delivery_id: str, webhooks: Service) -> dict[str, Any]:
    """Sends it again with the same `webhook-id` and body, with another 24 hours of retries."""
    return _show_delivery(webhooks.retry(webhook_id, delivery_id))
