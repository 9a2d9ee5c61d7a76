"""The kinds of job that move or delete much of the library. The API starts them without loading what they run."""

from typing import Any, Literal

from pydantic import BaseModel

from citewell.work.jobs import Job, JobState

ImportMode = Literal["clean", "replace"]


class ResetFlags(BaseModel):
    delete_documents: bool = True
    delete_uploaded_files: bool = True
    delete_custom_inputs: bool = True
    delete_collections: bool = True
    delete_api_keys: bool = False

    @property
    def originals(self) -> list[str]:
        """The kinds of original to delete."""
        return [kind for kind in ("uploaded_files", "custom_inputs") if getattr(self, f"delete_{kind}")]

    @property
    def reaches_files(self) -> bool:
        return self.delete_documents or bool(self.originals)


class ExportJob(Job, frozen=True):
    workflow = "transfer"
    type: str = "library_export"


class CheckJob(Job, frozen=True):
    class State(JobState, frozen=True):
        upload: str

    workflow = "transfer"
    type: str = "library_check"
    state: State


class ImportJob(Job, frozen=True):
    class State(JobState, frozen=True):
        upload: str
        mode: ImportMode
        generation: str = ""
        """Set once the new library is built, with what the job's result will be."""
        result: dict[str, Any] = {}  # noqa: RUF012
        replaced: str = ""
        """The generation that was live while it was built."""

    workflow = "transfer"
    type: str = "library_import"
    state: State


class UndoJob(Job, frozen=True):
    class State(JobState, frozen=True):
        generation: str
        carried: dict[str, int] | None = None
        """What the live library's decisions have changed in it, once they have been applied."""

    workflow = "transfer"
    type: str = "library_undo"
    state: State


class ResetJob(Job, frozen=True):
    class State(JobState, frozen=True):
        flags: ResetFlags

    workflow = "transfer"
    type: str = "reset"
    state: State


class EraseJob(Job, frozen=True):
    class State(JobState, frozen=True):
        committed: bool = True
        began: float = 0
        compacted: float = 0

    workflow = "transfer"
    type: str = "erase"
    state: State = State()
