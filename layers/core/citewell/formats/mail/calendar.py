"""Calendar files and the invitations in messages: a section for each event or task."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Any

from icalendar import Calendar

from citewell.formats.draft import Draft, one_line

_ENTRIES = ("VEVENT", "VTODO", "VJOURNAL")
_FIELDS = {"LOCATION": "Location", "ORGANIZER": "Organizer", "ATTENDEE": "Attendees", "STATUS": "Status"}
_FIELDS |= {"CATEGORIES": "Categories", "URL": "Link", "COMMENT": "Comment"}
_UNITS = {"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year", "HOURLY": "hour"}
_DAYS = {"MO": "Monday", "TU": "Tuesday", "WE": "Wednesday", "TH": "Thursday", "FR": "Friday"}
_DAYS |= {"SA": "Saturday", "SU": "Sunday"}


def read(text: str, draft: Draft) -> None:
    # Editors leave spaces at the ends of lines, which the parser would take for part of a name or a time.
    source = "\n".join(
        line.rstrip() if line[:3].upper() in ("BEG", "END", "DTS", "DTE", "DUE", "DUR", "RRU") else line
        for line in text.replace("\r\n", "\n").replace("\r", "\n").strip().split("\n")
    )
    try:
        calendars = Calendar.from_ical(source.encode(), multiple=True)
    except ValueError:
        calendars = []
    if not any(entry.name in _ENTRIES for calendar in calendars for entry in calendar.walk()):
        draft.warn("It is not a valid calendar with events, so it was read as text.")
        draft.paragraphs(text)
    for calendar in calendars:
        draft.title = draft.title or str(calendar.get("X-WR-CALNAME", ""))
        for entry in calendar.walk():
            if entry.name in _ENTRIES:
                draft.heading(str(entry.get("SUMMARY", "")) or "Event")
                lines = [*_times(entry), *((name, _listed(entry.get(key))) for key, name in _FIELDS.items())]
                if str(calendar.get("METHOD", "")).upper() == "CANCEL" and "STATUS" not in entry:
                    lines.append(("Status", "CANCELLED"))
                draft.paragraph("\n".join(f"{name}: {value}" for name, value in lines if value))
                draft.paragraphs(str(entry.get("DESCRIPTION", "")))
                if entry.errors:
                    draft.warn("Some of the calendar's fields are not valid, and were left out.")


def _times(entry: Any) -> Iterator[tuple[str, str]]:
    faulty = {key for key, _ in entry.errors}
    for key, name in (("DTSTART", "Starts"), ("DTEND", "Ends"), ("DUE", "Due"), ("DURATION", "Lasts")):
        if key in entry and key not in faulty:
            field = _all(entry[key])[0]
            # The end of a whole-day event is the day after its last.
            is_day_after = key == "DTEND" and type(field.dt) is date
            yield name, _moment(field.dt - timedelta(days=is_day_after), field.params.get("TZID", "UTC"))
    for rule in (each for each in _all(entry.get("RRULE")) if isinstance(each, dict)):
        every, unit = rule.get("INTERVAL", [1])[0], _UNITS.get(rule.get("FREQ", [""])[0], "period")
        words = [f"every {unit}" if every == 1 else f"every {every} {unit}s"]
        words += [f"on {day[:-2] and f'({day[:-2]}) '}{_DAYS.get(day[-2:], day)}" for day in rule.get("BYDAY", [])]
        words += [f"on day {day}" for day in rule.get("BYMONTHDAY", [])]
        words += [f"{count} times" for count in rule.get("COUNT", [])]
        yield "Repeats", ", ".join([*words, *(f"until {_moment(end, 'UTC')}" for end in rule.get("UNTIL", []))])
    skipped = (each for field in _all(entry.get("EXDATE")) if "EXDATE" not in faulty for each in field.dts)
    yield "Except", ", ".join(str(each.dt)[:10] for each in skipped)


def _moment(value: object, zone: str) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M} {zone if value.tzinfo or zone != 'UTC' else ''}".strip()
    return str(value)


def _all(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def _listed(value: Any) -> str:
    def shown(each: Any) -> str:
        text = ", ".join(map(str, each.cats)) if hasattr(each, "cats") else one_line(str(each))
        text, name = text[7:] if text.lower().startswith("mailto:") else text, getattr(each, "params", {}).get("CN")
        return f"{name} <{text}>" if name and name != text else text

    return ", ".join(map(shown, _all(value)))
