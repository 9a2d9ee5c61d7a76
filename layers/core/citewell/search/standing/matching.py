"""Whether two statements are the same rule. The more plainly their files are tied, the fewer words they need share."""

from collections.abc import Iterable, Sequence
from enum import IntEnum

from citewell.search.links import Links
from citewell.search.standing.claims import Claim
from citewell.search.standing.editions import compared
from citewell.search.vectors import Floats
from citewell.text import changes
from citewell.text.folding import plain
from citewell.text.words import key_terms
from citewell.work.budget import Budget


class Tie(IntEnum):
    NONE = 0
    ALIKE = 1
    """Nothing but their words."""
    MARKED = 2
    """One is a draft, or has a day on which it takes effect."""
    CHANGE = 3
    """One is worded as a change, or has been withdrawn."""
    EDITION = 4
    """Their files are one document at different times, or one says that it replaces the other's file or section."""
    REPLY = 5
    """One corrects the other, which it quotes."""
    CLAUSE = 6
    """One amends the other's clause by its number."""


_ALIKE_FROM = {Tie.ALIKE: 0.8, Tie.MARKED: 0.72, Tie.CHANGE: 0.45, Tie.EDITION: 0.3, Tie.REPLY: 0.1, Tie.CLAUSE: -1}
_SHARED_FROM = {Tie.ALIKE: 0.6, Tie.MARKED: 0.25}
_OLD_VALUE_WORTH, _TERMS_WORTH, _OTHER_KIND_COST, _NO_VALUE_COST, _OTHER_OLD_VALUE_COST = 0.25, 0.2, 0.35, 0.1, 0.1
_HEADING_SHARE = 0.35


def alike_from(one: Claim, other: Claim, tie: Tie) -> float:
    """A change needs more in common with a rule when it neither ends it nor gives a value in place of its own."""
    ends = (one.ends_a_rule or other.ends_a_rule) and not one.terms.isdisjoint(other.terms)
    is_loose = tie == Tie.CHANGE and not (ends or _kinds(one) & _kinds(other) - {"count"} or one.cites & other.cites)
    is_counted = bool(_kinds(one) & _kinds(other)) and not one.terms.isdisjoint(other.terms)
    return _ALIKE_FROM[Tie.MARKED if is_loose and not is_counted else tie]


def tie_of(one: Claim, other: Claim) -> Tie:
    if other not in one.ties:
        one.ties[other] = _tie_of(one, other)
    return Tie(one.ties[other])


def _tie_of(one: Claim, other: Claim) -> Tie:
    pairs = ((one, other), (other, one))
    if any(_amends(new, old) for new, old in pairs):
        return Tie.CLAUSE
    if one.is_change and other.is_change and one.cites and other.cites:
        is_same = one.edition is not other.edition and not one.cites.isdisjoint(other.cites)
        return Tie.CHANGE if is_same else Tie.NONE
    if any(new.is_change and new.cites and old.clauses and not old.is_change for new, old in pairs):
        return Tie.NONE
    if one.edition is other.edition:
        new, old = sorted((one, other), key=lambda claim: claim.depth)
        if new.depth < old.depth:
            return Tie.REPLY if new.is_change and not new.is_draft else Tie.MARKED
        is_later = any(new.is_change and (new.starts or compared(new.written, old.written) > 0) for new, old in pairs)
        is_later &= one.edition.is_rule or one.edition.is_notice or bool(one.written)
        return Tie.CHANGE if is_later and not (one.is_history or other.is_history) else Tie.NONE
    if one.is_history or other.is_history:
        return Tie.NONE
    if any(replaces_whole(new, old) for new, old in pairs) or one.edition.is_edition_of(other.edition):
        return Tie.EDITION if one.edition.is_versioned or other.edition.is_versioned else Tie.MARKED
    if one.edition.is_another_contract(other.edition):
        return Tie.NONE
    if (
        any(new.is_change and compared(new.since, old.since) >= 0 for new, old in pairs)
        or (one.is_change and other.edition.is_rule)
        or (other.is_change and one.edition.is_rule)
    ):
        return Tie.CHANGE
    if one.edition.is_retired != other.edition.is_retired:
        return Tie.CHANGE
    is_marked = any(own.is_draft or own.edition.given for own in (one, other))
    if is_marked or any(new.edition.effective and (old.since or old.edition.is_rule) for new, old in pairs):
        return Tie.MARKED
    return Tie.NONE if one.edition.is_record and other.edition.is_record else Tie.ALIKE


def replaces_whole(new: Claim, old: Claim) -> bool:
    """By its file's or its own say, whatever the old statement is about."""
    if new.rewrites_what_it_cites and _amends(new, old):
        return True
    said = new.edition.replaces
    if not (said and new.edition is not old.edition and old.edition.is_named_in(said, by_one_word=True)):
        return False
    if compared(new.edition.since, old.edition.since) < 0:
        return False
    heading = frozenset(key_terms(old.heading)) - frozenset(key_terms(old.edition.title))
    words = {term for term in heading if term.isalpha()}
    is_named = (bool(words) and words <= set(key_terms(said))) or not old.clauses.isdisjoint(
        changes.PARTS.findall(said)
    )
    return is_named or not changes.NAMES_A_PART.search(said)


def _amends(new: Claim, old: Claim) -> bool:
    if (
        not (new.cites and new.is_change)
        or old.edition.is_amendment
        or new.cites.isdisjoint(old.clauses)
        or (old.cites & new.cites and old.is_change)
    ):
        return False
    if new.edition is old.edition:
        return new.rewrites_what_it_cites and new.row > old.row
    if new.edition.is_edition_of(old.edition) or new.edition.is_another_contract(old.edition):
        return False
    if compared(new.since, old.since) < 0:
        return False
    says = f"{new.edition.title} {new.edition.opening} {new.passage.text}"
    is_called = any(
        f"the {name.split()[-1]} " in f"{plain(says)} " or name.split()[0] + " of" in plain(says)
        for name in old.edition.names
    )
    return old.edition.is_named_in(says) or (is_called and old.edition.is_rule)


def quotes_the_value(new: Claim, old: Claim) -> bool:
    """As "from three days to two" does."""
    own = {(one.kind, one.key) for one in old.stated}
    former = (one for one in new.values if one.is_former) if new.is_change else ()
    return any(
        (one.kind, one.key) in own or (one.kind == "words" and f" {one.key} " in f" {plain(old.text)} ")
        for one in former
    )


def agree(one: Claim, other: Claim) -> bool:
    ours, theirs = ({(value.kind, value.key) for value in claim.stated} for claim in (one, other))
    if ours and theirs:
        return ours <= theirs or theirs <= ours
    return plain(one.gist) == plain(other.gist)


class Likeness:
    def __init__(self, links: Links, budget: Budget) -> None:
        self._links = links
        self._budget = budget
        self._vectors: dict[str, Floats] = {}

    def may_match(self, one: Claim, other: Claim, tie: Tie) -> bool:
        """By words alone, so that few sentences need a vector."""
        if tie in _SHARED_FROM:
            shared = one.rough_terms & other.rough_terms
            if len(shared) < _SHARED_FROM[tie] * min(len(one.rough_terms), len(other.rough_terms)) / 2:
                return False
            return self._shared(one, other) >= _SHARED_FROM[tie if _kinds(one) & _kinds(other) else Tie.ALIKE]
        if tie == Tie.CHANGE:
            headed = [claim.terms.union(key_terms(claim.heading)) for claim in (one, other)]
            return not headed[0].isdisjoint(headed[1]) or bool(_kinds(one) & _kinds(other) - {"count"})
        return tie != Tie.NONE

    def scores(self, claim: Claim, others: Sequence[Claim]) -> list[float]:
        self._embed([claim, *others])
        return [self._score(claim, other) for other in others]

    def vector(self, claim: Claim) -> Floats:
        self._embed([claim])
        return self._vectors[_headed(claim)]

    def _score(self, one: Claim, other: Claim) -> float:
        bare, headed = (float(self._vectors[text(one)] @ self._vectors[text(other)]) for text in (_bare, _headed))
        score = (1 - _HEADING_SHARE) * bare + _HEADING_SHARE * headed + _TERMS_WORTH * self._shared(one, other)
        if quotes_the_value(one, other) or quotes_the_value(other, one):
            return score + _OLD_VALUE_WORTH
        ours, theirs = _kinds(one), _kinds(other)
        if ours and theirs:
            names_another = any(value.is_former for claim in (one, other) for value in claim.values)
            return score - _OTHER_KIND_COST * ours.isdisjoint(theirs) - _OTHER_OLD_VALUE_COST * names_another
        return score - _NO_VALUE_COST * bool((ours or theirs) and not (one.ends_a_rule or other.ends_a_rule))

    def _shared(self, one: Claim, other: Claim) -> float:
        """Of the longer one's words, by how telling they are."""
        weight = self._links.weight
        return weight(one.terms & other.terms) / max(weight(one.terms), weight(other.terms), 1e-9)

    def _embed(self, claims: Iterable[Claim]) -> None:
        texts = dict.fromkeys(text(claim) for claim in claims for text in (_bare, _headed))
        if new := [text for text in texts if text not in self._vectors]:
            vectors = self._links.view.models.english_embedder.embed(new, self._budget)
            self._vectors.update(zip(new, vectors, strict=True))


def _kinds(claim: Claim) -> set[str]:
    return {value.kind for value in claim.stated} - {"words"}


def _bare(claim: Claim) -> str:
    return claim.gist or claim.text


def _headed(claim: Claim) -> str:
    return _bare(claim) if claim.is_row else f"{claim.heading}: {_bare(claim)}"
