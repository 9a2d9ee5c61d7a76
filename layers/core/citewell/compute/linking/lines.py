"""The figures of statements and of prose, each with the words and the year that label it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise
from weakref import WeakKeyDictionary

from citewell.compute import values
from citewell.compute.figures import scale_of
from citewell.compute.frames import Frame
from citewell.compute.linking import fiscal
from citewell.compute.linking.readings import Prose, Source
from citewell.compute.linking.words import GRAMMAR, SAME, stems
from citewell.compute.programs import Cell, Quoted
from citewell.text.dates import MONTHS
from citewell.text.figures import Number, figures_in
from citewell.text.sentences import sentence_spans

MAX_ROWS = 300
YEAR = re.compile(
    r"(?<![\d,.$])(?:(?:19|20)\d\d(?:[/–-](?:(?:19|20)\d\d|\d\d(?![\d/-])))?"
    r"|(?<=FY)\d\d|(?<=FY )\d\d|(?<=\bF)\d\d)(?![\d%]|[,.]\d)",
    re.IGNORECASE,
)
_ASIDE = re.compile(r"\([^()]*\)")
_FOOTNOTE = re.compile(r"\((?:\d|[a-z]|notes? [^()]*|see [^()]*)\)|(?<=[a-z]{3})\d(?:,\d)?\b", re.IGNORECASE)
_SPACED_YEAR = re.compile(r"\b([12]) ([09]) (\d) (\d)\b")
_PART_YEAR = re.compile(r"\b(?:[123]\d[- ]weeks|(?:three|six|nine|[369])[- ]months)\b", re.IGNORECASE)
MONTH_STEMS = frozenset(stems(" ".join(name for name in MONTHS if name.isascii())))
_UNSAID = MONTH_STEMS | frozenset(
    stems(
        "year years ended fiscal fy f weeks months period "
        "thousands millions billions dollars usd us eur m k 000 rmb restated amount number"
    )
)
"""Words of a label that a question need not repeat."""


@dataclass(frozen=True)
class Label:
    words: tuple[str, ...] = ()
    core: frozenset[str] = frozenset()
    """Those that a question about it would have."""


@dataclass(frozen=True)
class Figure:
    program: Cell | Quoted
    row: Label
    section: Label
    column: Label
    year: str | None
    is_percent: bool
    name: str
    words: frozenset[str]
    scale: int = 1
    day: date | None = None
    """The date that its year is taken from."""
    above: frozenset[str] = frozenset()
    """The words of the wider sections that it is in."""
    is_part_year: bool = False


def label_words(text: str) -> list[str]:
    return [SAME.get(word, word) for word in stems(YEAR.sub(" ", text)) if word not in GRAMMAR]


def years_in(text: str) -> list[str]:
    """A span such as 2018/19 is one, written in full."""
    found = []
    for year in YEAR.findall(_SPACED_YEAR.sub(r"\1\2\3\4", text)):
        first, *second = re.split(r"\D", year if len(year) > 2 else f"20{year}")
        found.append("-".join([first, *(first[: 4 - len(end)] + end for end in second)]))
    return found


def _label(text: str, shared: frozenset[str] = frozenset()) -> Label:
    text = _FOOTNOTE.sub(" ", _SPACED_YEAR.sub(" ", text))
    is_dated = not MONTH_STEMS.isdisjoint(stems(text))
    core = {word for word in label_words(_ASIDE.sub(" ", text)) if not (is_dated and word.isdigit())}
    is_period = "ended" in text.lower() or ("ending" in text.lower() and "year" in text.lower())
    return Label(tuple(label_words(text)), frozenset(core - _UNSAID - shared - ({SAME["end"]} if is_period else set())))


_KNOWN: WeakKeyDictionary[Frame, tuple[str, list[Figure]]] = WeakKeyDictionary()


def table_figures(source: Source) -> list[Figure]:
    """None of a long list of records, whose rows have no labels of their own."""
    known = _KNOWN.get(source.frame)
    if known is None or known[0] != source.key:
        known = _KNOWN[source.frame] = source.key, list(_figures(source.key, source.frame))
    return known[1]


def _figures(key: str, frame: Frame) -> Iterator[Figure]:
    table = frame.table
    if table is None or frame.size > MAX_ROWS or not any(table.names):
        return
    columns = frame.columns[: len(table.names)]
    amounts = [[column.amounts[code] for code in column.codes.tolist()] for column in columns]
    places = [
        at
        for at, column in enumerate(columns)
        if at and any(amounts[at]) and column.kind != "date" and not re.fullmatch(r"(?i)notes?", column.name)
    ]
    if not places:
        return
    labelling = [column for column in columns[: places[0]] if column.kind != "number" or column is columns[0]]
    names = {at: columns[at].name or columns[at - 1].name for at in places}
    shared = frozenset.intersection(*(_label(name).core for name in names.values()))
    headers = {at: _label(name, shared) for at, name in names.items()}
    texts = [" ".join(column.cells[row] for column in labelling).strip() for row in range(frame.size)]
    sections = [frame.section_of(row) for row in range(frame.size)]
    row_years = _row_years(texts, sections)
    column_years = {at: set(years_in(name)) for at, name in names.items()}
    is_by_row = len(set(filter(None, row_years))) > 1 and len(set().union(*column_years.values())) < 2
    whole = set(years_in(columns[0].name))
    row_days = {str(day.year): day for text in (*sections, *texts) if (day := _day(text))}
    days, wider = {at: _day(name) for at, name in names.items()}, _wider_sections(texts, sections)
    for row, text in enumerate(texts):
        # Of labels right under each other, the last is the section's own.
        label, section = _label(text or "Total"), _label(sections[row].rstrip(": ").rpartition(": ")[2])
        section = replace(section, words=_label(sections[row]).words)
        if label.core <= {"total"} and wider[row]:
            section = Label(tuple(wider[row]), wider[row])
        for at in (at for at in places if amounts[at][row] or values.is_dash(columns[at].cells[row])):
            own = column_years[at] if any(column_years.values()) else whole
            is_of_row = is_by_row or not (len(own) == 1 or any(column_years.values()))
            year = row_years[row] if is_of_row else min(own) if len(own) == 1 else None
            is_percent = "%" in columns[at].cells[row] or "%" in names[at]
            yield Figure(
                Cell(table=key, row=row, column=at),
                label,
                section,
                headers[at],
                year,
                is_percent,
                ", ".join(filter(None, (sections[row].rstrip(":"), text, names[at]))),
                frozenset((*label.words, *section.words, *headers[at].words, *["percent"] * is_percent)),
                1 if is_percent else scale_of(frame, text, sections[row], names[at]),
                row_days.get(year or "") if is_of_row else days[at],
                wider[row],
                _PART_YEAR.search(names[at]) is not None,
            )


def _day(label: str) -> date | None:
    """One that names its fiscal year needs no date."""
    days = [] if fiscal.NAMED.search(label) else fiscal.days_in(label)
    return days[0][2] if len(days) == 1 else None


def _wider_sections(labels: list[str], sections: list[str]) -> list[frozenset[str]]:
    """A section goes on through other sections, down to the total that has its name, or to a last one that has none."""
    wider = [frozenset[str]()] * len(labels)
    cores = [_label(label).core for label in labels]
    for start in (row for row, name in enumerate(sections) if name and (not row or sections[row - 1] != name)):
        core = _label(sections[start].rstrip(": ").rpartition(": ")[2]).core
        ends = [row for row in range(start, len(labels)) if cores[row] == core | {"total"}]
        is_only = len(set(filter(None, sections))) == 1 and cores[-1] == {"total"}
        for row in range(start, ends[0] + 1 if ends else len(labels) if is_only else start):
            wider[row] |= core
    return wider


def in_fiscal_years(source: Source, question: str) -> list[Figure] | None:
    """Its figures, with their years as the question counts them. None when its file does not say how that is.

    A plain year is a date's own, unless the file gives that name to a year which ends early in the next.
    """
    figures = table_figures(source)
    latest = max((one.day for one in figures if one.day), default=None)
    is_fiscal = fiscal.NAMED.search(question) is not None
    if not latest or fiscal.days_in(question) or not (is_fiscal or (1, 7) < (latest.month, latest.day) < (3, 1)):
        return figures
    calendar = source.calendar()
    years = {day: calendar.year_of(day, latest) for day in {one.day for one in figures} if day}
    if None in years.values() or (not is_fiscal and years[latest] != latest.year - 1):
        return None if is_fiscal else figures
    return [replace(one, year=str(years[one.day])) if one.day and one.year else one for one in figures]


def _row_years(labels: list[str], sections: list[str]) -> list[str | None]:
    """Between two dated balances, the movements belong to the later one's year."""
    own = [
        next(iter(years_in(label)[-1:] or years_in(section)[-1:]), None)
        for label, section in zip(labels, sections, strict=True)
    ]
    if not any(map(years_in, labels)):
        # A dated section goes on through the sections within it.
        year = None
        return [year := each or year for each in own]
    dated = [row for row, year in enumerate(own) if year]
    for above, below in pairwise(dated):
        own[above + 1 : below] = [max(own[above] or "", own[below] or "")] * (below - above - 1)
    return own


def prose_figures(prose: Prose) -> Iterator[Figure]:
    """Those of sentences that give as many amounts as years, such as "$5 and $4 in 2019 and 2018"."""
    for start, end in sentence_spans(prose.text):
        sentence = prose.text[start:end]
        years = years_in(sentence)
        if not years or "|" in sentence:
            continue
        numbers = [
            one
            for one in figures_in(sentence)
            if isinstance(one, Number) and (one.unit or one.scale > 1 or "," in sentence[one.start : one.end])
        ]
        years = list(dict.fromkeys(years))
        if (
            len(numbers) != len(years)
            or len({number.unit for number in numbers}) != 1
            or re.search(r"(?i)\b(?:in|de)creased?\b(?! (?:from|to)\b)", sentence)
        ):
            continue
        label = Label(tuple(label_words(sentence)))
        for number, year in zip(numbers, years, strict=True):
            at = prose.start + start
            quoted = Quoted(
                file_id=prose.file_id,
                start=at + number.start,
                end=at + number.end,
                value=number.value,
                unit=number.unit,
            )
            yield Figure(quoted, label, Label(), Label(), year, number.unit == "%", year, frozenset(label.words))
