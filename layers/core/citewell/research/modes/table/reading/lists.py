"""Guesses at a list: the items under a heading, a field with commas in it, or what a sentence lists."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from citewell.research.modes.table.cells import MAX_ITEMS, Mark
from citewell.research.modes.table.reading import tasks
from citewell.research.modes.table.reading.labels import EXACT, LIKELY, words_of
from citewell.research.modes.table.reading.layout import Item, Listing, stripped
from citewell.research.modes.table.reading.paper import Guess, Paper, Read
from citewell.research.modes.table.reading.spans import BOX, TICKED, UNSTATED, score_of
from citewell.research.plans.columns import Column
from citewell.text.folding import plain
from citewell.text.proper_names import ENDING, names_in
from citewell.text.sentences import Span, sentence_spans

_NONE = re.compile(r"(?:none|nothing|no \w+(?: \w+){0,3})\W*", re.IGNORECASE)
_BETWEEN_MEMBERS = re.compile(rf"\([^()]*\)|(?P<gap>\s*(?:[,;](?!\d| ?{ENDING})\s*(?:and\s+|or\s+)?|\sand\s+))")
_AT_THE_END = re.compile(r"(?:[;,] (?:and|or)|(?<!\b[A-Z])(?<!\bInc|\bLtd)(?<!\bCo)\.|[;,])?\s*$")
_SUM = re.compile(r"(?:sub|grand )?total\b", re.IGNORECASE)
_ASKS_FOR_NAMES = re.compile(r"\bwho(?:m|se)?\b", re.IGNORECASE)
_LONG_SPAN_TOKENS = 100
_CLOSE_BEHIND = 3.0
_ANOTHER_WORD_FOR_TASKS = 2.0


def guesses(paper: Paper, column: Column) -> Iterator[Guess]:
    found = laid_out(paper, column)
    yield from found
    # The reader cannot tell what is done from what is not.
    is_of_tasks = tasks.is_about_tasks(column.wording) and tasks.asked_for(column.wording)
    if not is_of_tasks and all(guess.score < _ANOTHER_WORD_FOR_TASKS for guess in found):
        yield from _from_prose(paper, column)


def laid_out(paper: Paper, column: Column) -> list[Guess]:
    return [*_from_listings(paper, column), *_from_fields(paper, column)]


def _from_listings(paper: Paper, column: Column) -> Iterator[Guess]:
    listings, wanted = [one for one in paper.layout.listings if one.items], tasks.asked_for(column.wording)
    of_tasks = tasks.is_about_tasks(column.wording)
    scores = paper.fits(column, (label for one in listings for label in (*one.labels, *one.header)))

    def score(listing: Listing) -> float:
        # A title stands above everything.
        labels = [label for label in (*listing.labels, *listing.header) if label != paper.passages[0].title]
        if listing.kind == "lines":
            labels = (
                labels[-1:] if len(listing.items) > 1 or _NONE.fullmatch(paper.words(listing.items[0].mark)) else []
            )
        has_boxes = any(BOX.match(paper.words(item.mark)) for item in listing.items)
        as_tasks = of_tasks and (has_boxes or any(map(tasks.is_about_tasks, labels)))
        own = max((scores.get(label, 0) for label in labels), default=0)
        return _ANOTHER_WORD_FOR_TASKS + (own >= EXACT) / 2 if as_tasks else min(own, EXACT)

    scored = [(score(listing), listing) for listing in listings]
    for kinds in (("bullets", "table"), ("lines",)):
        best = max((own for own, listing in scored if listing.kind in kinds), default=0)
        if chosen := [listing for own, listing in scored if listing.kind in kinds and own > 0 and own >= best - 0.5]:
            if kinds != ("lines",) or all(_is_a_list(paper, listing) for listing in chosen):
                yield _members(paper, chosen, scores, wanted, best if kinds != ("lines",) else best / 2)
            return


def _is_a_list(paper: Paper, listing: Listing) -> bool:
    """Lines with no bullets are one only if each is about a sentence."""
    texts = [paper.words(item.mark) for item in listing.items]
    return all(len(text) < 200 and len(sentence_spans(text[slice(*tasks.state_of(text)[1])])) == 1 for text in texts)


def _members(
    paper: Paper, listings: Sequence[Listing], scores: dict[str, float], wanted: tasks.State | None, score: float
) -> Guess:
    members: list[tuple[tasks.State | None, Mark]] = []
    for listing in listings:
        general = next(filter(None, map(tasks.state_of_heading, listing.labels[-1:])), None)
        for item in listing.items:
            state, mark = _row(paper, listing, item, scores) if item.cells else _line(paper, item.mark)
            if mark.words[0] < mark.words[1] and not (item.cells and _SUM.match(paper.words(mark))):
                members.append((state or general, mark))
    # An item that nothing marks as done is open, as far as the file says.
    kept = [
        mark for state, mark in members if wanted in (None, state or "open") and not _NONE.fullmatch(paper.words(mark))
    ]
    is_marked = any(state for state, _ in members)
    if wanted and not is_marked:
        score = min(score, 1.0) if wanted == "open" else 0
    if not kept:
        return Guess(score, [mark for _, mark in members[:MAX_ITEMS]], [])
    return Guess(score, kept[:MAX_ITEMS])


def _line(paper: Paper, mark: Mark) -> tuple[tasks.State | None, Mark]:
    text = paper.words(mark)
    state, (start, end) = tasks.state_of(text)
    ending = _AT_THE_END.search(text, start, end)
    start, end = stripped(text, start, ending.start() if ending else end, " \t")
    return state, mark.part(start, end)


def _row(paper: Paper, listing: Listing, item: Item, scores: dict[str, float]) -> tuple[tasks.State | None, Mark]:
    """The cell under the name that fits the column, or else under the name with the most words."""
    text = paper.passages[item.mark.passage].text

    def weight(at: int) -> tuple[float, int]:
        cells = (
            paper.words(row.mark._replace(words=row.cells[at])) for row in listing.items[:20] if at < len(row.cells)
        )
        return scores.get(listing.header[at], 0), sum(letter.isalpha() for cell in cells for letter in cell)

    own = item.cells[max(range(min(len(item.cells), len(listing.header))), key=weight, default=0)]
    state, mark = _line(paper, item.mark._replace(words=own))
    return next(filter(None, (tasks.state_of_cell(text[slice(*cell)]) for cell in item.cells)), state), mark


def _from_fields(paper: Paper, column: Column) -> Iterator[Guess]:
    for score, field in paper.fields(column)[:20]:
        mark, words = field.mark, paper.words(field.mark)
        if field.place == "column" or (field.place == "below" and not _NONE.fullmatch(words)):
            continue
        if UNSTATED.fullmatch(words) or _NONE.fullmatch(words):
            yield Guess(score, [mark] if _NONE.fullmatch(words) else [], [])
            continue
        spans = (
            [found.span(1) for found in TICKED.finditer(words)]
            if BOX.search(words)
            else members_of(words, 0, len(words))
        )
        marks = [mark.part(start, end) for start, end in spans]
        is_prose = any(end - start > 80 for start, end in spans)
        yield Guess(min(score, LIKELY if is_prose else EXACT - 0.1), marks[:MAX_ITEMS])


def members_of(text: str, start: int, end: int) -> list[Span]:
    """Of "A, B and C"."""
    gaps = [found.span() for found in _BETWEEN_MEMBERS.finditer(text, start, end) if found["gap"]]
    edges = [start, *(edge for gap in gaps for edge in gap), end]
    spans = (stripped(text, *span, " \t*_`\"'[]") for span in zip(edges[::2], edges[1::2], strict=True))
    return [
        (first, ending.start())
        for first, last in spans
        if (ending := _AT_THE_END.search(text, first, last)) and ending.start() > first
    ]


def _from_prose(paper: Paper, column: Column) -> Iterator[Guess]:
    relevance = paper.likeliest(column)
    reads = paper.read(column.question, relevance)
    if _ASKS_FOR_NAMES.search(column.question):
        yield from (guess for read in reads if (guess := _names(paper, column, read, relevance[read.number])))
        return
    for read in reads:
        for start, end, margin in read.reading.spans(1, _LONG_SPAN_TOKENS):
            if words := read.prose.place(start, end):
                score = score_of(margin, relevance[read.number])
                yield _around(paper, column, Mark(read.number, words, words), score) or Guess(
                    score,
                    [paper.mark(read.number, span) for span in members_of(paper.passages[read.number].text, *words)],
                )


def _around(paper: Paper, column: Column, mark: Mark, score: float) -> Guess | None:
    """When the reader points into a list, the whole list is the answer."""
    for listing in paper.layout.listings:
        quotes = (item.mark.quote for item in listing.items if item.mark.passage == mark.passage)
        if listing.kind != "lines" and any(start <= mark.words[0] < end for start, end in quotes):
            return _members(paper, [listing], {}, tasks.asked_for(column.wording), score)
    return None


def _names(paper: Paper, column: Column, read: Read, relevance: float) -> Guess | None:
    """The names that the reader's best long span takes in, or nearly does. A short form stands for its name."""
    number, prose, reading = read
    asked, starts = set(words_of(column.question)), reading.places[:, 0]
    scored: dict[str, tuple[float, Mark]] = {}
    for start, end in names_in(prose.text):
        first, last = int(np.searchsorted(starts, start)), int(np.searchsorted(starts, end)) - 1
        if last < first or not (words := prose.place(start, end)):
            continue
        opens = reading.opens[max(first - _LONG_SPAN_TOKENS, 0) : last + 1]
        margin = float(opens.max() + reading.closes[first : last + _LONG_SPAN_TOKENS].max())
        mark = paper.short_forms.get(prose.text[start:end].lower(), Mark(number, words, words))
        if mark and asked.isdisjoint(words_of(paper.words(mark))):
            name = plain(paper.words(mark))
            scored[name] = max(scored.get(name, (margin, mark)), (margin, mark))
    best = max((margin for margin, _ in scored.values()), default=None)
    marks = [
        paper.mark(*mark[:2]) for margin, mark in scored.values() if best is not None and margin >= best - _CLOSE_BEHIND
    ]
    return None if best is None else Guess(score_of(best, relevance), sorted(marks))
