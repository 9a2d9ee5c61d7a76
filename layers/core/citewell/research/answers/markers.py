"""Reading the citations in a model's reply, however it bent their form."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_ID = r"(?:SRC|sources?)[\s:：_#-]{0,3}\d{1,6}"
_NUMBERS = r"\d{1,4}(?:\s?[,;–-]\s?\d{1,4}){0,20}"
_AUTHOR_YEAR = r"\((?-i:[A-Z])[^\W\d]+(?:\set\sal\.?,?|\s(?:and|&)\s[^\W\d]+,?|,)\s(?:19|20)\d\d[^()\n]{0,80}\)"
_CITATION = re.compile(
    rf"""(?P<certain>[\[【]{{1,3}}\s?\^?(?:SRC\s?:|{_ID})[^\[\]【】\n]{{0,200}}[\]】]{{1,3}}(?:\([^()\s]*\))?)
    | [(<{{]{{1,2}}\s?{_ID}(?:(?:[\s,;&–-]|and){{1,6}}(?:{_ID}|\d{{1,4}})){{0,20}}\s?[)>}}]{{1,2}}
    | \[{{0,2}}\bSRC:\s?\d{{1,6}}\]{{0,2}}
    | (?<!\w)[\[【]{{1,2}}\^?{_NUMBERS}(?:†\w*)?[\]】]{{1,2}}
    | (?P<author_year>{_AUTHOR_YEAR})
    """,
    re.IGNORECASE | re.VERBOSE,
)
_REFERENCES_LABEL = re.compile(
    r"(?:^|(?<=[.!?]\s))[#* ]{0,6}(?:sources?|references?|citations?)[*:]{1,5}\s*\Z", re.I | re.M
)
_BETWEEN_MARKERS = re.compile(r"[\s,;&*\[\]-]*(?:and\s+)?")


class Stretch(NamedTuple):
    """Text, and the source numbers that the model put after it."""

    text: str
    numbers: list[int]


def stretches(reply: str, shown: str) -> list[Stretch]:
    """Splits a reply at its citations. A doubtful form that the documents (`shown`) contain is their text."""
    found: list[Stretch] = []
    position = 0
    for match in _citations(reply, shown):
        text = _REFERENCES_LABEL.sub("", reply[position : match.start()])
        numbers = [] if match["author_year"] else _numbers(match[0])
        position = match.end()
        if found and _BETWEEN_MARKERS.fullmatch(text):
            found[-1].numbers.extend(numbers)
            continue
        found.append(Stretch(text.rstrip(), numbers))
    return _without_empty_brackets([*found, Stretch(reply[position:], [])])


def _citations(reply: str, shown: str) -> Iterator[re.Match[str]]:
    return (match for match in _CITATION.finditer(reply) if match["certain"] or match[0] not in shown)


def _numbers(marker: str) -> list[int]:
    """A marker that names no number counts as naming source 0, which never exists."""
    return [int(number) for number in re.findall(r"\d{1,6}", marker.partition("](")[0])] or [0]


def _without_empty_brackets(found: list[Stretch]) -> list[Stretch]:
    for index in range(len(found) - 1):
        before, after = found[index : index + 2]
        if before.text[-1:] + after.text[:1] in ("()", "[]", "``"):
            found[index] = before._replace(text=before.text[:-1].rstrip())
            found[index + 1] = after._replace(text=after.text[1:])
    return found
