"""`citewell connect` and `citewell connectors`."""

import os
import re
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from citewell.cli.exits import Exit
from citewell.cli.options import AsJson, Exclude, Name, Yes, confirm, json_object
from citewell.cli.options import connect as connected
from citewell.cli.terminal import counted, note, print_list, print_result, progress
from citewell.errors import InvalidRequest, NotFound

if TYPE_CHECKING:
    from citewell import Collection
    from citewell.shapes.connectors import Connector

connectors = typer.Typer(name="connectors", help="List, sync and delete connectors. `connect` makes them.")
ConnectorId = Annotated[str, typer.Argument(metavar="CONNECTOR_ID")]
Wait = Annotated[bool, typer.Option(help="Wait until the files can be searched.")]
TokenFrom = Annotated[
    str | None, typer.Option(metavar="VARIABLE", help="The environment variable that holds the source's token.")
]

_GIT = re.compile(r"\.git/?$|^(file|ssh|git)://|^git@|^https://(github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)/")
_UNITS = {"s": 1, "": 1, "m": 60, "h": 3600, "d": 86_400}


def connect(
    url: Annotated[
        str, typer.Argument(metavar="URL", help="A git repository, s3://bucket/prefix, a page or a sitemap.")
    ],
    name: Name,
    type: Annotated[Literal["git", "s3", "web"] | None, typer.Option(help="Default: what the URL looks like.")] = None,
    prefix: Annotated[str, typer.Option(metavar="PATH", help="Where the source goes in the collection.")] = "/",
    include: Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Only what matches. Repeatable.")] = None,
    exclude: Exclude = None,
    every: Annotated[
        str, typer.Option(metavar="TIME", help="How often to sync: such as 15m, 6h, 1d, or never.")
    ] = "1h",
    branch: Annotated[str | None, typer.Option(metavar="NAME", help="git: a branch or a tag.")] = None,
    folder: Annotated[str | None, typer.Option(metavar="PATH", help="git: only this folder.")] = None,
    max_pages: Annotated[
        int | None, typer.Option(metavar="N", help="web: read at most this many. Default: 1000.")
    ] = None,
    token_from: TokenFrom = None,
    metadata: Annotated[str | None, typer.Option(metavar="JSON", help="Metadata for every file.")] = None,
    principals: Annotated[
        list[str] | None,
        typer.Option("--principal", metavar="NAME", help="Who may see the files. Repeatable. Needs access control."),
    ] = None,
    wait: Wait = True,
    as_json: AsJson = False,
) -> None:
    """Have the server copy a source into a collection, and keep it current. Needs a cluster key.

    The collection is made if it is missing, with access control if --principal is given.
    """
    collection = connected().collection(name)
    guessed: Any = "s3" if url.startswith("s3://") else "git" if branch or folder or _GIT.search(url) else "web"
    labels, seconds, token = json_object("--metadata", metadata), _seconds(every), _token(token_from)
    try:
        collection.info()
    except NotFound:
        collection.create(access_control="principals" if principals else None)
    made = collection.connectors.create(
        type or guessed,
        url,
        prefix=prefix,
        include=include or [],
        exclude=exclude or [],
        every_seconds=seconds,
        metadata=labels,
        principals=principals or None,
        token=token,
        branch=branch,
        folder=folder,
        max_pages=max_pages,
    )
    note(f"Made the {made.type} connector {made.id}.")
    _follow(collection, made, wait, as_json)


@connectors.command("list")
def list_connectors(name: Name, as_json: AsJson = False) -> None:
    """List connectors, with how each one's last sync went."""

    def row(one: "Connector") -> tuple[object, ...]:
        status, last = str("syncing" if one.job_id else one.status), one.last_sync
        if status == "active" and last and last.error:
            status = "held" if last.held else "failed"
        outcome = one.paused_reason or (last and (last.error.message if last.error else _totals(one)))
        return one.id, status, one.prefix, one.url, last and last.completed_at, one.next_sync_at, outcome

    headings = "ID STATUS PREFIX URL LAST-SYNC NEXT-SYNC NOTE"
    print_list(connected().collection(name).connectors.list(), as_json, headings, row, "No connectors.")


@connectors.command()
def sync(name: Name, connector_id: ConnectorId, wait: Wait = True, as_json: AsJson = False) -> None:
    """Sync now."""
    collection = connected().collection(name)
    collection.connectors.sync(connector_id)
    _follow(collection, collection.connectors.get(connector_id), wait, as_json)


@connectors.command("confirm")
def confirm_deletion(
    name: Name, connector_id: ConnectorId, yes: Yes = False, wait: Wait = True, as_json: AsJson = False
) -> None:
    """Let a sync delete the files that the last one held back, if the source still does not have them."""
    collection = connected().collection(name)
    if (last := collection.connectors.get(connector_id).last_sync) and last.held:
        confirm(f"This deletes or replaces {counted(last.held, 'file')} in {name}.", yes)
    collection.connectors.confirm(connector_id)
    _follow(collection, collection.connectors.get(connector_id), wait, as_json)


@connectors.command()
def pause(name: Name, connector_id: ConnectorId, as_json: AsJson = False) -> None:
    """Stop syncing. The files stay."""
    paused = connected().collection(name).connectors.update(connector_id, status="paused")
    print_result(paused, as_json, f"{connector_id} is paused.")


@connectors.command()
def resume(name: Name, connector_id: ConnectorId, token_from: TokenFrom = None, as_json: AsJson = False) -> None:
    """Sync again, with a new token if one is given."""
    token: Any = {"token": _token(token_from)} if token_from else {}
    resumed = connected().collection(name).connectors.update(connector_id, status="active", **token)
    print_result(resumed, as_json, f"{connector_id} is active.")


@connectors.command()
def delete(
    name: Name,
    connector_id: ConnectorId,
    delete_files: Annotated[bool, typer.Option("--delete-files", help="Also delete the files that it made.")] = False,
    yes: Yes = False,
) -> None:
    """Delete a connector. Its files stay, unless you say otherwise."""
    collection = connected().collection(name)
    files = "and the files that it made" if delete_files else "and keeps its files"
    confirm(f"This deletes the connector to {collection.connectors.get(connector_id).url!r}, {files}.", yes)
    collection.connectors.delete(connector_id, delete_files=delete_files)
    note(f"Deleted {connector_id}.")


def _follow(collection: "Collection", connector: "Connector", wait: bool, as_json: bool) -> None:
    if not wait:
        print_result(connector, as_json, connector.id)
        return
    with progress() as show:
        connector = collection.connectors.wait(connector.id, on_progress=show)
        collection.wait(on_progress=show)
    last = connector.last_sync
    unread = list(collection.files(status="failed", path_prefix=connector.prefix.removesuffix("/") + "/"))
    for problem in last.problems if last else ():
        note(f"Left out {problem.path}: {problem.message}")
    for notice in last.notices if last else ():
        note(f"{notice.path}: {notice.message}")
    for file in unread:
        note(f"Could not read {file.path}: {file.error and file.error.message}")
    if last and last.error:
        way_out = f" citewell connectors confirm {collection.name} {connector.id}" if last.held else ""
        note(f"citewell: {last.error.message}{way_out}")
    print_result(connector, as_json, f"{collection.name}: {_totals(connector)}.")
    if last and last.error and not last.added + last.changed + last.renamed + last.unchanged:
        raise typer.Exit(Exit.TRY_AGAIN if last.error.retryable else Exit.FAILED)
    if unread or (last and (last.error or last.problems)):
        raise typer.Exit(Exit.IN_PART)


def _totals(connector: "Connector") -> str:
    kinds = ("added", "changed", "renamed", "unchanged", "deleted", "skipped", "failed")
    rare = [kind for kind in ("narrowed", "held") if getattr(connector.last_sync, kind, 0)]
    return ", ".join(f"{getattr(connector.last_sync, kind, 0):,} {kind}" for kind in (*kinds, *rare))


def _seconds(every: str) -> int | None:
    if every.lower() == "never":
        return None
    if found := re.fullmatch(r"(\d{1,9}) ?([smhd]?)", every.lower()):
        return int(found[1]) * _UNITS[found[2]]
    raise InvalidRequest("--every takes a time such as 15m, 6h or 1d, or never.")


def _token(variable: str | None) -> str | None:
    """Not an argument itself, because other users of the machine can read those."""
    if variable and not os.environ.get(variable):
        raise InvalidRequest("--token-from takes the name of an environment variable that is set, without the $.")
    return os.environ[variable] if variable else None
