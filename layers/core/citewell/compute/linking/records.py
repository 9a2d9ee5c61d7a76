"""Reading a question against a list of records: which rows, which column, and what to do with them."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import groupby, pairwise

from citewell.compute.evaluation import evaluate
from citewell.compute.linking import doubts, measures
from citewell.compute.linking.accounting import require_every_column, require_every_word
from citewell.compute.linking.conditions import Said
from citewell.compute.linking.cues import LOWER, take_cues, take_limit
from citewell.compute.linking.labels import Labels
from citewell.compute.linking.lines import years_in
from citewell.compute.linking.linked import Linked
from citewell.compute.linking.mentions import columns_meaning
from citewell.compute.linking.readings import Reading, Source, Unlinked
from citewell.compute.linking.words import RATES, alike, meaning, stems
from citewell.compute.programs import (
    Aggregate,
    Arithmetic,
    Breakdown,
    Choice,
    Condition,
    Operation,
    Program,
    Rows,
    Select,
)
from citewell.compute.selection import select

_ADDITIVE = meaning("amount") | meaning("quantity") | frozenset(stems("hours points budget profit"))
_OR = r"(?<!are )(?<!is )or(?! (?:more|less|fewer|higher|lower|above|below|over|under|older|younger|greater))"
_LISTING = re.compile(r",|/|&|\b(?:and|or|nor|plus)\b", re.IGNORECASE)
_VERBS = (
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
    "work",
    "works",
)
_RIGHT = "(?:(?:right|immediately|directly) )?"
_ROWS_COMPARED = 1000


def read_records(question: str, source: Source, today: date) -> Reading:
    """Raises `Unlinked`."""
    linked = Linked(question, source, today)
    inexact = sum(not mention.is_exact for mention in linked.mentions)
    try:
        program = _Planner(linked).program()
    except Unlinked as failure:
        require_every_word(linked)
        raise Unlinked(str(failure), linked.score, is_certain=failure.is_certain) from None
    require_every_word(linked)
    require_every_column(linked)
    is_look_up = isinstance(program, Select) and program.order_by is None and not program.limit
    return Reading(program, linked.score, is_look_up, linked.guess, doubts=doubts.of_records(linked, program, inexact))


class _Planner:
    def __init__(self, linked: Linked) -> None:
        self._linked = linked
        self._words = words = linked.words
        self._roles = linked.roles
        self._said = linked.said
        self._labels = Labels(linked)
        is_choice = self._is_either_or() or (words.has("^(?:which|who)") and not words.has("than"))
        self._cues = take_cues(words, has_two=bool(self._sides() or measures.two_measures(linked)), is_choice=is_choice)
        linked.link_the_rest()

    def program(self) -> Program:
        cues, words = self._cues, self._words
        is_ranked = cues.extreme is not None or cues.end is not None
        if is_ranked and (cues.between or cues.is_share):
            raise Unlinked("It asks for an extreme of what must first be worked out, which takes more than one step.")
        if cues.between:
            return self._of_two_values(cues.between) if self._sides() else self._of_two_columns(cues.between)
        if self._is_either_or() and is_ranked:
            return self._choice()
        if (
            self._is_either_or()
            and cues.count is None
            and words.has("^(?:did|does|is|was|which|who)")
            and len(self._sides()) < len(self._said)
        ):
            self._labels.asked()
            return Select(rows=self._rows(), column=self._sides()[0].column)
        if cues.is_share:
            is_of_columns = measures.two_measures(self._linked) and words.has(r"as an? \w+ of")
            return self._of_two_columns("percent") if is_of_columns else self._share()
        if (by := self._labels.grouping()) is not None:
            if is_ranked:
                raise Unlinked("It asks for an extreme in each group, which takes more than one step.")
            words.take("break ?down|broken down|split|grouped|distribution")
            return Breakdown(of=self._aggregate(self._rows()), by=by, period=self._labels.period)
        if cues.end or (words.has("oldest|youngest") and is_ranked and not self._roles.meaning("age", "number")):
            return self._first_or_last()
        if cues.extreme is not None:
            return self._highest_or_lowest(cues.extreme)
        return (
            self._one_figure(self._rows())
            if cues.count is not None or cues.op or words.has("how much")
            else self._look_up()
        )

    # Which rows

    def _rows(self, said: Sequence[Said] | None = None) -> Rows:
        """Several values of one column are alternatives."""
        if self._words.has(_OR) and not self._sides():
            raise Unlinked("It has “or” between conditions on different columns. Ask for each.")
        groups = groupby(sorted(self._said if said is None else said, key=_kind), _kind)
        return Rows(
            table=self._linked.source.key, where=tuple(one for _, own in groups for one in self._joined(list(own)))
        )

    def _joined(self, alike: list[Said]) -> list[Condition]:
        words, (column, op) = self._words, _kind(alike[0])
        if len(alike) == 1 or op not in ("in", "not_in", "eq", "between"):
            return [said.condition for said in alike]
        if op == "between":
            raise Unlinked("It names several periods. Ask about one, or for the change between two.")
        gaps = (words.text[words[one.places[-1]].end : words[other.places[0]].start] for one, other in pairwise(alike))
        if op == "in" and not all(map(_LISTING.search, gaps)):
            raise Unlinked(
                f"It names several values of {self._roles.columns[column].name}, and not how they go together."
            )
        given = (said.condition.value for said in alike)
        values = dict.fromkeys(one for value in given for one in (value if isinstance(value, list) else [value]))
        return [Condition(column=column, op="not_in" if op == "not_in" else "in", value=list(values))]

    def _sides(self) -> list[Said]:
        """Two or more values or periods of one column."""
        for column in dict.fromkeys(said.column for said in self._said):
            own = [said for said in self._said if said.column == column]
            if len(own) > 1 and all(said.condition.op in ("in", "eq", "between") for said in own):
                return own
        return []

    def _is_either_or(self) -> bool:
        return bool(self._sides()) and self._words.has("or")

    def _rows_of(self, side: Said) -> Rows:
        return self._rows([said for said in self._said if said.column != side.column or said is side])

    def _count(self, rows: Rows) -> int:
        return int(select(self._roles.frame, rows.where).rows.sum())

    # One figure

    def _one_figure(self, rows: Rows) -> Program:
        cues, linked = self._cues, self._linked
        if (
            cues.count is not None
            and (kinds := measures.counted_kinds(linked, cues.count, is_distinct=cues.is_distinct)) is not None
        ):
            is_of_totals = any(
                said.column in self._roles.figures and self._roles.name(said.column) & _ADDITIVE for said in self._said
            )
            if is_of_totals or any(one.op in ("ne", "not_in", "outside") for one in rows.where):
                name = self._roles.columns[kinds].name
                raise Unlinked(f"The condition could be meant for single rows, or for all the rows of each {name}.")
            return Aggregate(op="distinct", rows=rows, column=kinds)
        if cues.is_distinct:
            raise Unlinked("No column has what is to be told apart.")
        figure = self._aggregate(rows)
        if figure.op == "count" and cues.count is not None:
            self._require_rows_counted(rows, cues.count)
        if figure.op == "sum" and isinstance(figure.column, int) and figure.times is None:
            if (count := self._count(rows)) == 1:
                return Select(rows=rows, column=figure.column)
            if count and self._roles.name(figure.column) & RATES and not cues.op:
                raise Unlinked(f"{count:,} rows fit. Say which, or ask for their total or average.")
        return figure

    def _require_rows_counted(self, rows: Rows, cue: int) -> None:
        keyed = [said for said in self._said if self._roles.is_key(said.column)]
        is_named = any(said.condition.op == "in" and said.places[0] > cue + 1 for said in keyed)
        # "How many runs did Ted have" does not count the one row that is Ted's.
        if is_named and self._count(rows) == len(keyed) and not self._words.has("times"):
            raise Unlinked("It names one row, and no column of figures in it.")
        if not measures.are_rows_counted(self._linked, cue):
            self._linked.score = 0
            raise Unlinked("Its rows are not what is to be counted.")

    def _aggregate(self, rows: Rows, measure: int | None = None) -> Aggregate:
        cues, linked = self._cues, self._linked
        if measure is None and (product := measures.product(linked)):
            return Aggregate(op=cues.op or "sum", rows=rows, column=product[0], times=product[1])
        measure = self._measure() if measure is None else measure
        if measure is None and cues.count is not None:
            measure = measures.quantity_after(linked, cues.count)
            if measure is None and cues.op in ("mean", "median"):
                raise Unlinked("An average of counts takes two steps. Ask for the breakdown.")
        may_count = (
            cues.count is not None
            or cues.extreme is not None
            or cues.is_share
            or cues.between
            or self._labels.is_grouped
        )
        if measure is None and (not may_count or cues.op in ("mean", "median") or self._words.has("how much")):
            measure = measures.usual_measure(linked)
        return Aggregate(op="count" if measure is None else cues.op or "sum", rows=rows, column=measure)

    def _measure(self) -> int | None:
        """The one that is named, or that a word such as "cheapest" implies."""
        named, extreme = measures.named_measure(self._linked, self._cues.count), self._cues.extreme
        if named is not None or extreme is None:
            return named
        after = self._words[extreme + 1].stem
        hints = alike(self._words[extreme].stem) | (frozenset() if self._roles.names_rows(after) else alike(after))
        hinted = columns_meaning(self._roles.frame, hints, "number")
        return hinted[0] if len(hinted) == 1 else None

    # Two things

    def _of_two_values(self, op: Operation) -> Program:
        sides = self._sides()
        if len(sides) != 2:
            raise Unlinked("A difference needs two things to compare.")
        if op in ("growth", "subtract"):
            is_timed = sides[0].column in self._roles.times
            sides = (sorted(sides, key=lambda side: str(side.condition.value)) if is_timed else sides)[::-1]
        if op == "distance" and self._words.has("than"):
            # "How much more" is negative where it is less.
            op, sides = "subtract", sides[::-1] if self._words.has(LOWER) else sides
        rows = [self._rows_of(side) for side in sides]
        first = self._one_figure(rows[0])
        if isinstance(first, Aggregate) and first.op == "count" and max(map(self._count, rows)) <= 1:
            first = self._aggregate(rows[0], measures.usual_measure(self._linked))
        if isinstance(first, Select) and self._count(rows[1]) == 1:
            return Arithmetic(op=op, of=(first, first.model_copy(update={"rows": rows[1]})))
        return Arithmetic(op=op, of=(_on(first, rows[0]), _on(first, rows[1])))

    def _of_two_columns(self, op: Operation) -> Program:
        """Such as what was spent against the budget, or one year's column against another's."""
        if not (columns := measures.two_measures(self._linked)):
            raise Unlinked("A difference needs two things to compare.")
        for at in columns:
            self._linked.use([at])
        years = [years_in(self._roles.columns[at].name) for at in columns]
        if op in ("growth", "subtract") and not (all(years) and years[0] > years[1]):
            columns.reverse()
        elif op == "distance" and self._words.has("than"):
            op, columns = "subtract", columns[::-1] if self._words.has(LOWER) else columns
        return Arithmetic(
            op=op, of=tuple(Aggregate(op=self._cues.op or "sum", rows=self._rows(), column=at) for at in columns)
        )

    def _choice(self) -> Program:
        rows = {side.label: self._rows_of(side) for side in self._sides()}
        if len(rows) < len(self._sides()):
            raise Unlinked("The things to compare are in the same rows.")
        self._labels.asked()
        if self._cues.end:
            first = Aggregate(op="min", rows=self._rows(), column=self._time_column(is_required=True))
            is_high = self._cues.end == "late"
        else:
            measure = self._measure()
            if measure is None and max(map(self._count, rows.values())) <= 1:
                measure = measures.usual_measure(self._linked)
            first, is_high = self._aggregate(self._rows(), measure), self._falls(measure)
        return Choice(
            pick="highest" if is_high else "lowest", among={name: _on(first, own) for name, own in rows.items()}
        )

    def _share(self) -> Program:
        """What stands before the verb is the whole, and so is a period. The rest picks the part."""
        noun = self._words.first("of") or 0
        verb = next(
            (
                at
                for at, word in enumerate(self._words.all)
                if at > noun and word.text in (*_VERBS, "did", "do", "does")
            ),
            -1,
        )
        part = [said for said in self._said if said.places[0] > verb]
        part = [said for said in part if said.column not in self._roles.times] or part
        if len({said.column for said in part}) != 1:
            raise Unlinked("It is not clear which conditions make the part, and which the whole.")
        counted = self._words[noun + 1 + (self._words[noun + 1].text in ("the", "our", "all"))]
        if counted.is_plural and self._roles.names_rows(counted.stem):
            # In "what share of orders were paid by card" the verb asks for no sum of money.
            mentions = self._linked.mentions
            mentions[:] = [one for one in mentions if one.is_exact or one.places[0] < verb]
        of = self._aggregate(self._rows())
        return Arithmetic(op="percent", of=(of, _on(of, self._rows([said for said in self._said if said not in part]))))

    # Extremes

    def _first_or_last(self) -> Program:
        words, roles, cues = self._words, self._roles, self._cues
        limit, asked = take_limit(words), self._labels.asked()
        if cues.count is not None and (measure := self._measure()) is not None:
            asked = measure
        elif cues.count is not None or cues.op:
            raise Unlinked("It takes more than one step.")
        order: int | None
        if len(roles.ranks) == 1 and words.has(
            "(?:first|last) place|(?:ranked|placed|finished|came|came in) (?:first|last)"
        ):
            self._linked.use(roles.ranks)
            order = roles.ranks[0]
        else:
            order = (
                asked
                if asked in roles.times
                else self._time_column(is_required=not words.has("first|last|final|top|bottom"))
            )
        shown = asked if asked is not None else self._labels.of_rows()
        is_late = cues.end == "late" or words.has("youngest")
        return Select(rows=self._rows(), column=shown, order_by=order, descending=is_late, limit=limit)

    def _time_column(self, *, is_required: bool) -> int | None:
        """None is the table's own order."""
        times, is_as_listed = self._roles.times, self._words.has("listed|list|chart|table|row")
        if (named := self._linked.use(times)) is not None:
            return named
        likely = times if len(times) == 1 else [at for at in self._roles.meaning("opened") if at in times]
        if len(likely) == 1 and not is_as_listed:
            return likely[0]
        if is_required or (times and not is_as_listed):
            raise Unlinked("It is not clear which dates are meant.")
        return None

    def _highest_or_lowest(self, cue: int) -> Program:
        words, labels, rows = self._words, self._labels, self._rows()
        limit, asked = take_limit(words), labels.asked()
        is_common = bool(words.take("common(?:ly)?|frequent(?:ly)?|often|popular|times"))
        if asked is None and (is_common or limit > 1):
            asked = labels.named()
        measure = self._measure()
        is_amount = (
            words[cue].text in ("most", "least", "fewest", "busiest", "more", "less", "fewer")
            or self._cues.count is not None
        )
        if measure is None and not is_common:
            measure = measures.quantity_after(self._linked, cue) if is_amount else None
            is_counted = (
                is_amount
                and (labels.are_rows_after(cue) or self._said)
                and not (asked is not None and self._roles.is_key(asked))
            )
            measure = measures.usual_measure(self._linked) if measure is None and not is_counted else measure
        # "The cheapest product" is a product, where "the largest order" may as well be its amount.
        is_thing = words.has("expensive|(?:cheap|heavi|light|tall|old|young|fast|slow)est") and labels.are_rows_after(
            cue
        )
        if asked is None and (labels.asks_for_row() or is_thing):
            asked = labels.of_rows()
        falls = self._falls(measure)
        if asked is None:
            if measure is None or self._cues.op not in (None, "sum"):
                raise Unlinked("It takes more than one step.")
            return Aggregate(op="max" if falls else "min", rows=rows, column=measure)
        of = self._aggregate(rows, measure)
        group = Breakdown(of=of, by=asked, period=labels.period, pick="highest" if falls else "lowest", limit=limit)
        is_each_own = not labels.period and (self._roles.is_key(asked) or asked in self._roles.figures)
        if measure is None and is_each_own:
            raise Unlinked("It does not say what to compare the rows by.")
        row = Select(rows=rows, column=asked, order_by=measure, descending=falls, limit=limit)
        if measure is None or is_each_own:
            return row if is_each_own else group
        return self._group_or_row(group, row, measure, cue, is_amount=is_amount)

    def _group_or_row(self, group: Breakdown, row: Select, measure: int, cue: int, *, is_amount: bool) -> Program:
        """Whether a label that many rows have is ranked by their total, or by the one at the extreme."""
        name, labels = self._roles.name(measure), self._labels
        is_additive = bool(name & _ADDITIVE) or (is_amount and not name & RATES and not self._words.has("expensive"))
        assert isinstance(group.by, int)
        if self._cues.op or group.period or (is_additive and labels.is_named_after(cue, group.by)):
            return group
        if labels.is_one_row_after(cue) or not is_additive:
            return row
        frames = {row.rows.table: self._roles.frame}
        is_total = is_amount or group.limit > 1 or self._words.has("sales|revenue|spend|spending|turnover")
        if is_total or evaluate(group, frames).value == evaluate(row, frames).value:
            return group
        written = self._roles.columns[measure].name
        raise Unlinked(
            f"It could mean the total {written} or a single row's, and they differ. Say “total” for the first."
        )

    def _falls(self, measure: int | None) -> bool:
        """The best rank is the lowest number."""
        is_rank = measure in self._roles.ranks and self._words.has(
            "best|top|high(?:er|est)|better|wors[te]|low(?:er|est)"
        )
        return self._cues.is_high != is_rank

    # Cells

    def _look_up(self) -> Program:
        words, labels, rows, said = self._words, self._labels, self._rows(), self._said
        named = [one for one in self._linked.mentions if len(one.places) > 1 and one.column in self._roles.figures]
        if not said and named and self._linked.source.is_whole and self._roles.name(named[0].column) & _ADDITIVE:
            # "What were sales in Q1?" is of all the rows.
            return self._aggregate(rows)
        if not said:
            raise Unlinked("It names no row.")
        shift = self._take_shift()
        words.take("both")
        is_only, asked = words.take("only"), labels.asked()
        if asked is None and not (shift and words.has("^who")):
            asked = labels.named(any_kind=True)
        if asked is None:
            asked = said[0].column if shift else labels.of_rows() if labels.asks_for_row() else None
        is_echo = {one.column for one in said} == {asked} and any(
            one.is_exact and one.condition.op == "in" for one in said
        )
        if asked is None or (is_echo and not shift):
            raise Unlinked("It names no column to read.")
        columns, chosen = self._roles.columns, select(self._roles.frame, rows.where).rows.nonzero()[0]
        differ = len({columns[asked].cells[row] for row in chosen[:_ROWS_COMPARED].tolist()}) > 1
        is_additive = asked in self._roles.figures and self._roles.name(asked) & _ADDITIVE
        if differ and is_additive and all(one.is_exact for one in said) and not (self._sides() or shift):
            return Aggregate(op="sum", rows=rows, column=asked)
        if (differ and (is_only or not (labels.are_many or self._sides()))) or (shift and len(chosen) > 1):
            names = "; ".join(dict.fromkeys(columns[said[0].column].cells[row] for row in chosen[:5].tolist()))
            cause = f"{len(chosen):,} rows fit ({names}), and their {columns[asked].name} differs. Say which is meant."
            raise Unlinked(cause, is_certain=True)
        return Select(rows=rows, column=asked, shift=shift)

    def _take_shift(self) -> int:
        forms = ((f"{_RIGHT}(?:after|below|following)", 1), (f"{_RIGHT}(?:before|above|prior|preceding)", -1))
        found = [shift for pattern, shift in (*forms, ("next", 1), ("previous", -1)) if self._words.take(pattern)]
        return found[0] if found else 0


def _kind(said: Said) -> tuple[int, str]:
    return said.column, said.condition.op


def _on(program: Program, rows: Rows) -> Program:
    """The same over other rows. One row's cell becomes a sum, since those may be several."""
    if isinstance(program, Select):
        return Aggregate(op="sum", rows=rows, column=program.column)
    return program.model_copy(update={"rows": rows})
