"""Reads the best passages, and finds in each the words that may answer."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from citewell.compute.linking.lines import years_in
from citewell.models.reader import Reading
from citewell.models.reader import Span as Pointed
from citewell.research.answers.fitting import fits
from citewell.research.plans.plan import Plan
from citewell.search.focus import Focus
from citewell.search.synonyms import in_another_sense, other_wordings
from citewell.text.evidence import Evidence
from citewell.text.excerpts import excerpts
from citewell.text.figures import figures_in
from citewell.text.legible import Legible
from citewell.text.respective import figure_for
from citewell.text.sentences import Span, sentence_spans, sentences_around
from citewell.text.words import key_terms, terms, with_parts
from citewell.work.budget import Budget

LEGAL_FORMS = frozenset(terms("inc incorporated corp corporation co company ltd limited plc llc lp gmbh ag sa com"))

_SPANS_TRIED = 4
_ROWS_READ = 3
_FIGURE_CHARS = 30
_NO_ANSWER = -20.0
_TITLE = re.compile(r"\b(?:title|position|role|its)\b", re.IGNORECASE)
_PRONOUN = re.compile(r"[Hh]e|[Ss]he|[Ii]t|[Tt]h(?:ey|em|is|at|ese)|him|her")
_EDGES = re.compile(r"[\s,;:.|*`“”\"-]*+(?P<words>.*?)(?:[\s,;:|*`“”\"]|(?<!\b[A-Z])\.)*$", re.DOTALL)


class Candidate(NamedTuple):
    row: int
    quote: Evidence
    words: str
    """What the reader pointed at, if anything. They are in the quote exactly, unless markup stands between them."""
    margin: float
    sentence: str
    """The one that has the words, as it was read."""
    before: str
    """The sentence before that."""
    text: str
    """All that was read."""
    asked: Plan
    """The question as it was put to this passage."""
    at: int = 0
    """Where the words start in `sentence`."""
    is_field: bool = False
    """The words are the value of a cell or a field that the question names."""
    span: Span = (0, 0)
    """Of the words, in `text`."""


def read(focus: Focus, plan: Plan, rows: Sequence[int], budget: Budget) -> list[Candidate]:
    """A few for each row, and at least one."""
    about = set(key_terms(" ".join(t.specific.written for t in focus.targets if t.specific.kind != "period")))
    plans = [as_put_to(row, plan, focus) for row in rows]
    passages = [focus.view.evidence(row) for row in rows]
    legible = [
        Legible(own[-1], focus.view.table_rows(own[-1]), _rows_to_read(focus, *own))
        for own in zip(rows, plans, passages, strict=True)
    ]
    pairs = [(own.asking, one.text) for own, one in zip(plans, legible, strict=True)]
    readings = focus.view.models.reader.read(pairs, budget)
    return [
        candidate
        for row, one, reading, own in zip(rows, legible, readings, plans, strict=True)
        for candidate in list(candidates_in(row, one, reading, own, about, is_long=focus.view.is_in_long_file(row)))
        or [Candidate(row, excerpts(one.passage)[0], "", _NO_ANSWER, "", "", one.text, own)]
    ]


def as_put_to(row: int, plan: Plan, focus: Focus) -> Plan:
    asking = focus.worded_for(row, focus.reworded(plan.asking))
    if asking == plan.asking:
        return plan
    # "The company" only stands in for a name.
    unneeded = set(key_terms(f"{plan.asking} company")) - plan.terms
    return plan.model_copy(update={"asking": asking, "terms": frozenset(key_terms(asking)) - unneeded})


def _names_a_field(name: str, plan: Plan, about: set[str]) -> bool:
    words = set(key_terms(name))
    return bool(words & plan.terms - about) and 2 * len(words & plan.terms) >= len(words)


def candidates_in(
    row: int, legible: Legible, reading: Reading, plan: Plan, about: set[str], *, is_long: bool = False
) -> Iterator[Candidate]:
    """The best span of each of the best sentences. One that only repeats the question, asks or labels is no answer."""
    passage, text, asked = legible.passage, legible.text, set(terms(plan.asking))
    asked.update(*(terms(words) for words, _ in other_wordings(plan.asking)))
    sentences, years = sentence_spans(text), set(years_in(plan.question))
    starts = reading.places[:, 0]
    own = np.array([legible.is_from_passage(at) for at in starts.tolist()], np.bool_)
    spans = []
    for number, (first, last) in enumerate(sentences):
        tokens = np.flatnonzero(own & (starts >= first) & (starts < last))
        # The reader is drawn to headings, so one counts only where the answer's type can be checked.
        is_heading = text[first:last].rstrip(".") == passage.heading and plan.type in (None, "name")
        if len(tokens) and text[last - 1] != "?" and not is_heading:
            part = Reading(text, reading.places[tokens], reading.opens[tokens], reading.closes[tokens])
            spans += [(span, number) for span in part.spans(2)]
    fields = [
        (Pointed(start, end, max(reading.margin(start, end), _NO_ANSWER)), sum(last <= start for _, last in sentences))
        for name, (start, end) in legible.fields()
        if _names_a_field(name, plan, about)
    ]
    # Asked who the president is, "Title: President and CEO" only repeats the question.
    role = plan.terms - about if plan.asking.startswith("Who ") else frozenset()
    titles = [
        at for name, at in legible.fields() if role and _TITLE.search(name) and role <= set(terms(text[slice(*at)]))
    ]
    for span, number in [*fields, *sorted(spans, key=lambda one: -one[0].margin)[:_SPANS_TRIED]]:
        edges = _EDGES.match(text, span.start, span.end)
        start, end = edges.span("words") if edges else (0, 0)
        first, last = sentences[number]
        start, end = (first + at for at in figure_for(text[first:last], (start - first, end - first), years))
        start, end = _whole_figure(text, start, end)
        place, words = legible.place(start, end), text[start:end]
        sentence = text[first:last]
        is_label = len(words.split()) == 1 and text.startswith(": ", end) and plan.type != "name"
        # A number that is a sentence by itself numbers what follows.
        is_label |= words.isdecimal() and sentence == f"{words}." and len(sentences) > number + 1
        is_label |= sentence.rstrip(".") == passage.heading and not fits(plan.type, words)
        # A form's caption may stand where a table has its value.
        is_label |= text.endswith(" is (", 0, start) and not any(map(str.isdigit, words))
        is_label |= any(at <= start < until for at, until in titles)
        is_new = " or " in plan.asking or not (asked | about | LEGAL_FORMS).issuperset(terms(words))
        is_new &= not in_another_sense(plan.terms, sentence)
        if place and is_new and not is_label and not _PRONOUN.fullmatch(words):
            exact = passage.text[place[0] : place[1]]
            before = text[slice(*sentences[number - 1])] if number else ""
            if is_long and sentence.rstrip(".,") == words and number + 1 < len(sentences):
                # A name on a line of its own heads what is said of it.
                sentence = text[first : sentences[number + 1][1]]
            words = exact if exact.split() == words.split() else words
            yield Candidate(
                row,
                quote_around(passage, *legible.with_caption(*place)),
                words,
                span.margin,
                sentence,
                before,
                text,
                plan,
                start - first,
                (span, number) in fields,
                (start, end),
            )


def _whole_figure(text: str, start: int, end: int) -> Span:
    """A number keeps its sign, its scale and its unit: "1.5" is no answer where the text has "$1.5 million"."""
    offset = max(start - _FIGURE_CHARS, 0)
    for figure in figures_in(text[offset : end + _FIGURE_CHARS]):
        if figure.start + offset < end and start < figure.end + offset:
            start, end = min(start, figure.start + offset), max(end, figure.end + offset)
    unopened = text.count(")", start, end) > text.count("(", start, end) and text[end - 1] == ")"
    return start, end - unopened


def quote_around(passage: Evidence, start: int, end: int) -> Evidence:
    parts = [(part.start - passage.start, part.end - passage.start) for part in excerpts(passage)]
    touched = [(first, last) for first, last in parts if first < end and start < last]
    # A heading is in no excerpt.
    touched = touched or [sentences_around(passage.text, start, end)]
    return passage.narrow(min(start, touched[0][0]), max(end, touched[-1][1]))


def _rows_to_read(focus: Focus, row: int, plan: Plan, passage: Evidence) -> Callable[[str], bool]:
    """The reader mixes up a table's rows, so it gets those that have the question's targets and most of its words."""
    targets = [target for target in focus.targets if not target.is_subject_at(row) or target.specific.period]
    granted = key_terms(" ".join(one.specific.written for one in focus.targets if one not in targets))
    scores = {
        line: 3 * sum(target.in_text(line) for target in targets)
        + focus.links.weight(plan.terms.difference(granted).intersection(terms(with_parts(line))))
        for start, end in passage.table_lines
        for line in passage.text[max(0, start - passage.start) : end - passage.start].splitlines()
    }
    best = sorted(scores, key=lambda line: -scores[line])
    is_telling = bool(best) and scores[best[0]] > scores[best[-1]]
    kept = [line for line in best[:_ROWS_READ] if scores[line] > scores[best[0]] - 0.2] if is_telling else best
    return set(kept[: 2 * _ROWS_READ]).__contains__
