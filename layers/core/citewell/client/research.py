"""One research run, as its caller holds it."""

import time
import uuid
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, suppress
from typing import Any, Literal, TypedDict, Unpack, overload

from citewell.client.connection import Connection, error_of, given, segment
from citewell.client.events import Event, run_events
from citewell.client.queries import QueryOptions, following
from citewell.client.waiting import OnProgress, poll
from citewell.errors import CitewellError, NotFound
from citewell.shapes import Answer, Progress, QuotedRow, Rows, Run

TextFormat = Literal["md", "csv", "json"]


class RowsOptions(TypedDict, total=False):
    filter: Mapping[str, Any] | None
    """As a query's, and also on `cells.NAME`."""
    sort: str | None
    """A column's name. With `-` before it, falling."""
    group_by: str | None
    aggregate: Mapping[str, str] | None
    """Such as `{"op": "sum", "column": "Amount"}`."""
    keep_unknown: bool
    doubtful_only: bool
    limit: int
    cursor: str | None


class Result(Run):
    """A run as it was when it was fetched. It compares, copies and pickles as its data alone."""

    __slots__ = ("_research",)

    @overload
    def export(self, format: TextFormat = "md") -> str: ...
    @overload
    def export(self, format: Literal["xlsx", "docx"]) -> bytes: ...
    def export(self, format: TextFormat | Literal["xlsx", "docx"] = "md") -> str | bytes:
        return self._source().export(format)

    def rows(self, **options: Unpack[RowsOptions]) -> Rows:
        return self._source().rows(**options)

    def correct(self, file_id: str, column: str, value: Any, *, unit: str | None = None) -> QuotedRow:
        return self._source().correct(file_id, column, value, unit=unit)

    def take_back(self, file_id: str, column: str) -> QuotedRow:
        return self._source().take_back(file_id, column)

    def wait(self, timeout: float | None = None, *, on_progress: OnProgress | None = None) -> "Result":
        return self._source().wait(timeout, on_progress=on_progress)

    def follow_up(self, query: str, **options: Unpack[QueryOptions]) -> "Result":
        """Asks the next question of this conversation, and waits for its answer."""
        return self._source().follow_up(query, **options).wait()

    def _source(self) -> "Research":
        if not isinstance(research := getattr(self, "_research", None), Research):
            raise CitewellError(f"A copy has no connection. Use collection.run({self.id!r}).", code="not_connected")
        return research


class Reply(Answer):
    """What `Collection.answer` gives. It compares, copies and pickles as its data alone."""

    __slots__ = ("_asked",)

    def follow_up(self, query: str, **options: Unpack[QueryOptions]) -> "Reply":
        """Asks the next question of this conversation, with the same options unless others are given."""
        if not (asked := getattr(self, "_asked", None)):
            raise CitewellError("A copy has no connection. Pass history to collection.answer.", code="not_connected")
        connection, collection_path, body = asked
        return answer(connection, collection_path, given(query=query, **following(body, self) | options))


def answer(connection: Connection, collection_path: str, body: dict[str, Any]) -> Reply:
    # The server holds the request while the run is queued and while it runs, and limits both.
    reply = connection.call(Reply, "POST", f"{collection_path}/answer", json=body, timeout=1800)
    object.__setattr__(reply, "_asked", (connection, collection_path, body))
    return reply


def start(connection: Connection, collection_path: str, body: dict[str, Any], key: str | None = None) -> "Research":
    headers = {"Idempotency-Key": key or str(uuid.uuid4())}
    run = connection.call(Run, "POST", f"{collection_path}/research", json=body, headers=headers, repeatable=True)
    return Research(connection, collection_path, run.id)


def _has_ended(run: Run) -> bool:
    return run.status not in ("queued", "running")


class Research:
    """Made by `Collection.research` and `Collection.run`."""

    def __init__(self, connection: Connection, collection_path: str, run_id: str) -> None:
        self.id = run_id
        self._connection = connection
        self._collection_path = collection_path
        self._path = f"{collection_path}/research/{segment(run_id)}"

    def __repr__(self) -> str:
        return f"<Research {self.id}>"

    def get(self) -> Result:
        """The run as it is now, whatever its status."""
        result = self._connection.call(Result, "GET", self._path)
        object.__setattr__(result, "_research", self)
        return result

    def wait(self, timeout: float | None = None, *, on_progress: OnProgress | None = None) -> Result:
        """The run once it has succeeded. One that failed or was canceled raises its error."""
        began, reported = time.monotonic(), None

        def report(progress: Progress | None) -> None:
            nonlocal reported
            if on_progress and progress and progress != reported:
                on_progress(reported := progress)

        def look() -> Result:
            report((run := self.get()).progress)
            return run

        with closing(self._stages(None if timeout is None else began + timeout)) as stages:
            for progress in stages:
                report(progress)
        run = poll(look, _has_ended, timeout, f"The run {self.id}", began)
        if run.withheld:
            raise NotFound(f"The run {self.id} is withheld: it quotes a file that its principals can no longer see.")
        if run.status == "succeeded":
            return run
        if run.status == "failed" and run.error:
            raise error_of(run.error)
        raise CitewellError(f"The run {self.id} was canceled.", code="canceled")

    def events(self) -> Iterator[Event]:
        """From the first: its stages, an `answer.delta` for each sentence, and the `research.updated` that ends it."""
        return run_events(self._connection, self._path, self._is_over, retries=self._connection.retries)

    def _stages(self, until: float | None) -> Generator[Progress, None, None]:
        """Until the run ends, or its events fail. Polling then takes over, and meets any error that lasts."""
        events = run_events(self._connection, self._path, self._is_over, retries=0, until=until)
        with suppress(CitewellError), closing(events):
            yield from (Progress(**event.data) for event in events if event.type == "research.progress")

    def _is_over(self) -> bool:
        return _has_ended(self.get())

    def follow_up(self, query: str, **options: Unpack[QueryOptions]) -> "Research":
        """Once this run has succeeded, starts the next question, with the same options unless others are given."""
        ended = self.wait()
        body = given(query=query, **following(ended.request or {}, ended) | options)
        return start(self._connection, self._collection_path, body)

    def cancel(self, timeout: float | None = 30) -> Result:
        """The run once it has stopped. If it had already ended, it is unchanged."""
        self._connection.send("POST", f"{self._path}:cancel", repeatable=True)
        return poll(self.get, _has_ended, timeout, f"The run {self.id}")

    def delete(self) -> None:
        """Removes a run that has ended, with its quotes."""
        self._connection.send("DELETE", self._path)

    @overload
    def export(self, format: TextFormat = "md") -> str: ...
    @overload
    def export(self, format: Literal["xlsx", "docx"]) -> bytes: ...
    def export(self, format: TextFormat | Literal["xlsx", "docx"] = "md") -> str | bytes:
        """The answer with footnotes, a row for each source, or a table. It has every match, and every row."""
        content = self._connection.send("GET", f"{self._path}/export", params={"format": format}).content
        return content if format in ("xlsx", "docx") else content.decode()

    def rows(self, **options: Unpack[RowsOptions]) -> Rows:
        """One page of a table's rows with their quotes, and counts over all of them."""
        return self._connection.call(Rows, "POST", f"{self._path}/rows", json=given(**options), repeatable=True)

    def correct(self, file_id: str, column: str, value: Any, *, unit: str | None = None) -> QuotedRow:
        """Sets a cell by hand, here and in every later table that asks the same. `None` empties it."""
        body = {"value": value, **given(unit=unit)}
        return self._connection.call(QuotedRow, "PUT", self._cell(file_id, column), json=body, repeatable=True)

    def take_back(self, file_id: str, column: str) -> QuotedRow:
        """Removes a correction, so that the cell is again as it was read."""
        return self._connection.call(QuotedRow, "DELETE", self._cell(file_id, column), repeatable=True)

    def _cell(self, file_id: str, column: str) -> str:
        return f"{self._path}/rows/{segment(file_id)}/cells/{segment(column)}"
