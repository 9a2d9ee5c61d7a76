"""`citewell files`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from citewell.cli.options import AsJson, Name, Principals, connect
from citewell.cli.terminal import counted, note, print_data, print_list, print_result, progress
from citewell.errors import CitewellError, InvalidRequest, NotFound

files = typer.Typer(name="files", help="List, read and delete a collection's files.")
File = Annotated[str, typer.Argument(metavar="FILE", help="Its path in the collection, or its id.")]


@files.command("list")
def list_files(
    name: Name,
    status: Annotated[
        Literal["pending", "processing", "ready", "failed"] | None, typer.Option(help="Only these.")
    ] = None,
    prefix: Annotated[str | None, typer.Option(metavar="PATH", help="Only paths that start with this.")] = None,
    find: Annotated[str | None, typer.Option(metavar="WORDS", help="Only paths or titles that have these.")] = None,
    principals: Principals = None,
    as_json: AsJson = False,
) -> None:
    """List files by path, with the cause of each failure."""
    listed = list(connect().collection(name).files(status=status, path_prefix=prefix, principals=principals, q=find))
    print_list(
        listed,
        as_json,
        "ID STATUS BYTES PATH NOTE",
        lambda f: (f.id, f.status, f"{f.size:,}", f.path, f.error.message if f.error else " ".join(f.warnings)),
        "No files.",
    )
    if count := sum(file.outdated for file in listed):
        note(f"{counted(count, 'file')} would be read better now: citewell files reprocess {name} --outdated")


@files.command()
def text(name: Name, file: File, principals: Principals = None) -> None:
    """Print the extracted text, which citation offsets count in."""
    print_data(connect().collection(name).text(file, principals=principals))


@files.command()
def download(
    name: Name,
    file: File,
    to: Annotated[Path, typer.Argument(metavar="DESTINATION", help="A file, or a folder to put it in.")] = Path(),
    principals: Principals = None,
) -> None:
    """Save a file as it was uploaded."""
    collection = connect().collection(name)
    found = collection.file(file, principals=principals)
    if to.is_dir() and (to := to / Path(found.path).name).exists():
        raise InvalidRequest(f"{to} exists. To replace it, name it as the destination.")
    collection.download(found.id, to, principals=principals)
    note(f"Saved {to}.")


@files.command()
def reprocess(
    name: Name,
    file: Annotated[str | None, typer.Argument(metavar="FILE", help="Its path in the collection, or its id.")] = None,
    outdated: Annotated[bool, typer.Option("--outdated", help="All that would be read better now, and wait.")] = False,
    as_json: AsJson = False,
) -> None:
    """Read and index a file again, or all that an earlier release read worse."""
    if (file is not None) == outdated:
        raise InvalidRequest("Name one FILE, or give --outdated.")
    collection = connect().collection(name)
    if file is not None:
        queued = collection.reprocess_file(file)
        print_result(queued, as_json, f"{queued.path} is {queued.status}.")
        return
    with progress() as show:
        job = collection.reprocess_outdated(on_progress=show)
    if job.error:
        raise CitewellError(job.error.message, code=job.error.code)
    result = job.result or {}
    failed = f" {result['files_failed']:,} failed." if result.get("files_failed") else ""
    rest = f" The job {result['next_job_id']} reads the rest." if "next_job_id" in result else ""
    print_result(job, as_json, f"Read {counted(job.done, 'file')} again.{failed}{rest}")


@files.command()
def delete(
    name: Name,
    paths: Annotated[list[str], typer.Argument(metavar="FILE", help="Paths or ids.")],
    erase: Annotated[
        bool, typer.Option("--erase", help="Also remove the runs that quote them, and their text from storage at once.")
    ] = False,
) -> None:
    """Delete files. If one does not exist, none is deleted.

    --erase also takes a file that is deleted already: by its id, or by its path for every version that was there.
    """
    collection, named = connect().collection(name), dict[str, str]()
    for path in paths:
        try:
            file = collection.file(path)
            named[file.id] = file.path
        except NotFound:
            if not erase:
                raise
            gone = {path: path} if path.startswith("fil_") else {f.id: f.path for f in collection.deleted_files(path)}
            if not gone:
                raise
            # First, because only erasing it shows whether there is such a file.
            named = gone | named
    for file_id, path in named.items():
        collection.delete_file(file_id, erase=erase)
        note(f"Deleted {path}.")
    for path in set(named.values()) if erase else ():
        if earlier := [file.id for file in collection.deleted_files(path)]:
            note(
                f"Earlier versions of {path} were not erased: citewell files delete {name} --erase {' '.join(earlier)}"
            )


@files.command()
def deleted(name: Name, as_json: AsJson = False) -> None:
    """List deleted and replaced files that runs or exports may still hold. `delete --erase` takes their ids."""
    listed = connect().collection(name).deleted_files()
    print_list(listed, as_json, "ID DELETED PATH", lambda f: (f.id, f.deleted_at, f.path), "No deleted files.")


@files.command()
def decisions(
    name: Name,
    withdraw: Annotated[
        str | None, typer.Option(metavar="ID", help="Let the next sync or import bring that file back.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List what was narrowed or erased, or deleted from a connector's files. Syncs and imports keep to these."""
    collection = connect().collection(name)
    if withdraw:
        collection.withdraw_decision(withdraw)
        note(f"Withdrew {withdraw}.")
        return
    print_list(
        sorted(collection.decisions(), key=lambda decision: decision.path),
        as_json,
        "ID ACTION WHEN PATH PRINCIPALS",
        lambda d: (d.id, d.action, d.created_at, d.path, ", ".join(d.principals) if d.action == "narrowed" else ""),
        "No decisions.",
    )
