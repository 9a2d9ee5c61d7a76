"""The jobs of a connector. The API starts them without loading what they run."""

from pydantic import Field

from citewell.connectors.connector import Connector, Tally
from citewell.store.collection import Audience
from citewell.work.jobs import Job, JobState


class SyncJob(Job, frozen=True):
    class State(JobState, frozen=True):
        listing: str | None = None
        """The blob that holds as much of the source's listing as there is."""
        after: str | None = None
        """The last path that has been seen to. Empty once the listing has been compared with the collection."""
        tally: Tally = Field(default_factory=Tally)
        is_unsure: bool = False
        """The source failed while files were fetched."""
        is_finished: bool = False
        had: int = 0
        """How many files the connector had at the start."""
        doubt: tuple[list[str], str] | None = None
        """The principals for every new file, and why, when any of them may be a narrowed file under another name."""

    workflow = "sync"
    # A step that follows another may have to download a repository again.
    step_seconds = 240
    type: str = "sync"
    connector_id: str
    is_scheduled: bool = False
    state: State = State()


class RelabelJob(Job, frozen=True):
    """Brings a paused connector's labels to its files, as a sync does first of all."""

    workflow = "sync"
    type: str = "relabel"
    connector_id: str


class DisconnectJob(Job, frozen=True):
    """Clears up after a connector that has been deleted."""

    workflow = "sync"
    type: str = "disconnect"
    connector_id: str
    blob: str
    delete_files: bool
    audience: Audience
    connector: Connector | None = None
    """As it was, if its files had not caught up with its labels."""
