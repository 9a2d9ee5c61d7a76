"""`citewell watch` and `citewell watches`."""

from typing import TYPE_CHECKING, Annotated

import typer

from citewell.cli.options import AsJson, ModeOption, Name, Principals, Question, Yes, confirm, connect, json_object
from citewell.cli.terminal import note, print_list, print_result
from citewell.errors import CitewellError
from citewell.research.modes.catalog import DEFAULT_MODE

if TYPE_CHECKING:
    from citewell import Client
    from citewell.shapes.watches import Watch

watches = typer.Typer(name="watches", help="List, run and delete watches. `watch` makes them.")
WatchId = Annotated[str, typer.Argument(metavar="WATCH_ID")]

_EVENT = "watch.changed"


def watch(
    name: Name,
    question: Question,
    title: Annotated[str | None, typer.Option("--name", metavar="TEXT", help="Default: the question.")] = None,
    when: Annotated[
        str, typer.Option(metavar="on_change|CRON", help="When files change, or a cron line such as '0 9 * * MON'.")
    ] = "on_change",
    timezone: Annotated[str, typer.Option(metavar="ZONE", help="Of the cron line, such as Europe/Berlin.")] = "UTC",
    settle: Annotated[float, typer.Option(metavar="SECONDS", help="How long files must be quiet after a change.")] = 60,
    mode: ModeOption = DEFAULT_MODE,
    condition: Annotated[
        str | None, typer.Option("--filter", metavar="JSON", help="Use only the files that this filter matches.")
    ] = None,
    principals: Principals = None,
    more: Annotated[
        str | None, typer.Option("--request", metavar="JSON", help="More fields of the research body.")
    ] = None,
    slack: Annotated[
        str | None, typer.Option(metavar="URL", help="Post this collection's watches to a Slack incoming webhook.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Keep asking a question, and send an event when the files that answer it change. Needs a cluster key."""
    client = connect()
    collection = client.collection(name)
    request = {"query": question, "mode": mode, "filter": json_object("--filter", condition), "principals": principals}
    request = {field: value for field, value in request.items() if value} | (json_object("--request", more) or {})
    made = collection.watches.create(title or question[:200], request, when, timezone=timezone, settle_seconds=settle)
    try:
        _connect_receiver(client, name, slack)
    except CitewellError:
        # Or the corrected command would make a second one.
        collection.watches.delete(made.id)
        raise
    note(made.paused_reason or "Its first run only notes what is there, and sends nothing.")
    print_result(made, as_json, made.id)


def _connect_receiver(client: "Client", name: str, slack: str | None) -> None:
    namespace, _, collection = name.partition("/")
    hooks = (hook for hook in client.webhooks.list() if hook.status == "active" and _EVENT in hook.events)
    urls = [hook.url for hook in hooks if hook.namespace in (None, namespace) and hook.collection in (None, collection)]
    if slack and slack not in urls:
        hook = client.webhooks.create(slack, [_EVENT], namespace=namespace, collection=collection, format="slack")
        note(f"Made the webhook {hook.id}. `citewell webhooks test {hook.id}` tries it.")
    elif not urls:
        note(f"No webhook gets its events yet. `citewell webhooks create URL --event {_EVENT}` makes one.")


@watches.command("list")
def list_watches(name: Name, as_json: AsJson = False) -> None:
    """List watches, with each one's last and next run."""

    def row(one: "Watch") -> tuple[object, ...]:
        status, trouble = (
            "running" if one.is_running else one.status,
            one.paused_reason or (one.error and one.error.message),
        )
        return one.id, status, one.when, one.last_run_id, one.next_run_at, one.name, trouble

    headings = "ID STATUS WHEN LAST-RUN NEXT-RUN NAME NOTE"
    print_list(connect().collection(name).watches.list(), as_json, headings, row, "No watches.")


@watches.command()
def run(name: Name, watch_id: WatchId, as_json: AsJson = False) -> None:
    """Run a watch now. Prints the id of its latest run."""
    asked = connect().collection(name).watches.run(watch_id)
    print_result(asked, as_json, asked.last_run_id or "It will run once the collection has a file.")


@watches.command()
def pause(name: Name, watch_id: WatchId, as_json: AsJson = False) -> None:
    """Stop running a watch."""
    print_result(
        connect().collection(name).watches.update(watch_id, status="paused"), as_json, f"{watch_id} is paused."
    )


@watches.command()
def resume(name: Name, watch_id: WatchId, as_json: AsJson = False) -> None:
    """Run a paused watch again, as this key."""
    resumed = connect().collection(name).watches.update(watch_id, status="active")
    print_result(resumed, as_json, f"{watch_id} is {resumed.status}. {resumed.paused_reason or ''}".strip())


@watches.command()
def delete(name: Name, watch_id: WatchId, yes: Yes = False) -> None:
    """Delete a watch."""
    collection = connect().collection(name)
    confirm(f"This deletes the watch {collection.watches.get(watch_id).name!r}.", yes)
    collection.watches.delete(watch_id)
    note(f"Deleted {watch_id}.")
