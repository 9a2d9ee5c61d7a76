"""`citewell files`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from citewell.cli.options import AsJson, Name, Principals, connect
from citewell.cli.terminal import note, print_data, print_list, print_result
from citewell.errors import InvalidRequest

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
    print_list(
        connect().collection(name).files(status=status, path_prefix=prefix, principals=principals, q=find),
        as_json,
        "ID STATUS BYTES PATH NOTE",
        lambda f: (f.id, f.status, f"{f.size:,}", f.path, f.error.message if f.error else " ".join(f.warnings)),
        "No files.",
    )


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
def reprocess(name: Name, file: File, as_json: AsJson = False) -> None:
    """Read and index a file again."""
    queued = connect().collection(name).reprocess_file(file)
    print_result(queued, as_json, f"{queued.path} is {queued.status}.")


@files.command()
def delete(
    name: Name,
    paths: Annotated[list[str], typer.Argument(metavar="FILE", help="Paths or ids.")],
    erase: Annotated[
        bool, typer.Option("--erase", help="Also remove the runs that quote them, and their text from storage at once.")
    ] = False,
) -> None:
    """Delete files. If one does not exist, none is deleted."""
    collection = connect().collection(name)
    for file in {found.id: found for found in map(collection.file, paths)}.values():
        collection.delete_file(file.id, erase=erase)
        note(f"Deleted {file.path}.")
