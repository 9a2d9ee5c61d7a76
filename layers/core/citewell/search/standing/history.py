"""The statements of one rule, put in order of time."""

from datetime import date
from functools import cached_property

from citewell.search.standing.claims import Claim
from citewell.search.standing.editions import compared
from citewell.search.standing.matching import Tie, agree, quotes_the_value, replaces_whole, tie_of
from citewell.shapes import Standing
from citewell.text.dates import first_day


class History:
    def __init__(self, claims: list[Claim], day: date, asked: frozenset[str], dropped: dict[Claim, Claim]) -> None:
        """`dropped` gives, for a statement whose section or file was replaced with no word on it, what did that."""
        self.claims = claims
        self._day = day.isoformat()
        self._asked = asked
        self._dropped = {old: new for old, new in dropped.items() if not new.is_draft and self._has_begun(new)}

    @cached_property
    def holding(self) -> list[Claim]:
        """What is in force, newest first. Several that differ are a conflict which nothing decides."""
        begun = [one for one in self.claims if not one.is_draft and self._has_begun(one)]
        live = [one for one in begun if not self._has_lapsed(one)]
        last = [
            one for one in live if one.edition.given == "current" or not any(self.replaces(new, one) for new in live)
        ]
        return sorted((one for one in last or live if one not in self._dropped), key=_by_date, reverse=True)

    def having(self, standing: Standing) -> list[Claim]:
        """The nearest in time first."""
        found = [one for one in self.claims if self.standing(one) == standing]
        ordered = sorted(found, key=lambda one: (sum(self.replaces(one, old) for old in found), _by_date(one)))
        return ordered if standing == "future" else ordered[::-1]

    def standing(self, claim: Claim) -> Standing | None:
        edition, is_alone = claim.edition, len(self.claims) == 1
        if edition.given:
            return edition.given
        if edition.is_draft or (claim.is_draft and not all(one.is_draft for one in self.claims)):
            return "draft"
        if claim.is_draft or claim.is_history:
            return None
        if not self._has_begun(claim):
            return "future" if edition.is_rule or claim.is_change or not is_alone else None
        if claim not in self.holding:
            is_kept = any(agree(claim, one) and tie_of(claim, one) != Tie.EDITION for one in self.holding)
            return "current" if is_kept and not self._has_lapsed(claim) else "replaced"
        if any(not agree(claim, other) for other in self.holding):
            return None
        is_chosen = any(one not in self.holding for one in self.claims)
        return "current" if is_chosen or edition.is_approved or (edition.is_rule and claim.since) else None

    def successor(self, claim: Claim) -> Claim | None:
        """At the end of the chain."""
        if self.standing(claim) != "replaced":
            return None
        return next((one for one in self.holding if one is not claim), self._dropped.get(claim))

    def replaces(self, new: Claim, old: Claim) -> bool:
        if new is old:
            return False
        if (new.edition.given == "current") != (old.edition.given == "current"):
            return new.edition.given == "current"
        if order := self._is_meant(new, old) - self._is_meant(old, new):
            return order > 0
        if new.edition is old.edition and new.depth != old.depth:
            return new.depth < old.depth
        tie, order = tie_of(new, old), compared(new.since, old.since)
        if new.edition.is_retired != old.edition.is_retired and not order:
            # On a day before it was withdrawn, it is the one that is known to have held.
            return old.edition.is_retired == self._has_lapsed(old if old.edition.is_retired else new)
        if new.edition.is_edition_of(old.edition) and not (new.starts or old.starts):
            return new.edition.follows(old.edition)
        if tie == Tie.ALIKE and not (new.is_change or old.is_change):
            return old.edition.rank < 0 <= new.edition.rank
        if order:
            return order > 0
        if new.is_change and old.is_change:
            is_next = bool(old.edition.number) and new.edition.number > old.edition.number
            return is_next or quotes_the_value(new, old)
        return new.is_change or replaces_whole(new, old) or old.edition.rank < 0 <= new.edition.rank

    def _is_meant(self, claim: Claim, other: Claim) -> bool:
        """It is for the very place or group that the question names, which the other is not."""
        return bool(claim.reach.limits & self._asked - other.context)

    def _has_begun(self, claim: Claim) -> bool:
        if claim.edition.given:
            return claim.edition.given != "future"
        return not claim.since or first_day(claim.since) <= self._day

    def _has_lapsed(self, claim: Claim) -> bool:
        edition = claim.edition
        if edition.given:
            return edition.given == "replaced"
        if edition.until:
            return edition.until < self._day
        # With no day given, it was withdrawn when its successor began.
        others = [one for one in self.claims if not one.edition.is_retired and not one.is_draft]
        is_waiting = bool(others) and all(not self._has_begun(one) for one in others)
        return edition.is_retired and not is_waiting


def _by_date(claim: Claim) -> str:
    return claim.since or ""
