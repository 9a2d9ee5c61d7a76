"""Turns a draft into an answer with numbered sources. Markers are made only here, so each has its source."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from citewell.research.answers.findings import MAX_SOURCES
from citewell.shapes import as_json
from citewell.text.evidence import Evidence

_BEST_FILES = 10
_BEST_PASSAGES = 5
_LOOKALIKE = re.compile(r"\[+\s*(SRC\s*:\s*\d+(?:[\s,;]+(?:SRC\s*:\s*)?\d+)*)\s*\]+", re.IGNORECASE)

_Identity = tuple[str, int, str]


def _identity(evidence: Evidence) -> _Identity:
    return evidence.origin, evidence.start, evidence.text


def without_markers(text: str) -> str:
    """What only looks like a marker is put in round brackets."""
    changed = 1
    while changed:
        text, changed = _LOOKALIKE.subn(r"(\1)", text)
    return text


def render(
    parts: Sequence[str | Evidence], found: Sequence[Evidence], *, with_sources: bool, also: Sequence[Evidence] = ()
) -> dict[str, Any]:
    """`answer` and `sources`: every cited quote, the five best passages, the best of each of ten files, and `also`."""
    if not with_sources:
        return {
            "answer": without_markers("".join(part for part in parts if isinstance(part, str))).strip(),
            "sources": None,
        }
    cited: dict[_Identity, Evidence] = {}
    for part in parts:
        if isinstance(part, Evidence):
            cited.setdefault(_identity(part), part)
    best: dict[str, Evidence] = {}
    for evidence in sorted([*cited.values(), *found], key=lambda evidence: -evidence.score):
        best.setdefault(evidence.origin, evidence)
    # A file ranks by its best passage, also when a lesser one is the one cited.
    listed = {_identity(e): e for e in (*list(best.values())[:_BEST_FILES], *found[:_BEST_PASSAGES])}
    uncited = [evidence for identity, evidence in listed.items() if identity not in cited]
    uncited = [e for e in uncited if not any(e.overlaps(quote) and quote.score >= e.score for quote in cited.values())]
    shown = {*cited, *map(_identity, uncited)}
    uncited += [evidence for evidence in also if _identity(evidence) not in shown]
    ranked = sorted(
        [*cited.values(), *uncited[: max(0, MAX_SOURCES - len(cited))]], key=lambda evidence: -evidence.score
    )
    names = {_identity(evidence): f"[SRC:{number:04}]" for number, evidence in enumerate(ranked, 1)}
    pieces: list[str] = []
    for is_text, run in groupby(parts, lambda part: isinstance(part, str)):
        together = list(run)
        if is_text:
            pieces.append(without_markers("".join(part for part in together if isinstance(part, str))))
        else:
            markers = dict.fromkeys(names[_identity(part)] for part in together if isinstance(part, Evidence))
            pieces[-1:] = [text.rstrip(" ") for text in pieces[-1:]]
            pieces += [f" [{name}]" for name in markers]
    sources = {names[_identity(e)]: _source(e, is_cited=_identity(e) in cited) for e in ranked}
    return {"answer": "".join(pieces).strip(), "sources": sources}


def _source(evidence: Evidence, *, is_cited: bool) -> dict[str, Any]:
    standing = evidence.model_dump(include={"standing", "replaced_by"})
    return as_json(evidence.as_source()) | {"is_cited": is_cited} | standing


def key_of(quote: Evidence, sources: Mapping[str, Any] | None) -> str | None:
    """The key under which `render` listed a quote that was cited."""
    listed = as_json(quote.as_source())
    same = (
        key for key, source in (sources or {}).items() if all(source[f] == listed[f] for f in ("file_id", "evidence"))
    )
    return next(same, None)
