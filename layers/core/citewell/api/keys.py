"""API keys and their usage."""

from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import Field, StringConstraints

from citewell.access.keys import CLUSTER_KEY_ID, ApiKey, Keys
from citewell.access.usage import Usage
from citewell.api import given
from citewell.api.bodies import Body, new_router
from citewell.api.dependencies import Admin
from citewell.library.files.file import Principals
from citewell.shapes import admin as shapes
from citewell.watches.runner import Runner

router = new_router(prefix="/api/admin", tags=["Keys and usage"])

Name = Annotated[str, StringConstraints(min_length=1, max_length=200)]
Permissions = Annotated[list[shapes.Permission], Field(min_length=1, max_length=10)]
Reach = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_-]{0,62}/(\*|[a-z0-9][a-z0-9_-]{0,62})$")]
Limit = Annotated[int, Field(ge=1, le=10**9)]
Days = Annotated[int, Query(ge=1, le=365)]
Watches = Annotated[Runner, given.service(lambda services: services.watch_runner)]
_CLEARABLE = {"allowed_principals", "rate_limit_per_minute", "max_active_runs"}


class KeyChanges(Body):
    """Null clears allowed_principals and the two limits, and leaves any other field as it is."""

    name: Name | None = None
    permissions: Permissions | None = None
    collection_scope: Literal["all", "restricted"] | None = None
    allowed_collections: list[Reach] | None = Field(None, max_length=1000)
    allowed_principals: Principals | None = None
    any_principal: bool | None = Field(
        None, description="May name any principal, and so read every file. Takes the place of allowed_principals."
    )
    allow_recall: bool | None = None
    rate_limit_per_minute: Limit | None = None
    max_active_runs: Limit | None = None

    def sent(self) -> dict[str, Any]:
        fields = self.model_dump(exclude_unset=True)
        return {name: value for name, value in fields.items() if value is not None or name in _CLEARABLE}


class NewKey(KeyChanges):
    name: Name = Field(examples=["support-bot"])
    permissions: Permissions = Field(examples=[["read"]])


def _shown(usage: Usage, key: ApiKey) -> shapes.Key:
    return shapes.Key.of(key, any_principal=key.names_anyone, last_used_at=usage.last_used_at(key.id))


def _counted(keys: Keys, key_id: str) -> ApiKey:
    """The first cluster key is a setting, so it is not listed, but its usage is counted."""
    return keys.cluster_key if key_id == CLUSTER_KEY_ID and keys.cluster_key else keys.get(key_id)


@router.get("/api-keys")
def list_keys(usage: given.Usage, keys: given.Keys, _: Admin) -> shapes.Keys:
    return shapes.Keys(api_keys=[_shown(usage, key) for key in keys.all()])


@router.post("/api-keys")
def create_key(keys: given.Keys, creator: Admin, body: NewKey) -> shapes.CreatedKey:
    """The only reply that shows the key itself."""
    key, secret = keys.create(creator, body.sent())
    return shapes.CreatedKey.of(key, any_principal=key.names_anyone, last_used_at=None, key=secret)


@router.get("/api-keys/with-stats")
def list_keys_with_stats(usage: given.Usage, keys: given.Keys, _: Admin) -> list[shapes.KeyWithStats]:
    return [shapes.KeyWithStats.of(_shown(usage, key), stats=usage.of([key.id]).stats()) for key in keys.all()]


@router.get("/api-keys/{key_id}")
def get_key(key_id: str, usage: given.Usage, keys: given.Keys, _: Admin) -> shapes.Key:
    return _shown(usage, keys.get(key_id))


@router.patch("/api-keys/{key_id}")
def update_key(
    key_id: str, usage: given.Usage, keys: given.Keys, watches: Watches, _: Admin, body: KeyChanges
) -> shapes.Key:
    key = keys.update(key_id, body.sent())
    watches.key_changed(key_id)
    return _shown(usage, key)


@router.delete("/api-keys/{key_id}")
def delete_key(key_id: str, keys: given.Keys, _: Admin) -> shapes.Message:
    keys.delete(key_id)
    return shapes.Message(message="API key deleted")


@router.post("/api-keys/{key_id}/revoke")
def revoke_key(key_id: str, usage: given.Usage, keys: given.Keys, _: Admin) -> shapes.Key:
    return _shown(usage, keys.update(key_id, {"is_active": False}))


@router.post("/api-keys/{key_id}/activate")
def activate_key(key_id: str, usage: given.Usage, keys: given.Keys, watches: Watches, _: Admin) -> shapes.Key:
    key = keys.update(key_id, {"is_active": True})
    watches.key_changed(key_id)
    return _shown(usage, key)


@router.get("/api-keys/{key_id}/stats")
def get_key_stats(key_id: str, usage: given.Usage, keys: given.Keys, _: Admin) -> shapes.KeyStats:
    return usage.of([_counted(keys, key_id).id]).stats()


@router.get("/api-keys/{key_id}/usage-history")
def get_usage_history(
    key_id: str, keys: given.Keys, usage: given.Usage, _: Admin, days: Days = 30
) -> shapes.UsageHistory:
    """One entry for each UTC day, oldest first."""
    key = _counted(keys, key_id)
    history = usage.of([key.id]).history(days)
    return shapes.UsageHistory(key_id=key.id, key_name=key.name, history=history, period_days=days)


@router.get("/stats/overview")
def get_overview(usage: given.Usage, keys: given.Keys, _: Admin) -> shapes.Overview:
    """Totals of all use, the first cluster key's and deleted keys' included."""
    return usage.overview(keys.all(), keys.unlisted_ids())


@router.get("/stats/usage")
def get_usage(
    keys: given.Keys,
    usage: given.Usage,
    _: Admin,
    key_id: Annotated[str | None, Query(max_length=200)] = None,
    days: Days = 30,
) -> shapes.StatsWithHistory:
    """One key's totals and history, or without `key_id` those of all use. They come from one reading, so they agree."""
    key_ids = [_counted(keys, key_id).id] if key_id else [*(key.id for key in keys.all()), *keys.unlisted_ids()]
    counts = usage.of(key_ids)
    return shapes.StatsWithHistory.of(counts.stats(), history=counts.history(days))
