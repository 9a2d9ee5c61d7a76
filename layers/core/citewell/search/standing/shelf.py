"""The editions of a document side by side, for what is judged by the whole file, as a table is."""

from datetime import date
from functools import reduce

from citewell.search.standing.editions import Edition
from citewell.search.view import View
from citewell.shapes import Standing
from citewell.text.dates import first_day
from citewell.text.evidence import Evidence
from citewell.text.words import terms

_ROWS_FOUND = 200


class Editions:
    def __init__(self, view: View, day: date) -> None:
        self._view = view
        self._day = day.isoformat()
        self._files: dict[range, Edition] = {}
        self._versions: dict[Edition, list[Edition]] = {}

    def at(self, row: int) -> Edition:
        rows = self._view.file_rows_at(row)
        if rows not in self._files:
            self._files[rows] = Edition(self._view, rows)
        return self._files[rows]

    def versions(self, edition: Edition) -> list[Edition]:
        """The other editions of its document, for the same parties and place."""
        if edition not in self._versions:
            names = {tuple(terms(name)): 1.0 for name in sorted(edition.names)}
            rows = [] if edition.is_history else self._view.matching(names, _ROWS_FOUND)[0].tolist()
            self._versions[edition] = [
                other
                for other in dict.fromkeys(map(self.at, rows))
                if edition.is_edition_of(other)
                and (edition.is_versioned or other.is_versioned)
                and not (edition.reach.owners - other.words and other.reach.owners - edition.words)
                and edition.reach.limits == other.reach.limits
            ]
        return self._versions[edition]

    def in_force(self, row: int) -> Edition | None:
        """Of the passage's document. Where nothing decides, its own file."""
        edition = self.at(row)
        live = [one for one in (edition, *self.versions(edition)) if not self._own_standing(one)]
        live = [one for one in live if one.given] or [one for one in live if not one.may_be_draft] or live
        return reduce(lambda one, other: other if other.follows(one) else one, live) if live else None

    def mark(self, quote: Evidence) -> Evidence:
        """With its file's standing."""
        if not (rows := self._view.rows_of(quote.origin)):
            return quote
        edition, holder = self.at(rows.start), self.in_force(rows.start)
        standing = edition.given or self._own_standing(edition)
        if not standing and holder is not edition:
            standing = "draft" if edition.may_be_draft else "replaced"
        elif not standing and edition.is_rule and (edition.since or edition.is_approved):
            standing = "current"
        file = holder.file if holder and standing == "replaced" else None
        return quote.model_copy(
            update={"standing": standing, "replaced_by": file and file.path, "replaced_by_id": file and file.id}
        )

    def _own_standing(self, edition: Edition) -> Standing | None:
        """What keeps it out of force, whatever other files there are."""
        if edition.given or edition.is_history:
            return None if edition.given == "current" else edition.given
        if edition.is_draft:
            return "draft"
        if edition.is_rule and edition.since and first_day(edition.since) > self._day:
            return "future"
        has_lapsed = edition.until < self._day if edition.until else edition.is_retired
        return "replaced" if has_lapsed else None
