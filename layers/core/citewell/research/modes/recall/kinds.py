"""Decides which files are of the kind that was asked for: by what each calls itself, and by how it opens."""

import re
from collections.abc import Sequence

from citewell.research.modes import weights
from citewell.research.modes.recall.judge import Judge
from citewell.research.plans.cues import FAMILIES, SPELLED_OUT
from citewell.research.plans.topics import singular
from citewell.search.filters import FileAttributes
from citewell.store.records import batched

_KNOWN = frozenset[str]().union(*FAMILIES)
_MAIL = ("message/", "application/mbox", "application/vnd.ms-outlook")
_BATCH = 32


def chances(kind: str, files: Sequence[int], judge: Judge) -> dict[int, float]:
    """A file that goes by that name alone needs no reading. One that was not reached is left out."""
    found = {file: 1.0 for file in files if _names(judge.files[file], kind) == {kind}}
    for number, batch in enumerate(batched([file for file in files if file not in found], _BATCH)):
        if number and judge.must_stop():
            break
        found |= {
            file: weights.chance(weights.OF_KIND, one)
            for file, one in zip(batch, signals(kind, batch, judge), strict=True)
        }
    return found


def signals(kind: str, files: Sequence[int], judge: Judge) -> list[dict[str, float]]:
    words = SPELLED_OUT.get(kind, kind)
    claim = f"This text is {'an' if words[0] in 'aeiou' else 'a'} {words}."
    verdicts = judge.verdicts([(judge.opening(file), claim) for file in files])
    alike = next((family for family in FAMILIES if kind in family), {kind})
    names = (_names(judge.files[file], kind) for file in files)
    return [
        {"named_alike": not own.isdisjoint(alike), "named_otherwise": not own <= alike, "verdict": verdict}
        for own, verdict in zip(names, verdicts, strict=True)
    ]


def needed_beside_other_conditions(kind: str) -> float:
    """People name files loosely, so one is then left out only if it is plainly of another kind."""
    return 0.05 if kind in _KNOWN else 0.01


def _names(file: FileAttributes, kind: str) -> set[str]:
    """The last noun in its title and in each part of its path that names a kind: an "email outage" is an outage."""
    names = {"email"} if file.content_type.startswith(_MAIL) else set()
    for label in (file.title or "", *file.path.split("/")):
        nouns = map(singular, re.findall(r"(?i)(?:e-|post-)?[^\W\d_]+", label))
        names.update([noun for noun in nouns if noun == kind or noun in _KNOWN][-1:])
    return names
