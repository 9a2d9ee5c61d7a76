"""Whether two statements are for the same people and things. Being newer is not enough to replace one that is not."""

from citewell.search.standing.claims import Claim
from citewell.search.standing.matching import Tie, quotes_the_value, tie_of
from citewell.text.words import key_terms

_ACRONYM_CHARS = 3


def limits_beyond(claim: Claim, other: Claim, asked: frozenset[str]) -> frozenset[str]:
    """What the first is only for, which neither the other nor the question has."""
    has = other.reach.limits | other.rough_terms.union(key_terms(f"{other.heading} {other.edition.title}"))
    own = claim.reach.limits - has
    return own if own.isdisjoint(asked) else frozenset()


def share_a_scope(one: Claim, other: Claim, asked: frozenset[str]) -> bool:
    if limits_beyond(one, other, asked) or limits_beyond(other, one, asked):
        return False
    if one.edition is other.edition and one.depth != other.depth:
        return True
    if _is_a_stranger(one, other) or _is_a_stranger(other, one):
        return False
    tie = tie_of(one, other)
    # The number of a clause says what is meant, whatever names its new wording brings.
    reaches = [claim.edition.reach if tie == Tie.CLAUSE else claim.reach for claim in (one, other)]
    ours, theirs = reaches[0].owners - other.context, reaches[1].owners - one.context
    if ours and theirs:
        return False
    named, bare = (one, other) if ours else (other, one)
    names = {term for term in ours | theirs if len(term) > _ACRONYM_CHARS or term in asked}
    if not names or quotes_the_value(bare, named):
        return True
    # A memo need not repeat the handbook's owner. But a later file that brings a name of its own is about that.
    if (named.since or "") > (bare.since or "") or (named.is_change and not bare.is_change):
        return not names.isdisjoint(asked)
    return names.isdisjoint(asked) or tie >= Tie.EDITION


def _is_a_stranger(claim: Claim, agreed: Claim) -> bool:
    """The second is in an agreement, and the first names neither that nor one of its parties."""
    parties, edition = agreed.reach.parties, claim.edition
    is_apart = bool(parties) and parties.isdisjoint(claim.context)
    return is_apart and not agreed.edition.is_named_in(f"{edition.title} {edition.opening} {claim.text}")
