"""`citewell keys`."""

from enum import StrEnum
from typing import Annotated

import typer

from citewell.cli.options import AsJson, Yes, confirm, connect
from citewell.cli.terminal import note, print_list, print_result

keys = typer.Typer(name="keys", help="Make and revoke API keys. Needs a cluster key.")
KeyId = Annotated[str, typer.Argument(metavar="KEY_ID")]


class Permission(StrEnum):
    read = "read"
    manage = "manage"
    admin = "admin"


@keys.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List keys with their usage."""
    print_list(
        connect().keys.list(),
        as_json,
        "ID STATUS PERMISSIONS COLLECTIONS REQUESTS CREDITS LAST-USED NAME",
        lambda key: (
            key.id,
            key.status,
            key.permissions,
            "all" if key.collection_scope == "all" else key.allowed_collections,
            key.stats.total_requests,
            key.stats.credits,
            key.last_used_at,
            key.name,
        ),
        "No keys have been made. The first cluster key is a setting, and is not listed.",
    )


@keys.command()
def create(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What the key is for.")],
    permission: Annotated[
        Permission, typer.Option(help="read: ask and read. manage: also write. admin: a cluster key.")
    ] = Permission.read,
    collections: Annotated[
        list[str] | None,
        typer.Option("--collection", metavar="NAME", help="Reach only this, such as acme/logs or acme/*. Repeatable."),
    ] = None,
    principals: Annotated[
        list[str] | None, typer.Option("--principal", metavar="NAME", help="May act only as this. Repeatable.")
    ] = None,
    any_principal: Annotated[
        bool, typer.Option("--any-principal", help="May act as anyone, and so read every file.")
    ] = False,
    allow_recall: Annotated[bool, typer.Option("--allow-recall", help="May use recall mode.")] = False,
    rate_limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Requests a minute.")] = None,
    max_active_runs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Runs at once.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a key. Standard output gets the key alone, this once."""
    key = connect().keys.create(
        name,
        [permission.value],
        allowed_collections=collections or None,
        allowed_principals=principals or None,
        any_principal=any_principal,
        allow_recall=allow_recall,
        rate_limit_per_minute=rate_limit,
        max_active_runs=max_active_runs,
    )
    note(f"Made {key.id}. Its key is shown this once.")
    print_result(key, as_json, key.key)


@keys.command()
def usage(
    key_id: KeyId,
    days: Annotated[int, typer.Option(min=1, max=365, metavar="N", help="How far back.")] = 30,
    as_json: AsJson = False,
) -> None:
    """List a key's requests and errors for each UTC day."""
    history = connect().keys.history(key_id, days).history
    print_list(history, as_json, "DATE REQUESTS ERRORS", lambda day: (day.date, day.requests, day.errors), "No use.")


@keys.command()
def revoke(key_id: KeyId, as_json: AsJson = False) -> None:
    """Refuse a key from its next request on."""
    print_result(connect().keys.revoke(key_id), as_json, f"{key_id} is revoked.")


@keys.command()
def activate(key_id: KeyId, as_json: AsJson = False) -> None:
    """Accept a revoked key again."""
    print_result(connect().keys.activate(key_id), as_json, f"{key_id} is active.")


@keys.command()
def delete(key_id: KeyId, yes: Yes = False) -> None:
    """Delete a key for good."""
    client = connect()
    confirm(f"This deletes the key {client.keys.get(key_id).name!r} for good.", yes)
    client.keys.delete(key_id)
    note(f"Deleted {key_id}.")
