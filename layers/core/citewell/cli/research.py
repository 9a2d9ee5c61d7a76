"""`citewell research`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from citewell.cli.options import (
    AsCsv,
    AsJson,
    AsOf,
    Form,
    ModeOption,
    Name,
    Principals,
    Question,
    connect,
    form_of,
    json_object,
)
from citewell.cli.terminal import note, print_answer, print_data, print_json, print_result, progress
from citewell.research.modes.catalog import DEFAULT_MODE

if TYPE_CHECKING:
    from citewell import Research


def research(
    context: typer.Context,
    name: Name,
    question: Question,
    mode: ModeOption = DEFAULT_MODE,
    condition: Annotated[
        str | None, typer.Option("--filter", metavar="JSON", help="Use only the files that this filter matches.")
    ] = None,
    principals: Principals = None,
    as_of: AsOf = None,
    web: Annotated[bool, typer.Option("--web", help="Search the web if the files do not answer.")] = False,
    earlier: Annotated[
        str | None,
        typer.Option("--follow", metavar="RUN_ID", help="Ask a follow-up to that run. Its options stay, unless given."),
    ] = None,
    wait: Annotated[bool, typer.Option(help="With --no-wait, print the run's id and return.")] = True,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Answer a question from a collection. Ctrl-C cancels the run."""
    form, collection = form_of(as_json, as_csv), connect().collection(name)
    options: dict[str, Any] = {
        "mode": mode,
        "filter": json_object("--filter", condition),
        "principals": principals or None,
        "as_of": as_of,
        "web_search": "use_if_needed" if web else "off",
    }
    if earlier is None:
        run = collection.research(question, **options)
    else:
        source = context.get_parameter_source("mode")
        chosen = {"mode": source and source.name != "DEFAULT", "filter": condition, "principals": principals}
        chosen |= {"web_search": web, "as_of": as_of}
        run = collection.run(earlier).follow_up(question, **{name: options[name] for name in options if chosen[name]})
    if not wait:
        print_result(run.get(), as_json, run.id)
        return
    with canceled_if_interrupted(run):
        follow(run, form)
    if form == "text" and sys.stderr.isatty():
        note(f"To ask a follow-up, add --follow {run.id}")


@contextmanager
def canceled_if_interrupted(run: "Research") -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        note(f"Canceling {run.id}…")
        note(f"The run ended as {run.cancel().status}.")
        raise


def follow(run: "Research", form: Form) -> None:
    """Shows the stages as they come, and then the answer."""
    with progress() as show:
        ended = run.wait(on_progress=show)
    if form == "json":
        print_json(ended)
    elif form == "csv":
        print_data(run.export("csv"))
    else:
        print_answer(ended.model_dump())
