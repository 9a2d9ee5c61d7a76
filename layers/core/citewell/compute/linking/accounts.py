"""The three main financial statements: which of a report's tables they are, and which a question needs."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from citewell.compute.frames import Frame


class _Statement(NamedTuple):
    name: str
    measures: str
    """What is read or worked out from it."""
    lines: tuple[str, ...]
    """A table that is this statement has most of these."""


_OF_TWO = r"turnover|return on|ro[ae]|days (?:sales|payables?|inventory)|d[psi]o|conversion cycle|capital[- ]intens\w+"
_STATEMENTS = (
    _Statement(
        r"balance sheets?|statements? of financial position",
        rf"(?:current|quick|cash) ratio|working capital|liquidity|debt[- ]to"
        rf"|pp&?n?e|total (?:assets|liabilities)|{_OF_TWO}",
        ("total assets", "total current assets", "total current liabilities", "equity", "payable", "cash and"),
    ),
    _Statement(
        r"income statements?|statements? of (?:income|operations|earnings)|p&l|profit and loss",
        rf"(?:gross|operating|profit|net|ebitda)(?: %)? margins?|cogs|tax rate|interest coverage|{_OF_TWO}",
        (
            "revenue|sales",
            "cost of",
            "income tax",
            r"net (?:\W?loss\W+)?(?:income|earnings|loss)",
            "per share|diluted",
            "operat",
        ),
    ),
    _Statement(
        r"cash ?flows? statements?|statements? of cash ?flows?",
        r"cap(?:ex|ital (?:expenditures?|spending))|cash ?flows?|fcf|d&a"
        r"|dividends? (?:paid|payout)|capital[- ]intens\w+",
        (
            "operating activities",
            "investing activities",
            "financing activities",
            "depreciation",
            "purchase|addition",
            "net (?:income|earnings|loss)",
        ),
    ),
)
_CASH_FLOWS = 2
_LEAST_LINES = 5
BALANCE = re.compile(
    r"\b(?:assets?|liabilit\w+|equity|inventor\w+|receivables?|payables?|debt|borrowings|balance|goodwill|due)\b",
    re.IGNORECASE,
)


_MAIN: WeakKeyDictionary[Frame, dict[int, int]] = WeakKeyDictionary()


def main_statements(frames: Sequence[Frame]) -> dict[int, int]:
    """The place of each among a report's tables. Summaries and notes repeat their lines, so the title counts too."""
    if frames[0] not in _MAIN:
        best = (max((_fit(one, frame), -at) for at, frame in enumerate(frames)) for one in _STATEMENTS)
        _MAIN[frames[0]] = {kind: -at for kind, (fit, at) in enumerate(best) if fit >= _LEAST_LINES}
    return _MAIN[frames[0]]


def statements_for(question: str, frames: Sequence[Frame]) -> list[int]:
    """The places of those that it names, or else of those that its measures come from."""
    kinds = [kind for kind, one in enumerate(_STATEMENTS) if _has(one.name, question)]
    kinds = kinds or [kind for kind, one in enumerate(_STATEMENTS) if _has(one.measures, question)]
    return [place for kind, place in (main_statements(frames) if kinds else {}).items() if kind in kinds]


def preferred_for(question: str, frames: Sequence[Frame]) -> list[int]:
    """The places of those whose lines mean what the question's words do. In a cash flow, "Inventories" is a change."""
    flows = _STATEMENTS[_CASH_FLOWS]
    is_a_balance = BALANCE.search(question) and not _has(f"{flows.name}|{flows.measures}", question)
    return [place for kind, place in main_statements(frames).items() if not (is_a_balance and kind == _CASH_FLOWS)]


def _fit(statement: _Statement, frame: Frame) -> int:
    table = frame.stored
    labels = "\n".join((*table.cells[0][:100], *table.sections.values())).lower()
    return sum(bool(re.search(line, labels)) for line in statement.lines) + _has(
        statement.name, f"{table.title} {table.notes}"
    )


def _has(pattern: str, text: str) -> bool:
    return re.search(rf"\b(?:{pattern})\b", text, re.IGNORECASE) is not None
