"""Countries and states by any of their names. Cities are too many to list."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Place(NamedTuple):
    start: int
    end: int
    name: str
    """Its usual one: Germany for "German"."""
    is_country: bool


def places_in(text: str) -> list[Place]:
    """In order. Each must start with a capital."""
    pattern, known = _known()
    found = (one for one in pattern.finditer(text) if one[0][0].isupper() and one[0] != "Us")
    return [Place(*one.span(), *place) for one in found if (place := known.get(_plain(one[0])))]


def place_named(text: str) -> str | None:
    place = _known()[1].get(_plain(text))
    return place[0] if place else None


def _plain(name: str) -> str:
    return " ".join(name.casefold().replace("’", "'").split())


@cache
def _known() -> tuple[re.Pattern[str], dict[str, tuple[str, bool]]]:
    parts = Path(__file__).with_name("places.txt").read_text(encoding="utf-8").partition("\n")[2].split("\n\n")
    known = {
        _plain(name): (names.split(",")[0].strip(), not number)
        for number, part in enumerate(parts)
        for names in part.split(";")
        for name in names.split(",")
    }
    spellings = (re.escape(name).replace(r"\ ", r"\s+").replace("'", "['’]") for name in sorted(known, key=len)[::-1])
    return re.compile(rf"(?<![\w-])(?=[A-Z])(?i:{'|'.join(spellings)})(?!\w)"), known
