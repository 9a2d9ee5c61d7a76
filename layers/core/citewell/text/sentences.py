"""Where sentences end."""

import re

Span = tuple[int, int]

_STOP = (
    r"(?<!\b[A-Z])(?<!\b(?:Dr|Mr|Ms|St|Jr|Sr|No|vs|ca))(?<!\bMrs)(?<!\be\.g)(?<!\bi\.e)(?<!^\d)"
    r"[.!?][\"'”’)\]*_]*\s+(?![a-z])|[。！？]"
)
SENTENCE_END = re.compile(_STOP, re.MULTILINE)
_SENTENCE_OR_LINE_END = re.compile(rf"{_STOP}|\n\s*", re.MULTILINE)


def sentence_spans(text: str) -> list[Span]:
    """A line that stands alone is a sentence too. A line break inside one, as in a wrapped e-mail, does not end it."""
    ends = [end.end() for end in _SENTENCE_OR_LINE_END.finditer(text) if not _is_wrap(end)]
    spans = (trimmed(text, start, end) for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [(start, end) for start, end in spans if start < end]


def sentences_around(text: str, start: int, end: int) -> Span:
    """That stretch, widened to the whole of the sentences that it touches."""
    touched = [span for span in sentence_spans(text) if span[0] < end and start < span[1]] or [(start, end)]
    return min(start, touched[0][0]), max(end, touched[-1][1])


def trimmed(text: str, start: int, end: int) -> Span:
    """Without the white space at either end."""
    stretch = text[start:end]
    return end - len(stretch.lstrip()), start + len(stretch.rstrip())


def _is_wrap(end: re.Match[str]) -> bool:
    is_table_row = " | " in end.string[end.string.rfind("\n", 0, end.start()) + 1 : end.start()]
    return end[0].rstrip(" \t") == "\n" and end.string[end.end() : end.end() + 1].islower() and not is_table_row
