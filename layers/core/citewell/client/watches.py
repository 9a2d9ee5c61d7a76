"""A collection's watches, which need a cluster key."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, TypedDict, Unpack

from citewell.client.connection import Connection, given, segment
from citewell.shapes.watches import Watch


class WatchChanges(TypedDict, total=False):
    name: str
    request: Mapping[str, Any]
    when: str
    timezone: str
    settle_seconds: float
    status: Literal["active", "paused"]


class Watches:
    def __init__(self, connection: Connection, collection_path: str) -> None:
        self._connection, self._path = connection, f"{collection_path}/watches"

    def create(
        self,
        name: str,
        request: Mapping[str, Any],
        when: str = "on_change",
        *,
        timezone: str | None = None,
        settle_seconds: float | None = None,
    ) -> Watch:
        """`request` is a research body, and `when` may be a cron line. The first run starts now, and sends nothing."""
        body = given(name=name, request=dict(request), when=when, timezone=timezone, settle_seconds=settle_seconds)
        return self._connection.call(Watch, "POST", self._path, json=body)

    def get(self, watch_id: str) -> Watch:
        return self._connection.call(Watch, "GET", self._route(watch_id))

    def update(self, watch_id: str, **changes: Unpack[WatchChanges]) -> Watch:
        return self._connection.call(Watch, "PATCH", self._route(watch_id), json=changes)

    def delete(self, watch_id: str) -> None:
        self._connection.send("DELETE", self._route(watch_id))

    def run(self, watch_id: str) -> Watch:
        """The new run is `last_run_id`. If one is under way, the new one follows it."""
        return self._connection.call(Watch, "POST", f"{self._route(watch_id)}:run")

    def _route(self, watch_id: str) -> str:
        return f"{self._path}/{segment(watch_id)}"

    def list(self) -> Iterator[Watch]:
        return self._connection.pages(Watch, self._path)
