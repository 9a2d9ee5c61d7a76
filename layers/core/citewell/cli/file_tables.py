"""`citewell files tables` and `citewell files rows`."""

from typing import Annotated, Any

import typer

from citewell.cli.files import File
from citewell.cli.options import AsJson, Name, Principals, connect
from citewell.cli.table import Aggregate, GroupBy, Limit, Sort, Where
from citewell.cli.terminal import counted, note, print_json, print_list, print_table
from citewell.errors import NotFound


def tables(name: Name, file: File, principals: Principals = None, as_json: AsJson = False) -> None:
    """List a file's tables, with their columns."""
    print_list(
        connect().collection(name).tables(file, principals=principals),
        as_json,
        "NUMBER ROWS TITLE COLUMNS",
        lambda t: (
            t.number,
            f"{t.rows:,}",
            t.title or t.sheet or "",
            ", ".join(f"{c.name} ({c.type})" for c in t.columns),
        ),
        "No tables.",
    )


def rows(
    name: Name,
    file: File,
    table: Annotated[int, typer.Option(min=1, metavar="NUMBER", help="Which of the file's tables.")] = 1,
    where: Where = None,
    sort: Sort = None,
    group_by: GroupBy = None,
    aggregate: Aggregate = None,
    limit: Limit = None,
    principals: Principals = None,
    as_json: AsJson = False,
) -> None:
    """Filter, sort, group and add up the rows of a file's table."""
    from citewell import shapes
    from citewell.cli import table_options, table_output
    from citewell.research.modes.table.querying import MAX_PAGE_ROWS
    from citewell.research.plans.columns import Column

    collection = connect().collection(name)
    listed = collection.tables(file, principals=principals)
    if table > len(listed):
        raise NotFound(f"{file} has no table {table}. It has {len(listed):,}.")
    columns = [Column.model_construct(name=one.name, question="", type=one.type) for one in listed[table - 1].columns]
    selection = table_options.selection_of(columns, where or [], sort, group_by, limit, aggregate)
    asked: dict[str, Any] = selection._asdict() | {"limit": min(limit or 100, MAX_PAGE_ROWS), "principals": principals}
    del asked["doubtful_only"]
    page = collection.rows(file, table, **asked)
    if as_json:
        return print_json(shapes.as_json(page))
    if not table_output.show_counts(shapes.as_json(page), columns, selection, "rows"):
        cells = ([cell.text if cell else "" for cell in row.cells.values()] for row in page.items)
        print_table([[column.name for column in columns], *cells])
    left_out = f" {counted(page.unknown, 'row')} left out for an empty cell." if page.unknown else ""
    return note(f"{page.total:,} of {counted(listed[table - 1].rows, 'row')}.{left_out}")
