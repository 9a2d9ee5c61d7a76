"""Runs a table for the command line, on a server or on this machine, and fetches the rows that were asked for."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from citewell import shapes
from citewell.cli.options import connect, names_a_collection
from citewell.cli.research import canceled_if_interrupted
from citewell.cli.table_options import Selection
from citewell.cli.terminal import progress
from citewell.client.connection import given
from citewell.errors import CitewellError
from citewell.research.modes.table.mode import Table
from citewell.research.modes.table.querying import MAX_PAGE_ROWS, RowsQuery
from citewell.research.modes.table.rows import Rows
from citewell.research.plans.columns import Column

Json = dict[str, Any]


class Result(NamedTuple):
    run: Json
    rows: list[Json]
    counts: Json
    """`total`, `unknown`, `groups`, and `result` if there is one."""


def build(
    targets: Sequence[str],
    columns: Sequence[Column],
    body: Json,
    selection: Selection,
    exclude: Sequence[str],
    data_dir: Path | None,
) -> Result:
    body = given(mode=Table.name, columns=[column.model_dump() for column in columns], **body)
    if names_a_collection(targets, has_folder_options=bool(exclude or data_dir)):
        return _on_a_server(targets[0], body, selection)
    return _on_this_machine(list(map(Path, targets)), body, selection, exclude, data_dir)


def _on_a_server(name: str, body: Json, selection: Selection) -> Result:
    try:
        research = connect().collection(name).research(**body)
    except CitewellError as error:
        error.message += f" (There is no folder {name} here, so it was taken for a collection.)"
        raise
    with canceled_if_interrupted(research), progress() as show:
        run = shapes.as_json(research.wait(on_progress=show)) | {"query": body.get("query", "")}
    return _selected(run, selection, lambda asked: shapes.as_json(research.rows(**asked)))


def _on_this_machine(
    named: Sequence[Path], body: Json, selection: Selection, exclude: Sequence[str], data_dir: Path | None
) -> Result:
    from citewell.cli.asking import indexed, query_of, run_to_its_end

    query = query_of(body)
    with indexed(named, exclude, data_dir, entailment=True) as (services, collection, _):
        run = run_to_its_end(services, collection, query)
        result = services.run_store.result(run)
        shown = shapes.as_json(run.shown(shapes.Run, result)) | {"query": run.query}
        rows = Rows(services.ports.blobs, result)
        return _selected(shown, selection, lambda asked: rows.query(RowsQuery(**asked)))


def _selected(run: Json, selection: Selection, page_of: Callable[[Json], Json]) -> Result:
    asked = selection._asdict() | {"keep_unknown": selection.keeps_unknown, "cursor": None}
    wanted = selection.limit or run["table"]["total_rows"] or 1
    rows: list[Json] = []
    while True:
        page = page_of(asked | {"limit": min(MAX_PAGE_ROWS, wanted - len(rows))})
        rows += page["items"]
        asked["cursor"] = page["next_cursor"]
        if not page["next_cursor"] or len(rows) >= wanted:
            return Result(
                run,
                rows,
                {name: page[name] for name in ("total", "unknown", "groups", "result", "result_unit") if name in page},
            )
