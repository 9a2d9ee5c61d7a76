"""`citewell chat`."""

from pathlib import Path
from typing import Annotated

import typer

from citewell.cli.options import AsOf, Exclude, ModeOption, Principals, json_object
from citewell.research.modes.catalog import DEFAULT_MODE


def chat(
    targets: Annotated[
        list[str],
        typer.Argument(metavar="COLLECTION_OR_FOLDER", help="Such as acme/logs; or files and folders on this machine."),
    ],
    mode: ModeOption = DEFAULT_MODE,
    condition: Annotated[
        str | None, typer.Option("--filter", metavar="JSON", help="Use only the files that this filter matches.")
    ] = None,
    principals: Principals = None,
    as_of: AsOf = None,
    exclude: Exclude = None,
    data_dir: Annotated[
        Path | None, typer.Option(file_okay=False, help="For a folder: where its index is kept.")
    ] = None,
) -> None:
    """Ask a question on each line. Each may follow the ones before it. /new starts afresh, and Ctrl-D ends."""
    from citewell.cli.chatting import converse

    options = {"mode": mode, "filter": json_object("--filter", condition), "principals": principals or None}
    converse(targets, options | {"as_of": as_of}, exclude or [], data_dir)
