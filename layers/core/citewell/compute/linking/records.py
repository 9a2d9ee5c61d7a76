"""Reading a question against a list of records: which rows, which column, and what to do with them."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import groupby, pairwise
from typing import Literal

from citewell.compute.evaluation import evaluate
from citewell.compute.frames import Column
from citewell.compute.linking.conditions import Said, money_columns
from citewell.compute.linking.lines import years_in
from citewell.compute.linking.linked import RANKS, Linked
from citewell.compute.linking.mentions import columns_meaning, name_stems
from citewell.compute.linking.readings import Reading, Source, Unlinked
from citewell.compute.linking.words import alike, meaning, stems
from citewell.compute.programs import (
    Aggregate,
    Arithmetic,
    Breakdown,
    Choice,
    Condition,
    Op,
    Operation,
    Program,
    Rows,
    Select,
)
from citewell.compute.selection import select
from citewell.text.figures import Number, figures_in

_HIGH = "highest|largest|biggest|greatest|most|maximum|max|top|best|longest|tallest|heaviest|oldest|slowest|busiest"
_LOW = "lowest|smallest|least|fewest|minimum|min|bottom|worst|shortest|lightest|youngest|cheapest|fastest|quickest"
_HIGHER = "more|higher|larger|bigger|greater|longer|taller|heavier|older|better"
_LOWER = "less|fewer|lower|smaller|shorter|lighter|younger|cheaper|worse"
_LATE, _EARLY = (
    "most recent(?:ly)?|latest|newest|last|later|final|(?<=at the )bottom",
    "earliest|first|earlier|(?<=at the )top",
)
_AGGREGATES: dict[Op, str] = {
    "median": "median",
    "mean": "average|mean|avg",
    "sum": "in total|total|sum|combined|together|add up|adds up",
}
_BETWEEN: dict[Operation, str] = {
    "growth": r"(?:percent(?:age)?|%) (?:change|increase|decrease|growth)|growth(?: rate)?|by what percent(?:age)?",
    "distance": rf"difference|gap|(?<=many )(?:{_HIGHER}|{_LOWER})|(?<=much )(?:{_HIGHER}|{_LOWER})",
    "subtract": "change[ds]?|increased?|decreased?|gr[eo]w|rise|rose|fall|fell|drop(?:ped)?",
    "divide": "ratio",
}
_ADDITIVE = meaning("amount") | meaning("quantity") | frozenset(stems("hours goals points medals budget profit"))

_MAX_NAMED_ROWS = 1000
_EACH_OWN = 0.9


class _NotAsked(Unlinked):
    """The table has the question's words, and is still not what it is about."""


def read_records(question: str, source: Source, today: date) -> Reading:
    """Raises `Unlinked`."""
    linked = Linked(question, source, today)
    try:
        program = _Planner(linked).program()
    except Unlinked as failure:
        linked.require_every_word()
        if isinstance(failure, _NotAsked):
            raise
        raise Unlinked(str(failure), linked.score, is_certain=failure.is_certain) from None
    linked.require_every_word()
    linked.require_every_column()
    is_look_up = isinstance(program, Select) and program.order_by is None and not program.limit
    return Reading(program, linked.score, is_look_up, linked.guess)


class _Planner:
    def __init__(self, linked: Linked) -> None:
        self._linked = linked
        self._words = words = linked.words
        self._frame = linked.source.frame
        self._said = linked.said
        is_two = self._sides() or linked.two_measures()
        self._between = next((op for op, pattern in _BETWEEN.items() if is_two and words.take(pattern)), None)
        words.take(_BETWEEN["subtract"] if self._between else "$^")
        self._is_share = bool(words.take(r"percent(?:age)?|%|share|proportion|fraction"))
        self._counts = words.take("how many|(?:total )?(?:number|count|no) of|count|how often|headcount")
        self._is_distinct = bool(words.take("different|distinct|unique"))
        said = [op for op, pattern in _AGGREGATES.items() if words.take(pattern)]
        self._op: Op | None = said[0] if said else None
        self._end: Literal["late", "early"] | None = (
            "late" if words.take(_LATE) else "early" if words.take(_EARLY) else None
        )
        high, low = (words.take(pattern) for pattern in (_HIGH, _LOW))
        if self._sides() and words.has("or") and not (high or low):
            high, low = words.take(_HIGHER), words.take(_LOWER)
        if high and low and words[high[0]].text == "top":
            high = []
        self._extreme = high or low
        self._is_high = bool(high)
        if (high and low) or (self._extreme and self._end):
            raise Unlinked("It asks for two extremes at once. Ask for one at a time.")
        linked.link_the_rest()

    def program(self) -> Program:
        if self._between:
            return self._compared(self._between)
        if self._sides() and self._words.has("or") and (self._extreme or self._end):
            return self._choice()
        if (
            (sides := self._sides())
            and self._words.has("^(?:did|does|is|was|which|who)\\b.* or")
            and not self._counts
            and len(self._each_side()) < len(self._said)
        ):
            self._linked.asked()
            return Select(rows=self._rows(), column=sides[0].column)
        if self._is_share and self._linked.two_measures() and self._words.has(r"as an? \w+ of"):
            return self._of_two_columns("percent")
        if self._is_share:
            return self._share()
        if (grouping := self._linked.grouping()) and not self._extreme:
            self._words.take("break ?down|broken down|split|grouped|distribution")
            return Breakdown(of=self._aggregate(self._rows()), by=grouping[0], period=grouping[1])
        if self._extreme or self._end:
            return self._superlative()
        if self._counts or self._op or self._words.has("how much"):
            return self._one_figure(self._rows())
        return self._look_up()

    def _rows(self, said: Sequence[Said] | None = None) -> Rows:
        """Several values of one column are alternatives."""
        where: list[Condition] = []
        said = self._said if said is None else said
        for (column, op), group in groupby(sorted(said, key=_kind), _kind):
            listed = list(group)
            own = [each.condition for each in listed]
            gaps = [
                self._words.text[self._words[one.places[-1]].end : self._words[other.places[0]].start]
                for one, other in pairwise(listed)
            ]
            if op == "in" and not all(re.search(r"(?i),|/|&|\b(?:and|or|nor|plus)\b", gap) for gap in gaps):
                raise Unlinked(f"It names several values of {self._column(column).name}, and not how they go together.")
            if len(own) > 1 and op in ("in", "not_in", "eq"):
                values = [one for each in own for one in (each.value if isinstance(each.value, list) else [each.value])]
                own = [
                    Condition(column=column, op="in" if op == "eq" else own[0].op, value=list(dict.fromkeys(values)))
                ]
            elif len(own) > 1 and op == "between":
                raise Unlinked("It names several periods. Ask about one, or for the change between two.")
            where += own
        if (
            self._words.has(
                r"(?<!are )(?<!is )or(?! (?:more|less|fewer|higher|lower|above|below|over|under|older|younger|greater))"
            )
            and not self._sides()
        ):
            raise Unlinked("It has “or” between conditions on different columns. Ask for each.")
        return Rows(table=self._linked.source.key, where=tuple(where))

    def _sides(self) -> tuple[Said, Said] | None:
        """Two values or periods of one column."""
        for column in dict.fromkeys(said.column for said in self._said):
            own = [said for said in self._said if said.column == column]
            if len(own) >= 2 and all(said.condition.op in ("in", "eq", "between") for said in own):
                return own[0], own[1]
        return None

    def _each_side(self) -> list[tuple[Said, Rows]]:
        sides = self._sides()
        assert sides
        shared = [said for said in self._said if said.column != sides[0].column]
        return [(said, self._rows([*shared, said])) for said in self._said if said.column == sides[0].column]

    def _compared(self, op: Operation) -> Program:
        self._words.take("than|compared|versus|vs")
        self._words.take("between")
        if not self._sides():
            return self._of_two_columns(op)
        sides = self._each_side()
        if len(sides) != 2:
            raise Unlinked("A difference needs two things to compare.")
        column = self._frame.columns[sides[0][0].column]
        if op in ("growth", "subtract"):
            is_timed = column.kind == "date" or column.is_years
            sides = sorted(sides, key=lambda side: str(side[0].condition.value)) if is_timed else sides
            sides.reverse()
        first = self._one_figure(sides[0][1])
        if isinstance(first, Aggregate) and first.op == "count" and self._are_single(sides):
            first = self._aggregate(sides[0][1], self._usual_measure())
        return Arithmetic(op=op, of=(first, _on(first, sides[1][1])))

    def _of_two_columns(self, op: Operation) -> Program:
        """Such as what was spent against the budget, or one year's column against another's."""
        columns = self._linked.two_measures()
        if columns is None:
            raise Unlinked("A difference needs two things to compare.")
        self._linked.use([columns[0]])
        self._linked.use([columns[1]])
        if op in ("growth", "subtract"):
            years = [years_in(self._column(at).name) for at in columns]
            columns = columns if all(years) and years[0] > years[1] else (columns[1], columns[0])
        return Arithmetic(
            op=op, of=tuple(Aggregate(op=self._op or "sum", rows=self._rows(), column=at) for at in columns)
        )

    def _are_single(self, sides: list[tuple[Said, Rows]]) -> bool:
        return all(self._count(rows) <= 1 for _, rows in sides)

    def _choice(self) -> Program:
        sides = self._each_side()
        if len({said.label for said, _ in sides}) < len(sides):
            raise Unlinked("The things to compare are in the same rows.")
        self._linked.asked()
        if self._end:
            first: Program = Aggregate(op="min", rows=sides[0][1], column=self._time_column(required=True))
            is_high = self._end == "late"
        else:
            measure = self._measure()
            measure = self._usual_measure() if measure is None and self._are_single(sides) else measure
            first, is_high = self._aggregate(sides[0][1], measure), self._falls(measure)
        return Choice(
            pick="highest" if is_high else "lowest", among={said.label: _on(first, rows) for said, rows in sides}
        )

    def _share(self) -> Program:
        """What stands before the verb is the whole, and so is a period. The rest picks the part."""
        verbs = [
            "is",
            "are",
            "was",
            "were",
            "has",
            "have",
            "had",
            "came",
            "come",
            "comes",
            "went",
            "go",
            "goes",
            "did",
            "do",
            "does",
            "work",
            "works",
        ]
        noun = next((at for at, word in enumerate(self._words.all) if word.text == "of"), 0)
        verb = next((at for at, word in enumerate(self._words.all) if at > noun and word.text in verbs), None)
        timed = [
            said for said in self._said if (one := self._frame.columns[said.column]).kind == "date" or one.is_years
        ]
        part = [said for said in self._said if verb is None or said.places[0] > verb]
        part = [said for said in part if said not in timed] or part
        if not part or len({said.column for said in part}) > 1:
            raise Unlinked("It is not clear which conditions make the part, and which the whole.")
        of = self._aggregate(self._rows())
        return Arithmetic(op="percent", of=(of, _on(of, self._rows([said for said in self._said if said not in part]))))

    def _one_figure(self, rows: Rows) -> Program:
        if (
            self._counts
            and (counted := self._linked.counted_kinds(self._counts[-1], is_distinct=self._is_distinct)) is not None
        ):
            return Aggregate(op="distinct", rows=rows, column=counted)
        if self._is_distinct:
            raise Unlinked("No column has what is to be told apart.")
        figure = self._aggregate(rows)
        if figure.op == "count" and self._counts and self._names_one_row(rows):
            raise Unlinked("It names one row, and no column of figures in it.")
        if figure.op == "count" and not (self._counts and self._linked.are_rows_counted(self._counts[-1])):
            raise _NotAsked("Its rows are not what is to be counted.")
        if figure.op == "sum" and figure.column is not None and not figure.times:
            if self._count(rows) == 1:
                return Select(rows=rows, column=figure.column)
            is_rate = name_stems(self._column(figure.column).name)[1] & frozenset(
                stems("price rate age percent average")
            )
            if is_rate and not self._op:
                raise Unlinked(f"{self._count(rows):,} rows fit. Say which, or ask for their total or average.")
        return figure

    def _names_one_row(self, rows: Rows) -> bool:
        """ "How many runs did Ted have" does not count the one row that is Ted's."""
        keyed = [said for said in self._said if len(self._column(said.column).texts) >= _EACH_OWN * self._frame.size]
        is_named = any(said.condition.op == "in" and said.places[0] > self._counts[-1] + 1 for said in keyed)
        return is_named and self._count(rows) == len(keyed) and not self._words.has("times")

    def _aggregate(self, rows: Rows, measure: int | None = None) -> Aggregate:
        if measure is None and (product := self._linked.product()):
            return Aggregate(op=self._op or "sum", rows=rows, column=product[0], times=product[1])
        measure = self._measure() if measure is None else measure
        if measure is None and self._counts:
            measure = self._linked.quantity_after(self._counts[-1])
        is_counted = self._counts or self._is_share or self._between or self._extreme or self._linked.is_grouped
        if (measure is None and (not is_counted or self._words.has("how much"))) or (
            measure is None and self._op in ("mean", "median")
        ):
            measure = self._usual_measure()
        if measure is None:
            return Aggregate(op="count", rows=rows)
        return Aggregate(op=self._op or "sum", rows=rows, column=measure)

    def _measure(self) -> int | None:
        if (named := self._linked.measure(self._counts[-1] if self._counts else None)) is not None:
            return named
        after = self._words[self._extreme[0] + 1].stem if self._extreme else ""
        hints = alike(self._words[self._extreme[0]].stem) | alike(after) if self._extreme else frozenset()
        hinted = columns_meaning(self._frame, hints, "number")
        return hinted[0] if len(hinted) == 1 and not self._linked.names_rows(after) else None

    def _usual_measure(self) -> int:
        columns = self._frame.columns
        numeric = [at for at, column in enumerate(columns) if column.kind == "number" and not column.is_years]
        ranks = [at for at in numeric if name_stems(columns[at].name)[1] & RANKS]
        if len(ranks) == 1 and self._words.has("best|top|worst|better|worse"):
            return ranks[0]
        numeric = [at for at in numeric if not self._linked.is_ordinal(at)]
        totals = [at for at in numeric if name_stems(columns[at].name)[1] == {"total"}]
        if self._words.has(r"(?:tall|long|short|old|young|heavi|light|cheap|fast|slow|quick)e(?:r|st)"):
            raise Unlinked("No column says that.")
        if self._linked.guess and not totals and self._words.has("most|least|fewest|more|fewer|many"):
            raise Unlinked("No column has that figure.")
        if self._counts and not totals and self._op in ("mean", "median"):
            raise Unlinked("An average of counts takes two steps. Ask for the breakdown.")
        for choice in (totals, numeric, money_columns(self._frame)):
            if len(choice) == 1:
                return choice[0]
        names = ", ".join(columns[at].name for at in numeric)
        raise Unlinked(f"It does not say which figure is meant. The table has {names or 'none'}.")

    def _superlative(self) -> Program:
        rows, words = self._rows(), self._words
        limit = self._limit()
        asked = self._linked.asked()
        if self._end or (words.has("oldest|youngest") and not columns_meaning(self._frame, meaning("age"), "number")):
            if self._counts and (measure := self._measure()) is not None:
                asked = measure
            elif self._counts or self._op:
                raise Unlinked("It takes more than one step.")
            ranks = [
                at
                for at, column in enumerate(self._frame.columns)
                if column.kind == "number" and name_stems(column.name)[1] & RANKS
            ]
            if len(ranks) == 1 and words.has(
                r"(?:first|last) place|(?:ranked|placed|finished|came|came in) (?:first|last)"
            ):
                self._linked.use(ranks)
                order: int | None = ranks[0]
            elif asked is not None and (self._column(asked).kind == "date" or self._column(asked).is_years):
                order = asked
            else:
                order = self._time_column(required=not words.has("first|last|final|top|bottom"))
            is_late = self._end == "late" or words.has("youngest")
            shown = asked if asked is not None else self._linked.shown_column()
            return Select(rows=rows, column=shown, order_by=order, descending=is_late, limit=limit)
        is_common = words.take("common(?:ly)?|frequent(?:ly)?|often|popular|times")
        if asked is None and (is_common or limit > 1):
            asked = self._linked.label_mention()
        measure = self._measure()
        after = self._extreme[0]
        is_amount = words[after].text in ("most", "least", "fewest", "busiest") or bool(self._counts)
        if measure is None and not is_common:
            measure = self._linked.quantity_after(after) if is_amount else self._usual_measure()
            if measure is None and asked is not None and len(self._column(asked).texts) >= _EACH_OWN * self._frame.size:
                measure = self._usual_measure()
            if measure is None and not self._linked.names_rows_after(after) and not self._said:
                measure = self._usual_measure()
        if asked is None and self._linked.asks_for_row():
            asked = self._linked.shown_column()
        if asked is None:
            if measure is None or self._op not in (None, "sum"):
                raise Unlinked("It takes more than one step.")
            return Aggregate(op="max" if self._falls(measure) else "min", rows=rows, column=measure)
        falls = self._falls(measure)
        period = self._linked.period_asked
        grouped = Breakdown(
            of=self._aggregate(rows, measure),
            by=asked,
            period=period,
            pick="highest" if falls else "lowest",
            limit=limit,
        )
        if measure is None:
            if not period and len(self._column(asked).texts) >= _EACH_OWN * self._frame.size:
                raise Unlinked("It does not say what to compare the rows by.")
            return grouped
        single = Select(rows=rows, column=asked, order_by=measure, descending=falls, limit=limit)
        column = self._column(asked)
        if not period and (
            len(column.texts) >= _EACH_OWN * self._frame.size or (column.kind == "number" and not column.is_years)
        ):
            return single
        is_additive = bool(name_stems(self._column(measure).name)[1] & _ADDITIVE)
        if self._op or period or (is_additive and self._linked.is_named_at(after + 1, asked)):
            return grouped
        if self._linked.names_one_row_after(after) or not is_additive:
            return single
        frames = {rows.table: self._frame}
        if (
            is_amount
            or limit > 1
            or words.has("sales|revenue|spend|spending|turnover")
            or evaluate(grouped, frames).value == evaluate(single, frames).value
        ):
            return grouped
        name = self._column(measure).name
        raise Unlinked(f"It could mean the total {name} or a single row's, and they differ. Say “total” for the first.")

    def _limit(self) -> int:
        for figure in figures_in(self._words.text):
            places = self._words.within(figure.start, figure.end)
            is_whole = (
                isinstance(figure, Number) and not figure.unit and 1 < figure.value <= 100 and figure.value % 1 == 0
            )
            if (
                is_whole
                and isinstance(figure, Number)
                and self._words.taken.isdisjoint(places)
                and self._words[places[0] - 1].text in ("top", "bottom", "the", "which", "first", "last")
            ):
                self._words.taken.update(places)
                self._words.take("top")
                return int(figure.value)
        return 1

    def _falls(self, measure: int | None) -> bool:
        """The best rank is the lowest number."""
        is_rank = measure is not None and bool(name_stems(self._column(measure).name)[1] & RANKS)
        return self._is_high != (is_rank and self._words.has("best|top|highest|higher|better|worst|worse|lowest|lower"))

    def _time_column(self, *, required: bool) -> int | None:
        dated = [at for at, column in enumerate(self._frame.columns) if column.kind == "date" or column.is_years]
        named = self._linked.use(dated)
        if named is not None or (len(dated) == 1 and not self._words.has("listed|list|chart|table|row")):
            return dated[0] if named is None else named
        if required or (len(dated) > 1 and not self._words.has("listed|list|chart|table|row")):
            raise Unlinked("It is not clear which dates are meant.")
        return None

    def _look_up(self) -> Program:
        words, rows = self._words, self._rows()
        if not self._said:
            raise Unlinked("It names no row.")
        shift = 1 if words.take("(?:(?:right|immediately|directly) )?(?:after|below|following)") else 0
        shift = shift or -bool(words.take("(?:(?:right|immediately|directly) )?(?:before|above|prior|preceding)"))
        if words.take("next"):
            shift = shift or 1
        if words.take("previous"):
            shift = shift or -1
        is_only = words.take("only")
        asked = self._linked.asked()
        if asked is None and not (shift and words.has("^who")):
            asked = self._linked.label_mention(any_kind=True)
        if asked is None and shift:
            asked = self._said[0].column
        if asked is None and self._linked.asks_for_row():
            asked = self._linked.shown_column()
        if asked is None or (
            not shift
            and any(said.column == asked and said.is_exact and said.condition.op == "in" for said in self._said)
            and len({said.column for said in self._said}) == 1
        ):
            raise Unlinked("It names no column to read.")
        column, chosen = self._column(asked), select(self._frame, rows.where).rows.nonzero()[0]
        found = {column.cells[row] for row in chosen[:_MAX_NAMED_ROWS].tolist()}
        if (
            len(found) > 1
            and column.kind == "number"
            and name_stems(column.name)[1] & _ADDITIVE
            and all(said.is_exact for said in self._said)
            and not self._sides()
            and not shift
        ):
            return Aggregate(op="sum", rows=rows, column=asked)
        if (len(found) > 1 and (is_only or not (self._linked.asks_for_many or self._sides()))) or (
            shift and len(chosen) > 1
        ):
            names = "; ".join(
                dict.fromkeys(self._column(self._said[0].column).cells[row] for row in chosen[:5].tolist())
            )
            raise Unlinked(
                f"{len(chosen):,} rows fit ({names}), and their {column.name} differs. Say which is meant.",
                is_certain=True,
            )
        return Select(rows=rows, column=asked, shift=shift)

    def _column(self, at: int | str) -> Column:
        assert isinstance(at, int)
        return self._frame.columns[at]

    def _count(self, rows: Rows) -> int:
        return int(select(self._frame, rows.where).rows.sum())


def _kind(said: Said) -> tuple[int, str]:
    return said.column, said.condition.op


def _on(program: Program, rows: Rows) -> Program:
    """The same over other rows. One row's cell becomes a sum, since those may be several."""
    if isinstance(program, Select):
        return Aggregate(op="sum", rows=rows, column=program.column)
    return program.model_copy(update={"rows": rows})
