"""Entities that may be one thing. They meet by a shared simpler form, so no pair is compared and no model is asked."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from citewell.graph.entities import Entity
from citewell.graph.occurrences import key_of

_MAX_GROUP = 8
_AFFIX = re.compile(r"^(?:dr|mr|mrs|ms|prof) | (?:inc|ltd|limited|llc|plc|corp|corporation|co|company|gmbh|ag|sa)$")


class Duplicates(NamedTuple):
    reason: str
    entities: list[Entity]


def likely_duplicates(entities: Iterable[Entity]) -> list[Duplicates]:
    groups: defaultdict[tuple[str, str], list[Entity]] = defaultdict(list)
    for entity in entities:
        for form in _forms(entity.name):
            groups[form].append(entity)
    found: dict[tuple[str, ...], Duplicates] = {}
    for (reason, _), group in groups.items():
        # Two long names that share their initials are a coincidence, unless the initials stand alone for just one.
        is_clear = reason != "initials" or (len(group) == 2 and sum(e.name.isupper() for e in group) == 1)
        if 1 < len(group) <= _MAX_GROUP and is_clear:
            found.setdefault(tuple(entity.id for entity in group), Duplicates(reason, group))
    return list(found.values())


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
