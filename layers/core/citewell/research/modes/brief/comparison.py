"""Compares files point by point: each sentence is set beside its counterparts."""

import re
from collections.abc import Sequence

import numpy as np

from citewell.research.answers.outline import Line, Part
from citewell.research.modes.brief.phrases import phrases_in
from citewell.research.modes.brief.points import embedded
from citewell.research.modes.brief.sentences import Sentence, sentences_of
from citewell.research.modes.brief.summary import passages_on, telling
from citewell.search.vectors import Floats
from citewell.search.view import View
from citewell.text.folding import plain
from citewell.text.words import key_terms
from citewell.work.budget import Budget

_SENTENCES_IN_ALL = 1200
_SAME_POINT_FROM = 0.55
_SAME_HEADING_WORTH = 0.25
_MOST_POINTS, _MOST_ALONE = 40, 12
_NUMBERING = re.compile(r"^(?:(?i:section|clause|article) )?\d+(?:\.\d+)*[.)]? +")
_PARTICULARS = re.compile(r"(?<=\S) [A-Z][\w-]*|[$€£]?\d[\d.,]*")

_Point = dict[int, Sentence]
"""By the file's number."""


def compare(files: Sequence[range], matter: str, view: View, budget: Budget) -> list[Part]:
    file_ids = [view.file_id_at(rows.start) for rows in files]
    read = [list(sentences_of(passages_on(matter, rows, view, budget))) for rows in files]
    wordings = [{_wording(one) for one in own} for own in read]
    shared = set.intersection(*wordings)
    alike = list({_wording(one): one for one in read[0] if _wording(one) in shared}.values())
    # What all say alike is set aside first, so that one changed figure in a long file is still found.
    own = [[one for one in sentences if _wording(one) not in shared] for sentences in read]
    most = _SENTENCES_IN_ALL // len(files)
    is_cut = any(len(sentences) > most for sentences in own)
    own = [one if len(one) <= most else telling([each.quote for each in one], most, budget) for one in own]
    points = _aligned(own, view, budget)

    paired = [point for point in points if len(point) > 1]
    shown = sorted(sorted(range(len(paired)), key=lambda n: not _has_other_figures(paired[n]))[:_MOST_POINTS])
    lines = [Line(quote=one.quote, label=_title(paired[n], n)) for n in shown for one in paired[n].values()]
    notes = [f"Of {len(paired):,} such points, these are {len(shown)}, figures first."] * (len(shown) < len(paired))
    notes += [f"The files are long, so at most {most} sentences from across each were compared."] * is_cut
    parts = [Part(kind="differing", lines=lines, note=" ".join(notes), rests_on=file_ids)]
    for number in range(len(files)):
        alone = [point[number] for point in points if list(point) == [number]]
        parts.append(_some("alone", alone, file_ids))
    return [*parts, _some("alike", alike, file_ids)]


def _some(kind: str, sentences: list[Sentence], file_ids: list[str]) -> Part:
    count = min(len(sentences), _MOST_ALONE)
    lines = [
        Line(quote=one.quote, label=one.label) for one in (sentences[n * len(sentences) // count] for n in range(count))
    ]
    note = f"These are {count} of {len(sentences):,} such sentences." if count < len(sentences) else ""
    return Part.model_validate({"kind": kind, "lines": lines, "note": note, "rests_on": file_ids})


def _aligned(files: list[list[Sentence]], view: View, budget: Budget) -> list[_Point]:
    """Each file's sentences join the points so far, the closest pairs first, or begin points of their own."""
    points: list[_Point] = []
    known: list[Floats] = []
    for number, sentences in enumerate(files):
        if not sentences:
            continue
        vectors = embedded([_gist(one) for one in sentences], view, budget)
        left = set(range(len(sentences)))
        if points:
            theirs = np.array([" ".join(key_terms(_heading(next(iter(point.values()))))) for point in points])
            ours = np.array([" ".join(key_terms(_heading(one))) for one in sentences])
            fits = np.array(known) @ vectors.T + _SAME_HEADING_WORTH * ((theirs[:, None] == ours) & (ours != ""))
            while fits.max() >= _SAME_POINT_FROM:
                point, at = divmod(int(fits.argmax()), len(sentences))
                points[point][number] = sentences[at]
                fits[point] = fits[:, at] = 0
                left.remove(at)
        points += [{number: sentences[at]} for at in sorted(left)]
        known += [vectors[at] for at in sorted(left)]
    return points


def _gist(sentence: Sentence) -> str:
    """Without its names and figures, which are what differs."""
    return f"{_heading(sentence)}: {_PARTICULARS.sub('', sentence.words)}".strip(": ")


def _wording(sentence: Sentence) -> tuple[str, ...]:
    """The same words under another heading, or with another sign or symbol, say something else."""
    return plain(_heading(sentence)), " ".join(_NUMBERING.sub("", sentence.words).casefold().split())


def _heading(sentence: Sentence) -> str:
    return "" if sentence.label == sentence.quote.title else _NUMBERING.sub("", sentence.label)


def _has_other_figures(point: _Point) -> bool:
    return len({tuple(re.findall(r"\d+", _NUMBERING.sub("", one.words))) for one in point.values()}) > 1


def _title(point: _Point, number: int) -> str:
    """A heading that one of them stands under, or else words that all of them have."""
    first, *others = point.values()
    shared = set(key_terms(first.words)).intersection(*(key_terms(one.words) for one in others))
    phrases = (phrase for phrase in phrases_in(first.words) if shared.issuperset(key_terms(phrase)))
    return next(filter(None, map(_heading, point.values())), max(phrases, key=len, default=f"Point {number + 1}"))
