"""What is stored for a connector: its settings, how its last sync went, and apart from those its token."""

import hashlib
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field

from citewell.clock import new_id
from citewell.connectors.reconcile import Selection, as_folder
from citewell.errors import Failure
from citewell.library.files.file import CheckedMetadata, File, Principals
from citewell.store.collection import Collection
from citewell.store.ports import Delete, Key
from citewell.store.records import Record
from citewell.work.standing import Standing

SourceType = Literal["git", "s3", "web"]

DEFAULT_PAGES, MAX_PAGES = 1000, 50_000
MOST_EARLIER_LABELS, MOST_EARLIER_PREFIXES = 5, 20
_PROBLEMS_KEPT = 50


def _check_prefix(prefix: str) -> str:
    folder = as_folder(prefix)
    return folder if prefix.endswith("/") else folder.removesuffix("/") or "/"


Url = Annotated[str, Field(max_length=2048, examples=["https://github.com/acme/handbook"])]
Globs = Annotated[list[Annotated[str, Field(min_length=1, max_length=200)]], Field(max_length=100)]


class Options(BaseModel, frozen=True):
    """What a caller may set, apart from the source's type, URL and token."""

    prefix: Annotated[str, Field(max_length=500), AfterValidator(_check_prefix)] = "/"
    include: Globs = Field(default_factory=list, description="With any, only files that match one are copied.")
    exclude: Globs = Field(default_factory=list)
    every_seconds: int | None = Field(3600, ge=60, le=366 * 86_400, description="Null syncs only when asked.")
    metadata: CheckedMetadata | None = None
    principals: Principals | None = None
    branch: str | None = Field(None, min_length=1, max_length=250, description="git: a branch or a tag.")
    folder: str | None = Field(None, max_length=1000, description="git: copy only this folder of the repository.")
    max_pages: int | None = Field(None, ge=1, le=MAX_PAGES, description=f"web: {DEFAULT_PAGES:,} by default.")


class Labels(BaseModel, frozen=True):
    metadata: CheckedMetadata
    principals: Principals


class Problem(BaseModel, frozen=True):
    path: str
    message: str


class Tally(BaseModel):
    added: int = 0
    changed: int = 0
    renamed: int = 0
    deleted: int = 0
    unchanged: int = 0
    skipped: int = 0
    failed: int = 0
    problems: list[Problem] = []

    def note(self, outcome: Literal["skipped", "failed"], path: str, message: str) -> None:
        setattr(self, outcome, getattr(self, outcome) + 1)
        if len(self.problems) < _PROBLEMS_KEPT:
            self.problems.append(Problem(path=path[:500], message=message[:300]))


class LastSync(Tally):
    job_id: str
    started_at: float
    completed_at: float
    error: Failure | None


class Connector(Standing, Options, frozen=True):
    kind = "connector"
    partition = "connectors"

    id: str = Field(default_factory=lambda: new_id("con"))
    type: SourceType
    url: str
    has_token: bool = False
    job_id: str | None = None
    """The sync that is under way."""
    last_sync: LastSync | None = None
    earlier_prefixes: tuple[str, ...] = ()
    """Where it may still have files."""
    earlier_labels: tuple[Labels, ...] = ()
    """What its files may still have."""

    @property
    def root(self) -> str:
        return as_folder(self.prefix)

    @property
    def labels(self) -> Labels:
        return Labels(metadata=self.metadata or {}, principals=self.principals or [])

    @property
    def selection(self) -> Selection:
        return Selection(self.include, self.exclude)

    @property
    def source(self) -> str:
        """What it remembers of one source says nothing of another."""
        return hashlib.sha256(repr((self.url, self.branch, self.folder)).encode()).hexdigest()[:16]

    @property
    def next_sync_at(self) -> float | None:
        return self.wake_at

    @property
    def blob(self) -> str:
        """Its last listing."""
        return f"{self.collection.folder}connectors/{self.id}"

    @property
    def token_key(self) -> Key:
        return token_key(self.collection, self.id)

    def without_token(self) -> tuple[Self, Delete]:
        return self.but(has_token=False), Delete(self.token_key)

    def scheduled(self, now: float) -> Self:
        return self.but(wake_at=now + self.every_seconds if self.every_seconds and self.status == "active" else None)

    def relabelled(self, file: File) -> File:
        """What someone set on the file itself stays, so a file that was narrowed is not opened up again."""
        metadata, principals, now = file.metadata, file.principals, self.labels
        for then in self.earlier_labels:
            if then.metadata != now.metadata:
                metadata = {name: value for name, value in metadata.items() if name not in then.metadata} | now.metadata
        given = [set(then.principals) for then in self.earlier_labels if then.principals != now.principals]
        if set(principals) in given:
            principals = now.principals
        elif given:
            revoked = set().union(*given) - set(now.principals)
            principals = [name for name in principals if name not in revoked] or now.principals
        return file.but(metadata=metadata, principals=principals)


def token_key(collection: Collection, connector_id: str) -> Key:
    return Key("tokens", f"{collection.home}#{connector_id}")


class Token(Record, frozen=True):
    """Like a webhook's secret, it is in a partition that only the functions that need it may read."""

    kind = "token"

    place: Key
    url: str
    """What it was given for."""
    secret: str = Field(repr=False)

    @property
    def key(self) -> Key:
        return self.place
