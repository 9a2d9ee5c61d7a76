"""The MCP tools that go over every file: listing them, building a table, and computing over its rows."""

from collections.abc import AsyncIterator
from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from pydantic import BaseModel, Field

from citewell import shapes
from citewell.assistants.calls import READS, CallerOf, Filter, Name, Wait, explained
from citewell.client.asynchronous import AsyncResearch
from citewell.research.modes.table.querying import Aggregation
from citewell.research.plans.columns import Columns

# More would flood the caller's context.
_CELLS_AT_ONCE = 100
_GROUPS_AT_ONCE = 200
_CONDITION = (
    'Such as {"field": "cells.term", "op": "gt", "value": "P2Y"}, or {"and": [...]}, {"or": [...]}, {"not": ...}. '
    "The operators are eq, ne, in, gt, gte, lt, lte, exists, contains (a list's member) and mentions (these words)."
)


class ListedFile(BaseModel):
    file_id: str
    path: str
    status: str
    title: str | None
    date: str | None


class Files(BaseModel):
    files: list[ListedFile]
    next_start: int | None = Field(description="If set, list_files with this as start gives more.")


class TableOutcome(BaseModel):
    run_id: str
    status: str
    progress: shapes.Progress | None = None
    summary: str | None = None
    warnings: list[str] = []
    rows: shapes.Rows | None = Field(None, description="query_rows with its next_cursor gives more.")


class OwnTable(BaseModel):
    tables: list[shapes.FileTable]
    warnings: list[str]
    rows: shapes.Rows


def _cut(rows: shapes.Rows) -> list[str]:
    """Drops the groups that are too many, and says so."""
    count = len(rows.groups)
    del rows.groups[_GROUPS_AT_ONCE:]
    return [f"These are the largest {_GROUPS_AT_ONCE} of {count:,} groups."] * (count > _GROUPS_AT_ONCE)


def summary_of(run: shapes.Run) -> str:
    """The counts that a table's answer opens with."""
    return (run.answer or "").partition("\n")[0]


async def _outcome(research: AsyncResearch, run: shapes.Run, limit: int | None, **asked: Any) -> TableOutcome:
    if run.status != "succeeded":
        return TableOutcome(run_id=run.id, status=run.status, progress=run.progress)
    limit = limit or _CELLS_AT_ONCE // (len(run.table.columns) if run.table else 1)
    rows = await research.rows(limit=limit, **asked)
    warnings = [*(run.report.warnings if run.report else []), *_cut(rows)]
    return TableOutcome(run_id=run.id, status=run.status, summary=summary_of(run), warnings=warnings, rows=rows)


async def _first(count: int, files: AsyncIterator[shapes.File]) -> list[shapes.File]:
    found: list[shapes.File] = []
    while len(found) < count and (file := await anext(files, None)):
        found.append(file)
    return found


def add_table_tools(server: MCPServer, caller_of: CallerOf) -> None:
    @server.tool(annotations=READS)
    async def list_files(
        collection: Name,
        context: Context,
        path_prefix: str | None = None,
        q: Annotated[str | None, Field(description="Any part of a path or title.")] = None,
        start: Annotated[int, Field(ge=0)] = 0,
        limit: Annotated[int, Field(ge=1, le=500)] = 100,
    ) -> Files:
        """Lists a collection's files in order of path, with their titles and their own dates."""
        with explained():
            reached, principals = await caller_of(context).reach(collection)
            files = reached.files(path_prefix=path_prefix, q=q, principals=principals)
            found = (await _first(start + limit + 1, files))[start:]
        return Files(
            files=[
                ListedFile(file_id=f.id, path=f.path, status=f.status, title=f.title, date=f.date)
                for f in found[:limit]
            ],
            next_start=start + limit if len(found) > limit else None,
        )

    @server.tool(annotations=READS)
    async def build_table(
        collection: Name,
        columns: Columns,
        context: Context,
        query: Annotated[str, Field(description="If given, only the files that match it get a row.")] = "",
        filter: Filter = None,
        wait_seconds: Wait = 45,
    ) -> TableOutcome:
        """Reads the same facts out of every file: a row for each file, and a typed cell with its quote for each column.

        Each column asks one question of one file, such as "How long did the outage last?". A cell is null when
        no answer was found. Then call query_rows to count, compare or rank, and also if the run has not ended.
        """
        caller, asked = caller_of(context), [column.model_dump() for column in columns]
        with explained():
            found, principals = await caller.reach(collection)
            start = found.table(asked, query=query, filter=filter, principals=principals)
            run = await caller.started(start, context, wait_seconds)
            return await _outcome(found.run(run.id), run, None)

    @server.tool(annotations=READS)
    async def query_rows(
        collection: Name,
        run_id: str,
        context: Context,
        filter: Annotated[dict[str, Any] | None, Field(description=_CONDITION)] = None,
        sort: Annotated[str | None, Field(description="A column's name. With - before it, largest first.")] = None,
        group_by: Annotated[str | None, Field(description="A column's name.")] = None,
        aggregate: Aggregation | None = None,
        limit: Annotated[int | None, Field(ge=1, le=200)] = None,
        cursor: str | None = None,
        wait_seconds: Wait = 45,
    ) -> TableOutcome:
        """Filters, sorts, groups and counts all the rows of a table, exactly. It waits for a run that has not ended.

        `total` counts the rows that match. `unknown` counts those that could not be judged because a cell is null:
        state both, and `doubtful`: how many cells behind the result were read with doubt.
        """
        caller = caller_of(context)
        with explained():
            research = caller.client.collection(collection).run(run_id)
            run = await caller.awaited(research, context, wait_seconds)
            asked = {"filter": filter, "sort": sort, "group_by": group_by, "cursor": cursor}
            return await _outcome(research, run, limit, aggregate=aggregate and aggregate.model_dump(), **asked)

    @server.tool(annotations=READS)
    async def query_table(
        collection: Name,
        file: Annotated[str, Field(description="The path or file_id of a spreadsheet, or any file with tables.")],
        context: Context,
        table: Annotated[int, Field(ge=1, description="Which of the file's tables.")] = 1,
        filter: Annotated[dict[str, Any] | None, Field(description=_CONDITION)] = None,
        sort: Annotated[str | None, Field(description="A column's name. With - before it, largest first.")] = None,
        group_by: Annotated[str | None, Field(description="A column's name.")] = None,
        aggregate: Aggregation | None = None,
        limit: Annotated[int, Field(ge=1, le=200)] = 5,
        cursor: str | None = None,
    ) -> OwnTable:
        """Filters, sorts, groups and adds up the rows of a table inside one file, exactly.

        Call it with only the file to see its tables and their columns. Use it in place of adding figures yourself.
        `unknown` counts the rows left out for an empty cell: state it.
        """
        asked: dict[str, Any] = {"filter": filter, "sort": sort, "group_by": group_by, "limit": limit, "cursor": cursor}
        asked["aggregate"] = aggregate and aggregate.model_dump()
        with explained():
            found, principals = await caller_of(context).reach(collection)
            tables = await found.tables(file, principals=principals)
            rows = await found.rows(file, table, principals=principals, **asked)
        is_first_look = not (filter or sort or group_by or aggregate or cursor)
        return OwnTable(tables=tables if is_first_look else tables[table - 1 : table], warnings=_cut(rows), rows=rows)
