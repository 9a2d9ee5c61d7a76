"""The replies of the watch routes. The client reads replies into them too."""

from typing import Any, Literal

from pydantic import Field

from citewell.shapes import Failure, Shape, Time


class Watch(Shape):
    id: str
    name: str
    request: dict[str, Any]
    when: str
    timezone: str
    settle_seconds: float
    status: Literal["active", "paused"]
    paused_reason: str | None = Field(description="Null when someone paused it.")
    key_id: str | None = Field(description="The key that it runs as.")
    is_running: bool
    last_run_id: str | None
    last_run_at: Time | None
    next_run_at: Time | None = Field(description="Null while it is paused, or waits for a change.")
    error: Failure | None = Field(description="Why its last run failed, or could not start.")
    created_at: Time
    updated_at: Time
