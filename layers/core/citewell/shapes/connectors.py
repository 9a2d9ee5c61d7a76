"""The replies of the connector routes. The client reads replies into them too."""

from typing import Any, Literal

from pydantic import Field

from citewell.shapes import Failure, Shape, Time


class Problem(Shape):
    path: str
    message: str


class LastSync(Shape):
    job_id: str
    started_at: Time
    completed_at: Time
    added: int
    changed: int
    renamed: int
    deleted: int
    unchanged: int
    skipped: int = Field(description="Another file holds the path, or this version was erased.")
    failed: int = Field(description="Could not be fetched. A file that cannot be read has its own status instead.")
    problems: list[Problem] = Field(description="The first 50 that were skipped or failed.")
    error: Failure | None = Field(description="Why the source could not be read whole. Nothing is deleted then.")


class Connector(Shape):
    id: str
    type: str
    url: str
    prefix: str
    include: list[str]
    exclude: list[str]
    every_seconds: int | None
    metadata: dict[str, Any] | None
    principals: list[str] | None
    branch: str | None
    folder: str | None
    max_pages: int | None
    has_token: bool
    status: Literal["active", "paused"]
    paused_reason: str | None = Field(description="Null when someone paused it.")
    job_id: str | None = Field(description="The sync that is under way.")
    last_sync: LastSync | None
    next_sync_at: Time | None
    created_at: Time
    updated_at: Time
