"""Arguments and options that several commands take."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from citewell.errors import CitewellError, InvalidRequest
from citewell.research.modes.catalog import SUMMARIES, QuestionMode

if TYPE_CHECKING:
    from citewell import Client


Form = Literal["text", "json", "csv"]

Name = Annotated[str, typer.Argument(metavar="NAMESPACE/COLLECTION", help="Such as acme/logs.")]
Question = Annotated[str, typer.Argument(metavar="QUESTION", help="In quotes.")]
ModeOption = Annotated[QuestionMode, typer.Option(help=SUMMARIES)]
Exclude = Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Leave out what matches. Repeatable.")]
Principals = Annotated[
    list[str] | None,
    typer.Option("--principal", metavar="NAME", help="In a collection with access control, who asks. Repeatable."),
]
AsOf = Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="Answer with the rules in force on that day.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print a row for each source.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Limit = Annotated[int, typer.Option(min=1, metavar="N", help="Show at most this many.")]


def connect() -> "Client":
    from citewell import Client

    return Client()


def names_a_collection(targets: Sequence[str], *, has_folder_options: bool) -> bool:
    """A name that is both a folder and a collection means the folder."""
    if len(targets) > 1 or targets[0].count("/") != 1 or Path(targets[0]).exists():
        return False
    if has_folder_options:
        raise InvalidRequest(f"There is no folder {targets[0]}. For a collection, leave out --exclude and --data-dir.")
    return True


@contextmanager
def taken_for_a_collection(name: str) -> Iterator[None]:
    """A mistyped folder looks like a collection, so a server's refusal says how the name was taken."""
    try:
        yield
    except CitewellError as error:
        error.message += f" (There is no folder {name} here, so it was taken for a collection.)"
        raise


def form_of(as_json: bool, as_csv: bool) -> Form:
    if as_json and as_csv:
        raise InvalidRequest("Choose --json or --csv, not both.")
    return "json" if as_json else "csv" if as_csv else "text"


def json_object(option: str, text: str | None) -> dict[str, Any] | None:
    if text is None:
        return None
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError) as error:
        raise InvalidRequest(f"{option} is not valid JSON: {error}. Put single quotes around it.") from None
    if not isinstance(value, dict):
        raise InvalidRequest(f"{option} must be a JSON object.")
    return value


def confirm(loss: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise InvalidRequest(f"{loss} Add --yes to go ahead.")
    typer.confirm(f"{loss} Go ahead?", abort=True, err=True)
