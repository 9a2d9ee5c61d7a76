"""When a watch runs: on change, or by a cron line in a time zone."""

from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

ON_CHANGE = "on_change"


def check_when(when: str) -> str:
    when = " ".join(when.split())
    try:
        if when != ON_CHANGE:
            if len(when.split()) != 5:
                raise CronSimError("It does not have five fields")
            next(CronSim(when, datetime.now(ZoneInfo("UTC"))))
    except (CronSimError, StopIteration) as error:
        cause = str(error) or "That day never comes"
        raise ValueError(f"must be {ON_CHANGE}, or a cron line such as `0 9 * * MON`. {cause}") from None
    return when


def check_timezone(name: str) -> str:
    if known := _timezones().get(name.lower()):
        return known
    raise ValueError("must be the name of a time zone, such as Europe/Berlin")


def next_time(cron: str, timezone: str, after: float) -> float | None:
    """As in Debian's cron: a time that the clocks skip comes right after the gap, and one they repeat comes once."""
    times = (moment.timestamp() for moment in CronSim(cron, datetime.fromtimestamp(after, ZoneInfo(timezone))))
    return next((moment for moment in times if moment > after), None)


@cache
def _timezones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}
