"""The command's entry point. Commands import what they need when they run, so that `--help` stays quick."""

import logging
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from citewell.cli import (
    archives,
    ask,
    chat,
    collections,
    connectors,
    doctor,
    evaluate,
    file_tables,
    files,
    keys,
    mcp,
    research,
    runs,
    serve,
    status,
    sync,
    table,
    watches,
    webhooks,
)
from citewell.cli.exits import Exit, exit_of
from citewell.cli.terminal import note, one_line
from citewell.errors import CitewellError
from citewell.store.release import VERSION

app = typer.Typer(
    help="Research over your team's documents. Every citation is an exact quote.",
    epilog="Commands that need a server use the one at CITEWELL_URL, with the key in CITEWELL_API_KEY.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command()(ask.ask)
app.command()(chat.chat)
app.command()(serve.serve)
app.command()(sync.sync)
app.command()(connectors.connect)
app.command()(research.research)
app.command()(table.table)
files.files.command()(file_tables.tables)
files.files.command()(file_tables.rows)
app.command()(watches.watch)
app.command("export")(archives.export_library)
app.command("import")(archives.import_library)
app.command()(archives.undo_import)
app.command()(status.status)
app.command()(doctor.doctor)
app.command("eval")(evaluate.evaluate)
app.command()(mcp.mcp)
for group in (
    runs.runs,
    files.files,
    collections.collections,
    connectors.connectors,
    watches.watches,
    keys.keys,
    webhooks.webhooks,
):
    app.add_typer(group, no_args_is_help=True)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"citewell {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    # Documents hold every script, and on Windows a pipe would otherwise get the system's code page.
    streams: tuple[Any, ...] = (sys.stdout, sys.stderr)
    for stream in streams:
        stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    # What a user must know is printed in its own words. Only `serve` keeps a log of warnings.
    if logging.lastResort:
        logging.lastResort.setLevel(logging.ERROR)
    try:
        app(arguments, prog_name="citewell")
    except CitewellError as error:
        note(f"citewell: {one_line(error.message)}")
        sys.exit(exit_of(error))
    except OSError as error:
        note(f"citewell: {one_line(f'{error.filename}: {error.strerror}.' if error.filename else str(error))}")
        sys.exit(Exit.FAILED)
