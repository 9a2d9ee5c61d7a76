"""The answer to a question across files: worked out from a table's rows, with each file's quote."""

from collections import defaultdict
from collections.abc import Sequence
from math import prod
from typing import Any

from citewell import shapes
from citewell.research.answers.computed import MAX_QUOTED_INPUTS, Computed
from citewell.research.answers.findings import Draft, Findings
from citewell.research.modes.table.conditions import Entry, columns_in, find_column, row_test
from citewell.research.modes.table.planning import Workload
from citewell.research.modes.table.querying import groups_of, result_of, sifted
from citewell.research.modes.table.values import comparable, marked, worded
from citewell.research.modes.table.writing import corrected_rows, counted, evidence_of, plain
from citewell.research.plans.plan import Across
from citewell.research.plans.things import singular
from citewell.text.evidence import Evidence

_LINES, _NAMED = 300, 10
_OPS = {"min": "lowest", "max": "highest"}

Parts = list[str | Evidence]


def answer(across: Across, findings: Findings) -> Draft:
    load = Workload.model_validate(findings.notes)
    if load.files_left:
        left = f"Time ran short, with {counted(load.files_left, 'file')} left to read. Ask again to go on from here."
        return Draft(parts=[f"Not worked out yet. {left}"], writer="extractive", is_unable=True)
    return _Answer(across, findings, load).draft()


class _Answer:
    def __init__(self, across: Across, findings: Findings, load: Workload) -> None:
        self._across, self._load, self._columns = across, load, load.columns
        self._unready = findings.coverage.files_unavailable if findings.coverage else 0
        self._rows = corrected_rows(findings, load)
        self._at, self._by = (
            None if name is None else find_column(load.columns, name, "") for name in (across.column, across.group_by)
        )
        filtered, needed = (
            columns_in(across.filter, load.columns),
            {at for at in (self._at, self._by) if at is not None},
        )
        self._shown = [at for at in range(len(load.columns)) if at in filtered | needed]
        holds = row_test(across.filter, load.columns)
        entries = [Entry.of(file_id, row, row["file"]) for file_id, row in self._rows.items()]
        self._used, self._unknown, self._doubtful = sifted(
            entries, lambda one: holds(self._comparable(one)), filtered, needed
        )
        self._others = [entry for entry in entries if holds(self._comparable(entry)) is False]

    def draft(self) -> Draft:
        names = " or ".join(self._columns[at].name for at in self._shown)
        if not (self._used or self._others):
            cause = f"No {names} could be read in {self._things(len(self._rows))}."
            advice = "Build a table with a column in the files' own words, or set the cells by hand."
            return Draft(parts=[plain(f"Not worked out. {cause} {advice}")], writer="extractive", is_unable=True)
        value, unit, shown, groups, listed = self._result()
        # When none matches, the others are the evidence.
        lines = [self._line(entry) for entry in (listed or self._others)[:_LINES]]
        quotes = [part for line in lines for part in line if isinstance(part, Evidence)]
        cells = [self._cell(entry, at) for entry in listed or self._others for at in self._shown]
        counts = {"used": len(self._used), "total": len(self._rows), "unknown": len(self._unknown)}
        computed = Computed(
            value=value,
            unit=unit,
            shown=shown,
            working=self._working(),
            quotes=quotes[:MAX_QUOTED_INPUTS],
            rows=shapes.RowCounts(**counts, doubtful=self._doubtful),
            groups=[shapes.ComputedGroup(label=label, value=own) for label, own in groups] if groups else None,
            confidence=prod(cell["confidence"] for cell in cells if cell),
        )
        parts: Parts = [
            plain(shown),
            *quotes[:1],
            f"\n\nWorking: {plain(computed.working)}.",
            *self._notes(names),
            "\n",
        ]
        parts += [part for line in lines for part in line]
        if (more := len(listed or self._others) - _LINES) > 0:
            parts.append(f"\n- and {more:,} more, in the run's table")
        if doubted := [entry for entry in self._others if listed and not set(entry.doubts).isdisjoint(self._shown)]:
            parts += [
                "\n\nLeft out, on a doubtful cell:",
                *(p for entry in doubted[:_NAMED] for p in self._line(entry)),
            ]
        return Draft(parts=parts, writer="extractive", computed=computed, confidence=computed.confidence)

    def _result(self) -> tuple[Any, str | None, str, list[tuple[str, Any]] | None, list[Entry]]:
        """The value, its unit, both in words, the groups, and the rows to list."""
        across, used = self._across, self._used
        of_all = f"{len(used):,} of {self._things(len(self._rows))}"
        if across.op == "list":
            return self._named(used) or "none", None, f"{of_all}: {self._named(used) or 'none'}", None, used
        if self._at is None and self._by is None:
            return len(used), None, of_all, None, used
        if not used:
            return None, None, of_all, None, used
        parts = {"": used}
        if self._by is not None:
            column = self._columns[self._by]
            parts = {worded(column.form, one): own for one, own in groups_of(column, self._by, used)}
        found = [(label, *one) for label, own in parts.items() for one in self._by_unit(own)]
        listed = [entry for *_, own in found for entry in own]
        if len(found) == 1 and self._by is None:
            _, value, unit, shown, _ = found[0]
            return value, None if across.names_the_file else unit, shown, None, listed
        is_mixed = len({unit for _, _, unit, _, _ in found}) > 1
        groups = [
            (f"{label} {(unit or 'no unit') if is_mixed else ''}".strip(), value) for label, value, unit, *_ in found
        ]
        shown = ("; " if self._by is not None else " and ").join(
            f"{label}{': ' * bool(label)}{one}" for label, _, _, one, _ in found
        )
        return len(used) if self._at is None else None, None, shown, groups, listed

    def _by_unit(self, rows: list[Entry]) -> list[tuple[Any, str | None, str, list[Entry]]]:
        """Amounts in different units are worked out apart."""
        at, op = self._at, self._across.op
        if at is None or op == "list":
            return [(len(rows), None, f"{len(rows):,}", rows)]
        units, kind = {entry.units[at] for entry in rows} - {None}, self._columns[at].type
        apart = defaultdict(list)
        for entry in rows:
            apart[entry.units[at] if len(units) > 1 else None].append(entry)
        results = []
        for own in apart.values():
            decisive = own
            result = result_of(op, self._columns, at, own)
            value, unit = result["result"], result.get("result_unit")
            shown = worded(kind, {"value": round(value, 2) if isinstance(value, float) else value, "unit": unit})
            if op in _OPS:
                edge = (min if op == "min" else max)(comparable(kind, entry.values[at]) for entry in own)
                decisive = [entry for entry in own if comparable(kind, entry.values[at]) == edge]
            if self._across.names_the_file:
                value, shown = self._named(decisive), f"{self._named(decisive)} ({shown})"
            results.append((value, unit, shown, decisive))
        return results

    def _working(self) -> str:
        across = self._across
        what = "count" if across.column is None else f"{_OPS.get(across.op, f'{across.op} of')} {across.column}"
        how = ["those" if across.op == "list" else what, across.group_by and f"by {across.group_by}"]
        how.append(across.where and f"where {across.where}")
        return f"{' '.join(filter(None, how))}: {len(self._used):,} of {self._things(len(self._rows))}"

    def _notes(self, names: str) -> list[str]:
        notes, units = [], {entry.units[self._at] for entry in self._used if self._at is not None} - {None}
        if any(column.formula for column in self._columns):
            notes.append("An expiry is the stated end, or else the start plus the term. Renewals are not counted.")
        if len(units) > 1:
            notes.append("Amounts in different units are given apart, and none is converted.")
        if self._doubtful:
            notes.append(f"It rests on {counted(self._doubtful, 'doubtful cell')}.")
        if self._unknown:
            other_unit = " or is in another unit" * bool(self._across.units)
            left_out = f"{self._things(len(self._unknown))} left out, where the {names} is empty{other_unit}"
            notes.append(f"{left_out}: {self._named(self._unknown)}.")
        if other := self._load.files_of_another_kind:
            notes.append(f"Not read, as not among the {' '.join(self._across.things)}: {counted(other, 'file')}.")
        if self._unready:
            notes.append(f"Not ready, and so not read: {counted(self._unready, 'file')}.")
        return [f" {plain(note)}" for note in notes]

    def _line(self, entry: Entry) -> Parts:
        row = self._rows[entry.place]
        parts: Parts = [f"\n- {plain(row['path'])}:"]
        for at in self._shown:
            if cell := self._cell(entry, at):
                column = self._columns[at]
                name = f"{', ' if len(parts) > 1 else ' '}{column.name} " if len(self._shown) > 1 else " "
                working = f"{cell['text']} = " if column.formula and "+" in cell["text"] else ""
                parts.append(f"{name}{plain(working + marked(column.type, cell))}")
                parts += [evidence_of(entry.place, row, quote, cell["confidence"]) for quote in cell["quotes"]]
        return parts

    def _cell(self, entry: Entry, at: int) -> dict[str, Any] | None:
        cell: dict[str, Any] | None = self._rows[entry.place]["cells"][self._columns[at].name]
        return cell

    def _comparable(self, entry: Entry) -> Entry:
        """Pounds are neither over nor under a sum in dollars."""
        asked = (self._across.units.get(column.name) for column in self._columns)
        cells = zip(entry.values, entry.units, asked, strict=True)
        return entry._replace(values=[None if own and unit and own != unit else value for value, own, unit in cells])

    def _things(self, number: int) -> str:
        *words, noun = self._across.things
        plural = noun if singular(noun) != noun else f"{noun}s"
        return " ".join([f"{number:,}", *words, singular(noun) if number == 1 else plural])

    def _named(self, entries: Sequence[Entry]) -> str:
        more = f" and {len(entries) - _NAMED:,} more" if len(entries) > _NAMED else ""
        return "; ".join(entry.file["path"] for entry in entries[:_NAMED]) + more
