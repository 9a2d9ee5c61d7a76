"""Runs a table for the command line, on a server or on this machine, and fetches the rows that were asked for."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from citewell import shapes
from citewell.cli.options import connect, names_a_collection, taken_for_a_collection
from citewell.cli.research import canceled_if_interrupted
from citewell.cli.table_options import Change, Selection
from citewell.cli.terminal import progress
from citewell.client.connection import given
from citewell.errors import InvalidRequest
from citewell.library.files.store import FileStore
from citewell.research.modes.table.correcting import correct
from citewell.research.modes.table.mode import Table
from citewell.research.modes.table.querying import MAX_PAGE_ROWS, RowsQuery
from citewell.research.modes.table.rows import Rows
from citewell.research.plans.columns import Column
from citewell.store.collection import EVERYONE

Json = dict[str, Any]


class Result(NamedTuple):
    run: Json
    rows: list[Json]
    counts: Json
    """`total`, `unknown`, `doubtful`, `groups`, and `result` if there is one."""


def build(
    targets: Sequence[str],
    columns: Sequence[Column],
    body: Json,
    selection: Selection,
    changes: Sequence[Change],
    exclude: Sequence[str],
    data_dir: Path | None,
) -> Result:
    body = given(mode=Table.name, columns=[column.model_dump() for column in columns], **body)
    if names_a_collection(targets, has_folder_options=bool(exclude or data_dir)):
        return _on_a_server(targets[0], body, selection, changes)
    return _on_this_machine(list(map(Path, targets)), body, selection, changes, exclude, data_dir)


def _on_a_server(name: str, body: Json, selection: Selection, changes: Sequence[Change]) -> Result:
    with taken_for_a_collection(name):
        research = connect().collection(name).research(**body)
    with canceled_if_interrupted(research), progress() as show:
        run = shapes.as_json(research.wait(on_progress=show)) | {"query": body.get("query", "")}

    def page_of(asked: Json) -> Json:
        return shapes.as_json(research.rows(**asked))

    for file_id, change in _placed(changes, run, page_of):
        if change.new:
            research.correct(file_id, change.column, change.new.value)
        else:
            research.take_back(file_id, change.column)
    # The answer's counts are those of its time. Another run reads nothing.
    return _on_a_server(name, body, selection, ()) if changes else _selected(run, selection, page_of)


def _on_this_machine(
    named: Sequence[Path],
    body: Json,
    selection: Selection,
    changes: Sequence[Change],
    exclude: Sequence[str],
    data_dir: Path | None,
) -> Result:
    from citewell.cli.asking import query_of, run_to_its_end
    from citewell.cli.own_index import own_index

    query = query_of(body)
    with own_index(named, exclude, data_dir, entailment=True) as index:
        index.update()
        services = index.services
        files = FileStore(services.ports.table, index.collection, EVERYONE)

        def table() -> tuple[Json, Rows]:
            run = run_to_its_end(index, query)
            result = services.run_store.result(run)
            rows = Rows(services.ports.blobs, result, files)
            return shapes.as_json(run.shown(shapes.Run, result | {"table": rows.table()})) | {"query": run.query}, rows

        shown, rows = table()
        for file_id, change in _placed(changes, shown, lambda asked: rows.query(RowsQuery(**asked))):
            correct(rows, files, file_id, change.column, change.new, "local")
        shown, rows = table() if changes else (shown, rows)
        return _selected(shown, selection, lambda asked: rows.query(RowsQuery(**asked)))


def _placed(changes: Sequence[Change], run: Json, page_of: Callable[[Json], Json]) -> list[tuple[str, Change]]:
    """Each with its file's id."""
    rows = _selected(run, Selection(None, None, None, None), page_of).rows if changes else []
    placed = []
    for change in changes:
        path = "/" + change.file.removeprefix("./").lstrip("/")
        named = [row for row in rows if row["path"] == path] or [
            row for row in rows if row["path"].endswith(path) or path.endswith(row["path"])
        ]
        if len(named) != 1:
            raise InvalidRequest(
                f"{len(named) or 'No'} rows have the file {change.file}. Write it as the table shows it."
            )
        placed.append((named[0]["file_id"], change))
    return placed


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
                {
                    name: page[name]
                    for name in ("total", "unknown", "doubtful", "groups", "result", "result_unit")
                    if name in page
                },
            )
