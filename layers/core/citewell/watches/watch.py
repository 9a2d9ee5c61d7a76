"""A watch, and the rules of when it runs. Nothing here reads or writes."""

import json
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field

from citewell.access.keys import ApiKey
from citewell.clock import new_id
from citewell.errors import Failure, Forbidden
from citewell.research.runs.query import Query, require_privileges
from citewell.store.ports import Item
from citewell.watches.schedule import ON_CHANGE, check_timezone, check_when, next_time
from citewell.work.standing import Standing

MAX_REQUEST_BYTES = 64 * 1024
KEY_REFUSED = "The watch's key may no longer ask this."
_RETRY_SECONDS = (1, 60, 600)
_LOOK_AGAIN_SECONDS = 300
"""A run's end is announced, so this matters only when the announcement is lost."""

Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"\S", examples=["New database incidents"])]
When = Annotated[str, Field(max_length=400, examples=[ON_CHANGE, "0 9 * * MON"]), AfterValidator(check_when)]

FileState = tuple[int, int]
"""The number of a collection's last change, and of its ready files. Whatever a query could notice alters one."""


class Timing(BaseModel, frozen=True):
    timezone: Annotated[str, Field(max_length=100), AfterValidator(check_timezone)] = "UTC"
    settle_seconds: float = Field(60, ge=0, le=86_400)


def as_sent(request: Query) -> dict[str, Any]:
    """The form in which a watch keeps its request."""
    return request.model_dump(mode="json", exclude_unset=True)


def check_size(request: Query) -> Query:
    if len(json.dumps(as_sent(request), ensure_ascii=False).encode()) > MAX_REQUEST_BYTES:
        raise ValueError(f"must be at most {MAX_REQUEST_BYTES:,} bytes as JSON")
    return request


class Watch(Standing, frozen=True):
    kind = "watch"
    partition = "watches"

    id: str = Field(default_factory=lambda: new_id("wch"))
    name: str
    request: dict[str, Any]
    when: str
    timezone: str
    settle_seconds: float
    key_id: str | None
    """`None` for one that came in an archive."""
    awaits_key: bool = False
    """It was paused for its key's sake alone, and goes on when that may ask again."""
    last_run_id: str | None = None
    last_run_at: float | None = None
    is_running: bool = False
    """The last run has not been compared with the baseline yet."""
    error: Failure | None = None
    failures: int = 0
    baseline_parts: int = 0
    """0 until a run has succeeded, or the collection was found empty."""
    seen: FileState | None = None
    """How the files stood when the last run began."""
    changed_at: float | None = None
    asked_at: float | None = None
    """From then on a run is due, whether or not the files have changed."""
    cron_at: float | None = None
    events: int = 0

    @classmethod
    def of(cls, item: Item) -> Self:
        watch = super().of(item)
        if item["format"] > 1:
            return watch
        # Format 1 has no baseline for a collection that was empty. A part that is not stored reads as empty.
        if watch.status == "active" and not (watch.last_run_id or watch.asked_at):
            return watch.but(baseline_parts=1)
        return watch.but(awaits_key=(watch.paused_reason or "").startswith(KEY_REFUSED))

    def require_allowed(self, key: ApiKey) -> None:
        if not key.sees(self.collection):
            raise Forbidden("It no longer reaches this collection.")
        require_privileges(key, self.request)
        key.require_principals(self.request.get("principals") or [])

    @property
    def query(self) -> Query:
        """Its sources are what is compared, so a watch's run always has them."""
        query = Query.model_validate(self.request)
        return query if query.return_sources else query.model_copy(update={"return_sources": True})

    @property
    def follows_files(self) -> bool:
        """Any watch does while it waits for files to make its first run on."""
        return self.when == ON_CHANGE or not ((self.baseline_parts and self.last_run_id) or self.is_running)

    @property
    def quiet_at(self) -> float | None:
        return None if self.changed_at is None else self.changed_at + self.settle_seconds

    @property
    def next_run_at(self) -> float | None:
        times = (self.asked_at, self.cron_at, self.quiet_at) if self.status == "active" else ()
        return min(filter(None, times), default=None)

    def is_due(self, now: float) -> bool:
        """Whatever the files have done."""
        return any(at is not None and at <= now for at in (self.asked_at, self.cron_at))

    def planned(self, now: float) -> Self:
        return self.but(wake_at=now + _LOOK_AGAIN_SECONDS if self.is_running else self.next_run_at)

    def scheduled(self, now: float) -> Self:
        return self.but(cron_at=None if self.when == ON_CHANGE else next_time(self.when, self.timezone, now))

    def attended(self, now: float) -> Self:
        """What was due is seen to. Times that were missed while the server was down count as one."""
        return self.scheduled(now).but(asked_at=None, changed_at=None)

    def started(self, run_id: str, seen: FileState, now: float) -> Self:
        return self.attended(now).but(last_run_id=run_id, last_run_at=now, is_running=True, seen=seen)

    def failed(self, error: Failure, now: float) -> Self:
        """A weekly digest should not be lost to a passing fault, so that is tried again a few times."""
        watch = self.but(is_running=False, seen=None, error=error, failures=0)
        if not error["retryable"] or self.failures == len(_RETRY_SECONDS):
            return watch
        return watch.but(failures=self.failures + 1, asked_at=self.asked_at or now + _RETRY_SECONDS[self.failures])

    def paused(self, reason: str | None) -> Self:
        """A run that is under way is not reported. What it would have found is, after the next."""
        dropped = {"is_running": False, "seen": None} if self.is_running else {}
        return super().paused(reason).but(asked_at=None, awaits_key=False, **dropped)

    def resumed(self, now: float) -> Self:
        watch = self.but(status="active", paused_reason=None, awaits_key=False, failures=0).scheduled(now)
        if not self.baseline_parts:
            return watch.but(asked_at=now)
        return watch.but(changed_at=now if self.when == ON_CHANGE else None)
