"""One collection: its files, and questions to them."""

import os
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NotRequired, Self, TypedDict, Unpack

from citewell import shapes
from citewell.client.connection import Connection, given, segment
from citewell.client.connectors import Connectors
from citewell.client.queries import Column, Principals, QueryOptions
from citewell.client.research import Reply, Research, RowsOptions, answer, start
from citewell.client.syncing import Sync, SyncResult
from citewell.client.uploads import Uploads
from citewell.client.waiting import OnProgress, poll, report
from citewell.client.watches import Watches
from citewell.errors import InvalidRequest, NotFound
from citewell.store.collection import NAME_PATTERN

Metadata = Mapping[str, str | int | float | bool | list[str]]
FilePath = str | os.PathLike[str]


class Text(TypedDict):
    path: str
    text: str
    metadata: NotRequired[Metadata]
    principals: NotRequired[list[str]]


class Collection:
    """Made by `Client.collection`. In one with access control, a key that cannot write names `principals` to read."""

    def __init__(self, connection: Connection, name: str) -> None:
        parts = name.split("/")
        if len(parts) != 2 or not all(re.fullmatch(NAME_PATTERN, part) for part in parts):
            raise InvalidRequest(
                f"{name!r} is not NAMESPACE/COLLECTION, such as acme/logs. Use lower case, digits, `-` and `_`."
            )
        self.name = name
        self._connection = connection
        self._path = "/namespaces/{}/collections/{}".format(*parts)
        self._uploads = Uploads(connection, self._path)
        self.connectors = Connectors(connection, self._path)
        self.watches = Watches(connection, self._path)

    def __repr__(self) -> str:
        return f"<Collection {self.name}>"

    def create(
        self, *, description: str | None = None, access_control: Literal["none", "principals"] | None = None
    ) -> Self:
        """Makes the collection if it is missing, and sets what is given."""
        self._connection.send("PUT", self._path, json=given(description=description, access_control=access_control))
        return self

    def info(self, *, principals: Principals = None) -> shapes.CollectionInfo:
        return self._connection.call(shapes.CollectionInfo, "GET", self._path, params=given(principals=principals))

    def delete(self) -> None:
        self._connection.send("DELETE", self._path)

    def wait(self, timeout: float | None = None, *, on_progress: OnProgress | None = None) -> shapes.FileCounts:
        """Returns once every file is ready or has failed."""

        def look() -> shapes.FileCounts:
            files = self.info().files
            ended = files.ready + files.failed
            report(on_progress, "indexing", "Indexing", ended, ended + files.pending + files.processing)
            return files

        return poll(look, lambda files: not files.pending + files.processing, timeout, f"Indexing {self.name}")

    def upload(
        self,
        file: FilePath | bytes,
        path: str | None = None,
        *,
        metadata: Metadata | None = None,
        principals: Principals = None,
    ) -> shapes.File:
        """Sends a file of any size and format. `path` defaults to the file's name, and keeps the labels not given."""
        content = file if isinstance(file, bytes) else Path(file)
        if isinstance(content, Path):
            path = path or content.name
        if not path:
            raise InvalidRequest("path: bytes need one, such as /reports/outage.pdf.")
        return self._uploads.send(
            content, given(path=path, metadata=metadata and dict(metadata), principals=principals)
        )

    def add_texts(self, texts: Mapping[str, str] | Sequence[Text]) -> list[shapes.File]:
        """Stores texts exactly as they are. Takes `{path: text}`, or items that may have metadata and principals."""
        if isinstance(texts, Mapping):
            texts = [Text(path=path, text=text) for path, text in texts.items()]
        return list(self._uploads.send_texts(map(dict, texts)))

    def sync(
        self,
        folder: FilePath,
        *,
        prefix: str = "/",
        exclude: Sequence[str] = (),
        delete: bool = False,
        metadata: Metadata | None = None,
        principals: Principals = None,
        dry_run: bool = False,
        wait: bool = True,
        on_progress: OnProgress | None = None,
    ) -> SyncResult:
        """Makes the collection if need be, and sends what is new or changed. Only `delete` removes what is gone."""
        labels = given(metadata=None if metadata is None else dict(metadata), principals=principals)
        sync = Sync(self, self._uploads, prefix, labels, on_progress)
        return sync.run(Path(folder), exclude, delete=delete, dry_run=dry_run, wait=wait)

    def files(
        self,
        *,
        status: str | None = None,
        path_prefix: str | None = None,
        principals: Principals = None,
        q: str | None = None,
    ) -> Iterator[shapes.File]:
        """In order of path. `q` is any part of a path or title."""
        route = f"{self._path}/files"
        return self._connection.pages(
            shapes.File, route, status=status, path_prefix=path_prefix, principals=principals, q=q
        )

    def file(self, file: str, *, principals: Principals = None) -> shapes.File:
        """`file` is an id or a path, here and below."""
        route = self._file_route(file, principals)
        return self._connection.call(shapes.File, "GET", route, params=given(principals=principals))

    def text(self, file: str, *, principals: Principals = None) -> str:
        """The extracted text: the string that a citation's offsets count in."""
        route = f"{self._file_route(file, principals)}/text"
        return self._connection.send("GET", route, params=given(principals=principals)).content.decode()

    def tables(self, file: str, *, principals: Principals = None) -> list[shapes.FileTable]:
        """The file's own tables, with the type of each column."""
        route = f"{self._file_route(file, principals)}/tables"
        return self._connection.call(shapes.FileTables, "GET", route, params=given(principals=principals)).items

    def rows(
        self, file: str, table: int = 1, *, principals: Principals = None, **options: Unpack[RowsOptions]
    ) -> shapes.Rows:
        """One page of the rows of a file's table, with counts and an aggregate over all of them."""
        route, params = f"{self._file_route(file, principals)}/tables/{table:d}/rows", given(principals=principals)
        return self._connection.call(shapes.Rows, "POST", route, params=params, json=given(**options), repeatable=True)

    def download(self, file: str, to: FilePath, *, principals: Principals = None) -> None:
        """Saves the bytes as they were uploaded."""
        self._connection.download(f"{self._file_route(file, principals)}/content", Path(to), principals=principals)

    def update_file(self, file: str, *, metadata: Metadata | None = None, principals: Principals = None) -> shapes.File:
        changes = given(metadata=None if metadata is None else dict(metadata), principals=principals)
        return self._connection.call(shapes.File, "PATCH", self._file_route(file), json=changes)

    def reprocess_file(self, file: str) -> shapes.File:
        return self._connection.call(shapes.File, "POST", f"{self._file_route(file)}:reprocess")

    def count_outdated(self, *, principals: Principals = None) -> int:
        """How many files an earlier release read, and this one would read better."""
        count, cursor = 0, None
        while True:
            asked = given(principals=principals, cursor=cursor)
            page = self._connection.call(shapes.Outdated, "GET", f"{self._path}/files:outdated", params=asked)
            count, cursor = count + page.count, page.next_cursor
            if cursor is None:
                return count

    def reprocess_outdated(self, *, wait: bool = True, on_progress: OnProgress | None = None) -> shapes.Job:
        """Has them all read again. The job goes on in the server if this call is interrupted."""
        job = self._connection.call(shapes.Job, "POST", f"{self._path}/files:reprocess", repeatable=True)

        def look() -> shapes.Job:
            now = self._connection.call(shapes.Job, "GET", f"{self._path}/jobs/{job.id}")
            report(on_progress, "indexing", "Reading again", now.done, now.total)
            return now

        return poll(look, lambda now: now.completed_at is not None, None, f"Reprocessing {self.name}") if wait else job

    def delete_file(self, file: str, *, erase: bool = False) -> None:
        """`erase` also removes the runs that quote it, and has its text leave storage at once.

        It takes the id of one of the `deleted_files` too.
        """
        self._connection.send("DELETE", self._file_route(file), params={"erase": True} if erase else None)

    def deleted_files(self, path: str | None = None) -> Iterator[shapes.DeletedFile]:
        """Those that were deleted or replaced, and that runs or exports may still hold."""
        return self._connection.pages(shapes.DeletedFile, f"{self._path}/files:deleted", path=path)

    def decisions(self) -> Iterator[shapes.Decision]:
        """What was narrowed or erased, or deleted from a connector's files. Syncs and imports keep to these."""
        return self._connection.pages(shapes.Decision, f"{self._path}/decisions")

    def withdraw_decision(self, decision_id: str) -> None:
        self._connection.send("DELETE", f"{self._path}/decisions/{segment(decision_id)}")

    def _file_route(self, file: str, principals: Principals = None) -> str:
        if not re.fullmatch(r"fil_[\w-]+", file):
            # A path sorts before every longer one that starts with it.
            route = f"{self._path}/files"
            found = next(
                self._connection.pages(shapes.File, route, size=1, path_prefix=file, principals=principals), None
            )
            if not found or found.path != "/" + unicodedata.normalize("NFC", file).removeprefix("/"):
                raise NotFound(f"{self.name} has no file {file}.")
            file = found.id
        return f"{self._path}/files/{segment(file)}"

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        rerank: bool = False,
        filter: Mapping[str, Any] | None = None,
        principals: Principals = None,
    ) -> shapes.SearchResults:
        """Passages, best first. No language model is called."""
        body = given(query=query, limit=limit, rerank=rerank, filter=filter, principals=principals)
        return self._connection.call(shapes.SearchResults, "POST", f"{self._path}/search", json=body, repeatable=True)

    def answer(self, query: str = "", **options: Unpack[QueryOptions]) -> Reply:
        """Waits for the answer. The work is canceled if this call is interrupted."""
        return answer(self._connection, self._path, given(query=query or None, **options))

    def research(
        self, query: str = "", *, idempotency_key: str | None = None, **options: Unpack[QueryOptions]
    ) -> Research:
        """Starts a run and returns at once. A retry never starts a second one."""
        return start(self._connection, self._path, given(query=query or None, **options), idempotency_key)

    def table(
        self,
        columns: Sequence[Column | dict[str, Any]],
        *,
        query: str = "",
        filter: Mapping[str, Any] | None = None,
        principals: Principals = None,
        idempotency_key: str | None = None,
    ) -> Research:
        """Starts a run that reads these columns out of every file, or out of those that recall lists for `query`."""
        return self.research(
            query, mode="table", columns=columns, filter=filter, principals=principals, idempotency_key=idempotency_key
        )

    def run(self, run_id: str) -> Research:
        """A run that was started earlier."""
        return Research(self._connection, self._path, run_id)

    def runs(self, *, status: str | None = None) -> Iterator[shapes.RunSummary]:
        """Newest first."""
        return self._connection.pages(shapes.RunSummary, f"{self._path}/research", size=100, status=status)
