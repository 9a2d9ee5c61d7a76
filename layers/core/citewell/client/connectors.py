"""A collection's connectors, which need a cluster key."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, TypedDict, Unpack

from citewell.client.connection import Connection, error_of, segment
from citewell.client.waiting import OnProgress, poll, report
from citewell.shapes import Job
from citewell.shapes.connectors import Connector


class ConnectorOptions(TypedDict, total=False):
    prefix: str
    include: list[str]
    exclude: list[str]
    every_seconds: int | None
    """`None` syncs only when asked."""
    metadata: Mapping[str, Any] | None
    principals: list[str] | None
    token: str | None
    branch: str | None
    folder: str | None
    max_pages: int | None


class ConnectorChanges(ConnectorOptions, total=False):
    url: str
    status: Literal["active", "paused"]


class Connectors:
    def __init__(self, connection: Connection, collection_path: str) -> None:
        self._connection, self._path = connection, collection_path

    def create(self, type: Literal["git", "s3", "web"], url: str, **options: Unpack[ConnectorOptions]) -> Connector:
        """Its first sync starts now."""
        body = {"type": type, "url": url, **options}
        return self._connection.call(Connector, "POST", f"{self._path}/connectors", json=body)

    def get(self, connector_id: str) -> Connector:
        return self._connection.call(Connector, "GET", self._route(connector_id))

    def update(self, connector_id: str, **changes: Unpack[ConnectorChanges]) -> Connector:
        return self._connection.call(Connector, "PATCH", self._route(connector_id), json=changes)

    def delete(self, connector_id: str, *, delete_files: bool = False) -> None:
        """With `delete_files`, it returns once the files that the connector made are gone."""
        reply = self._connection.send("DELETE", self._route(connector_id), params={"delete_files": delete_files})
        if reply.status_code == 202 and (job := self._ended(reply.json()["id"], None, None)).error:
            raise error_of(job.error)

    def sync(self, connector_id: str) -> Job:
        """Starts a sync, and returns at once."""
        return self._connection.call(Job, "POST", f"{self._route(connector_id)}:sync", repeatable=True)

    def confirm(self, connector_id: str) -> Job:
        """Starts a sync that may delete the files which the last one held back, and returns at once."""
        return self._connection.call(Job, "POST", f"{self._route(connector_id)}:confirm")

    def wait(
        self, connector_id: str, timeout: float | None = None, *, on_progress: OnProgress | None = None
    ) -> Connector:
        """The connector once no sync is under way. Its `last_sync` says how that went, and has any error."""
        seen = None
        while (connector := self.get(connector_id)).job_id not in (None, seen):
            seen = self._ended(str(connector.job_id), timeout, on_progress).id
        return connector

    def _ended(self, job_id: str, timeout: float | None, on_progress: OnProgress | None) -> Job:
        def look() -> Job:
            job = self._connection.call(Job, "GET", f"{self._path}/jobs/{job_id}")
            report(on_progress, "syncing", "Syncing", job.done, job.total)
            return job

        return poll(look, lambda job: job.status not in ("queued", "running"), timeout, f"The job {job_id}")

    def _route(self, connector_id: str) -> str:
        return f"{self._path}/connectors/{segment(connector_id)}"

    def list(self) -> Iterator[Connector]:
        return self._connection.pages(Connector, f"{self._path}/connectors")
