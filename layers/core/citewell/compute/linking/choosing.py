"""The one reading of a question that its words allow, among all the tables offered, and its value."""

import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from citewell.compute.evaluation import evaluate
from citewell.compute.linking.lines import table_figures
from citewell.compute.linking.readings import Prose, Reading, Source, Unlinked
from citewell.compute.linking.records import read_records
from citewell.compute.linking.statements import read_statements
from citewell.compute.programs import Aggregate, Arithmetic, Breakdown, Program
from citewell.compute.results import Result, Unable, Used

_MAX_QUESTION_CHARS = 400
_LEAST_SCORE = 0.5
_TIE = 0.05
_CALCULATION = re.compile(
    r"\b(?:how many|number of|total|sum|average|mean|median|percent(?:age)?|share|proportion|ratio|difference|change"
    r"|highest|lowest|largest|smallest|most|least|fewest)\b",
    re.IGNORECASE,
)
_EXPLANATION = re.compile(
    r"^\W*(?:why|explain|describe|summari[sz]e|how (?:do|does|did|can|should|is|are|was|were|to))\b", re.IGNORECASE
)


class Computed(NamedTuple):
    reading: Reading
    result: Result


def compute(question: str, sources: Sequence[Source], passages: Sequence[Prose], today: date) -> Computed | None:
    """None when no table fits. Raises `Unable` when one clearly is what was asked about, and cannot answer."""
    if len(question) > _MAX_QUESTION_CHARS or (
        _EXPLANATION.match(question) and not re.search(r"(?i)\b(?:change|grow)\b", question)
    ):
        return None
    readings = [one for one in read_statements(question, sources, passages) if one.score >= _LEAST_SCORE]
    failures: list[Unlinked] = []
    for source in sources:
        is_statement = _is_statement(source)
        try:
            reading = read_records(question, source, today)
        except Unlinked as failure:
            failures += [] if is_statement else [failure]
        except Unable:
            continue
        else:
            if reading.score >= _LEAST_SCORE and not (is_statement and _adds_rows(reading.program)):
                # Every word is accounted for by the table itself, which no reading of a statement promises.
                readings.append(reading._replace(score=reading.score + (-1 if is_statement else 2)))
    readings = [one for one in readings if not _overruled(one, sources, failures)]
    if readings:
        return _best(readings, sources)
    failure = max(failures, key=lambda failure: (failure.is_certain, failure.score), default=None)
    if failure and (failure.is_certain or (failure.score >= 1 and _CALCULATION.search(question))):
        raise Unable(str(failure))
    return None


def _is_statement(source: Source) -> bool:
    """Its rows are different things, each with a name, and so are never added up."""
    frame = source.frame
    figures = table_figures(source)
    labels = [
        column
        for column in frame.columns[: len(frame.table.names) if frame.table else None]
        if column.kind in ("text", "date", "boolean")
    ]
    is_dated = len({figure.year for figure in figures} - {None}) > 1 and not any(
        column.is_years or column.kind == "date" for column in frame.columns
    )
    first = frame.columns[0]
    is_named = bool(re.fullmatch(r"[^\W\d]+(?: [^\W\d]+)?", first.name)) and not frame.scale
    return (
        bool(figures)
        and len(labels) < 2
        and first.kind == "text"
        and (not first.name or frame.scale is not None or (is_dated and not is_named))
    )


def _adds_rows(program: Program) -> bool:
    if isinstance(program, Arithmetic):
        return any(map(_adds_rows, program.of))
    return isinstance(program, Aggregate | Breakdown)


def _overruled(reading: Reading, sources: Sequence[Source], failures: list[Unlinked]) -> bool:
    """In a list of records, one cell is no answer to what its rows could not settle."""
    programs = reading.program.of if isinstance(reading.program, Arithmetic) else [reading.program]
    keys = {program.table for program in programs if program.kind == "cell"}
    for source in (source for source in sources if source.key in keys and not _is_statement(source)):
        texts = [column for column in source.frame.columns if column.kind == "text"]
        if len(texts) > 1 + bool(source.frame.table and source.frame.table.sections) or any(
            one.is_certain for one in failures
        ):
            return True
    return False


def _best(readings: list[Reading], sources: Sequence[Source]) -> Computed | None:
    frames = {source.key: source.frame for source in sources}
    top = max(reading.score for reading in readings)
    tied = sorted((reading for reading in readings if reading.score > top - _TIE), key=lambda one: -one.score)
    computed = [Computed(reading, evaluate(reading.program, frames)) for reading in tied[:8]]
    first = computed[0]
    other = next((one for one in computed if one.result.value != first.result.value), None)
    if other is None:
        return first
    if first.reading.is_look_up and first.reading.label:
        return None

    def described(one: Computed) -> str:
        paths = dict.fromkeys(frames[used.table].name for used in one.result.inputs if isinstance(used, Used))
        what = f"{one.reading.label} in {', '.join(paths)}" if one.reading.label else one.result.working
        return f"“{what}”"

    raise Unable(f"Two readings fit as well: {described(first)}, and {described(other)}. Say which is meant.")
