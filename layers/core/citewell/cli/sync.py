"""`citewell sync`."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from citewell.cli.exits import Exit
from citewell.cli.options import AsJson, Exclude, Name, connect, json_object
from citewell.cli.terminal import counted, note, one_line, print_result, progress
from citewell.errors import CitewellError, InvalidRequest

if TYPE_CHECKING:
    from citewell.client.syncing import SyncResult

_RETRY_SECONDS = 5


def sync(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A folder or a file. Hidden ones are skipped.")],
    name: Name,
    delete: Annotated[bool, typer.Option("--delete", help="Also delete files that are no longer in FOLDER.")] = False,
    prefix: Annotated[str, typer.Option(metavar="PATH", help="Where FOLDER goes in the collection.")] = "/",
    exclude: Exclude = None,
    metadata: Annotated[str | None, typer.Option(metavar="JSON", help="Metadata for every file.")] = None,
    principals: Annotated[
        list[str] | None,
        typer.Option("--principal", metavar="NAME", help="Who may see the files. Repeatable. Needs access control."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what would change, and change nothing.")] = False,
    wait: Annotated[bool, typer.Option(help="Wait until the files can be searched.")] = True,
    watch: Annotated[
        bool, typer.Option("--watch", help="Go on, and sync whenever FOLDER changes, until Ctrl-C.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Send a folder's new and changed files to a collection.

    The collection is made if it is missing, with access control if --principal is given.
    """
    collection, labels = connect().collection(name), json_object("--metadata", metadata)

    def once(*, is_repeat: bool = False) -> "SyncResult":
        with progress() as show:
            result = collection.sync(
                folder,
                prefix=prefix,
                exclude=exclude or [],
                delete=delete,
                metadata=labels,
                principals=principals or None,
                dry_run=dry_run,
                wait=wait,
                on_progress=None if is_repeat else show,
            )
        if not is_repeat or result.added or result.changed or result.deleted:
            _show(result, name, folder, dry_run, as_json)
        return result

    if watch:
        _keep_syncing(folder, once)
    elif once().failed:
        raise typer.Exit(Exit.IN_PART)


def _keep_syncing(folder: Path, once: Callable[..., object]) -> None:
    import watchfiles

    from citewell.connectors.reconcile import is_hidden

    if not folder.exists():
        raise InvalidRequest(f"{folder} does not exist.")
    # An editor saves a file by putting another in its place, which only its folder sees.
    root = folder.resolve() if folder.is_dir() else folder.resolve().parent

    def matters(_: object, path: str) -> bool:
        return not any(map(is_hidden, Path(path).relative_to(root).parts))

    # It yields nothing each second, and the first of those shows that it is listening: no change can fall in between.
    changes = watchfiles.watch(
        root, watch_filter=matters, recursive=folder.is_dir(), step=200, rust_timeout=1000, yield_on_timeout=True
    )
    next(changes)
    once()
    note(f"Watching {folder}. Ctrl-C stops.")
    retry_at = None
    for changed in changes:
        if changed or (retry_at and time.monotonic() >= retry_at):
            try:
                once(is_repeat=True)
                retry_at = None
            except CitewellError as error:
                # A server restarts, and a folder is empty for a moment. Neither should end the watch.
                if not (error.retryable or isinstance(error, InvalidRequest)):
                    raise
                if retry_at is None:
                    note(f"citewell: {error.message}")
                retry_at = time.monotonic() + _RETRY_SECONDS


def _show(result: "SyncResult", name: str, folder: Path, dry_run: bool, as_json: bool) -> None:
    for path, cause in result.failed.items():
        note(f"Could not read {path}: {cause}")
    for path, warnings in result.warnings.items():
        note(f"Warning: {path}: {' '.join(warnings)}")
    for path in result.erased:
        note(f"Left out {path}: it was erased from {name}, and has not changed since.")
    if result.not_in_folder:
        note(f"Kept {counted(len(result.not_in_folder), 'file')} that {folder} does not have. --delete removes such.")
    if dry_run and not as_json:
        for verb, paths in (("add", result.added), ("change", result.changed), ("delete", result.deleted)):
            for path in paths:
                print(f"{verb:6} {one_line(path)}")
    kinds = ("added", "changed", "unchanged", "deleted", "failed")
    totals = ", ".join(
        f"{sum(kind == 'failed' or path not in result.failed for path in getattr(result, kind)):,} {kind}"
        for kind in kinds
    )
    print_result(result.model_dump(), as_json, f"{name}{' (dry run)' if dry_run else ''}: {totals}.")
    sys.stdout.flush()
