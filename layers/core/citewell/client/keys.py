"""API keys and their usage. Every call needs a cluster key."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict, Unpack

from pydantic import RootModel

from citewell.client.connection import Connection, given, segment
from citewell.shapes import admin as shapes

Permission = Literal["read", "manage", "admin"]
_ROUTE = "/api/admin/api-keys"


class KeyLimits(TypedDict, total=False):
    """None lifts a limit. A key names principals only with `allowed_principals` or `any_principal`."""

    allowed_collections: list[str] | None
    allowed_principals: list[str] | None
    any_principal: bool
    allow_recall: bool
    rate_limit_per_minute: int | None
    max_active_runs: int | None


def _body(name: str | None, permissions: Sequence[Permission] | None, limits: KeyLimits) -> dict[str, Any]:
    body = given(name=name, permissions=permissions) | limits
    if "allowed_collections" in limits:
        allowed = limits["allowed_collections"]
        body |= {"collection_scope": "all" if allowed is None else "restricted", "allowed_collections": allowed or []}
    return body


class Keys:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def create(
        self, name: str, permissions: Sequence[Permission] = ("read",), **limits: Unpack[KeyLimits]
    ) -> shapes.CreatedKey:
        """The reply's `key` is shown this once."""
        return self._connection.call(shapes.CreatedKey, "POST", _ROUTE, json=_body(name, permissions, limits))

    def get(self, key_id: str) -> shapes.Key:
        return self._connection.call(shapes.Key, "GET", f"{_ROUTE}/{segment(key_id)}")

    def update(
        self,
        key_id: str,
        *,
        name: str | None = None,
        permissions: Sequence[Permission] | None = None,
        **limits: Unpack[KeyLimits],
    ) -> shapes.Key:
        route = f"{_ROUTE}/{segment(key_id)}"
        return self._connection.call(shapes.Key, "PATCH", route, json=_body(name, permissions, limits))

    def revoke(self, key_id: str) -> shapes.Key:
        return self._connection.call(shapes.Key, "POST", f"{_ROUTE}/{segment(key_id)}/revoke", repeatable=True)

    def activate(self, key_id: str) -> shapes.Key:
        return self._connection.call(shapes.Key, "POST", f"{_ROUTE}/{segment(key_id)}/activate", repeatable=True)

    def delete(self, key_id: str) -> None:
        self._connection.send("DELETE", f"{_ROUTE}/{segment(key_id)}")

    def stats(self, key_id: str) -> shapes.KeyStats:
        return self._connection.call(shapes.KeyStats, "GET", f"{_ROUTE}/{segment(key_id)}/stats")

    def history(self, key_id: str, days: int = 30) -> shapes.UsageHistory:
        route = f"{_ROUTE}/{segment(key_id)}/usage-history"
        return self._connection.call(shapes.UsageHistory, "GET", route, params={"days": days})

    def list(self) -> Sequence[shapes.KeyWithStats]:
        return self._connection.call(RootModel[list[shapes.KeyWithStats]], "GET", f"{_ROUTE}/with-stats").root
