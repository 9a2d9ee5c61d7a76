"""API keys and their usage."""

from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import Field, StringConstraints

from citewell.access.key import ApiKey
from citewell.access.keys import CLUSTER_KEY_ID
from citewell.api.bodies import Body, new_router
from citewell.api.dependencies import Admin, App
from citewell.api.replies import gives
from citewell.app.services import Services
from citewell.library.files.file import Principals
from citewell.shapes import admin as shapes

router = new_router(prefix="/api/admin", tags=["Keys and usage"])

Name = Annotated[str, StringConstraints(min_length=1, max_length=200)]
Permissions = Annotated[list[shapes.Permission], Field(min_length=1, max_length=10)]
Reach = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_-]{0,62}/(\*|[a-z0-9][a-z0-9_-]{0,62})$")]
Limit = Annotated[int, Field(ge=1, le=10**9)]
Days = Annotated[int, Query(ge=1, le=365)]
_CLEARABLE = {"allowed_principals", "rate_limit_per_minute", "max_active_runs"}


class KeyChanges(Body):
    """Null clears allowed_principals and the two limits, and leaves any other field as it is."""

    name: Name | None = None
    permissions: Permissions | None = None
    collection_scope: Literal["all", "restricted"] | None = None
    allowed_collections: list[Reach] | None = Field(None, max_length=1000)
    allowed_principals: Principals | None = None
    allow_recall: bool | None = None
    rate_limit_per_minute: Limit | None = None
    max_active_runs: Limit | None = None

    def sent(self) -> dict[str, Any]:
        fields = self.model_dump(exclude_unset=True)
        return {name: value for name, value in fields.items() if value is not None or name in _CLEARABLE}


class NewKey(KeyChanges):
    name: Name = Field(examples=["support-bot"])
    permissions: Permissions = Field(examples=[["read"]])


def _shown(app: Services, key: ApiKey) -> dict[str, Any]:
    return key.as_json(app.usage.last_used_at(key.id))


def _counted(app: Services, key_id: str) -> ApiKey:
    """The first cluster key is a setting, so it is not listed, but its usage is counted."""
    return app.keys.cluster_key if key_id == CLUSTER_KEY_ID and app.keys.cluster_key else app.keys.get(key_id)


@router.get("/api-keys", **gives(shapes.Keys))
def list_keys(app: App, _: Admin) -> dict[str, Any]:
    return {"api_keys": [_shown(app, key) for key in app.keys.all()]}


@router.post("/api-keys", **gives(shapes.CreatedKey))
def create_key(app: App, creator: Admin, body: NewKey) -> dict[str, Any]:
    """The only reply that shows the key itself."""
    key, secret = app.keys.create(creator, body.sent())
    return key.as_json(None) | {"key": secret}


@router.get("/api-keys/with-stats", **gives(list[shapes.KeyWithStats]))
def list_keys_with_stats(app: App, _: Admin) -> list[dict[str, Any]]:
    return [_shown(app, key) | {"stats": app.usage.of([key.id]).stats()} for key in app.keys.all()]


@router.get("/api-keys/{key_id}", **gives(shapes.Key))
def get_key(key_id: str, app: App, _: Admin) -> dict[str, Any]:
    return _shown(app, app.keys.get(key_id))


@router.patch("/api-keys/{key_id}", **gives(shapes.Key))
def update_key(key_id: str, app: App, _: Admin, body: KeyChanges) -> dict[str, Any]:
    return _shown(app, app.keys.update(key_id, body.sent()))


@router.delete("/api-keys/{key_id}", **gives(shapes.Message))
def delete_key(key_id: str, app: App, _: Admin) -> dict[str, Any]:
    app.keys.delete(key_id)
    return {"message": "API key deleted"}


@router.post("/api-keys/{key_id}/revoke", **gives(shapes.Key))
def revoke_key(key_id: str, app: App, _: Admin) -> dict[str, Any]:
    return _shown(app, app.keys.update(key_id, {"is_active": False}))


@router.post("/api-keys/{key_id}/activate", **gives(shapes.Key))
def activate_key(key_id: str, app: App, _: Admin) -> dict[str, Any]:
    return _shown(app, app.keys.update(key_id, {"is_active": True}))


@router.get("/api-keys/{key_id}/stats", **gives(shapes.KeyStats))
def get_key_stats(key_id: str, app: App, _: Admin) -> dict[str, Any]:
    return app.usage.of([_counted(app, key_id).id]).stats()


@router.get("/api-keys/{key_id}/usage-history", **gives(shapes.UsageHistory))
def get_usage_history(key_id: str, app: App, _: Admin, days: Days = 30) -> dict[str, Any]:
    """One entry for each UTC day, oldest first."""
    key = _counted(app, key_id)
    history = app.usage.of([key.id]).history(days)
    return {"key_id": key.id, "key_name": key.name, "history": history, "period_days": days}


@router.get("/stats/overview", **gives(shapes.Overview))
def get_overview(app: App, _: Admin) -> dict[str, Any]:
    """Totals of all use, the first cluster key's and deleted keys' included."""
    return app.usage.overview(app.keys.all(), app.keys.unlisted_ids())


@router.get("/stats/usage", **gives(shapes.StatsWithHistory))
def get_usage(
    app: App, _: Admin, key_id: Annotated[str | None, Query(max_length=200)] = None, days: Days = 30
) -> dict[str, Any]:
    """One key's totals and history, or without `key_id` those of all use. They come from one reading, so they agree."""
    key_ids = [_counted(app, key_id).id] if key_id else [*(key.id for key in app.keys.all()), *app.keys.unlisted_ids()]
    counts = app.usage.of(key_ids)
    return counts.stats() | {"history": counts.history(days)}
