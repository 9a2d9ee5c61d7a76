"""A language model reads the schemas of tables, and writes a program. Citewell runs it over every row."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from pydantic import ValidationError

from citewell.compute.evaluation import evaluate
from citewell.compute.frames import Frame
from citewell.compute.linking.choosing import Computed
from citewell.compute.linking.readings import Reading, Source
from citewell.compute.programs import PROGRAM, Arithmetic, Cell, Choice, Constant, Program, Quoted, Select
from citewell.compute.results import Unable, Used
from citewell.models.prompting import fence, instructions, tokens
from citewell.research.plans.plan import Plan
from citewell.search.tables import Tables, key_parts
from citewell.text.figures import Number, figures_in
from citewell.text.words import key_terms
from citewell.work.budget import Budget

if TYPE_CHECKING:
    from citewell.models.chat import Chat

_INSTRUCTIONS = instructions(__file__, "program.txt")
_MAX_TABLES = 8
_MOST_SECONDS = 120
_ALL_ROWS_UP_TO, _FIRST_ROWS = 40, 3
_VALUES_SHOWN = 12
_MAX_COLUMNS, _CELL_CHARS = 60, 80
_EVERYDAY_NUMBERS = frozenset(map(Decimal, (1, 2, 4, 7, 12, 24, 52, 60, 100, 365, 1000)))


def program_for(plan: Plan, sources: Sequence[Source], tables: Tables, chat: "Chat", budget: Budget) -> Computed | None:
    """`None` when the reply is no program, or one that cannot be run. Its inputs have the sources' own keys."""
    asked = f"Today is {plan.today}.\n{fence('question', plan.question)}"
    room, shown = chat.room(_INSTRUCTIONS, asked), ""
    keys: dict[str, str] = {}
    for source in sources[:_MAX_TABLES]:
        schema = fence("source", _schema(source, tables), name := f"T{len(keys) + 1}")
        if tokens(shown + schema) <= room and not _is_flagged(source, tables):
            shown, keys[name] = shown + schema, source.key
    if not keys:
        return None
    reply = chat.complete(_INSTRUCTIONS, shown + asked, budget, seconds=min(budget.remaining() / 2, _MOST_SECONDS))
    written = reply[reply.find("{") : reply.rfind("}") + 1]
    for name, key in keys.items():
        written = re.sub(rf'("table"\s*:\s*)"{name}"', rf'\g<1>"{key}"', written)
    try:
        program = PROGRAM.validate_json(written)
        if not all(_is_founded(node, plan.question, shown) for node in _nodes(program)):
            return None
        result = evaluate(program, {source.key: source.frame for source in sources if source.key in keys.values()})
    except (ValidationError, Unable, ArithmeticError):
        return None
    is_from_rows = any(isinstance(one, Used) for one in result.inputs)
    return Computed(Reading(program, 0, isinstance(program, Cell | Select)), result) if is_from_rows else None


def _schema(source: Source, tables: Tables) -> str:
    frame, columns = source.frame, source.frame.columns[:_MAX_COLUMNS]
    start = frame.table.starts[0] if frame.table else 0
    place = tables.quote(key_parts(source.key)[0], start, start, 0)
    lines = [f"{place.path}: {place.sheet or place.section or place.title}. {frame.size:,} rows.", "Columns:"]
    for number, column in enumerate(columns):
        is_listed = column.kind == "text" and frame.size > _ALL_ROWS_UP_TO and len(column.texts) <= _VALUES_SHOWN
        values = ": " + " | ".join(text[:_CELL_CHARS] for text in column.texts) if is_listed else ""
        lines.append(f"{number}. {column.name} ({column.kind}{f', {column.unit}' if column.unit else ''}){values}")
    rows = (f"Row {row}: " + " | ".join(column.cells[row][:_CELL_CHARS] for column in columns) for row in _rows(frame))
    return "\n".join([*lines, *rows])


def _rows(frame: Frame) -> range:
    return range(frame.size if frame.size <= _ALL_ROWS_UP_TO else _FIRST_ROWS)


def _is_flagged(source: Source, tables: Tables) -> bool:
    """The injection scan flagged a row whose cells the schema would show."""
    frame, rows = source.frame, set(_rows(source.frame))
    for column in frame.columns[:_MAX_COLUMNS]:
        rows.update(map(column.cells.index, column.texts) if len(column.texts) <= _VALUES_SHOWN else ())
    starts = [frame.table.starts[row] for row in rows] if frame.table else []
    return any(tables.quote(key_parts(source.key)[0], start, start, 0).flagged for start in starts)


def _nodes(program: Program) -> Iterator[Program]:
    yield program
    parts = (
        program.of if isinstance(program, Arithmetic) else program.among.values() if isinstance(program, Choice) else ()
    )
    for part in parts:
        yield from _nodes(part)


def _is_founded(node: Program, question: str, shown: str) -> bool:
    """A model may bring no figure and no label of its own."""
    match node:
        case Constant():
            asked = [figure.value for figure in figures_in(question) if isinstance(figure, Number)]
            shares = {share for value in asked for share in (value / 100, 1 + value / 100, 1 - value / 100)}
            return node.value in {*_EVERYDAY_NUMBERS, *asked, *shares}
        case Choice():
            return set(key_terms(" ".join(node.among))) <= set(key_terms(f"{question} {shown}"))
    return not isinstance(node, Quoted)
