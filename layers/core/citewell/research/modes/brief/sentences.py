"""A file's sentences, each with the heading or the label that it stands under."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from citewell.text.evidence import Evidence
from citewell.text.excerpts import EXCERPT_CHARS, excerpts
from citewell.text.sentences import Span, sentence_spans

_HEADING = re.compile(r"^#{1,6} +(.+)$|^([A-Z]\w*(?: [\w-]+){0,3}):? *\r?$(?=\s+[^\sa-z])", re.MULTILINE)
_BULLET = re.compile(r"(?:[-*+•>]|\d{1,3}[.)])\s+")
_FIELD = re.compile(r"[*_]{0,2}([^\W\d_][\w -]{0,30}?)[*_]{0,2}:[*_]{0,2} +(?=\S)")
_WORD = re.compile(r"[^\W\d_]{2,}")
_PROSE_WORDS = 4
_WRAPPED_FROM = 60
_PROSE_LETTERS = 0.6


class Sentence(NamedTuple):
    quote: Evidence
    label: str
    """Its own, as in "Cause: …", or else its heading."""
    words: str
    """On one line, without its own label."""
    is_field: bool

    @property
    def is_prose(self) -> bool:
        """Not a row, a log line or a scrap."""
        found = _WORD.findall(self.words)
        letters = sum(map(len, found))
        is_long = len(found) >= _PROSE_WORDS or (not self.words.isascii() and letters > 2 * _PROSE_WORDS)
        is_header = self.is_field and self.label.lower() == "title"
        return (
            is_long
            and letters > _PROSE_LETTERS * len(self.words.replace(" ", ""))
            and not (self.quote.has_row() or is_header)
        )


def sentences_of(passages: Iterable[Evidence]) -> Iterator[Sentence]:
    for passage in passages:
        headings = {found.start(): (found[1] or found[2]).strip() for found in _HEADING.finditer(passage.text)}
        heading = passage.heading or ""
        # Each heading ends a stretch, since one passage may run on under several.
        for start, end in zip([0, *headings], [*headings, len(passage.text)], strict=True):
            if start in headings and start < end:
                heading = headings[start]
                start = passage.text.find("\n", start, end) + 1 or end
            if passage.text[start:end].strip():
                yield from _under(heading, passage.narrow(start, end))


def lead_of(passage: Evidence) -> Evidence:
    """Its first sentence of prose. A short passage is quoted whole."""
    parts = excerpts(passage)
    if len(parts) == 1 and "\n" not in parts[0].text:
        return parts[0]
    return next((one.quote for one in sentences_of([passage]) if one.is_prose), parts[0])


def _under(heading: str, stretch: Evidence) -> Iterator[Sentence]:
    for part in excerpts(stretch):
        label = heading
        for start, end in _unwrapped(part):
            if bullet := _BULLET.match(part.text, start, end):
                start = bullet.end()
            if bullet or "\n" in part.text[max(start - 2, 0) : start]:
                label = heading
            field = _FIELD.match(part.text, start, end)
            label = field[1] if field else label
            quote = part.narrow(start, min(end, start + 2 * EXCERPT_CHARS))
            words = " ".join(part.text[field.end() if field else start : start + len(quote.text)].split())
            if words and words.lstrip("# ") != stretch.title:
                yield Sentence(quote, label, words, bool(field))


def _unwrapped(part: Evidence) -> list[Span]:
    """A full line that ends in no stop runs on, even into a capital or a figure."""
    spans: list[Span] = []
    text = part.text
    for start, end in sentence_spans(text):
        last = spans[-1][1] if spans else 0
        is_full = last - text.rfind("\n", 0, last) > _WRAPPED_FROM and text.count("\n", last, start) == 1
        opens = _BULLET.match(text, start) or _FIELD.match(text, start) or re.match(r"\W*\d+[:-]\d", text[start:end])
        if is_full and not opens and text[last - 1] not in '.!?:"”。' and not part.has_row(start, end):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans
