"""The library's kinds of job."""

from typing import Literal

from citewell.library.files.file import Derived
from citewell.store.collection import EVERYONE, Audience
from citewell.store.packs import Slice
from citewell.work.jobs import Job, JobState


class IngestJob(Job, frozen=True):
    """One upload or batch, on its way to the index."""

    class State(JobState, frozen=True):
        files: tuple[str, ...] = ()
        """The ids of the files that it has to read."""
        unchanged: tuple[str, ...] = ()
        """Those that were sent again with the same bytes."""
        arrivals: Slice | None = None
        """The list of what was sent. The first `admitted` of it have their records."""
        admitted: int = 0
        audience: Audience = EVERYONE
        """The sender may replace only files that this audience sees."""
        refused: str | None = None
        """A path that turned out not to be the sender's to take."""
        in_place: bool = False
        """Its files are outdated. Each stays as it is, and in answers, until its new reading takes over."""
        parts: int = 0
        """How many groups the files were dealt into."""

    workflow = "ingest"
    type: str = "ingest"
    state: State = State()


class CompactJob(Job, frozen=True):
    workflow = "upkeep"
    type: str = "compact"


class ReindexJob(Job, frozen=True):
    class State(JobState, frozen=True):
        after: str | None = None
        """The id of the last file that is done."""
        working: dict[str, Derived] = {}  # noqa: RUF012

    workflow = "upkeep"
    type: str = "reindex"
    state: State = State()


class ReprocessJob(Job, frozen=True):
    """Has the files that would be read better now read again."""

    class State(JobState, frozen=True):
        audience: Audience
        """Only the files that it sees are counted and read."""
        stage: Literal["counting", "queueing", "waiting"] = "counting"
        after: str | None = None
        """The id of the last file that this stage has looked at."""
        batches: tuple[str, ...] = ()
        """The ingest jobs that it waits for."""

    workflow = "upkeep"
    type: str = "reprocess"
    state: State


class DeleteCollectionJob(Job, frozen=True):
    workflow = "transfer"
    type: str = "delete_collection"


class PurgeJob(Job, frozen=True):
    """Removes a generation that is no longer live."""

    class State(JobState, frozen=True):
        generation: str

    workflow = "transfer"
    type: str = "purge"
    state: State
