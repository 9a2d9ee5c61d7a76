"""Entities that may be one thing. They meet by a shared simpler form, so no pair is compared and no model is asked."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from citewell.graph.entities import Entity, Listed
from citewell.text.names import key_of

_MAX_GROUP = 8
_MAX_ENTITIES = 100_000
_AFFIX = re.compile(r"^(?:dr|mr|mrs|ms|prof) | (?:inc|ltd|limited|llc|plc|corp|corporation|co|company|gmbh|ag|sa)$")


class Duplicates(NamedTuple):
    reason: str
    entities: list[Entity]


def likely_duplicates(entities: Listed) -> list[Duplicates]:
    names = list(entities[:_MAX_ENTITIES].names())
    groups: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for place, name in enumerate(names):
        for form in _forms(name):
            groups[form].append(place)
    reasons: dict[tuple[int, ...], str] = {}
    for (reason, _), group in groups.items():
        # Two long names that share their initials are a coincidence, unless the initials stand alone for just one.
        is_clear = reason != "initials" or (len(group) == 2 and sum(names[place].isupper() for place in group) == 1)
        if 1 < len(group) <= _MAX_GROUP and is_clear:
            reasons.setdefault(tuple(group), reason)
    return [Duplicates(reason, [entities[place] for place in group]) for group, reason in reasons.items()]


def _forms(name: str) -> Iterator[tuple[str, str]]:
    words = _AFFIX.sub("", key_of(name)).split()
    # Without their spaces, "v1.11" and "v11.1" would be one.
    yield "spelling", re.sub(r"(?<!\d) | (?!\d)|(?<=\w{3})s$", "", " ".join(words))
    if len(words) > 1 and all(word.isalpha() for word in words):
        yield "word_order", " ".join(sorted(word for word in words if word != "of"))
    if name.isupper() and name.replace(".", "").isalpha():
        yield "initials", "".join(words)
    elif len(initials := "".join(word[0] for word in name.split() if word[0].isupper())) > 2:
        yield "initials", initials.lower()
