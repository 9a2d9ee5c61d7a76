"""Times as the APIs write them, and ids that sort by time."""

from datetime import UTC, datetime

from ulid import ULID


def iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def iso_or_none(moment: float | None) -> str | None:
    return None if moment is None else iso(moment)


def time_of(id: str) -> float:
    """When the id was made, or 0 if it does not say."""
    try:
        return ULID.from_str(id.partition("_")[2]).timestamp
    except ValueError:
        return 0


def new_id(prefix: str) -> str:
    return f"{prefix}_{ULID()}"
