"""`citewell table`."""

from pathlib import Path
from typing import Annotated

import typer

from citewell.cli.options import AsJson, Exclude, Principals, json_object
from citewell.errors import InvalidRequest

_COLUMN = (
    "NAME=QUESTION, NAME:TYPE=QUESTION, or NAME==FORMULA such as 'end==start + term'. The types are text, number, "
    "date, duration, boolean, list, place, parties and choice(a,b,c). Without one, the question decides. Repeatable."
)
_WHERE = (
    "Keep the rows where this holds, such as 'term>P2Y' or 'law=New York'. Use = != > >= < <=, or ~ for "
    "'has these words'. 'law=' keeps the blank ones. Repeatable."
)
_SET = "Correct a cell, for this table and later ones, such as 'nda.pdf:term=2 years'. No value empties it. Repeatable."
_AGGREGATE = "count, or one of distinct, sum, mean, median, min and max with a column, such as sum:fee."

Where = Annotated[list[str] | None, typer.Option(metavar="CONDITION", help=_WHERE)]
Sort = Annotated[str | None, typer.Option(metavar="COLUMN", help="With - before it, largest first.")]
GroupBy = Annotated[str | None, typer.Option(metavar="COLUMN", help="Count the rows for each value.")]
Aggregate = Annotated[str | None, typer.Option(metavar="OP:COLUMN", help=_AGGREGATE)]
Limit = Annotated[int | None, typer.Option(min=1, metavar="N", help="Keep the first N rows.")]


def table(
    targets: Annotated[
        list[str],
        typer.Argument(
            metavar="COLLECTION_OR_FOLDER", help="Such as acme/contracts; or files and folders on this machine."
        ),
    ],
    column: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help=_COLUMN)] = None,
    columns: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A JSON list of columns, as the API takes.")
    ] = None,
    where: Where = None,
    sort: Sort = None,
    group_by: GroupBy = None,
    aggregate: Aggregate = None,
    limit: Limit = None,
    doubtful: Annotated[
        bool, typer.Option("--doubtful", help="Only the doubtful cells' rows, and their quotes.")
    ] = False,
    sets: Annotated[list[str] | None, typer.Option("--set", metavar="FILE:COLUMN=VALUE", help=_SET)] = None,
    unset: Annotated[list[str] | None, typer.Option(metavar="FILE:COLUMN", help="Take a correction back.")] = None,
    query: Annotated[
        str, typer.Option(metavar="TEXT", help="Read only the files that recall lists for this.", show_default=False)
    ] = "",
    condition: Annotated[
        str | None, typer.Option("--filter", metavar="JSON", help="Read only the files that this filter matches.")
    ] = None,
    principals: Principals = None,
    exclude: Exclude = None,
    quotes: Annotated[bool, typer.Option("--quotes", help="Print each cell's quote too.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, with each cell's quote and page.")] = False,
    xlsx: Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Save it as a workbook.")] = None,
    as_markdown: Annotated[bool, typer.Option("--md", help="Print Markdown, with the quotes as footnotes.")] = False,
    as_json: AsJson = False,
    data_dir: Annotated[
        Path | None, typer.Option(file_okay=False, help="For a folder: where its index and cells are kept.")
    ] = None,
) -> None:
    """Read the same facts out of every file, each with its quote. Two files are shown side by side."""
    forms = [
        form for form, chosen in {"csv": as_csv, "xlsx": xlsx, "md": as_markdown, "json": as_json}.items() if chosen
    ]
    if len(forms) > 1:
        raise InvalidRequest("Choose one of --csv, --xlsx, --md and --json.")
    from citewell.cli import table_options, table_output, table_runs

    asked = table_options.columns_of(column or [], columns)
    selection = table_options.selection_of(asked, where or [], sort, group_by, limit, aggregate)._replace(
        doubtful_only=doubtful
    )
    changes = table_options.changes_of(asked, sets or [], unset or [])
    body = {"query": query or None, "filter": json_object("--filter", condition), "principals": principals or None}
    result = table_runs.build(targets, asked, body, selection, changes, exclude or [], data_dir)
    if forms:
        table_output.export(result, forms[0], xlsx)
    else:
        table_output.show(result, asked, selection, with_quotes=quotes)
    table_output.explain(result, selection)
