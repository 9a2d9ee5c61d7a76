"""Cuts a passage into parts that can be quoted alone: a table row, or a few sentences."""

import re
from collections.abc import Iterator

from citewell.text.evidence import Evidence
from citewell.text.sentences import SENTENCE_END, Span, trimmed
from citewell.text.speech import Turn, cues

EXCERPT_CHARS = 450
_MIN_CHARS = 60

_LINE = re.compile(r"[^\r\n]+")
_NOT_PROSE = re.compile(r"\s*(?:#{1,6}\s.*|```.*|~~~.*|[-=*_|:+~\s]*)")
_MESSAGE = re.compile(r"\[\d[^\[\]]{4,25}\] [^:]{1,60}: |[^:()]{1,60} \(\d{4}-\d\d-\d\d[^()]{0,15}\): ")
_ASKS = re.compile(r"\?[\"”)*_]*$")
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s")


def excerpts(passage: Evidence, size: int = EXCERPT_CHARS) -> list[Evidence]:
    """In order, and never none. Headings and markup between paragraphs are left out."""
    text = passage.text
    if turns := list(cues(text)):
        return [passage.narrow(*span) for span in _speeches(turns, size)]
    spans: list[Span] = []
    joinable = False
    for start, end, alone in _blocks(passage):
        pieces = [(start, end)] if alone else _grouped(text, list(_sentences(text, start, end, size)), size)
        if joinable and not alone and _belong_together(text, spans[-1], pieces[0], size):
            pieces[0] = (spans.pop()[0], pieces[0][1])
        spans += pieces
        joinable = not alone
    kept = (trimmed(text, *span) for span in spans)
    return [passage.narrow(start, end) for start, end in kept if start < end] or [passage]


def _speeches(turns: list[Turn], size: int) -> Iterator[Span]:
    """Runs of cues that end where a sentence does, and not on a question."""
    start, length = None, 0
    for turn, following in zip(turns, [*turns[1:], None], strict=True):
        start, length = turn.start if start is None else start, length + len(turn.words)
        has_said = turn.words.endswith((".", "!")) and following is not None and following.speaker != turn.speaker
        if following is None or has_said or (length > size / 2 and turn.words.endswith((".", "!"))):
            yield start, turn.end
            start, length = None, 0


def _blocks(passage: Evidence) -> Iterator[tuple[int, int, bool]]:
    """Paragraphs, list items and table rows, and whether each is a row."""
    text = passage.text
    block: Span | None = None
    for line in _LINE.finditer(text):
        skipped = _NOT_PROSE.fullmatch(line[0]) or line[0].strip() in (passage.heading, passage.title)
        # A message that asks is quoted with the one that follows it.
        opens_a_message = bool(block and _MESSAGE.match(line[0]) and "?" not in text[slice(*block)].rpartition("\n")[2])
        is_row = passage.has_row(*line.span())
        stands_apart = is_row or _ITEM.match(line[0]) or opens_a_message
        if block and (skipped or stands_apart or text.count("\n", block[1], line.start()) > 1):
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


def _grouped(text: str, sentences: list[Span], size: int) -> list[Span]:
    groups = sentences[:1]
    for start, end in sentences[1:]:
        first = groups[-1][0]
        if end - first <= size or min(start - first, end - start) < _MIN_CHARS or _asks(text, groups[-1]):
            groups[-1] = (first, end)
        else:
            groups.append((start, end))
    return groups


def _asks(text: str, span: Span) -> bool:
    return bool(_ASKS.search(text[slice(*span)].rstrip()))


def _belong_together(text: str, first: Span, second: Span, size: int) -> bool:
    """A question stays with its reply, a list with its items and its opening line, and a scrap with what follows."""
    if _asks(text, first):
        return True
    if _MESSAGE.match(text, second[0]) or second[1] - first[0] > size or text[first[1] : second[0]].strip():
        return False
    return bool(_ITEM.match(text, second[0])) or first[1] - first[0] < _MIN_CHARS or text[first[1] - 1] == ":"
