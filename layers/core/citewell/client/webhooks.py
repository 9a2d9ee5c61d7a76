"""Webhooks, which need a cluster key, and the check that a receiver makes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, TypedDict, Unpack

from standardwebhooks.webhooks import Webhook as Verifier
from standardwebhooks.webhooks import WebhookVerificationError

from citewell.client.connection import Connection, given, segment
from citewell.client.events import Event
from citewell.errors import Unauthorized
from citewell.shapes.webhooks import Delivery, Webhook, WebhookWithSecret


def verify_webhook(secret: str, body: bytes | str, headers: Mapping[str, str]) -> list[Event]:
    """The events in a request, given its body exactly as received. Raises `Unauthorized` if it is forged or stale."""
    try:
        payload = Verifier(secret).verify(body, dict(headers))
    except WebhookVerificationError as error:
        raise Unauthorized(f"The webhook request is not genuine: {error}.", code="invalid_signature") from None
    return [Event.model_validate(event) for event in payload["events"]]


class WebhookChanges(TypedDict, total=False):
    url: str
    events: list[str]
    namespace: str | None
    collection: str | None
    description: str
    format: Literal["events", "slack"]
    status: Literal["active", "disabled"]


class Webhooks:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def create(
        self,
        url: str,
        events: Sequence[str],
        *,
        namespace: str | None = None,
        collection: str | None = None,
        description: str | None = None,
        format: Literal["events", "slack"] | None = None,
    ) -> WebhookWithSecret:
        """The reply's `secret` is shown this once. With `format="slack"`, each event is posted as a Slack message."""
        body = given(url=url, events=events, namespace=namespace, collection=collection, description=description)
        return self._connection.call(WebhookWithSecret, "POST", "/webhooks", json=body | given(format=format))

    def get(self, webhook_id: str) -> Webhook:
        return self._connection.call(Webhook, "GET", _route(webhook_id))

    def update(self, webhook_id: str, **changes: Unpack[WebhookChanges]) -> Webhook:
        return self._connection.call(Webhook, "PATCH", _route(webhook_id), json=changes)

    def delete(self, webhook_id: str) -> None:
        self._connection.send("DELETE", _route(webhook_id))

    def test(self, webhook_id: str) -> Delivery:
        """Sends one signed event now, and tells how the receiver took it."""
        return self._connection.call(Delivery, "POST", f"{_route(webhook_id)}:test")

    def rotate_secret(self, webhook_id: str) -> WebhookWithSecret:
        return self._connection.call(WebhookWithSecret, "POST", f"{_route(webhook_id)}:rotate_secret")

    def deliveries(self, webhook_id: str, *, status: str | None = None) -> Iterator[Delivery]:
        """Newest first."""
        return self._connection.pages(Delivery, f"{_route(webhook_id)}/deliveries", size=100, status=status)

    def retry(self, webhook_id: str, delivery_id: str) -> Delivery:
        return self._connection.call(Delivery, "POST", f"{_route(webhook_id)}/deliveries/{segment(delivery_id)}:retry")

    def list(self) -> Iterator[Webhook]:
        return self._connection.pages(Webhook, "/webhooks")


def _route(webhook_id: str) -> str:
    return f"/webhooks/{segment(webhook_id)}"
