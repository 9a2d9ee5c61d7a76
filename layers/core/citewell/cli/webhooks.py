"""`citewell webhooks`."""

from itertools import islice
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from citewell.cli.exits import Exit
from citewell.cli.options import AsJson, Limit, Yes, confirm, connect
from citewell.cli.terminal import note, print_list, print_result

if TYPE_CHECKING:
    from citewell.shapes.webhooks import Delivery

webhooks = typer.Typer(name="webhooks", help="Send events to your own service. Needs a cluster key.")
WebhookId = Annotated[str, typer.Argument(metavar="WEBHOOK_ID")]


def _last_reply(delivery: "Delivery") -> str | None:
    if not delivery.attempts:
        return None
    attempt = delivery.attempts[-1]
    return f"HTTP {attempt.status_code}" if attempt.status_code else attempt.error


@webhooks.command("list")
def list_webhooks(as_json: AsJson = False) -> None:
    """List webhooks."""
    print_list(
        connect().webhooks.list(),
        as_json,
        "ID STATUS EVENTS SCOPE URL",
        lambda hook: (hook.id, hook.status, hook.events, f"{hook.namespace or '*'}/{hook.collection or '*'}", hook.url),
        "No webhooks.",
    )


@webhooks.command()
def create(
    url: Annotated[str, typer.Argument(metavar="URL")],
    events: Annotated[
        list[str] | None,
        typer.Option(
            "--event",
            metavar="TYPE",
            help="research.updated (the default), research.progress, file.updated, job.updated or watch.changed. "
            "Repeatable.",
        ),
    ] = None,
    scope: Annotated[
        str, typer.Option(metavar="NAMESPACE[/COLLECTION]", help="Only events from here.", show_default=False)
    ] = "",
    format: Annotated[
        Literal["events", "slack"] | None, typer.Option(help="slack posts each event as a Slack message.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a webhook. Standard output gets its signing secret alone, this once."""
    namespace, _, collection = scope.removesuffix("/*").partition("/")
    hook = connect().webhooks.create(
        url, events or ["research.updated"], namespace=namespace or None, collection=collection or None, format=format
    )
    note(f"Made {hook.id}. Its secret is shown this once.")
    print_result(hook, as_json, hook.secret)


@webhooks.command()
def test(webhook_id: WebhookId, as_json: AsJson = False) -> None:
    """Send one signed event now. Fails unless the receiver takes it."""
    delivery = connect().webhooks.test(webhook_id)
    taken = any(200 <= (attempt.status_code or 0) < 300 for attempt in delivery.attempts)
    print_result(delivery, as_json, f"{'Delivered' if taken else 'Not delivered'}: {_last_reply(delivery)}")
    if not taken:
        raise typer.Exit(Exit.FAILED)


@webhooks.command()
def deliveries(webhook_id: WebhookId, limit: Limit = 20, as_json: AsJson = False) -> None:
    """List deliveries, newest first."""
    print_list(
        islice(connect().webhooks.deliveries(webhook_id), limit),
        as_json,
        "ID STATUS CREATED EVENTS ATTEMPTS LAST-REPLY",
        lambda one: (one.id, one.status, one.created_at, len(one.event_ids), one.attempt_count, _last_reply(one)),
        "No deliveries.",
    )


@webhooks.command()
def retry(
    webhook_id: WebhookId, delivery_id: Annotated[str, typer.Argument(metavar="DELIVERY_ID")], as_json: AsJson = False
) -> None:
    """Send a delivery again."""
    print_result(connect().webhooks.retry(webhook_id, delivery_id), as_json, f"{delivery_id} will be sent again.")


@webhooks.command()
def rotate(webhook_id: WebhookId, as_json: AsJson = False) -> None:
    """Print a new signing secret. The old one also signs for 24 hours."""
    hook = connect().webhooks.rotate_secret(webhook_id)
    print_result(hook, as_json, hook.secret)


@webhooks.command()
def disable(webhook_id: WebhookId, as_json: AsJson = False) -> None:
    """Stop sending to a webhook."""
    print_result(connect().webhooks.update(webhook_id, status="disabled"), as_json, f"{webhook_id} is disabled.")


@webhooks.command()
def enable(webhook_id: WebhookId, as_json: AsJson = False) -> None:
    """Send to a disabled webhook again."""
    print_result(connect().webhooks.update(webhook_id, status="active"), as_json, f"{webhook_id} is active.")


@webhooks.command()
def delete(webhook_id: WebhookId, yes: Yes = False) -> None:
    """Delete a webhook and what waits to be sent to it."""
    client = connect()
    confirm(f"This deletes the webhook to {client.webhooks.get(webhook_id).url!r}.", yes)
    client.webhooks.delete(webhook_id)
    note(f"Deleted {webhook_id}.")
