"""A collection, and where its data lives."""

import time
from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from citewell.clock import new_id
from citewell.errors import InvalidRequest, TooLarge
from citewell.store.ports import Key
from citewell.store.records import Record

NAME_PATTERN = r"^[a-z0-9][a-z0-9_-]{0,62}$"
DEFAULT = "default/default"
AccessControl = Literal["none", "principals"]


Audience = list[str] | None
"""The principals on whose behalf something is read. A file is visible when it names one of them."""

EVERYONE: Audience = None
"""No file is hidden. For the product's own work, and for collections without access control."""


def may_see(audience: Audience, principals: Iterable[str]) -> bool:
    return audience is None or not set(audience).isdisjoint(principals)


class Collection(Record, frozen=True):
    kind = "collection"

    generation: str
    namespace: str
    name: str
    id: str = Field(default_factory=lambda: new_id("col"))
    description: str | None = None
    access_control: AccessControl = "none"
    created_at: float = Field(default_factory=time.time)

    @property
    def key(self) -> Key:
        return Key(f"collections#{self.generation}", self.full_name)

    @property
    def full_name(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def home(self) -> str:
        """What its keys and blobs are filed under. Never a name, so a late worker cannot write into a successor."""
        return f"{self.generation}/{self.id}"

    @property
    def partition(self) -> str:
        """Everything in this partition, and under `folder`, is removed with the collection."""
        return f"library#{self.home}"

    @property
    def folder(self) -> str:
        return f"library/{self.home}/"

    def packs_of(self, job_id: str) -> str:
        return f"{self.folder}packs/{job_id}/"

    def successor(self, generation: str) -> "Collection":
        """The same collection, empty, in another generation."""
        return self.but(generation=generation, id=new_id("col"), version=0)

    def check_principals(self, principals: list[str] | None, field: str = "principals") -> None:
        if self.access_control == "principals" and not principals:
            raise InvalidRequest(f"{field}: this collection has access control, so send at least one principal.")
        if self.access_control == "none" and principals is not None:
            raise InvalidRequest(f"{field}: this collection has no access control, so leave the field out.")


def collection_full(most_passages: int | None) -> TooLarge:
    return TooLarge(
        f"A collection may hold {most_passages:,} passages (CITEWELL_MAX_COLLECTION_PASSAGES), and this one is full. "
        "Use another collection, or delete files and try again in a minute.",
        code="collection_full",
    )
