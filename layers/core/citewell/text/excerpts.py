"""Cuts a passage into parts that can be quoted alone: a table row, or a few sentences."""

import re
from collections.abc import Iterator

from citewell.text.evidence import Evidence
from citewell.text.sentences import SENTENCE_END, Span, trimmed

EXCERPT_CHARS = 450
_MIN_CHARS = 60

_FRONT_MATTER = re.compile(r"---\r?\n.*?\n---[^\n]*\n", re.DOTALL)
_LINE = re.compile(r"[^\r\n]+")
_NOT_PROSE = re.compile(r"\s*(?:#{1,6}\s.*|```.*|~~~.*|[-=*_|:\s]*)")
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s")


def excerpts(passage: Evidence, size: int = EXCERPT_CHARS) -> list[Evidence]:
    """In order, and never none. Headings and markup between paragraphs are left out."""
    text = passage.text
    spans: list[Span] = []
    joinable = False
    for start, end, is_row in _blocks(passage):
        pieces = [(start, end)] if is_row else _grouped(list(_sentences(text, start, end, size)), size)
        if joinable and not is_row and _belong_together(text, spans[-1], pieces[0], size):
            pieces[0] = (spans.pop()[0], pieces[0][1])
        spans += pieces
        joinable = not is_row
    kept = (trimmed(text, *span) for span in spans)
    return [passage.narrow(start, end) for start, end in kept if start < end] or [passage]


def _blocks(passage: Evidence) -> Iterator[tuple[int, int, bool]]:
    """Paragraphs, list items and table rows, and whether each is a row."""
    text = passage.text
    front = _FRONT_MATTER.match(text) if passage.start == 0 else None
    block: Span | None = None
    for line in _LINE.finditer(text, front.end() if front else 0):
        skipped = _NOT_PROSE.fullmatch(line[0]) or line[0].strip() in (passage.heading, passage.title)
        is_row = " | " in line[0] or line[0].count("|") > 2
        if block and (skipped or is_row or _ITEM.match(line[0]) or text.count("\n", block[1], line.start()) > 1):
            yield *block, False
            block = None
        if is_row and not skipped:
            yield *line.span(), True
        elif not skipped:
            block = (block[0] if block else line.start(), line.end())
    if block:
        yield *block, False


def _sentences(text: str, start: int, end: int, size: int) -> Iterator[Span]:
    for stop in [*(match.end() for match in SENTENCE_END.finditer(text, start, end)), end]:
        # Logs and code have lines, not sentences.
        while stop - start > 2 * size and (line_end := text.rfind("\n", start + 1, start + size)) > 0:
            yield start, line_end
            start = line_end
        if stop > start:
            yield start, stop
        start = stop


def _grouped(sentences: list[Span], size: int) -> list[Span]:
    groups = sentences[:1]
    for start, end in sentences[1:]:
        first = groups[-1][0]
        if end - first <= size or min(start - first, end - start) < _MIN_CHARS:
            groups[-1] = (first, end)
        else:
            groups.append((start, end))
    return groups


def _belong_together(text: str, first: Span, second: Span, size: int) -> bool:
    """A list stays with its items and the line that introduces it, as does anything too short to stand alone."""
    if second[1] - first[0] > size or text[first[1] : second[0]].strip():
        return False
    return bool(_ITEM.match(text, second[0])) or first[1] - first[0] < _MIN_CHARS or text[first[1] - 1] == ":"
