"""`citewell runs`."""

import sys
import textwrap
from itertools import islice
from typing import Annotated, Literal

import typer

from citewell.cli.options import AsJson, Limit, Name, connect
from citewell.cli.research import follow
from citewell.cli.terminal import note, print_answer, print_data, print_list, print_result
from citewell.errors import InvalidRequest

runs = typer.Typer(name="runs", help="List, read, cancel, export and delete research runs.")
RunId = Annotated[str, typer.Argument(metavar="RUN_ID")]


@runs.command("list")
def list_runs(
    name: Name,
    status: Annotated[
        Literal["queued", "running", "succeeded", "failed", "canceled"] | None, typer.Option(help="Only these.")
    ] = None,
    limit: Limit = 20,
    as_json: AsJson = False,
) -> None:
    """List this key's runs, newest first."""
    print_list(
        islice(connect().collection(name).runs(status=status), limit),
        as_json,
        "ID STATUS MODE STARTED QUESTION",
        lambda run: (run.id, run.status, run.mode, run.created_at, textwrap.shorten(run.query, 200, placeholder="…")),
        "No runs.",
    )


@runs.command()
def show(
    name: Name,
    run_id: RunId,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for it to end. Ctrl-C leaves it running.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print a run's answer, or how it stands."""
    research = connect().collection(name).run(run_id)
    if wait:
        follow(research, "json" if as_json else "text")
    elif (run := research.get()).status == "succeeded" and not as_json:
        # `wait` explains a run that is withheld.
        print_answer(research.wait().model_dump())
    else:
        detail = run.error.message if run.error else run.progress and run.progress.label
        print_result(run, as_json, f"{run.status}: {detail}" if detail else run.status)


@runs.command()
def cancel(name: Name, run_id: RunId, as_json: AsJson = False) -> None:
    """Cancel a run, and print the status that it ended with."""
    run = connect().collection(name).run(run_id).cancel()
    print_result(run, as_json, run.status)


@runs.command()
def export(
    name: Name,
    run_id: RunId,
    form: Annotated[
        Literal["md", "csv", "json", "xlsx", "docx"], typer.Option("--format", help="What to print.")
    ] = "md",
) -> None:
    """Print the answer with footnotes, a row for each source, or a table."""
    research = connect().collection(name).run(run_id)
    if form == "md" or form == "csv" or form == "json":
        print_data(research.export(form))
    elif sys.stdout.isatty():
        raise InvalidRequest(f"That is not text. Send it to a file: add > result.{form}")
    else:
        sys.stdout.buffer.write(research.export(form))


@runs.command()
def delete(name: Name, run_id: RunId) -> None:
    """Delete a run that has ended, with its quotes."""
    connect().collection(name).run(run_id).delete()
    note(f"Deleted {run_id}.")
