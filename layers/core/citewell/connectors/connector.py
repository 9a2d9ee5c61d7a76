"""What is stored for a connector: its settings, how its last sync went, and apart from those its token."""

import hashlib
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field

from citewell.clock import new_id
from citewell.connectors.reconcile import Selection, as_folder
from citewell.errors import Failure
from citewell.library.files.decisions import Decision
from citewell.library.files.file import CheckedMetadata, File, Origin, Principals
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
    narrowed: int = 0
    held: int = 0
    problems: list[Problem] = []
    notices: list[Problem] = []

    def note(self, outcome: Literal["skipped", "failed", "narrowed", "held"], path: str, message: str) -> None:
        setattr(self, outcome, getattr(self, outcome) + 1)
        if len(notes := self.problems if outcome in ("skipped", "failed") else self.notices) < _PROBLEMS_KEPT:
            notes.append(Problem(path=path[:500], message=message[:300]))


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
    files_say_granted: bool = False
    """Each of its files has `granted`, which those of table format 1 lack."""
    confirmed_at: float = 0
    """When a person last agreed to what a sync was holding back."""
    token_at: Key | None = None
    """Where its token is, if it was made in an earlier generation."""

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
        return self.token_at or Key("tokens", f"{self.collection.home}#{self.id}")

    @property
    def has_caught_up(self) -> bool:
        return not self.earlier_labels and (self.files_say_granted or not self.principals)

    def without_token(self) -> tuple[Self, Delete]:
        return self.but(has_token=False), Delete(self.token_key)

    def scheduled(self, now: float) -> Self:
        return self.but(wake_at=now + self.every_seconds if self.every_seconds and self.status == "active" else None)

    def place_of(self, path: str, origin: Origin | None) -> str:
        """The path that a file has under today's prefix."""
        if origin is None or (origin.connector_id != self.id and origin.source != self.source):
            return path
        if origin.name is not None:
            return self.root + origin.name
        roots = (root for root in (self.root, *self.earlier_prefixes) if path.startswith(root))
        return self.root + path.removeprefix(max(roots, key=len, default=self.root))

    def with_labels_of(self, other: "Connector") -> Self:
        """Its files have the labels that it had, until they are relabelled."""
        is_new = other.labels != self.labels and self.labels not in self.earlier_labels
        earlier = (*self.earlier_labels, self.labels) if is_new else self.earlier_labels
        return self.but(metadata=other.metadata, principals=other.principals, earlier_labels=earlier)

    def relabelled(self, file: File) -> File:
        """What someone set on the file itself stays, so a file that was narrowed is not opened up again."""
        if not file.is_made_by(self.id):
            return file
        metadata, now = file.metadata, self.labels
        for then in self.earlier_labels:
            if then.metadata != now.metadata:
                metadata = {name: value for name, value in metadata.items() if name not in then.metadata} | now.metadata
        file = file.but(metadata=metadata)
        if not now.principals:
            return file
        if file.narrowing or not self._gave(file.principals, file.granted):
            return file.narrowed_to(self._left_of(file.principals, file.granted)).but(granted=now.principals)
        return file.but(principals=now.principals, granted=now.principals)

    def revised(self, decision: Decision) -> Decision | None:
        """As `relabelled`, for a narrowed file that is not there for now. `None` if nobody narrowed it after all."""
        if decision.action != "narrowed" or not decision.is_about_a_file_of(self.id):
            return decision
        if decision.granted is None and self._gave(decision.principals, None):
            return None
        return decision.but(principals=self._left_of(decision.principals, decision.granted), granted=self.principals)

    def _grants(self, granted: list[str] | None) -> list[set[str]]:
        """The principals that it may have given to a file."""
        if granted is not None:
            return [set(granted)]
        return [set(labels.principals) for labels in self.earlier_labels or [self.labels]]

    def _gave(self, principals: list[str], granted: list[str] | None) -> bool:
        return set(principals) in self._grants(granted)

    def _left_of(self, principals: list[str], granted: list[str] | None) -> list[str]:
        """Whom it takes off its list loses a narrowed file too, unless the file is theirs alone."""
        revoked = set[str]().union(*self._grants(granted)) - set(self.labels.principals)
        return [name for name in principals if name not in revoked] or principals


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
