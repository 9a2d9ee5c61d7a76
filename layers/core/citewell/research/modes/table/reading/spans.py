"""Guesses at a cell that is one stretch of the file: a text, a number, a date or a duration."""

import math
import re
from collections.abc import Iterator
from itertools import islice

from citewell.research.answers.fitting import COUNTED
from citewell.research.modes import weights
from citewell.research.modes.standard.reading import candidates_in
from citewell.research.modes.table.reading.labels import EXACT, spoken, words_of
from citewell.research.modes.table.reading.layout import Field, stripped
from citewell.research.modes.table.reading.paper import Guess, Paper, Read
from citewell.research.modes.table.reading.typed import PARSED, Typed, values_in
from citewell.research.plans.columns import Column
from citewell.research.plans.planner import make_plan
from citewell.text.facts import OPENING_CHARS, facts_of, names_the_own_date
from citewell.text.proper_names import names_in
from citewell.text.sentences import Span, sentence_spans
from citewell.text.words import key_terms

UNSTATED = re.compile(
    r"(?:n/?a|tb[acd]|unknown|not (?:known|stated|given|set|applicable)|to be \w+|null|[\W_]*)\W*", re.I
)
"""A field with such a value says that the file has none."""
TICKED = re.compile(r"(?:[☑☒]|\[[xX]\])\s*([^☐☑☒|\[\n]*[^☐☑☒|\[\s,;])")
BOX = re.compile(r"[☐☑☒]|\[[ xX]\]")

_OWN_DATE = 1.5
_HAPPENED = re.compile(
    r"\b(?:when|date) (?:did|was|is) (?:it|th(?:e|is) \w+)(?: (?:happen|occur|take place|held|written|dated))?\W*$"
)
_COUNTS = re.compile(r"\bhow many (\w+)", re.IGNORECASE)
_LEADING = re.compile(r"(\w+)(?:['’]s)?\s+")
_SHORT_VALUE_CHARS, _SHORT_VALUE_WORDS = 60, 5
_A_WHOLE_SENTENCE = 0.3
_PASSAGES, _SENTENCES = 10, 4
_BEFORE_A_DURATION = re.compile(
    r"\b(?:(?P<span>(?:for|lasted) (?:\w+ ){0,3})|(?:every|each|within|after|than|up to) )\W?$", re.IGNORECASE
)
_REGION = re.compile(r"(?:the )?(?:state|commonwealth|province) of\s+", re.IGNORECASE)
_PER = re.compile(
    r"\b(annual|(?:year|quarter|month|week)(?=ly))|\b(?:per|a|each) (annum|year|quarter|month|week)\b", re.I
)
_OF_A_WHOLE = re.compile(r"\d (?:out )?of (?:\w+ )?$")


def guesses(paper: Paper, column: Column) -> Iterator[Guess]:
    labelled = list(from_fields(paper, column))
    yield from labelled
    if any(guess.score >= EXACT for guess in labelled):
        return
    if column.type == "date":
        yield from _own_date(paper, column)
    yield from _typed(paper, column) if column.type in PARSED else worded(paper, column)


def from_fields(paper: Paper, column: Column) -> Iterator[Guess]:
    found = [
        (field, guess) for score, field in paper.fields(column) if (guess := _of_field(paper, column, field, score))
    ]
    for field, guess in found[:20]:
        # Such a label heads a column of many things, and none of them is the file's.
        values = {
            other.value or paper.words(other.marks[0])
            for twin, other in found
            if twin.label == field.label and other.marks
        }
        yield (
            guess
            if len(values) < 2
            else guess._replace(score=0.2 if len(values) == 2 and field.place != "column" else -1)
        )


def _of_field(paper: Paper, column: Column, field: Field, score: float) -> Guess | None:
    mark, words = field.mark, paper.words(field.mark)
    if UNSTATED.fullmatch(words):
        return Guess(score, [])
    # What stands under a heading need not be its value.
    is_prose = len(words) > _SHORT_VALUE_CHARS
    if column.type in PARSED:
        typed = values_in(column, words, paper.context(mark.passage, field.label))
        if not typed or (is_prose and (field.place == "below" or typed[0].start > 12)):
            return None
        first = typed[0]
        return Guess(
            score, [mark.part(first.start, first.end)] if first.value is not None else [], first.value, first.unit
        )
    if BOX.search(words):
        return Guess(score, [mark.part(*ticked.span(1))] if (ticked := TICKED.search(words)) else [])
    sentence = stripped(words, *sentence_spans(words)[0]) if is_prose else (0, len(words))
    if field.place == "below" and (is_prose or (words.endswith(".") and len(words.split()) > _SHORT_VALUE_WORDS)):
        # The reader may find the very words in that sentence.
        return Guess(min(score, _A_WHOLE_SENTENCE), [mark.part(*sentence)])
    return Guess(score, [mark.part(*sentence)])


def _own_date(paper: Paper, column: Column) -> Iterator[Guess]:
    """A letter's date has no label, and a report's is not called what the column calls it."""
    if not (names_the_own_date(spoken(column.name)) or _HAPPENED.search(column.question.lower())):
        return
    passages = [passage for passage in paper.passages[:12] if passage.start < OPENING_CHARS]
    own = facts_of("", passages[0].title, "\n\n".join(passage.text for passage in passages)).date if passages else None
    for number, passage in enumerate(passages if own else ()):
        for one in values_in(column, passage.text, paper.context(number)):
            if one.value == own:
                yield Guess(_OWN_DATE, [paper.mark(number, (one.start, one.end))], own)
                return


def _typed(paper: Paper, column: Column) -> Iterator[Guess]:
    """The reranker chooses among the sentences that have a value of the type, and the reader among their values."""

    def has_one(number: int, text: str) -> bool:
        return bool(values_in(column, text, paper.context(number)))

    holders = (n for n in paper.ranked(column) if has_one(n, paper.passages[n].text))
    numbers = dict.fromkeys([*islice(holders, _PASSAGES), *paper.opening])
    sentences = paper.sentences(column.question, numbers, _SENTENCES, has_one)
    everything = {one.value for n in numbers for one in values_in(column, paper.passages[n].text, paper.context(n))}
    for number, prose, reading in paper.read(column.question, dict.fromkeys(mark.passage for mark in sentences)):
        typed, spans = values_in(column, prose.text, paper.context(number)), reading.spans(3)
        for one in typed:
            words = prose.place(one.start, one.end)
            within = (m for m in sentences if words and m.passage == number and m.quote[0] <= words[0] < m.quote[1])
            if words and (sentence := next(within, None)):
                # The reader often takes a few words more, as in "for a period of two years".
                around = (span.margin - 1 for span in spans if _first_in(typed, span[:2]) is one)
                margin = max([reading.margin(one.start, one.end), *around]) - _misfit(column, one, prose.text)
                # The more values a file has of the type, the likelier it is that a wrong one sounds right.
                signals = {"margin": margin, "relevance": sentences[sentence], "values": math.log(len(everything) or 1)}
                score = weights.odds(weights.VALUE, signals)
                yield Guess(score, [paper.mark(number, words)] if one.value is not None else [], one.value, one.unit)


def _periods(text: str) -> set[str]:
    return {
        (one[1] or one[2]).lower().replace("annual", "year").replace("annum", "year") for one in _PER.finditer(text)
    }


def _first_in(typed: list[Typed], span: Span) -> Typed | None:
    return next((one for one in typed if one.start < span[1] and span[0] < one.end), None)


def _misfit(column: Column, one: Typed, text: str) -> float:
    """In the reader's logits. "How many customers" is not answered by a price, or by a count of something else."""
    if column.type == "duration":
        # "Every minute" and "within a day" do not say how long anything lasts, as "for a day" does.
        before = _BEFORE_A_DURATION.search(text[max(one.start - 40, 0) : one.start])
        return 0 if not before or before[0].strip().lower() in column.question.lower() else -2 if before["span"] else 4
    if column.type == "number" and (asked_per := _periods(column.question)):
        # A monthly fee is no annual one.
        near = _periods(re.split(r"[.;]\s", text[max(one.start - 50, 0) : one.start])[-1])
        if (stated := _periods(text[one.end : one.end + 16]) or near) and stated.isdisjoint(asked_per):
            return 40
    if column.type != "number" or not (counts := _COUNTS.search(column.question)):
        return 0
    asked, counted = set(words_of(column.wording)), COUNTED.match(text, one.end)
    if _OF_A_WHOLE.search(text[max(one.start - 20, 0) : one.start]):
        return 10
    if one.unit:
        return (
            0
            if not asked.isdisjoint(key_terms(text[one.start : one.end])) or one.unit.startswith(counts[1][:3])
            else 20
        )
    return 0 if not counted else 4 if asked.isdisjoint(key_terms(counted[1])) else -3


def worded(paper: Paper, column: Column) -> Iterator[Guess]:
    """From the same candidates as a short answer, among which there is no heading, label or echo of the question."""
    relevance, plan = paper.likeliest(column), make_plan(column.question)
    for read in paper.read(column.question, relevance):
        for one in candidates_in(read.number, read.prose, read.reading, plan, set()):
            if words := read.prose.place(*_whole(read, column, one.span)):
                mark = paper.mark(read.number, words)
                name = paper.short_forms.get(paper.words(mark).lower().removeprefix("the ")) if one.margin > 0 else None
                yield Guess(score_of(one.margin, relevance[read.number]), [paper.mark(*name[:2]) if name else mark])


def _whole(read: Read, column: Column, span: Span) -> Span:
    """With all of a name that it cuts, and without the question's own words: "York" for "the city of York"."""
    text, (start, end), asked = read.prose.text, span, set(words_of(column.question))
    for name in names_in(text):
        if name[0] < end and start < name[1]:
            start, end = min(start, name[0]), max(end, name[1])
    at = start
    while (word := _LEADING.match(text, at, end)) and asked.issuperset(key_terms(word[1])):
        at = word.end()
        start = at if word[1].lower() == "of" else start
    start, end = stripped(text, start, end, ' ,;:“”"')
    # So that "State of Ohio", "Ohio law" and "Ohio" are one value to a filter.
    if (region := _REGION.match(text, start, end)) and text[region.end() : region.end() + 1].isupper():
        start = region.end()
    rest, _, last = text[start:end].rpartition(" ")
    is_asked = last.islower() and key_terms(last) and asked.issuperset(key_terms(last))
    return start, start + len(rest) if is_asked and rest.istitle() else end


def score_of(margin: float, relevance: float) -> float:
    """From the reader's margin and the reranker's logit."""
    return weights.odds(weights.WORDS, {"margin": margin, "relevance": relevance})
