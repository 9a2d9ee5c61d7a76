"""`citewell ask`."""

import atexit
import gc
from pathlib import Path
from typing import Annotated

import typer

from citewell.cli.options import AsCsv, AsJson, AsOf, Exclude, ModeOption, Question, form_of
from citewell.research.modes.catalog import DEFAULT_MODE


def ask(
    question: Question,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Files or folders. Hidden ones are skipped.")],
    mode: ModeOption = DEFAULT_MODE,
    as_of: AsOf = None,
    exclude: Exclude = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    data_dir: Annotated[
        Path | None, typer.Option(file_okay=False, help="Where the index is kept. Default: your cache folder.")
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Finish indexing first, however long it takes.")] = False,
) -> None:
    """Answer a question from files on this machine, with no server."""
    form = form_of(as_json, as_csv)
    # Most objects live to the end, so collecting among them only delays the answer and the exit.
    gc.set_threshold(50_000, 20, 20)
    atexit.register(gc.freeze)
    from citewell.cli.asking import ask_locally

    ask_locally({"query": question, "mode": mode, "as_of": as_of}, paths, exclude or [], form, data_dir, wait=wait)
