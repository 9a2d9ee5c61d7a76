"""What a document says of itself at its top: its date, and fields such as those of front matter.

All of it comes from the extracted text, so a file that was stored long ago needs no reading again.
"""

import re
import time
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice, pairwise
from typing import Any

from pydantic import BaseModel

from citewell.text.dates import as_date, dates_in

Metadata = dict[str, str | bool | int | float | list[str]]

OPENING_CHARS = 4000
"""Nothing further into a text is looked at."""

_MAX_PROPERTIES, _MAX_VALUE_CHARS = 40, 500
_OPENING_LINES = 12
# More words than a line has that gives only a date.
_PROSE = re.compile(r"(?:\W*+\w++){25}")
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_BETWEEN_FIELDS = re.compile(r"\s[·•|]\s|\s{3,}|\t")
_FIELD = re.compile(r"([^\W\d]{1,20}(?:[ .-][^\W\d]{1,20}){0,2})\s?[:：](?!//)\s*(\S.*)")
_AFTER_MARKUP = re.compile(r"[^\s>#*•-].*")
# Lines such as "Ada: hello" are fields only in the company of one of these.
_USUAL_FIELDS = frozenset({"date", "status", "author", "owner", "from", "subject", "version", "severity"})
_OWN_DATE = (
    r"(?:(?:document|incident|report|meeting|issue|invoice|order|publication|publish|release|effective)[ _-]?)?date"
    r"|date of (?:issue|report|publication|incident|meeting)|dated|datum|fecha|data|sent|issued|published|effective"
)
_EDITED = r"(?:last[ _-]?)?(?:updated|modified|revised|edited|mod)|created(?:[ _-]?(?:at|on))?|written|posted"
_DATE_FIELDS = [re.compile(names, re.IGNORECASE) for names in (_OWN_DATE, _EDITED)]
_INTRODUCTION = rf"{_OWN_DATE}|{_EDITED}|as of|valid|in force"
_MADE = r"\b(?:dated|made|entered into|effective)"
_MAY_INTRODUCE = re.compile(rf"[.(,;:|–—-]\s*+(?:(?:{_INTRODUCTION})(?![a-z])|this .{{0,120}}?{_MADE})")
_INTRODUCES_THE_DATE = re.compile(
    rf"(?:^|[(,;:|–—-]\s*)(?:{_INTRODUCTION})(?: (?:on|from|as of|since))?\W*$"
    rf"|^this [\w ,()\"“”'’-]{{0,120}}{_MADE}(?: effective)?(?: (?:as of|on|from))?"
    r"(?: (?:the|this))?\s*$",
    re.IGNORECASE,
)
_BESIDE_A_DATE = re.compile(r"(?:\w+day|[A-Z][\w -]{2,20},)?\W*(?:(?:at )?[\d:+]+\s*(?:[ap]m|[A-Z]{1,4})?\W*)?")
_COMPACT = re.compile(r"(?<![\dA-Za-z])((?:19|20)\d\d)([01]\d)([0-3]\d)(?!\d)")
# INC-2019 is an identifier, and 2019.md is more often the 2,019th file than a year.
_YEAR = re.compile(r"(?<![\d.])(?<![A-Z]{2}-)(?:(?<=FY)|(?<![A-Za-z]))((?:19|20)\d\d)(?=Q\d|[^\w-]|_|-\D|$)")


class Facts(BaseModel, frozen=True):
    title: str = ""
    date: str | None = None
    properties: Metadata = {}

    def date_beside(self, metadata: Metadata) -> str | None:
        """The caller's `metadata.date` overrides the document's own, when it is a date."""
        given = metadata.get("date")
        return (isinstance(given, str | int) and as_date(str(given))) or self.date


def facts_of(path: str, title: str, text: str) -> Facts:
    opening = text[:OPENING_CHARS].replace("\r\n", "\n").replace("\r", "\n")
    front = _FRONT_MATTER.match(opening)
    stated = _front_matter(front[1], front[2]) if front else {}
    body = opening[front.end() :] if front else opening
    bare = (line[0].replace("**", "").replace("__", "").strip() for line in _AFTER_MARKUP.finditer(body))
    lines = _above_any_table(list(islice(filter(None, bare), _OPENING_LINES)))
    fields = dict(reversed(list(_fields(lines))))
    shown = (
        {} if front or _USUAL_FIELDS.isdisjoint(fields) else {name: _typed(fields[name]) for name in reversed(fields)}
    )
    return Facts(
        title=title,
        date=_own_date(path, _date_among(stated), _date_among(fields) or _date_in_lines(lines, title)),
        properties=dict(list((stated or shown).items())[:_MAX_PROPERTIES]),
    )


def names_the_own_date(label: str) -> bool:
    """Whether a field of this name would hold the document's own date."""
    return bool(_DATE_FIELDS[0].fullmatch(label))


def _own_date(path: str, in_front_matter: str | None, in_opening: str | None) -> str | None:
    """Where two sources agree, the more exact one gives it. A year alone in the file's name is the last resort."""
    name = path.rpartition("/")[2]
    name = _COMPACT.sub(r"\1-\2-\3", name.rpartition(".")[0] or name)
    in_name = dates_in(name)
    candidates = [in_front_matter, in_name[0].value if in_name else None, in_opening]
    if best := next(filter(None, candidates), None):
        return max((other for other in candidates if other and other.startswith(best)), key=len)
    years = [] if in_name or name.isdecimal() else _YEAR.findall(name)
    return years[0] if len(set(years)) == 1 and int(years[0]) <= time.gmtime().tm_year + 1 else None


def _above_any_table(lines: list[str]) -> list[str]:
    """A row names its columns, so it looks like fields. It is known by its header, which has the same names."""
    for number, (header, row) in enumerate(pairwise(lines)):
        if ":" not in header and " | " in header and row.partition(":")[0] in header.split(" | "):
            return lines[:number]
    return lines


def _fields(lines: list[str]) -> Iterator[tuple[str, str]]:
    """The `Name: value` pairs before the first sentence."""
    for number, line in enumerate(lines):
        cells = [cell.strip() for cell in line.strip("| ").split("|")]
        line = ": ".join(cells) if len(cells) == 2 and ":" not in cells[0] else line
        pieces = _BETWEEN_FIELDS.split(line) if ":" in line or "：" in line else ()
        pairs = [_FIELD.fullmatch(piece) for piece in pieces]
        if not any(pairs) and number and line.endswith((".", "。")):
            return
        yield from ((pair[1].lower(), pair[2][:_MAX_VALUE_CHARS]) for pair in pairs if pair)


def _date_among(fields: Mapping[str, Any]) -> str | None:
    for names in _DATE_FIELDS:
        for name, value in fields.items():
            if names.fullmatch(name) and isinstance(value, str | int) and (found := as_date(str(value))):
                return found
    return None


def _date_in_lines(lines: list[str], title: str) -> str | None:
    """A date that has a line to itself, is in the title, or is introduced as the document's."""
    for line in lines:
        if _PROSE.match(line) and line != title and not _MAY_INTRODUCE.search("." + line[:400].lower()):
            continue
        for start, end, value in dates_in(line[:400]):
            before, after = line[:start], line[end:]
            is_alone = _BESIDE_A_DATE.fullmatch(before + " " + after)
            if is_alone or line == title or _INTRODUCES_THE_DATE.search(before.rpartition(". ")[2]):
                return value
    return None


def _front_matter(fence: str, source: str) -> Metadata:
    """Nested fields get dotted names. Front matter that does not parse gives its plain lines."""
    import yaml

    def plain(node: Any, depth: int = 0) -> Any:
        # By hand, because a loader reads `1.10` as 1.1 and `NO` as false, and follows aliases without end.
        if isinstance(node, yaml.ScalarNode):
            return _typed(node.value) if node.style is None else node.value.strip()
        if isinstance(node, yaml.SequenceNode):
            return [member.value for member in node.value if isinstance(member, yaml.ScalarNode)]
        members = node.value if isinstance(node, yaml.MappingNode) and depth < 2 else ()
        return {key.value: plain(value, depth + 1) for key, value in members if isinstance(key, yaml.ScalarNode)}

    with suppress(yaml.YAMLError, ValueError, RecursionError):
        return dict(_flat(tomllib.loads(source) if fence == "+++" else plain(yaml.compose(source, yaml.BaseLoader))))
    return dict(_flat({pair[1]: _typed(pair[2]) for line in source.split("\n") if (pair := _FIELD.fullmatch(line))}))


def _flat(fields: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items() if isinstance(fields, dict) else ():
        name = _storable(prefix + name)
        if isinstance(value, dict):
            yield from _flat(value, f"{name}.")
        elif isinstance(value, list):
            yield name, [_storable(member) for member in value[:_MAX_PROPERTIES]]
        elif isinstance(value, int) or (isinstance(value, float) and abs(value) < 1e300):
            yield name, value
        elif value not in ("", "null", "~"):
            yield name, _storable(value)


def _storable(value: object) -> str:
    """An escape in front matter can stand for NUL or half a surrogate pair."""
    return str(value)[:_MAX_VALUE_CHARS].replace("\0", "").encode(errors="replace").decode()


def _typed(text: str) -> str | bool | int | float:
    """A number only if it would be written the same way again, so that 007 and 1.10 stay as they are."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"-?\d{1,15}(\.\d{1,9})?", text):
        number = float(text) if "." in text else int(text)
        return number if str(number) == text else text
    return text
