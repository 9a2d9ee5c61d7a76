"""Reads a cell with the small local models."""

import math

from citewell.research.modes.columns import Column
from citewell.research.modes.table.cells import Found, Mark
from citewell.research.modes.table.reading.paper import Paper
from citewell.research.modes.table.reading.typed import PARSED, Typed, values_in
from citewell.text.sentences import sentence_spans

_PASSAGES = 3
_SURE_FROM = 0.8


def read_cell(paper: Paper, column: Column) -> Found | None:
    numbers = list(dict.fromkeys([*paper.ranked(column.question)[:_PASSAGES], 0])) if paper.passages else []
    if column.type in ("boolean", "choice"):
        return _verdict(paper, column, numbers)
    readings = paper.models.reader.read([(column.question, paper.passages[n].text) for n in numbers], paper.budget)
    spans: list[tuple[float, int, Typed]] = []
    for number, reading in zip(numbers, readings, strict=True):
        if column.type in PARSED:
            typed = (one for one in values_in(column, reading.text) if one.value is not None)
            spans += [(reading.margin(one.start, one.end), number, one) for one in typed]
        else:
            spans += [(span.margin, number, Typed(span.start, span.end, None)) for span in reading.spans(3)]
    best = sorted((span for span in spans if span[0] > 0), key=lambda span: -span[0])
    if not best:
        return None
    marks = []
    for _, number, (start, end, _, _) in best[: 3 if column.type == "list" else 1]:
        around = [s for s in sentence_spans(paper.passages[number].text) if s[0] < end and start < s[1]]
        marks.append(Mark(number, (start, end), (min(around[0][0], start), max(around[-1][1], end))))
    margin, _, first = best[0]
    return Found(marks=sorted(marks), confidence=1 / (1 + math.exp(-margin / 4)), value=first.value, unit=first.unit)


def _verdict(paper: Paper, column: Column, numbers: list[int]) -> Found | None:
    sentences = [(number, span) for number in numbers for span in sentence_spans(paper.passages[number].text)]
    texts = [paper.passages[number].text[slice(*span)] for number, span in sentences]
    if not texts:
        return None
    best = int(paper.models.reranker.score(column.question, texts, paper.budget).argmax())
    claims = [f"{column.name}: {option}" for option in column.options or ()] or [column.question.rstrip("?")]
    inferred = paper.models.entailment.infer([(texts[best], claim) for claim in claims], paper.budget)
    chances: dict[bool | str, float] = {True: inferred[0].follows, False: inferred[0].contradicts}
    if column.options:
        chances = {option: one.follows for option, one in zip(column.options, inferred, strict=True)}
    value, (number, span) = max(chances, key=lambda value: chances[value]), sentences[best]
    if chances[value] < _SURE_FROM:
        return None
    return Found(marks=[Mark(number, span, span)], confidence=chances[value], value=value)
