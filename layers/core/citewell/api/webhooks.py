"""Webhooks and their deliveries. Every route needs a cluster key."""

from typing import Annotated, Literal

from fastapi import Depends
from pydantic import Field

from citewell.api import given
from citewell.api.bodies import Body, new_router
from citewell.api.dependencies import Paging, key_with, page_of
from citewell.shapes import Page
from citewell.shapes.webhooks import Delivery, DeliveryWithEvents, Webhook, WebhookWithSecret
from citewell.store.collection import NAME_PATTERN
from citewell.webhooks import state
from citewell.webhooks.service import Webhooks
from citewell.work.events import EventType

router = new_router(prefix="/webhooks", tags=["Webhooks"], dependencies=[Depends(key_with("admin"))])

Url = Annotated[str, Field(max_length=2048, examples=["https://example.com/hooks/citewell"])]
EventTypes = Annotated[list[EventType], Field(min_length=1, max_length=20)]
Name = Annotated[str, Field(pattern=NAME_PATTERN)]
Description = Annotated[str, Field(max_length=1000)]
Format = Annotated[state.Format, Field(description="`slack` posts each event as a Slack message.")]
Status = Literal["active", "disabled"]


class NewWebhook(Body):
    url: Url
    events: EventTypes
    namespace: Name | None = None
    collection: Name | None = None
    description: Description = ""
    format: Format = "events"


class WebhookChange(Body):
    """Only the fields that are sent change. A null `namespace` or `collection` lifts that limit."""

    url: Url = Field(default_factory=str)
    events: EventTypes = Field(default_factory=list)
    namespace: Name | None = None
    collection: Name | None = None
    description: Description = ""
    format: Format = "events"
    status: Status = "active"


Service = Annotated[Webhooks, given.service(lambda services: services.webhooks)]


def _existing(webhook_id: str, webhooks: Service) -> str:
    return webhooks.get(webhook_id).id


Existing = Annotated[str, Depends(_existing)]


def _shown(webhooks: Webhooks, webhook: state.Webhook) -> Webhook:
    return Webhook.of(webhook, failing=webhooks.failing(webhook.id))


@router.post("", status_code=201)
def create_webhook(webhooks: Service, body: NewWebhook) -> WebhookWithSecret:
    """It gets the events that happen from now on."""
    return WebhookWithSecret.of(webhooks.create(**body.model_dump()), failing=None)


@router.get("")
def list_webhooks(webhooks: Service, page: Paging) -> Page[Webhook]:
    return page_of(webhooks.page(page.limit, page.cursor), lambda webhook: _shown(webhooks, webhook))


@router.get("/{webhook_id}")
def get_webhook(webhook_id: str, webhooks: Service) -> Webhook:
    return _shown(webhooks, webhooks.get(webhook_id))


@router.patch("/{webhook_id}")
def update_webhook(found: Existing, webhooks: Service, body: WebhookChange) -> Webhook:
    """A new URL, or being made active again, sends what is waiting at once."""
    return _shown(webhooks, webhooks.update(found, **body.model_dump(exclude_unset=True)))


@router.delete("/{webhook_id}", status_code=204)
def delete_webhook(webhook_id: str, webhooks: Service) -> None:
    webhooks.delete(webhook_id)


@router.post("/{webhook_id}:test")
def test_webhook(webhook_id: str, webhooks: Service) -> Delivery:
    """Sends one signed `webhook.test` event, and replies with how the receiver took it."""
    return Delivery.of(webhooks.test(webhook_id))


@router.post("/{webhook_id}:rotate_secret")
def rotate_webhook_secret(webhook_id: str, webhooks: Service) -> WebhookWithSecret:
    """The old secret goes on signing for 24 hours, whatever rotations follow."""
    return WebhookWithSecret.of(webhooks.rotate_secret(webhook_id), failing=webhooks.failing(webhook_id))


@router.get("/{webhook_id}/deliveries")
def list_deliveries(
    webhook_id: str, webhooks: Service, page: Paging, status: state.DeliveryStatus | None = None
) -> Page[Delivery]:
    """The last 7 days, newest first."""
    return page_of(webhooks.deliveries(webhook_id, page.limit, page.cursor, status), Delivery.of)


@router.get("/{webhook_id}/deliveries/{delivery_id}")
def get_delivery(webhook_id: str, delivery_id: str, webhooks: Service) -> DeliveryWithEvents:
    delivery = webhooks.delivery(webhook_id, delivery_id)
    return DeliveryWithEvents.of(delivery)


@router.post("/{webhook_id}/deliveries/{delivery_id}:retry", status_code=202)
def retry_delivery(webhook_id: str, delivery_id: str, webhooks: Service) -> Delivery:
    """Sends it again with the same `webhook-id` and body, with another 24 hours of retries."""
    return Delivery.of(webhooks.retry(webhook_id, delivery_id))
