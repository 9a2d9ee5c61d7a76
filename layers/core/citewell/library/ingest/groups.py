"""A group: some of a job's files, on their way from upload to the index."""

from typing import Literal

from pydantic import BaseModel

from citewell.errors import Failure, ModelError
from citewell.library.files.file import Derived, File
from citewell.store.collection import Collection
from citewell.store.ports import Key
from citewell.store.records import Record

EARLIER_TEXT = "The text stored earlier is used."


class Outcome(BaseModel, frozen=True):
    """What has been made of one revision of one file so far."""

    file_id: str
    revision: int
    content_type: str = ""
    warnings: tuple[str, ...] = ()
    derived: Derived | None = None
    error: Failure | None = None
    reader_version: int | None = None
    """None if no reader has seen it this time."""

    in_place: bool = False
    """See `IngestJob.State`."""

    def is_for(self, file: File | None) -> bool:
        """False once the file has been deleted, given up on, or queued again."""
        return file is not None and file.revision == self.revision and (file.in_progress or self.in_place)

    def applied_early(self, file: File) -> File:
        """Once it has been parsed, and before it has vectors."""
        done = self.applied_to(file)
        return (
            done.but(status="processing", has_keywords=True, derived=self.derived.unembedded())
            if self.derived
            else done
        )

    def applied_to(self, file: File) -> File:
        if self.in_place and self.error and (self.error["retryable"] or self.error["code"] == ModelError.code):
            # No fault of the file's, so it stays outdated and is tried another time.
            return file
        file = file.but(reader_version=self.reader_version or file.reader_version)
        if self.error and file.status == "ready":
            others = [warning for warning in file.warnings[:9] if not warning.startswith(EARLIER_TEXT)]
            return file.but(warnings=[f"{EARLIER_TEXT} {self.error['message']}", *others])
        if self.error:
            return file.but(status="failed", error=self.error)
        return file.but(
            status="ready",
            error=None,
            revision=file.revision + self.in_place,
            content_type=self.content_type,
            warnings=list(self.warnings),
            derived=self.derived,
            facts=None,
        )


class FileGroup(Record, frozen=True):
    kind = "part"  # Its name in storage and in the workflow.

    collection: Collection
    job_id: str
    number: int
    outcomes: tuple[Outcome, ...]
    stage: Literal["working", "staged", "published"] = "working"
    trouble: Failure | None = None
    setbacks: int = 0
    """How often parsing has used up the workflow's retries."""

    @property
    def unread(self) -> list[str]:
        return [outcome.file_id for outcome in self.outcomes if not (outcome.derived or outcome.error)]

    @property
    def in_place(self) -> bool:
        return any(outcome.in_place for outcome in self.outcomes)

    @property
    def seeks_culprit(self) -> bool:
        """After a setback, each call reads one file, so that the next setback shows which file is the cause."""
        return self.setbacks % 2 == 1

    @property
    def name(self) -> str:
        return f"{self.job_id}#{self.number}"

    @property
    def key(self) -> Key:
        return group_key(self.collection, self.job_id, self.number, staged=self.stage != "working")


def group_key(collection: Collection, job_id: str, number: int, *, staged: bool = False) -> Key:
    return Key(collection.partition, f"{'staged' if staged else 'part'}#{job_id}#{number:04}")
