"""API keys: what each allows, and making, finding and changing them. Only their hashes are stored."""

import hashlib
import hmac
import secrets
import time
from typing import Any, Literal, Self

from pydantic import Field

from citewell.errors import Forbidden, InvalidRequest, NotFound, Unauthorized
from citewell.settings import Settings
from citewell.shapes.admin import Permission
from citewell.store.collection import EVERYONE, Audience, Collection
from citewell.store.ports import Delete, Item, Key, Put, Table
from citewell.store.records import Record, retrying, scan

_RANK = {"read": 1, "manage": 2, "admin": 3}


class ApiKey(Record, frozen=True):
    kind = "key"

    id: str
    name: str
    sha256: str
    key_prefix: str
    permissions: list[Permission]
    created_by: str
    is_active: bool = True
    collection_scope: Literal["all", "restricted"] = "all"
    allowed_collections: list[str] = Field(default_factory=list)
    allowed_principals: list[str] | None = None
    any_principal: bool = False
    allow_recall: bool = False
    rate_limit_per_minute: int | None = None
    max_active_runs: int | None = None
    created_at: float = Field(default_factory=time.time)

    @property
    def key(self) -> Key:
        return Key("keys", self.id)

    @classmethod
    def of(cls, item: Item) -> Self:
        key = super().of(item)
        if item["format"] == 1 and not key.is_cluster_key:
            # A key of that time could name anyone, unless it had a list.
            return key.but(any_principal=key.allowed_principals is None)
        return key

    @property
    def is_cluster_key(self) -> bool:
        return self.has("admin")

    def has(self, permission: Permission) -> bool:
        return any(_RANK[held] >= _RANK[permission] for held in self.permissions)

    def require(self, permission: Permission) -> None:
        if not self.has(permission):
            raise Forbidden(f"This needs a key with the `{permission}` permission.")

    def reaches(self, full_name: str) -> bool:
        wildcard = full_name.partition("/")[0] + "/*"
        return self.collection_scope == "all" or not {full_name, wildcard}.isdisjoint(self.allowed_collections)

    def sees(self, collection: Collection | None) -> bool:
        """`None` stands for the whole library."""
        return self.reaches(collection.full_name) if collection else self.collection_scope == "all"

    def audience_in(self, collection: Collection) -> Audience:
        """The most that this key may see of a collection that it reaches."""
        return self.allowed_principals if collection.access_control == "principals" else EVERYONE

    @property
    def names_anyone(self) -> bool:
        return self.allowed_principals is None and (self.any_principal or self.is_cluster_key)

    def may_name(self, principals: list[str]) -> bool:
        return self.names_anyone or set(principals) <= set(self.allowed_principals or ())

    def require_principals(self, principals: list[str]) -> None:
        if self.may_name(principals):
            return
        if self.allowed_principals:
            raise Forbidden("principals: this key may name only its allowed_principals.")
        raise Forbidden(
            f"principals: this key may name none. With a cluster key, PATCH /api/admin/api-keys/{self.id} with "
            '`allowed_principals`, or with `"any_principal": true` for a server that you trust to say who is asking.'
        )

    def checked(self) -> "ApiKey":
        if self.collection_scope == "restricted" and self.is_cluster_key:
            raise InvalidRequest("A restricted key cannot have the `admin` permission.")
        if self.collection_scope == "restricted" and not self.allowed_collections:
            raise InvalidRequest("A restricted key needs at least one entry in allowed_collections.")
        if self.collection_scope == "all" and self.allowed_collections:
            raise InvalidRequest("allowed_collections needs collection_scope `restricted`.")
        if self.any_principal and self.allowed_principals is not None:
            raise InvalidRequest("Send allowed_principals or any_principal, not both.")
        return self

    @property
    def status(self) -> str:
        return "active" if self.is_active else "revoked"

    @property
    def allowed_collection_names(self) -> list[str] | None:
        return self.allowed_collections if self.collection_scope == "restricted" else None


CLUSTER_KEY_ID = "cluster"
_CLUSTER_KEY = ApiKey(
    id=CLUSTER_KEY_ID, name="Cluster key", sha256="", key_prefix="", permissions=["admin"], created_by="settings"
)
_DELETED = "keys#deleted"


def new_secret() -> str:
    return "cw_" + secrets.token_hex(24)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _id_for(digest: str) -> str:
    # The id comes from the hash, so one read finds a key by its secret or by its id.
    return f"key_{digest[:24]}"


class Keys:
    def __init__(self, settings: Settings, table: Table) -> None:
        self._table = table
        self.cluster_key: ApiKey | None = None
        if settings.cluster_key:
            self.cluster_key = _CLUSTER_KEY.but(sha256=_digest(settings.cluster_key.get_secret_value().strip()))

    def authenticate(self, secret: str | None) -> ApiKey:
        if not secret:
            raise Unauthorized("Send an API key as `Authorization: Bearer KEY` or `X-API-Key: KEY`.")
        digest = _digest(secret)
        if self.cluster_key and hmac.compare_digest(self.cluster_key.sha256, digest):
            return self.cluster_key
        key = ApiKey.load(self._table, Key("keys", _id_for(digest)))
        if key is None or not hmac.compare_digest(key.sha256, digest) or not key.is_active:
            raise Unauthorized("This API key is unknown, revoked or deleted.")
        return key

    def current(self, key: ApiKey) -> ApiKey:
        """The key as it is now, for work that has gone on since it was authenticated."""
        return key if key.id == CLUSTER_KEY_ID else self.by_id(key.id)

    def by_id(self, key_id: str) -> ApiKey:
        """A key that still works, for work that is done in its name."""
        found = _CLUSTER_KEY if key_id == CLUSTER_KEY_ID else ApiKey.load(self._table, Key("keys", key_id))
        if found is None or not found.is_active:
            raise Unauthorized("This API key is unknown, revoked or deleted.")
        return found

    def create(self, creator: ApiKey, fields: dict[str, Any]) -> tuple[ApiKey, str]:
        secret = new_secret()
        digest = _digest(secret)
        key = ApiKey(
            id=_id_for(digest), sha256=digest, key_prefix=secret[:12], created_by=creator.id, **_scoped(fields)
        )
        self._table.transact([key.checked().put()])
        return key, secret

    def all(self) -> list[ApiKey]:
        return sorted(ApiKey.scan(self._table, "keys"), key=lambda key: key.created_at, reverse=True)

    def get(self, key_id: str) -> ApiKey:
        if key := ApiKey.load(self._table, Key("keys", key_id)):
            return key
        raise NotFound(f"There is no API key {key_id}.")

    def update(self, key_id: str, changes: dict[str, Any]) -> ApiKey:
        def attempt() -> ApiKey:
            key = self.get(key_id).but(**_scoped(changes)).checked()
            self._table.transact([key.put()])
            return key

        return retrying(attempt)

    def delete(self, key_id: str) -> None:
        """Its id is kept, because its usage is filed under that."""
        self._table.transact([Delete(self.get(key_id).key), Put({"pk": _DELETED, "sk": key_id})])

    def unlisted_ids(self) -> list[str]:
        """The keys that have usage and are not among `all`: the first cluster key, and those that were deleted.

        The first release kept no id of a deleted key, so those are in no total.
        """
        return [CLUSTER_KEY_ID, *(item["sk"] for item in scan(self._table, _DELETED))]


def _scoped(fields: dict[str, Any]) -> dict[str, Any]:
    """Naming collections or principals restricts a key, and opening it to all drops its list."""
    if fields.get("allowed_principals") is not None:
        fields = {"any_principal": False} | fields
    elif fields.get("any_principal"):
        fields = {"allowed_principals": None} | fields
    if fields.get("allowed_collections"):
        return {"collection_scope": "restricted"} | fields
    return {"allowed_collections": []} | fields if fields.get("collection_scope") == "all" else fields
