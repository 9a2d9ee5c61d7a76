"""`citewell export`, `citewell import` and `citewell undo-import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from citewell.cli.options import AsJson, Yes, confirm, connect
from citewell.cli.terminal import counted, note, print_list, print_result, progress
from citewell.errors import NotFound

if TYPE_CHECKING:
    from citewell.shapes.admin import Holdings, Task

_MOST_NAMED = 5
_KEPT = "For 24 hours, `citewell undo-import` brings back the library that was replaced."


def export_library(
    archive: Annotated[Path, typer.Argument(metavar="ARCHIVE", help="The ZIP file to write.")], as_json: AsJson = False
) -> None:
    """Save every collection as one archive.

    It has files, text, vectors and the graph, and no keys, webhooks or runs. Needs a cluster key.
    """
    with progress() as show:
        task = connect().export_library(archive, on_progress=show)
    _print_outcome(task, as_json, f"Saved {archive} ({archive.stat().st_size:,} bytes).")


def import_library(
    archive: Annotated[Path, typer.Argument(metavar="ARCHIVE", help="A Citewell or Cortex export.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace every collection. Without it, the library must be empty.")
    ] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Restore an archive.

    With --replace, the server checks the archive, and you see what it holds and what will go before you are asked.
    If the upload is interrupted, the same command goes on where it stopped. Needs a cluster key.
    """
    client = connect()
    if replace and not yes:
        with progress() as show:
            found = client.check_archive(archive, on_progress=show)
        for warning in found.warnings:
            note(f"Warning: {warning}")
        note(f"{archive} holds {_described(found.archive)}.")
        confirm(f"It replaces the library at {client.url}, which has {_described(found.library)}.", yes)
    with progress() as show:
        task = client.import_library(archive, mode="replace" if replace else "clean", on_progress=show)
    result = task.result or {}
    if failed := result["documents_failed"]:
        note(f"Warning: {counted(failed, 'file')} could not be read. `citewell files list` has the causes.")
    files = result["documents_imported"]
    outcome = (
        f"Imported {archive}: {counted(files, 'file')}."
        if files or result.get("documents_left_out")
        else f"{archive} held no files, so the library has none."
    )
    _print_outcome(task, as_json, f"{outcome} {_KEPT}" if "undo_until" in result else outcome)


def undo_import(
    library_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="From --list. By default, the library that was replaced last.")
    ] = None,
    only_list: Annotated[bool, typer.Option("--list", help="Only show what can be brought back.")] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Bring back a library that an import replaced.

    A replaced library is kept for 24 hours, and so is the one that this command replaces. Needs a cluster key.
    """
    client = connect()
    kept = [library for library in client.replaced_libraries() if library_id in (None, library.id)]
    none = f"There is no replaced library {library_id + ' ' if library_id else ''}to bring back."
    if only_list:
        headings = "ID REPLACED UNTIL FILES COLLECTIONS"
        print_list(
            kept, as_json, headings, lambda k: (k.id, k.replaced_at, k.kept_until, k.documents, k.collections), none
        )
        return
    if not kept:
        raise NotFound(f"{none} One is kept for 24 hours, or until a reset.")
    confirm(f"This replaces the library at {client.url} with an earlier one, which has {_described(kept[0])}.", yes)
    with progress() as show:
        task = client.undo_import(kept[0].id, on_progress=show)
    _print_outcome(task, as_json, f"Brought back {_described(kept[0].model_copy(update=task.result))}. {_KEPT}")


def _described(held: "Holdings") -> str:
    if not held.documents:
        return "no files"
    named = [f"{name}: {files:,}" for name, files in held.by_collection.items() if files]
    shown = ", ".join(named[:_MOST_NAMED]) + (", …" if len(named) > _MOST_NAMED else "")
    return f"{counted(held.documents, 'file')} ({shown})"


def _print_outcome(task: "Task", as_json: bool, text: str) -> None:
    for warning in (task.result or {}).get("warnings", []):
        note(f"Warning: {warning}")
    print_result(task, as_json, text)
