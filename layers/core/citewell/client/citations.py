"""Joins an answer's markers to its sources."""

import re

from citewell.research.runs.export import place_of
from citewell.shapes import Answer, Source

_MARKER = re.compile(r"\[(\[SRC:\d+\])\]")


def answer_parts(answer: Answer) -> list[str | Source]:
    """The answer's text in order, with each marker replaced by its source. The text is not escaped."""
    sources = answer.sources or {}
    pieces = _MARKER.split(answer.answer or "")
    return [sources[piece] if index % 2 else piece for index, piece in enumerate(pieces) if piece]


def render_citations(answer: Answer) -> str:
    """Plain text: the answer with `[1]`, `[2]`, … in reading order, then each quote with its path and page."""
    sources = answer.sources or {}
    numbers: dict[str, int] = {}
    text = _MARKER.sub(lambda found: f"[{numbers.setdefault(found[1], len(numbers) + 1)}]", answer.answer or "")
    notes = [
        f"[{number}] {place_of(sources[name].model_dump())}: “{' '.join(sources[name].evidence.text.split())}”"
        for name, number in numbers.items()
    ]
    return "\n\n".join([text, "\n".join(notes)]).strip()
