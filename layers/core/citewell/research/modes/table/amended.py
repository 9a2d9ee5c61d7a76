"""A cell takes the value that an amendment in another file gives it. It is never stored, as that file may be hidden."""

from collections.abc import Mapping
from datetime import date
from functools import cached_property
from typing import Any

from citewell.research.modes.table.cells import Found, Mark, cell_of
from citewell.research.modes.table.reading import typed
from citewell.research.plans.columns import Column
from citewell.search.standing.claims import Claim
from citewell.search.standing.editions import Edition
from citewell.search.standing.shelf import Editions
from citewell.search.standing.standings import Standings
from citewell.search.view import View
from citewell.text.changes import values_in
from citewell.text.evidence import Evidence
from citewell.text.words import terms
from citewell.work.budget import Budget

_AMENDING = "amendment addendum variation amended replaces supersedes"
_ROWS_FOUND, _ROWS_OF_AN_AMENDMENT = 5000, 40
# Of a value that was replaced by words which give no new one.
_DOUBTED = 0.3
_FOLLOWED = 0.9


class Amendments:
    def __init__(self, view: View, day: date, budget: Budget) -> None:
        self._view, self._day, self._budget = view, day, budget
        self._editions = Editions(view, day)
        self._standings: tuple[str, Standings | None] = ("", None)

    def cell_of(self, found: Found, column: Column, passages: Mapping[int, Evidence]) -> dict[str, Any]:
        """As `cells.cell_of`. The quote of an amended value names its own file."""
        mark, passage = found.marks[0], passages[found.marks[0].passage]
        words = passage.narrow(*mark.words)
        if not (standings := self._for(passage.origin)) or not (claims := standings.claims_of(words)):
            return cell_of(found, column, passages)
        new = standings.history(claims[0], searches=False).successor(claims[0])
        if not new or new.edition.is_edition_of(claims[0].edition):
            return cell_of(found, column, passages)
        if not (amended := _found_in(new, words.text, column, found.confidence * _FOLLOWED)):
            return cell_of(found.model_copy(update={"confidence": min(found.confidence, _DOUBTED)}), column, passages)
        cell = cell_of(amended, column, {0: new.passage})
        file = new.passage.model_dump(include={"file_id", "path", "source_url"})
        return cell | {"quotes": [quote | file for quote in cell["quotes"]]}

    def _for(self, file_id: str) -> Standings | None:
        """None for a file that nothing amends, which most are."""
        if self._standings[0] != file_id and self.amending:
            own = self._editions.at(self._view.rows_of(file_id).start)
            others = [one for one in self.amending if one is not own and _may_amend(one, own)]
            rows = [row for one in others for row in one.rows[:_ROWS_OF_AN_AMENDMENT]]
            self._standings = file_id, Standings(self._view, self._day, self._budget, near=rows) if rows else None
        return self._standings[1]

    @cached_property
    def amending(self) -> list[Edition]:
        rows, _ = self._view.matching({(term,): 1 for term in terms(_AMENDING)}, _ROWS_FOUND)
        editions = dict.fromkeys(map(self._editions.at, rows.tolist()))
        return [
            one for one in editions if one.is_amendment or (not one.is_history and not one.is_contract and one.replaces)
        ]


def _may_amend(new: Edition, old: Edition) -> bool:
    return new.reach.parties <= old.words and old.is_named_in(f"{new.title} {new.opening}")


def _found_in(new: Claim, old_words: str, column: Column, confidence: float) -> Found | None:
    """The statement's one new value of the old one's kind."""
    kinds = {one.kind for one in values_in(old_words)} or {"words"}
    values = [one for one in new.stated if one.kind in kinds]
    if len(values) != 1 or column.type in ("boolean", "choice", "list"):
        return None
    words = new.span[0] + values[0].start, new.span[0] + values[0].end
    found = Found(marks=[Mark(0, words, new.sentence)], confidence=confidence)
    if column.type not in ("number", "date", "duration"):
        return found
    read = typed.values_in(column, new.words(values[0]), typed.Context())
    return found.model_copy(update={"value": read[0].value, "unit": read[0].unit}) if read and read[0].value else None
