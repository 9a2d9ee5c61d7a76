"""Research runs, and Answer: a run that its caller waits for."""

from typing import Annotated, Any, Literal

from fastapi import Depends, Header, Response
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool

from citewell import shapes
from citewell.api import given
from citewell.api.bodies import Body, new_router
from citewell.api.dependencies import (
    COLLECTION,
    Manager,
    Paging,
    Queried,
    QueryJson,
    Readable,
    Reader,
    WritableFiles,
    page_of,
    readable,
)
from citewell.api.replies import attachment, gives, gives_bytes
from citewell.api.tables import computed_export, table_export
from citewell.api.threads import run_query
from citewell.api.waiting import Waiter, wait_on_at
from citewell.errors import Conflict, InvalidRequest
from citewell.library.files.store import FileStore
from citewell.research.modes.table.correcting import NewValue, correct
from citewell.research.modes.table.export import MEDIA_TYPES
from citewell.research.modes.table.querying import RowsQuery
from citewell.research.runs.export import as_word, export_run
from citewell.research.runs.query import Query
from citewell.research.runs.run import Run, Status
from citewell.research.runs.service import Idempotency
from citewell.research.runs.word import MEDIA_TYPE as WORD
from citewell.store.ports import Ports

router = new_router(prefix=COLLECTION, tags=["Research"])

# A column's name may have a slash.
_CELL = "/research/{research_id}/rows/{file_id}/cells/{column:path}"
_ANSWER = gives(shapes.Answer, or_303="On AWS, the gateway's time is nearly up. GET the Location to go on waiting.")


class QueryRequest(Query, Body):
    pass


class RowsRequest(RowsQuery, Body):
    pass


class CellRequest(NewValue, Body):
    pass


def _owned(research_id: str, runs: given.Runs, key: Reader, found: Readable) -> Run:
    return runs.get(key, found, research_id)


Owned = Annotated[Run, Depends(_owned)]


def _result(runs: given.Runs, key: Reader, found: Readable, run: Owned) -> dict[str, Any]:
    if run.status != "succeeded":
        raise Conflict(
            f"This run is {run.status}, so it has no answer.", code="run_not_succeeded", retryable=not run.is_final
        )
    return runs.quotes(key, found, run)


Result = Annotated[dict[str, Any], Depends(_result)]


@router.post("/research", status_code=202)
async def start_research(
    runs: given.Runs,
    key: Reader,
    found: Queried,
    sent: QueryJson,
    body: QueryRequest,
    idempotency_key: Annotated[str, Header(alias="Idempotency-Key", min_length=1, max_length=1024)],
) -> shapes.Run:
    """The same Idempotency-Key and body, within 24 hours, give the same run as it is now."""
    return await run_query(
        lambda: runs.show(key, found, runs.start(key, found, body, Idempotency(idempotency_key, sent)))
    )


@router.get("/research")
def list_research(
    runs: given.Runs, key: Reader, found: Readable, page: Paging, status: Status | None = None, mode: str | None = None
) -> shapes.Page[shapes.RunSummary]:
    """This key's runs, or with a cluster key everyone's, newest first."""
    listing = runs.page(key, found, status, page.limit, page.cursor, mode)
    return page_of(listing, lambda run: run.shown(shapes.RunSummary, {}))


@router.get("/research/{research_id}")
async def get_research(
    research_id: str, namespace: str, collection: str, collections: given.Collections, runs: given.Runs, key: Reader
) -> shapes.Run:
    # Callers poll this. A dependency would be one more trip to a worker thread, which is slow while indexing.
    def look() -> shapes.Run:
        found = readable(namespace, collection, key, collections)
        return runs.show(key, found, runs.get(key, found, research_id))

    return await run_in_threadpool(look)


@router.delete("/research/{research_id}", status_code=204)
def delete_research(runs: given.Runs, run: Owned) -> None:
    """Removes a run that has ended, with its quotes. Its credits stay booked."""
    runs.delete(run)


@router.post("/research/{research_id}:cancel", status_code=202)
def cancel_research(runs: given.Runs, key: Reader, found: Readable, run: Owned) -> shapes.Run:
    """A queued run is canceled at once, and a running one when its work has stopped. An ended run does not change."""
    return runs.show(key, found, runs.cancel(run))


@router.get("/research/{research_id}/export", **gives_bytes(*MEDIA_TYPES.values(), WORD))
def export_research(
    blobs: given.Blobs,
    ports: Annotated[Ports, given.service(lambda services: services.ports)],
    runs: given.Runs,
    found: Readable,
    run: Owned,
    result: Result,
    format: Literal["md", "csv", "json", "xlsx", "docx"] = "md",
) -> Response:
    """The answer with footnotes, or a row for each source; or a table, with each cell's quote and page.

    It has every match of a recall run, every row of a table and every row that a computed answer used.
    """
    shown = shapes.as_json(run.shown(shapes.Run, result)) | {"query": run.query}
    headers = {"Content-Disposition": attachment(f"{run.id}.{format}")}
    if format == "docx":
        if shown["table"]:
            raise InvalidRequest("format: a table cannot be had as docx. Use xlsx.")
        return Response(as_word(shown, result.get("more_matches", [])), 200, headers, WORD)
    if shown["table"]:
        return table_export(blobs, run, runs.rows(found, result), shown, format)
    if result.get("rows_used") and result["report"].get("computed"):
        # Whoever may read the run's quotes may read the files that it was asked of.
        files = FileStore(ports.table, run.collection, None)
        return computed_export(blobs, files, run, result, shown, format)
    if format == "xlsx":
        raise InvalidRequest("format: only a table or a computed answer can be had as xlsx. Use csv.")
    return Response(export_run(shown, result.get("more_matches", []), format), 200, headers, MEDIA_TYPES[format])


@router.post("/research/{research_id}/rows")
def query_rows(runs: given.Runs, found: Readable, result: Result, body: RowsRequest | None = None) -> shapes.Rows:
    """Filters, sorts, groups and counts all the rows of a table. It calls no model and costs no credits."""
    return shapes.Rows.model_validate(runs.rows(found, result).query(body or RowsRequest()))


@router.put(_CELL)
def correct_cell(
    file_id: str, column: str, runs: given.Runs, key: Manager, files: WritableFiles, result: Result, body: CellRequest
) -> shapes.QuotedRow:
    """Sets a cell by hand. It holds in every table with that question and type, while the file's bytes are the same."""
    rows = runs.rows(files.collection, result)
    return shapes.QuotedRow.model_validate(correct(rows, files, file_id, column, body, key.id))


@router.delete(_CELL)
def take_back_correction(
    file_id: str, column: str, runs: given.Runs, key: Manager, files: WritableFiles, result: Result
) -> shapes.QuotedRow:
    """The cell is again as it was read."""
    rows = runs.rows(files.collection, result)
    return shapes.QuotedRow.model_validate(correct(rows, files, file_id, column, None, key.id))


@router.get("/research/{research_id}/preview")
def preview_rows(runs: given.Runs, found: Readable, run: Owned) -> shapes.Preview:
    """The rows that a table has read last, while it is still being read. Of any other run, none."""
    return shapes.Preview.model_validate({"items": runs.preview(found, run)})


async def _answered(waiter: Waiter, run: Run, wait_url: str) -> Response:
    if not (run := await waiter.held(run)).is_final:
        return wait_on_at(wait_url)
    return JSONResponse(await run_in_threadpool(lambda: shapes.as_json(run.shown(shapes.Answer, waiter.result(run)))))


@router.post("/answer", **_ANSWER)
async def answer(waiter: Waiter, runs: given.Runs, key: Reader, found: Queried, body: QueryRequest) -> Response:
    """Waits for the answer. The work is canceled if the caller goes away."""
    run = await run_query(runs.start, key, found, body, None)
    return await _answered(waiter, run, f"answer/{run.id}")


@router.get("/answer/{research_id}", **_ANSWER)
async def wait_for_answer(research_id: str, waiter: Waiter, runs: given.Runs, key: Reader, found: Readable) -> Response:
    """Where Answer redirects to."""
    run = await run_in_threadpool(runs.get, key, found, research_id, awaited=True)
    return await _answered(waiter, run, run.id)
