"""Which paragraphs are headings, and which of them stand under which."""

import re
from collections import Counter
from typing import NamedTuple

from citewell.formats.layout.figures import is_marker
from citewell.formats.layout.paragraphs import Paragraph
from citewell.formats.layout.shapes import Page

LARGER = 1.12
MAX_HEADING_CHARS = 200
_MAX_LEVEL = 6
_WORD = re.compile(r"[^\W\d_]{2}")
_NUMBERED = re.compile(r"(?:(?:section|article|§) ?)?(\d{1,2}(?:\.\d{1,2})*|[IVX]{1,5}(?=\.))[.)]? ", re.IGNORECASE)
_MARKER = r"(?:(?:Section |Article |§ ?)?(?:\d{1,2}(?:\.\d{1,2})*\.?|\(?\w{1,4}[.)]) +)"
_TITLE_WORDS = r"[A-Z][\w’'/&-]*[,;]?(?: (?:[A-Z][\w’'/&-]*|[a-z]{1,4}|&|upon|with\w*|between|against|under)[,;]?){0,9}"
_RUN_IN = re.compile(
    rf"({_MARKER}?)({_TITLE_WORDS}|[^.:]{{3,80}})"
    r"(?<!\b[A-Z])(?<!\b(?:Inc|Ltd|Mrs))(?<!\b(?:Mr|Ms|Dr|No|Co)) ?[.:](?= [A-Z(“\"]|$)"
)


class Rank(NamedTuple):
    """A heading stands under the last one that is surely greater."""

    size: float
    """Against the body's."""
    depth: int
    """Of its number, such as 2 for "4.1", or 0."""
    weight: int
    """2 in bold, 1 in other type, and 0 when it opens a paragraph."""

    def is_above(self, other: "Rank") -> bool:
        if abs(self.size - other.size) > 0.06 * self.size:
            return self.size > other.size
        if self.depth and other.depth:
            return self.depth < other.depth
        return self.weight > other.weight and not (other.depth == 1 and other.weight)


class Outline:
    def __init__(self) -> None:
        self._open: list[Rank] = []

    def level(self, rank: Rank, *, follows_heading: bool) -> int:
        """Of two alike headings with nothing between them, the second is under the first."""
        while self._open and not self._open[-1].is_above(rank):
            if follows_heading and not rank.is_above(self._open[-1]) and not (rank.depth and self._open[-1].depth):
                break
            self._open.pop()
            follows_heading = False
        del self._open[_MAX_LEVEL - 1 :]
        self._open.append(rank)
        return len(self._open)


def body_sizes(pages: list[Page]) -> list[float]:
    """For each page, from those around it: a filing's exhibits are often set in other type."""
    counts: list[Counter[float]] = [Counter() for _ in pages]
    for page, sizes in zip(pages, counts, strict=True):
        for run in (run for line in page.lines for run in line):
            sizes[run.size] += len(run.text)
    return [_body_size(sum(counts[max(0, index - 3) : index + 4], Counter())) for index in range(len(pages))]


def _body_size(sizes: Counter[float]) -> float:
    """The largest size that much of the text has, since notes and tables in small print can outweigh the body."""
    enough = min(sizes.total() / 5, max(sizes.values(), default=0))
    large = [size for size, count in sizes.items() if count >= max(enough, MAX_HEADING_CHARS)]
    return max(large) if large else max(sizes, key=lambda size: sizes[size], default=0)


def rank_of(paragraph: Paragraph, text: str) -> Rank | None:
    """If it is a heading: short, and larger than the body, or bold, underlined, in italics or in capitals."""
    lines, body, number = paragraph.lines, paragraph.body_size, _NUMBERED.match(text)
    if len(text) > MAX_HEADING_CHARS or not _WORD.search(text) or text.endswith((",", ";")) or text[0].islower():
        return None
    words = text[number.end() :] if number else text
    size, is_bold = lines[0].size, all(line.bold for line in lines)
    is_styled = is_bold or all(line.slanted for line in lines) or (len(lines) == 1 and lines[0].lead >= len(text) - 1)
    is_sentence = text.endswith((".", "!")) and not (
        len(words) < 80 and (number or text.isupper() or re.match(r"\w+ \d+\w?\.", text))
    )
    is_capitals = (
        words.isupper()
        and len(words) > 5
        and (number or not paragraph.is_tight)
        and len(lines) == 1
        and not re.search(r"\d|, ", words)
    )
    is_titled = (
        number
        and len(lines) == 1
        and re.fullmatch(rf"{_TITLE_WORDS}\.", words)
        and words.count(" ") < 5
        and words.split()[-1][0].isupper()
    )
    is_marked = size >= 0.8 * body and len(text) < (150 if is_bold else 90) and (is_styled or is_capitals or is_titled)
    if is_sentence or (text[0] in "•(/" and not is_bold) or not (size > LARGER * body or is_marked):
        return None
    return Rank(
        max(1, size / body),
        number[1].count(".") + 1 if number else 0,
        2 if is_bold or size > LARGER * body or is_capitals else 1,
    )


def run_in(paragraph: Paragraph) -> tuple[int, Rank] | None:
    """The length and rank of a heading that opens its paragraph, as in "4.1 Governing Law. This Agreement…"."""
    text, first = paragraph.text, paragraph.lines[0]
    found = _RUN_IN.match(text)
    if not found or is_marker(found[0]) or found.end() == len(text) or first.size < 0.85 * paragraph.body_size:
        return None
    is_emphasised = abs(first.lead - found.end()) <= 2 and (found[1] or found[0].endswith("."))
    is_titled = found[1] and re.fullmatch(_TITLE_WORDS, found[2]) and found[2].split()[-1][0].isupper()
    if not (is_emphasised or (is_titled and found[0].endswith("."))):
        return None
    number = _NUMBERED.match(text)
    depth = number[1].count(".") + 1 if number else 9 * bool(found[1])
    return found.end(), Rank(1, depth, 0)
