"""A cell as a reader finds it, and as a row shows it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel

from citewell.research.plans.columns import Column
from citewell.shapes import as_json
from citewell.text.evidence import Evidence
from citewell.text.sentences import Span

MAX_ITEMS = 100
"""In a list."""

READ_FROM = 0.8
"""A cell with less confidence is doubtful."""

Value = bool | int | float | str | list[str]


class Mark(NamedTuple):
    """Some words in the file's passage of that number, and the quote around them. Both count from its start."""

    passage: int
    words: Span
    quote: Span

    def part(self, start: int, end: int) -> "Mark":
        """Those of its words, with the same quote."""
        return self._replace(words=(self.words[0] + start, self.words[0] + end))


class Found(BaseModel, frozen=True):
    """It holds places and no words, so a quote is exact whoever found it, and a stored cell has no document's text."""

    marks: list[Mark]
    """One for each item of a list, in the file's order. Otherwise one."""
    confidence: float
    value: Value | None = None
    """`None` where the words themselves are the value."""
    unit: str | None = None


def cell_of(found: Found, column: Column, passages: Mapping[int, Evidence]) -> dict[str, Any]:
    """As `shapes.QuotedCell`, before the run's sources are numbered."""
    words = [" ".join(passages[mark.passage].text[slice(*mark.words)].split()) for mark in found.marks]
    value = found.value if found.value is not None else words if column.form == "list" else words[0]
    joined = _joined(found.marks, passages)
    quotes = [passages[mark.passage].narrow(*mark.quote).as_source().evidence for mark in joined]
    return {
        "value": value,
        **({"unit": found.unit} if column.type == "number" else {}),
        "status": status_at(found.confidence),
        "text": passages[joined[0].passage].text[slice(*joined[0].words)],
        "sources": [],
        "confidence": round(found.confidence, 2),
        "quotes": list(map(as_json, quotes)),
    }


def status_at(confidence: float) -> str:
    return "read" if round(confidence, 2) >= READ_FROM else "doubtful"


def is_doubtful(cell: Mapping[str, Any] | None) -> bool:
    """It was read with doubt, or worked out from one that was."""
    return bool(cell and (cell["status"] == "doubtful" or cell.get("doubtful_inputs")))


def _joined(marks: Sequence[Mark], passages: Mapping[int, Evidence]) -> list[Mark]:
    """Quotes that overlap or touch become one."""
    joined = [marks[0]]
    for mark in marks[1:]:
        last = joined[-1]
        if mark.passage == last.passage and not passages[mark.passage].text[last.quote[1] : mark.quote[0]].strip():
            joined[-1] = Mark(mark.passage, _around(last.words, mark.words), _around(last.quote, mark.quote))
        else:
            joined.append(mark)
    return joined


def _around(one: Span, other: Span) -> Span:
    return min(one[0], other[0]), max(one[1], other[1])
