"""The one reading of a question that its words allow, among all the tables offered, and its value."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from citewell.compute.evaluation import evaluate
from citewell.compute.frames import Frame
from citewell.compute.linking import doubts, fiscal
from citewell.compute.linking.lines import in_fiscal_years, table_figures, years_in
from citewell.compute.linking.readings import Prose, Reading, Source, Unlinked
from citewell.compute.linking.records import read_records
from citewell.compute.linking.statements import read_statements
from citewell.compute.programs import Cell, Program, Select
from citewell.compute.results import NoRows, Result, Unable, Used
from citewell.compute.values import stated_scale

_MAX_QUESTION_CHARS = 400
_LEAST_SCORE = 0.6
_CLEAR_FROM = 2
_OF_RECORDS = 2
"""What a reading of records is worth beyond its words: the table itself accounts for every one of them."""
_OF_MAIN = 1
_MAX_TIED = 8
_TIE = 0.05
_CALCULATION = re.compile(
    r"\b(?:how many|number of|total|sum|average|mean|median|percent(?:age)?|share|proportion|ratio|difference|change"
    r"|highest|lowest|largest|smallest|biggest|most|least|fewest)\b",
    re.IGNORECASE,
)
_RELATIVE = re.compile(
    r"(?i)\b(?:first|last|next|previous|before|after|same|only|other|than|top|(?:tall|long|short|old|young)e(?:r|st))\b"
)
_MOVED = r"\b(?:(?:in|de)crease|chang|differ|gr[eo]w|rose|fell|up|down)"
_RESULTS = {
    r"\b(?:change|difference) (?:in|of|for|from|between)\b": _MOVED,
    r"\baverage\b": r"\b(?:averag|mean|typical|usual|about|around|per\b)",
    r"\bsum of\b": r"\b(?:sum|total|combined|together)",
    r"\b(?:percentage|proportion) (?:of|change)\b": r"%|per ?cent|half|third|quarter|fifth|\bout of\b",
    r"\bratio of\b.*\bto\b": r"\bratio|\btimes\b|\d ?: ?\d",
}
_EXPLANATION = re.compile(
    r"^\W*(?:why|explain|describe|summari[sz]e"
    r"|how (?:do|does|did|can|should|is|are|was|were|to))\b(?!.*\b(?:change|grow)\b)",
    re.IGNORECASE,
)


class Declined(Exception):
    """These tables seem to be what was asked about, and cannot answer. The message says why."""

    def __init__(self, cause: str, tables: Iterable[str], *, is_clear: bool = True) -> None:
        super().__init__(cause)
        self.tables = list(tables)
        self.is_clear = is_clear


def is_calculation(question: str) -> bool:
    return _CALCULATION.search(question) is not None


def spans_rows(question: str) -> bool:
    """Whether one row could not answer it, without the others to count or to compare with."""
    return is_calculation(question) or _RELATIVE.search(question) is not None


def lacks_the_result(question: str, quote: str) -> bool:
    """Whether the question asks for arithmetic, and the quote gives at most the figures that it is done on."""
    if re.search(r"(?i)\b(?:total|sum|combined|average)\b", question) and len(years_in(question)) > 1:
        return True
    # A change between two years is stated with the later one.
    if is_calculation(question) and len(years := years_in(question)) > 1 and max(years) not in years_in(quote):
        return True
    return any(
        re.search(asks, question, re.IGNORECASE) and not re.search(states, quote, re.IGNORECASE)
        for asks, states in _RESULTS.items()
    )


class Computed(NamedTuple):
    reading: Reading
    result: Result


def compute(question: str, sources: Sequence[Source], passages: Sequence[Prose], today: date) -> Computed | None:
    """None when no table fits. Raises `Declined` when one seems to be what was asked about, and cannot answer."""
    if len(question) > _MAX_QUESTION_CHARS or _EXPLANATION.match(question):
        return None
    frames = {source.key: source.frame for source in sources}
    found: list[Computed] = []
    failures: dict[str, Unlinked] = {}
    for source in sources:
        try:
            computed = _of_records(question, source, today)
            # Among several tables, none is taken for one that the question names in a word of its own.
            if computed and not (computed.reading.label and len(sources) > 1):
                found.append(computed)
        except Unlinked as failure:
            # A table in a document is one of many places where a fact may be.
            failure.is_certain &= source.is_whole or is_calculation(question)
            failures[source.key] = failure
    # In a list of records, one cell is no answer to what its rows could not settle.
    lines = [source for source in sources if _labels(source.frame) < 2 or _is_statement(source)]
    readings = read_statements(question, lines, []) or read_statements(question, lines, passages)
    main = {source.key for source in sources if source.is_main}
    readings = [
        one._replace(score=one.score + _OF_MAIN * (main >= set(_tables(one.program) or [""]))) for one in readings
    ]
    best = max((reading.score for reading in readings), default=0)
    for reading in [one for one in readings if one.score > max(_LEAST_SCORE, best - _TIE)][:_MAX_TIED]:
        signs = doubts.of_statements(question, reading.program, lines)
        try:
            found.append(Computed(reading._replace(doubts=signs), evaluate(reading.program, frames)))
        except Unable as unable:
            failures |= {key: Unlinked(str(unable), reading.score, is_certain=True) for key in _tables(reading.program)}
    key = max(failures, key=lambda key: (failures[key].is_certain, failures[key].score), default=None)
    if found and not (
        key and failures[key].is_certain and failures[key].score > max(one.reading.score for one in found) + _OF_RECORDS
    ):
        return _only(found, frames)
    if key and (failures[key].is_certain or (failures[key].score >= 1 and is_calculation(question))):
        raise Declined(
            str(failures[key]), [key], is_clear=failures[key].is_certain or failures[key].score >= _CLEAR_FROM
        )
    return None


def against_its_dates(question: str, source: Source) -> str | None:
    """Why the year in a column's date cannot be taken for the fiscal year that is asked about, if it cannot."""
    if not fiscal.NAMED.search(question) or (figures := in_fiscal_years(source, question)) == table_figures(source):
        return None
    day = max(one.day for one in table_figures(source) if one.day)
    if figures is None:
        years = f"fiscal {day.year} or fiscal {day.year - 1}"
        return f"{source.frame.name} does not say whether the year that ends on {day} is {years}. Ask by its last day."
    year = source.calendar().year_of(day, day)
    return f"No one figure in {source.frame.name} fits. There, {day} is in fiscal {year}."


def _of_records(question: str, source: Source, today: date) -> Computed | None:
    """A statement's lines may be ranked, and are never added up."""
    is_statement = _is_statement(source)
    if not any(column.name for column in source.frame.columns[:2]):
        return None
    if is_statement and not re.match(r"(?i)\W*(?:which|who)\b", question):
        return None
    try:
        reading = read_records(question, source, today)
        is_ranking = isinstance(reading.program, Select) and reading.program.order_by is not None
        if not reading.score or (is_statement and not is_ranking):
            return None
    except (Unlinked, Unable) as failure:
        if is_statement:
            return None
        raise failure if isinstance(failure, Unlinked) else Unlinked(str(failure), _CLEAR_FROM) from None
    try:
        result = evaluate(reading.program, {source.key: source.frame})
    except Unable as unable:
        raise Unlinked(str(unable), reading.score, is_certain=not isinstance(unable, NoRows)) from None
    is_either = _labels(source.frame) < 2 and any(years_in(column.name) for column in source.frame.columns)
    return Computed(reading._replace(score=reading.score + (-1 if is_statement or is_either else _OF_RECORDS)), result)


def _labels(frame: Frame) -> int:
    """How many of its own columns are not of figures."""
    own = frame.columns[: len(frame.table.names) if frame.table else None]
    return sum(column.kind != "number" and any(column.cells) for column in own)


def _is_statement(source: Source) -> bool:
    """Its rows are different things, each with a name, where those of a list of records are alike."""
    frame, figures = source.frame, table_figures(source)
    first = frame.columns[0]
    if not figures or first.kind != "text":
        return False
    is_dated = sum(bool(years_in(column.name)) for column in frame.columns[1:]) > 1
    has_sections = bool(frame.table and frame.table.sections)
    is_named = bool(re.fullmatch(r"[^\W\d]+(?: [^\W\d]+)?", first.name))
    is_scaled = frame.scale is not None and not is_named
    if _labels(frame) > 1:
        return (is_dated or is_scaled) and (has_sections or not is_named)
    has_totals = int(frame.is_total.sum()) > 1
    return (
        is_scaled
        or (is_dated and (has_totals or not is_named))
        or (not first.name and bool(has_sections or has_totals or stated_scale(frame.columns[-1].name)))
    )


def _tables(program: Program) -> list[str]:
    return [cell.table for cell in doubts.inputs_of(program) if isinstance(cell, Cell)]


def _only(found: list[Computed], frames: Mapping[str, Frame]) -> Computed | None:
    """The best, unless another as good gives another value. Then passages may still tell which file is in force."""
    first = max(found, key=lambda one: one.reading.score)
    tied = (one for one in found if one.reading.score > first.reading.score - _TIE)
    other = next((one for one in tied if one.result.value != first.result.value), None)
    if other is None:
        return first
    keys = [[used.table for used in one.result.inputs if isinstance(used, Used)] for one in (first, other)]
    paths = [", ".join(dict.fromkeys(frames[key].name for key in own)) for own in keys]
    if first.reading.is_look_up:
        return None
    one, two = (
        f"{each.reading.label} in {path}" if each.reading.label else each.result.working
        for each, path in zip((first, other), paths, strict=True)
    )
    raise Declined(f"Two readings fit as well: “{one}”, and “{two}”. Say which is meant.", keys[0] + keys[1])
