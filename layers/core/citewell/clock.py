"""Times as the APIs write them, and ids that sort by time."""

from datetime import UTC, datetime

from ulid import ULID


def iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def iso_or_none(moment: float | None) -> str | None:
    return None if moment is None else iso(moment)


def time_of(id: str) -> float:
    return ULID.from_str(id.partition("_")[2]).timestamp


def new_id(prefix: str) -> str:
    return f"{prefix}_{ULID()}"
