"""Whether a cell reads as the name of a field. In a table of words alone, nothing else tells "Owner" from "Maria"."""

import re
from importlib.resources import files

_LINES = (files(__package__) / "field_names.txt").read_text(encoding="utf-8").splitlines()
NOUNS = frozenset(word for line in _LINES if not line.startswith("#") for word in line.split())

_ASIDE = re.compile(r"\(.*\)|\[.*\]| (?:of|in|per|for|up to|de|du) .*")
_WORD = re.compile(r"[A-Z]?[a-z]+(?=[A-Z])|[^\W\d_]+")
_MAX_WORDS = 4
_MAX_CHARS = 60


def is_field_name(cell: str) -> bool:
    """Such as "Owner", "Due dates", "unit_price", "Weight (kg)", "Date of birth", or anything before a colon."""
    if len(cell) > _MAX_CHARS:
        return False
    if cell.endswith((":", "：", "?", "#")):
        return True
    name = _ASIDE.sub("", cell)
    words = _WORD.findall(name)
    if not 0 < len(words) <= _MAX_WORDS or re.search(r"[\d@]", name):
        return False
    last = words[-1].lower()
    return not NOUNS.isdisjoint((last, last.removesuffix("s"), last.removesuffix("es"), re.sub("ies$", "y", last)))


def share_of_names(cells: list[str]) -> float:
    return sum(map(is_field_name, cells)) / len(cells) if cells else 0
