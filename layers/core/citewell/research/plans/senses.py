"""What a column asks, apart from its wording."""

from collections.abc import Hashable
from typing import Literal

from citewell.research.plans import cues
from citewell.research.plans.columns import Column, ColumnType, type_asked_by
from citewell.text.words import key_terms

Clause = Literal["start", "end", "term", "law", "parties"]
"""What nearly every agreement states, and in much the same words."""

# The form of its value; the words of which the question has one; and the only others that it may have.
_CLAUSES: dict[Clause, tuple[ColumnType, str, str]] = {
    "start": ("date", "effective start begin commence force", "take come become go enter date day term"),
    "end": ("date", "expire expiry expiration end terminate", "date day term"),
    "term": ("duration", "long term duration length", "remain stay effect force last run valid initial period"),
    "law": ("text", "law jurisdiction", "govern apply applicable state country choice"),
}


def clause_of(column: Column) -> Clause | None:
    words = _words(column.question)
    if column.type == "parties" or (column.form == "list" and type_asked_by(column.question) == "parties"):
        return "parties"
    for clause, (own, needed, others) in _CLAUSES.items():
        if (
            column.form == own
            and words.intersection(key_terms(needed))
            and words.issubset(key_terms(f"{needed} {others}"))
        ):
            return clause
    return None


def sense_of(column: Column) -> Hashable:
    """The same for "Which law governs it?" and "What is the governing law of the agreement?"."""
    return column.form, clause_of(column) or _words(column.question)


def _words(question: str) -> frozenset[str]:
    return frozenset(key_terms(question)).difference(key_terms(" ".join(["s", *cues.ANY_FILE, *cues.AGREEMENTS])))
