"""An API key, and what it allows."""

import time
from typing import Literal

from pydantic import Field

from citewell.errors import Forbidden, InvalidRequest
from citewell.shapes.admin import Permission
from citewell.store.collection import EVERYONE, Audience, Collection
from citewell.store.ports import Key
from citewell.store.records import Record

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
    allow_recall: bool = False
    rate_limit_per_minute: int | None = None
    max_active_runs: int | None = None
    created_at: float = Field(default_factory=time.time)

    @property
    def key(self) -> Key:
        return Key("keys", self.id)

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

    def require_principals(self, principals: list[str]) -> None:
        if self.allowed_principals is not None and not set(principals) <= set(self.allowed_principals):
            raise Forbidden("principals: this key may name only its allowed_principals.")

    def checked(self) -> "ApiKey":
        if self.collection_scope == "restricted" and self.is_cluster_key:
            raise InvalidRequest("A restricted key cannot have the `admin` permission.")
        if self.collection_scope == "restricted" and not self.allowed_collections:
            raise InvalidRequest("A restricted key needs at least one entry in allowed_collections.")
        if self.collection_scope == "all" and self.allowed_collections:
            raise InvalidRequest("allowed_collections needs collection_scope `restricted`.")
        return self

    @property
    def status(self) -> str:
        return "active" if self.is_active else "revoked"

    @property
    def allowed_collection_names(self) -> list[str] | None:
        return self.allowed_collections if self.collection_scope == "restricted" else None
