"""Running a program."""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from citewell.compute.aggregates import MAX_GROUPS, Numbers, aggregate, grouped, shared_unit
from citewell.compute.arithmetic import calculate
from citewell.compute.figures import cell_result
from citewell.compute.frames import Column, Frame
from citewell.compute.programs import (
    Aggregate,
    Arithmetic,
    Breakdown,
    Cell,
    Choice,
    ColumnRef,
    Constant,
    Program,
    Quoted,
    Rows,
    Select,
)
from citewell.compute.results import Group, NoRows, Result, Unable, Used
from citewell.compute.selection import comparable, described, name_of, place_of, select
from citewell.compute.values import worded

_OPS = {"distinct": "number of different values of", "min": "lowest", "max": "highest"}
_MAX_NAMED = 50


def evaluate(program: Program, frames: Mapping[str, Frame], row: int | None = None) -> Result:
    """Raises `Unable`. `row` is the one that a formula is worked out for."""
    return _Evaluation(frames, row).run(program)


class _Chosen(NamedTuple):
    frame: Frame
    rows: Numbers
    used: Used
    where: str

    def column(self, ref: ColumnRef | None) -> Column | None:
        return None if ref is None else self.frame.columns[place_of(self.frame, ref)]

    def working(self, what: str) -> str:
        of = f" of {self.frame.name}" if self.frame.name else ""
        return f"{what}{self.where}: {len(self.rows):,} of {self.used.total:,} rows{of}"


class _Evaluation:
    def __init__(self, frames: Mapping[str, Frame], row: int | None) -> None:
        self._frames = frames
        self._row = row

    def run(self, program: Program) -> Result:
        match program:
            case Constant():
                return Result(program.value, program.unit, worded(program.value))
            case Quoted():
                return Result(program.value, program.unit, worded(program.value), [program])
            case Cell():
                frame, row = self._frame(program.table), self._row if program.row is None else program.row
                return cell_result(frame, program.table, -1 if row is None else row, place_of(frame, program.column))
            case Aggregate():
                return self._aggregate(program)
            case Breakdown():
                return self._breakdown(program)
            case Select():
                return self._select(program)
            case Arithmetic():
                return self._arithmetic(program)
        return self._choice(program)

    def _frame(self, key: str) -> Frame:
        if key not in self._frames:
            raise Unable(f"There is no table {key[:110]!r}.")
        return self._frames[key]

    def _chosen(self, rows: Rows, *needed: ColumnRef | None) -> _Chosen:
        """The rows that meet the conditions and have a value in each needed column."""
        frame = self._frame(rows.table)
        holds, unknown = select(frame, rows.where)
        places = [place_of(frame, ref) for ref in needed if ref is not None]
        kept = np.logical_and.reduce([holds, *(frame.columns[place].known for place in places)])
        numbers, total = np.flatnonzero(kept), frame.size - int(np.count_nonzero(frame.is_total))
        left_out = int(np.count_nonzero(unknown | (holds & ~kept)))
        if places and holds.any() and not kept.any():
            names = " or ".join(name_of(frame, place) for place in places)
            raise Unable(f"The cell under {names} is empty or unreadable{described(frame, rows.where)}.")
        if places and not kept.any():
            raise NoRows(f"{frame.name or 'The table'} has no row{described(frame, rows.where)}.")
        used = Used(rows.table, numbers.tolist(), places[0] if places else None, total, left_out)
        return _Chosen(frame, numbers, used, described(frame, rows.where))

    def _aggregate(self, program: Aggregate) -> Result:
        chosen = self._chosen(program.rows, program.column, program.times)
        columns = chosen.column(program.column), chosen.column(program.times)
        value, unit = aggregate(chosen.frame, program.op, chosen.rows, *columns)
        return Result(value, unit, chosen.working(_named(program, chosen.frame)), [chosen.used])

    def _breakdown(self, program: Breakdown) -> Result:
        of = program.of
        chosen = self._chosen(of.rows, of.column, of.times, program.by)
        frame, columns = chosen.frame, (chosen.column(of.column), chosen.column(of.times))
        by = frame.columns[place_of(frame, program.by)]
        parts = grouped(by, chosen.rows, program.period)
        if len(parts) > MAX_GROUPS and not program.pick:
            raise Unable(f"{by.name} has {len(parts):,} different values, and a breakdown takes up to {MAX_GROUPS:,}.")
        whole, unit = aggregate(frame, of.op, chosen.rows, *columns)
        groups = [Group(label, aggregate(frame, of.op, rows, *columns).value) for label, rows in parts.items()]
        if program.pick or not (program.period or by.is_years or by.kind == "date"):
            groups.sort(key=lambda group: comparable(group.value), reverse=program.pick != "lowest")
        else:
            groups.sort(key=lambda group: group.label)
        what = f"{_named(of, frame)} by {program.period or name_of(frame, program.by)}"
        if not program.pick:
            return Result(whole, unit, chosen.working(what), [chosen.used], groups, unit)
        edge = groups[: program.limit][-1].value
        best = [group.label for at, group in enumerate(groups) if at < program.limit or group.value == edge]
        working = chosen.working(f"{program.pick} {what} ({worded(groups[0].value, unit)})")
        return Result(_listed(best), None, working, [chosen.used], groups[:MAX_GROUPS], unit, _several(best))

    def _select(self, program: Select) -> Result:
        chosen = self._chosen(program.rows, *([] if program.shift else [program.column]), program.order_by)
        frame, rows, what = chosen.frame, chosen.rows.tolist(), name_of(chosen.frame, program.column)
        if order := chosen.column(program.order_by):
            shared_unit(frame, order, chosen.rows)
            keys: list[Any] = list(map(comparable, order.values))
            key_of = dict(zip(rows, map(keys.__getitem__, order.codes[chosen.rows].tolist()), strict=True))
            rows.sort(key=key_of.__getitem__, reverse=program.descending)
            if program.limit and program.limit < len(rows):
                edge = key_of[rows[program.limit - 1]]
                rows = rows[: program.limit] + [row for row in rows[program.limit :] if key_of[row] == edge]
            ends = ("earliest", "latest") if order.kind == "date" or order.is_years else ("lowest", "highest")
            what += f" with the {ends[program.descending]} {order.name} ({order.cells[rows[0]]})"
        elif program.limit:
            rows = (rows[::-1] if program.descending else rows)[: program.limit]
            what += f" in the {'last' if program.descending else 'first'} row"
        if program.shift:
            rows = [row + program.shift for row in rows if 0 <= row + program.shift < frame.size]
            what += f" in the row {'after' if program.shift > 0 else 'before'} that"
        if not rows:
            raise Unable(f"{frame.name or 'The table'} has no such row.")
        place = place_of(frame, program.column)
        column, used = frame.columns[place], chosen.used._replace(rows=rows, column=place)
        texts = list(dict.fromkeys(column.cells[row] for row in rows))
        if len(texts) > 1:
            return Result(_listed(texts), None, chosen.working(what), [used], items=texts)
        cell = cell_result(frame, program.rows.table, rows[0], place) if column.kind != "text" else Result(texts[0])
        return replace(cell, working=chosen.working(what), inputs=[used])

    def _arithmetic(self, program: Arithmetic) -> Result:
        parts = [self.run(each) for each in program.of]
        scales = {part.scale for part in parts if part.inputs}
        scale = scales.pop() if len(scales) == 1 else 1
        shown, asides = [], []
        for each, part in zip(program.of, parts, strict=True):
            figure = (
                _figure(part.value / scale if part.inputs else part.value) if isinstance(part.value, Decimal) else ""
            )
            is_nested = isinstance(each, Arithmetic) and part.scale == scale and "; " not in part.working
            shown.append(f"({part.working})" if is_nested else figure)
            if not is_nested and not isinstance(each, Cell | Constant | Quoted):
                asides.append(f"{figure or worded(part.value)} is {part.working}")
        result = calculate(program.op, parts, shown, scale)
        return replace(result, working="; ".join([result.working, *asides]))

    def _choice(self, program: Choice) -> Result:
        parts = {label: self.run(each) for label, each in program.among.items()}
        if (
            len({type(part.value) for part in parts.values()}) > 1
            or len({part.unit for part in parts.values()} - {None}) > 1
        ):
            raise Unable("The values to compare are not of one kind or unit.")
        edge = (max if program.pick == "highest" else min)(comparable(part.value) for part in parts.values())
        best = [label for label, part in parts.items() if comparable(part.value) == edge]
        what: str = program.pick
        if program.than is not None:
            sign, what = (1, "over") if program.pick == "highest" else (-1, "under")
            numbers = {label: part.value for label, part in parts.items() if isinstance(part.value, Decimal)}
            best = [label for label, number in numbers.items() if sign * number > sign * program.than] or ["none"]
            what = f"those {what} {worded(program.than)}"
        listed = ", ".join(f"{label} ({worded(part.value, part.unit)})" for label, part in parts.items())
        groups = [Group(label, part.value) for label, part in parts.items()]
        inputs = [each for part in parts.values() for each in part.inputs]
        unit = next(iter(parts.values())).unit
        return Result(_listed(best), None, f"{what} of {listed}", inputs, groups, unit, _several(best))


def _named(program: Aggregate, frame: Frame) -> str:
    if program.op == "count" or program.column is None:
        return "count of rows"
    names = " × ".join(name_of(frame, ref) for ref in (program.column, program.times) if ref is not None)
    return f"{_OPS.get(program.op, f'{program.op} of')} {names}"


def _figure(number: Decimal) -> str:
    """With the digits that its file has."""
    digits = f"{abs(number).normalize():,f}" if abs(number) == round(abs(number), 6) else worded(abs(number))
    return f"(−{digits})" if number < 0 else digits


def _listed(labels: list[str]) -> str:
    more = f" and {len(labels) - _MAX_NAMED:,} more" if len(labels) > _MAX_NAMED else ""
    return "; ".join(labels[:_MAX_NAMED]) + more


def _several(labels: list[str]) -> list[str] | None:
    return labels if len(labels) > 1 else None
