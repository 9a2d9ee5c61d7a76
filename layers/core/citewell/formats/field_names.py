"""Whether a cell reads as the name of a field. In a table of words alone, nothing else tells "Owner" from "Maria"."""

import re
from importlib.resources import files

_LINES = (files(__package__) / "field_names.txt").read_text(encoding="utf-8").splitlines()
NOUNS = frozenset(word for line in _LINES if not line.startswith("#") for word in line.split())

_ASIDE = re.compile(r"\(.*\)|\[.*\]| (?:of|in|per|for|up to|de|du) .*")
_WORD = re.compile(r"[A-Z]?[a-z]+(?=[A-Z])|[^\W\d_]+")
_MODIFIER = re.compile(r"First|Last|Full|Net|Gross|Next|Main|Home|Work|Current|\w+(ed|ing|al|ly|ary|ive)")
_PERIOD = re.compile(
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
    r"|(mon|tue|wed|thu|fri|sat|sun)(s|rs|[a-z]{0,3}day)?\.?|(q|h|fy|week|wk|day|month|year) ?\d+",
    re.IGNORECASE,
)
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
    # "Lake House" is a proper name, and "Unit Price" is not.
    may_be_proper = len(words) > 1 and name.istitle() and " " in name.strip()
    return _is_noun(words[-1]) and (not may_be_proper or _is_noun(words[0]) or bool(_MODIFIER.fullmatch(words[0])))


def is_series(cells: list[str]) -> bool:
    """Whether most are months, days of the week or the like."""
    return len(cells) > 1 and sum(bool(_PERIOD.fullmatch(cell)) for cell in set(cells)) > max(1, len(cells) / 2)


def _is_noun(word: str) -> bool:
    word = word.lower()
    return not NOUNS.isdisjoint((word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word)))


def share_of_names(cells: list[str]) -> float:
    return sum(map(is_field_name, cells)) / len(cells) if cells else 0
