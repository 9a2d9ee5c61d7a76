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
    skipped: int = Field(description="Another file holds the path, it was deleted or erased here, or it is `noindex`.")
    failed: int = Field(description="Could not be fetched. A file that cannot be read has its own status instead.")
    narrowed: int = Field(0, description="Those added, changed or renamed that keep to a narrowed file's principals.")
    held: int = Field(0, description="Gone from the source, and kept until a later sync agrees or a person confirms.")
    notices: list[Problem] = Field(default_factory=list, description="The first 50 that were narrowed or held.")
    problems: list[Problem] = Field(description="The first 50 that were skipped or failed.")
    error: Failure | None = Field(description="Why files that the source did not list were not deleted.")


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
