"""Where a program starts."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, Self

from citewell import shapes
from citewell.client.archives import check_archive, export_library, import_library, undo_import
from citewell.client.collection import Collection, FilePath
from citewell.client.connection import Connection, segment
from citewell.client.keys import Keys
from citewell.client.waiting import OnProgress
from citewell.client.webhooks import Webhooks
from citewell.shapes.admin import ArchiveCheck, Configuration, InstanceStatus, ReplacedLibraries, ReplacedLibrary, Task

DEFAULT_URL = "http://127.0.0.1:8000"


class Client:
    """A Citewell server. One client may be shared between threads.

    `url` and `api_key` default to CITEWELL_URL and CITEWELL_API_KEY. `timeout` is the longest silence within a
    request, in seconds. `headers` go to the server with each request, and like the key, to no other host.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = 60,
        retries: int = 4,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        url = url or os.environ.get("CITEWELL_URL") or DEFAULT_URL
        key = os.environ.get("CITEWELL_API_KEY", "") if api_key is None else api_key
        self._connection = Connection(url, key.strip(), timeout, retries, headers or {})
        self.url = self._connection.url
        self.keys = Keys(self._connection)
        self.webhooks = Webhooks(self._connection)

    def __repr__(self) -> str:
        return f"<Client {self.url}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def collection(self, name: str) -> Collection:
        """`name` is `namespace/collection`. This sends no request."""
        return Collection(self._connection, name)

    def collections(self) -> Iterator[shapes.CollectionInfo]:
        """Every collection that this key can see."""
        for namespace in self._connection.pages(shapes.Namespace, "/namespaces"):
            route = f"/namespaces/{segment(namespace.name)}/collections"
            yield from self._connection.pages(shapes.CollectionInfo, route)

    def health(self) -> shapes.Health:
        return self._connection.call(shapes.Health, "GET", "/health", also=(503,))

    def info(self) -> shapes.Info:
        """The server's modes, formats and limits."""
        return self._connection.call(shapes.Info, "GET", "/info")

    def status(self) -> InstanceStatus:
        """What is in flight, and whether a redeploy is safe."""
        return self._connection.call(InstanceStatus, "GET", "/api/instance/status")

    def configuration(self) -> Configuration:
        return self._connection.call(Configuration, "GET", "/api/admin/config")

    def export_library(self, to: FilePath, *, on_progress: OnProgress | None = None) -> Task:
        """Saves every collection as one ZIP file."""
        return export_library(self._connection, Path(to), on_progress)

    def check_archive(self, archive: FilePath, *, on_progress: OnProgress | None = None) -> ArchiveCheck:
        """Uploads an archive, and says what it holds and what it would replace. An import then uses that upload."""
        return check_archive(self._connection, Path(archive), on_progress)

    def import_library(
        self, archive: FilePath, *, mode: Literal["clean", "replace"] = "clean", on_progress: OnProgress | None = None
    ) -> Task:
        """Restores an export. After an interruption, the same call goes on where the upload stopped."""
        return import_library(self._connection, Path(archive), mode, on_progress)

    def replaced_libraries(self) -> list[ReplacedLibrary]:
        """What `undo_import` can bring back, the last replaced first."""
        return self._connection.call(ReplacedLibraries, "GET", "/api/admin/import/undo").libraries

    def undo_import(self, library_id: str | None = None, *, on_progress: OnProgress | None = None) -> Task:
        """Brings back a library that was replaced in the last 24 hours. The present one is kept in turn."""
        return undo_import(self._connection, library_id, on_progress)
