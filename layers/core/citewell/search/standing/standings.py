"""Follows a statement to what replaces it and to what it replaced.

All of it comes from the view, so a file that the asker may not see replaces nothing and is never named.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from datetime import date

import numpy as np

from citewell.search.keywords import Phrase
from citewell.search.links import Links
from citewell.search.ranking import top_rows
from citewell.search.standing.claims import Claim, claims_in, quotings
from citewell.search.standing.editions import Edition
from citewell.search.standing.history import History
from citewell.search.standing.matching import Likeness, Tie, alike_from, replaces_whole, tie_of
from citewell.search.standing.sameness import limits_beyond, share_a_scope
from citewell.search.standing.scopes import labelled
from citewell.search.standing.shelf import Editions
from citewell.search.view import View
from citewell.text.evidence import Evidence
from citewell.text.words import key_terms, terms
from citewell.work.budget import Budget

_ROWS_FOUND = 10
_ROWS_OF_A_FILE = 3
_MAX_STATEMENTS = 12
_MAX_COMPARED = 24
_MAX_JUDGED = 6
_RELEVANT_FROM = 0.3
_AS_ALIKE_WITHIN = 0.03


class Standings:
    """For one day, and for one question if there is one. `mark` and `in_force` are all that most callers need."""

    def __init__(self, view: View, day: date, budget: Budget, question: str = "", near: Iterable[int] = ()) -> None:
        """`near` are the passages that a search for the question found."""
        self._view = view
        self._day = day
        self._budget = budget
        self._links = Links(view)
        self._likeness = Likeness(self._links, budget)
        self._asked = frozenset(key_terms(question)) | labelled(question)
        self._near = dict.fromkeys(near)
        self.editions = Editions(view, day)
        self._claims: dict[int, list[Claim]] = {}
        self._histories: dict[Claim, History] = {}
        self._searched: dict[Edition, list[int]] = {}

    def mark(self, quote: Evidence, *, searches: bool = True) -> Evidence:
        """With its standing. Of several sentences, those nearest the question speak for it, and a replaced one first.

        Unless it `searches`, only the passages met so far can replace it.
        """
        claims = self.claims_of(quote)[: _MAX_JUDGED if searches else 2]
        if not searches and self._asked and not any(map(self._is_relevant, claims)):
            by_its_file = self.editions.mark(quote)
            return by_its_file if by_its_file.is_out_of_force else quote
        marked = [self.marked(quote, claim, self.history(claim, searches=searches)) for claim in claims]
        order = ("replaced", "draft", "current", "future", None)
        return min(marked, key=lambda one: order.index(one.standing), default=self.editions.mark(quote))

    def _is_relevant(self, claim: Claim) -> bool:
        """One that is off the question's subject is not worth the vectors that comparing it would take."""
        shared = self._links.weight(self._asked & claim.rough_terms.union(key_terms(claim.heading)))
        return claim in self._histories or shared >= _RELEVANT_FROM * self._links.weight(self._asked)

    def in_force(self, quote: Evidence) -> Evidence:
        """The sentence that holds in the quote's place. Where there is none, or it holds itself: the quote, marked."""
        for claim in self.claims_of(quote)[:_MAX_JUDGED]:
            history = self.history(claim)
            if history.standing(claim) not in ("current", None) and history.holding:
                holder = history.holding[0]
                return self.marked(holder.quote.model_copy(update={"score": quote.score}), holder, history)
        return self.mark(quote)

    @staticmethod
    def marked(quote: Evidence, claim: Claim, history: History) -> Evidence:
        successor = history.successor(claim)
        file = successor and successor.edition.file
        standing = {"standing": history.standing(claim), "replaced_by": file and file.path}
        return quote.model_copy(update=standing | {"replaced_by_id": file and file.id})

    def claims_of(self, quote: Evidence, words: str = "") -> list[Claim]:
        """Those of its statements that have these words, and most of the question's."""
        row = self._row_of(quote)
        if row is None:
            return []
        own = [one for one in self.claims_at(row) if one.passage.narrow(*one.span).overlaps(quote)]
        own = [one for one in own if words in one.text] or own
        weights = [self._links.weight(one.rough_terms & self._asked) for one in own]
        return [one for one, weight in zip(own, weights, strict=True) if weight == max(weights)]

    def meet(self, passages: Iterable[Evidence]) -> None:
        """Counts them among those that are compared without a search."""
        self._near |= {row: None for row in map(self._row_of, passages) if row is not None}

    def _row_of(self, quote: Evidence) -> int | None:
        rows = self._view.rows_of(quote.origin)
        if not rows or self.editions.at(rows.start).is_history:
            return None
        return rows[max(bisect_right(rows, quote.start, key=lambda row: self._view.evidence(row).start) - 1, 0)]

    def claims_at(self, row: int) -> list[Claim]:
        if row not in self._claims:
            edition, view = self.editions.at(row), self._view
            passage = view.evidence(row)
            earlier = (view.evidence(one) for one in range(max(edition.rows.start, row - _ROWS_FOUND), row))
            above = (
                sum(quotings(one.text) for one in earlier if one.heading == passage.heading) if edition.is_mail else 0
            )
            self._claims[row] = [] if edition.is_history else list(claims_in(row, passage, edition, above))
        return self._claims[row]

    def history(self, claim: Claim, *, searches: bool = True) -> History:
        """Every statement of the claim's rule, by following each match on to its own."""
        if claim in self._histories:
            return self._histories[claim]
        claims, dropped = [claim], {}
        for one in claims:
            if self._budget.remaining() <= 0 or (one.is_history and not one.edition.is_mail):
                continue
            related = [
                (other, tie) for other, tie in self._related(one, searches) if share_a_scope(one, other, self._asked)
            ]
            matches = list(self._matches(one, related))
            for other in matches:
                is_new = all(other.edition is not own.edition or tie_of(other, own) for own in claims)
                if (
                    is_new
                    and len(claims) < _MAX_STATEMENTS
                    and all(share_a_scope(other, own, self._asked) for own in claims)
                ):
                    claims += [other] * all(_copy_key(other) != _copy_key(own) for own in claims)
            ends = (other for other, _ in related if self._drops(other, one))
            if end := next((new for new in ends if all(new.edition is not own.edition for own in matches)), None):
                dropped[one] = end
        history = History(claims, self._day, self._asked, dropped)
        self._histories |= {one: history for one in claims if one not in self._histories}
        return history

    def general(self, claim: Claim) -> Claim:
        """For a statement that is only for a place or a group which the question does not name: the one for all."""
        if claim.is_history or not claim.reach.limits - self._asked:
            return claim
        wider = [
            (other, max(tie, Tie.MARKED))
            for other, tie in self._related(claim, searches=True, least=Tie.MARKED)
            if limits_beyond(claim, other, self._asked)
            and not limits_beyond(other, claim, self._asked)
            and not claim.reach.limits & self._asked
        ]
        return next(self._matches(claim, wider), claim)

    def _related(self, claim: Claim, searches: bool, least: Tie = Tie.NONE) -> Iterator[tuple[Claim, Tie]]:
        if searches:
            self._near |= dict.fromkeys(self._search(claim))
        for row in dict.fromkeys([claim.row, *self._near]):
            for other in self.claims_at(row):
                tie = Tie.NONE if other is claim else tie_of(claim, other)
                if tie > (Tie.NONE if searches else Tie.ALIKE) and self._likeness.may_match(
                    claim, other, max(tie, least)
                ):
                    yield other, tie

    def _search(self, claim: Claim) -> list[int]:
        """By its words, its clause's number and its file's name; and in each file so named, by its meaning."""
        view, edition = self._view, claim.edition
        words: dict[Phrase, float] = {
            (term,): view.rarity(term) for term in sorted(claim.terms.union(key_terms(claim.heading)))
        }
        rows = view.matching(words, _ROWS_FOUND)[0].tolist()
        if edition.is_mail:
            rows += edition.rows[:_ROWS_OF_A_FILE]
        elsewhere = ~view.mask_of([edition.rows])
        names = {tuple(terms(name))[-2:]: 1.0 for name in sorted(edition.names)}
        if edition not in self._searched:
            amending = names | {(term,): 0.5 for term in terms("amendment replaces supersedes")}
            self._searched[edition] = view.matching(amending, 2 * _ROWS_FOUND, elsewhere)[0].tolist()
        numbers = {tuple(terms(number)): 3.0 for number in sorted(claim.clauses | claim.cites)}
        rows += view.matching(numbers | names, _ROWS_FOUND, elsewhere)[0].tolist() if numbers else []
        for other in dict.fromkeys(map(self.editions.at, [*self._searched[edition], *rows, *self._near])):
            is_tied = other.is_edition_of(edition) or (other.is_amendment and edition.is_named_in(other.opening))
            if other is not edition and (
                is_tied or edition.is_named_in(other.replaces) or other.is_named_in(edition.replaces)
            ):
                rows += self._closest(claim, other)
        return list(rows)

    def _closest(self, claim: Claim, edition: Edition) -> list[int]:
        """The file's passages that are most like the statement, by its passage's meaning and by its own words."""
        rows, view = edition.rows, self._view
        if len(rows) <= _ROWS_OF_A_FILE:
            return list(rows)
        among = view.mask_of([rows])
        by_words = view.matching({(term,): view.rarity(term) for term in sorted(claim.terms)}, _ROWS_OF_A_FILE, among)
        cosines = view.vectors(np.arange(rows.start, rows.stop)) @ view.vectors(np.array([claim.row]))[0]
        return [*by_words[0].tolist(), *(rows[at] for at in top_rows(cosines, _ROWS_OF_A_FILE).tolist())]

    def _matches(self, claim: Claim, related: list[tuple[Claim, Tie]]) -> Iterator[Claim]:
        """Each file's likest statement, provided that it is not more like another one of the claim's own file."""
        related = sorted(related, key=lambda pair: (-pair[1], -len(pair[0].rough_terms & claim.rough_terms)))
        related = related[: 2 * _MAX_COMPARED]
        scores = self._likeness.scores(claim, [other for other, _ in related]) if related else []
        seen = set()
        for (other, tie), score in sorted(zip(related, scores, strict=True), key=lambda one: -one[1]):
            message = other.edition, other.depth, other.written, other.starts
            if message in seen or score < alike_from(claim, other, tie):
                continue
            if (other.ends_a_rule and replaces_whole(other, claim)) or score >= self._best_at_home(
                claim, other, tie
            ) - _AS_ALIKE_WITHIN:
                seen.add(message)
                yield other

    def _best_at_home(self, claim: Claim, other: Claim, tie: Tie) -> float:
        rows = dict.fromkeys([claim.row, *self._closest(other, claim.edition)])
        rivals = [one for row in rows for one in self.claims_at(row) if one is not other and one.depth == claim.depth]
        rivals = [
            one for one in rivals if (tie_of(one, other) >= tie or tie < Tie.CLAUSE) and one.starts == claim.starts
        ]
        rivals = sorted(rivals, key=lambda one: (-len(one.rough_terms & other.rough_terms), one.row != claim.row))
        return max(self._likeness.scores(other, rivals[:_MAX_COMPARED]), default=-1)

    def _drops(self, new: Claim, old: Claim) -> bool:
        """A later edition ends what it leaves out, if it is more than a namesake."""
        editions = new.edition, old.edition
        is_later = new.edition.is_edition_of(old.edition) and new.edition.follows(old.edition)
        is_whole = all(one.is_versioned for one in editions) and 2 * len(new.edition.rows) > len(old.edition.rows)
        return replaces_whole(new, old) or (is_later and is_whole)


def _copy_key(claim: Claim) -> object:
    edition = claim.edition
    return claim.text, claim.since, claim.is_draft, edition.is_retired, edition.rank, edition.number, edition.given
