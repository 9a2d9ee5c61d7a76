"""The conditions in a question: on values, figures, periods, ticks and empty cells."""

import re
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from citewell.compute.frames import Column, Frame
from citewell.compute.linking.mentions import Mention, columns_meaning, name_stems
from citewell.compute.linking.readings import Unlinked
from citewell.compute.linking.words import Words, alike, meaning, stems
from citewell.compute.programs import Comparison, Condition
from citewell.compute.selection import meeting
from citewell.compute.values import SIGNS, as_json
from citewell.text.figures import Duration, Number, figures_in
from citewell.text.periods import periods_in

_MORE = "more|greater|higher|larger|bigger|longer|older|taller|heavier|later"
_LESS = "less|fewer|lower|smaller|shorter|younger|lighter|cheaper|earlier"
_BEFORE: dict[Comparison, str] = {
    "gte": rf"at least|no (?:{_LESS}) than|not (?:{_LESS}) than|(?:a )?minimum of|>=|≥",
    "lte": rf"at most|no (?:{_MORE}) than|not (?:{_MORE}) than|up to|(?:a )?maximum of|within|<=|≤",
    "gt": rf"(?:{_MORE}) than|over|above|exceed(?:s|ed|ing)?|in excess of|>",
    "lt": rf"(?:{_LESS}) than|under|below|<",
    "between": "between|from",
    "eq": "exactly|only|equal to|=",
}
_AFTER: dict[Comparison, str] = {
    "gte": rf"(?:or|and) (?:{_MORE}|above|over|up)",
    "lte": rf"(?:or|and) (?:{_LESS}|below|under)",
}
_NEGATIONS = frozenset(["not", "n't", "n’t", "non", "never", "except", "excluding", "outside", "besides", "without"])
_OPPOSITES: dict[Comparison, Comparison] = {"eq": "ne", "in": "not_in", "gt": "lte", "gte": "lt", "between": "outside"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_TIME_UNIT = re.compile(r"\b(?:second|minute|min|hour|hr|day|week|month|year)s?\b", re.IGNORECASE)
_COMPARED = "changed?|increased?|decreased?|gr[eo]w|growth|rise|rose|fall|fell|drop|difference"
_LIMITS = frozenset(stems("start hire joined birth dob end expiry expires due renewal deadline"))
_REACH = 3


@dataclass
class Said:
    """A condition, and the words that say it."""

    condition: Condition
    places: list[int]
    label: str
    is_exact: bool = True

    @property
    def column(self) -> int:
        assert isinstance(self.condition.column, int)
        return self.condition.column


class Conditions:
    """Each method takes the words that it accounts for, and the mentions of columns among them."""

    def __init__(self, words: Words, frame: Frame, columns: list[Mention]) -> None:
        self._words = words
        self._frame = frame
        self._columns = columns
        self.found: list[Said] = []

    def on_values(self, mentions: list[Mention]) -> None:
        for mention in mentions:
            column = self._which(mention)
            texts = mention.texts[column]
            condition = Condition(column=column, op="in", value=list(dict.fromkeys(texts)))
            self.found.append(Said(condition, mention.places, texts[0], mention.is_exact))
            self._named_beside(mention.places, [column])

    def on_periods(self, today: date, about: frozenset[str]) -> None:
        """`about` has the words of the table's title, which may give the year of all its rows."""
        columns = self._frame.columns
        dated = [at for at, column in enumerate(columns) if column.kind == "date" or column.is_years]
        text = self._words.text
        if self._words.has(_COMPARED):
            # "From 2024 to 2025" is then two periods. Offsets stay as they are.
            text = re.sub(r"(?i)\b(?:from|between|to|and)\b", lambda word: "in".ljust(len(word[0])), text)
        for period in periods_in(text, today):
            places = self._words.within(period.start, period.end)
            own = [place for place in places if not self._words[place].is_filler]
            if not self._words.taken.isdisjoint(own):
                continue
            if not dated:
                self._words.taken.update(places if {self._words[place].stem for place in own} <= about else ())
                continue
            at = self._date_column(dated, places)
            first, last = period.first, period.last
            if period.is_fiscal and columns[at].kind == "date":
                raise Unlinked("The table does not say when the fiscal year begins. Give the dates.", 1)
            if not period.has_year:
                first, last = self._in_its_year(at, first, last)
            if columns[at].is_years and (
                (first and first.strftime("%m%d") != "0101") or (last and last.strftime("%m%d") != "1231")
            ):
                continue
            ends = [day.year if columns[at].is_years else day.isoformat() for day in (first, last) if day]
            op: Comparison = "between" if first and last else "gte" if first else "lte"
            value = ends if len(set(ends)) > 1 else ends[0]
            condition = Condition(column=at, op="eq" if op == "between" and len(set(ends)) == 1 else op, value=value)
            if not meeting(columns[at], condition).any():
                # A count of nought would say that nothing happened, where the table only does not go so far.
                raise Unlinked(f"{self._frame.name} has no {columns[at].name} in that period.")
            self._add(condition, places, self._words.written(own))

    def on_figures(self) -> None:
        text = self._words.text
        figures = [figure for figure in figures_in(text) if self._is_free(figure)]
        while figures:
            figure = figures.pop(0)
            op, start, end = self._comparison(figure)
            amounts = [figure]
            if op == "between" and figures and text[figure.end : figures[0].start].strip() in ("and", "to", "-"):
                amounts.append(figures.pop(0))
                end = amounts[-1].end
            elif op == "between":
                op, start = None, figure.start
            places = self._words.within(start, end)
            at = self._measured(amounts[-1], places, is_compared=op is not None)
            is_place = at is not None and name_stems(self._frame.columns[at].name)[1] & meaning("rank")
            if op in ("gt", "lt") and is_place and re.match(r"(?i)above|below|higher|lower", text[start:]):
                # Above fifth place is the first to the fourth.
                op = "lt" if op == "gt" else "gt"
            if at is not None:
                numbers = [as_json(self._number(amount, at)) or 0 for amount in amounts]
                value = numbers if len(numbers) > 1 else numbers[0]
                self._add(Condition(column=at, op=op or "eq", value=value), places, self._words.written(places))

    def on_two_columns(self) -> None:
        """Such as "stock below the reorder level". In "over budget", what is over it goes without saying."""
        columns = self._frame.columns
        for op in ("gte", "lte", "gt", "lt"):
            for _, places in list(self._words.matches(_BEFORE[op])):
                numeric = [
                    one for one in self._columns if columns[one.column].kind == "number" and len(one.columns) == 1
                ]
                right = next((one for one in numeric if 0 < one.places[0] - places[-1] <= _REACH), None)
                left = [one for one in numeric if one.places[-1] < places[0]][-1:]
                implied = columns_meaning(self._frame, meaning("actual"), "number") or columns_meaning(
                    self._frame, meaning("quantity"), "number"
                )
                at = [one.column for one in left] or implied
                if right and len(at) == 1 and at[0] != right.column and self._words.taken.isdisjoint(places):
                    self._columns[:] = [one for one in self._columns if one not in (right, *left)]
                    self._add(Condition(column=at[0], op=op, than=right.column), places, "")

    def on_ticks_and_blanks(self, asked: Mention | None) -> None:
        for mention in [mention for mention in self._columns if mention is not asked]:
            before = [
                place for place in range(mention.places[0] - 2, mention.places[0]) if place not in self._words.taken
            ]
            lacking = [at for at in before if self._words[at].text in ("no", "without", "missing", "blank", "empty")]
            column, is_verb = self._frame.columns[mention.column], self._words[mention.places[0]].text.endswith("ed")
            if (
                column.kind in ("text", "date")
                and is_verb
                and not column.known.all()
                and all(one.column != mention.column for one in self.found)
            ):
                lacking += [at for at in before if self._words[at].text in _NEGATIONS]
            if column.kind == "number" and [self._words[at].text for at in before] == ["out", "of"]:
                self._columns.remove(mention)
                self._add(Condition(column=mention.column, value=0), [*before, *mention.places], "")
                continue
            lacking += [
                at
                for at in range(mention.places[-1] + 1, mention.places[-1] + 3)
                if self._words[at].text in ("missing", "blank", "empty")
            ]
            if self._frame.columns[mention.column].kind == "boolean":
                stated = [
                    at
                    for at in range(mention.places[-1] + 1, mention.places[-1] + 3)
                    if self._words[at].text in ("yes", "no", "true", "false")
                ]
                is_ticked = not lacking and not any(self._words[at].text in ("no", "false") for at in stated)
                condition, lacking = Condition(column=mention.column, value=is_ticked), lacking + stated
            elif lacking:
                condition = Condition(column=mention.column, op="exists", value=False)
            else:
                continue
            self._columns.remove(mention)
            self._add(condition, [*lacking, *mention.places], self._words.written(mention.places))

    def negate(self) -> None:
        """A "not" turns the next condition round, and those that are listed with it."""
        words = self._words
        self.found.sort(key=lambda said: said.places)
        for place in words.free():
            is_other = words[place].text in ("other", "apart") and words[place + 1].text in ("than", "from")
            later = [said for said in self.found if said.places[0] > place]
            if (
                not (words[place].text in _NEGATIONS or is_other)
                or not later
                or later[0].places[0] - place > _REACH + 1
            ):
                continue
            words.taken.update([place, place + is_other])
            for said in later:
                if said.column != later[0].column or said.condition.op not in _OPPOSITES:
                    break
                said.condition = said.condition.model_copy(update={"op": _OPPOSITES[said.condition.op]})

    def _add(self, condition: Condition, places: list[int], label: str) -> None:
        self._words.taken.update(places)
        self.found.append(Said(condition, places, label))

    def _which(self, value: Mention) -> int:
        """A value that several columns have is of the one that the question names."""
        if len(value.columns) == 1:
            return value.column
        if (beside := self._named_beside(value.places, value.columns)) is not None:
            return beside
        lead = self._words[value.places[0] - 1].text
        led = [
            at
            for at in value.columns
            if (lead in ("from", "to") and alike(lead) & {lead, *stems(self._frame.columns[at].name)} - {lead})
            or lead == self._frame.columns[at].name.lower()
        ]
        rows = {
            tuple(
                self._frame.columns[at]
                .where([text in value.texts[at] for text in self._frame.columns[at].texts])
                .nonzero()[0]
                .tolist()
            )
            for at in value.columns
        }
        if led or len(rows) == 1:
            return (led or value.columns)[0]
        names = " and ".join(self._frame.columns[at].name for at in value.columns)
        raise Unlinked(f"“{self._words.written(value.places)}” is under both {names}. Say which is meant.", 2)

    def _named_beside(self, places: list[int], among: list[int], reach: int = _REACH) -> int | None:
        """The nearest of these columns that is named close by. Its mention is then used up."""

        def distance(mention: Mention) -> float:
            return min(abs(mention.places[0] - places[-1]) - 0.1, abs(places[0] - mention.places[-1]))

        def is_asked(mention: Mention) -> bool:
            return self._words[mention.places[0] - 1].text in ("which", "what")

        near = [
            one
            for one in self._columns
            if set(one.columns) & set(among) and distance(one) <= reach and not is_asked(one)
        ]
        if not near:
            return None
        self._columns.remove(nearest := min(near, key=distance))
        return next(at for at in nearest.columns if at in among)

    def _date_column(self, dated: list[int], places: list[int]) -> int:
        earlier = [said.column for said in self.found if said.column in dated]
        if (named := self._named_beside(places, dated, reach=6)) is not None:
            return named
        if not earlier and all(name_stems(self._frame.columns[at].name)[1] & _LIMITS for at in dated):
            # "The staff in 2024" are not those who started then.
            raise Unlinked(f"It does not say that the period is that of {self._frame.columns[dated[0]].name}.")
        if len(dated) == 1 or earlier:
            return (earlier or dated)[0]
        plain = [at for at in dated if name_stems(self._frame.columns[at].name)[1] <= {"date", "year", "day"}]
        begun = [at for at in dated if not name_stems(self._frame.columns[at].name)[1] & (_LIMITS | meaning("closed"))]
        if plain or len(begun) == 1:
            return (plain or begun)[0]
        names = " and ".join(self._frame.columns[at].name for at in dated)
        raise Unlinked(f"The period could be meant for {names}. Say which.", 2)

    def _in_its_year(self, at: int, first: date | None, last: date | None) -> tuple[date | None, date | None]:
        """ "In March" needs the table to have one March."""
        days = [day for day in self._frame.columns[at].values if isinstance(day, date)]
        years = {day.year for day in days if not (first and last) or first.month <= day.month <= last.month}
        years = years or {day.year for day in days}
        if len(years) != 1:
            raise Unlinked(f"The dates under {self._frame.columns[at].name} are of several years. Say which.", 2)
        year = years.pop()

        def moved(day: date) -> date:
            if (day.month, day.day) < (2, 28) or day.month > 2:
                return day.replace(year=year)
            return date.fromordinal(date(year, 3, 1).toordinal() - 1)

        return first and moved(first), last and moved(last)

    def _is_free(self, figure: Number | Duration) -> bool:
        first = self._words.within(figure.start, figure.end)[:1]
        is_word = self._words[first[0]].text in ("a", "an", "one") if first else True
        is_word &= not re.search(r"(?i)(?:than|least|most|over|under|exactly) $", self._words.text[: figure.start])
        return self._words.taken.isdisjoint(first) and not is_word

    def _comparison(self, figure: Number | Duration) -> tuple[Comparison | None, int, int]:
        text = self._words.text
        for op, pattern in _AFTER.items():
            if found := re.compile(rf"(?: \w+)?? (?:{pattern})\b", re.IGNORECASE).match(text, figure.end):
                return op, figure.start, found.end()
        for op, pattern in _BEFORE.items():
            if found := re.search(rf"(?<![^\W_])(?:{pattern})\s*$", text[: figure.start], re.IGNORECASE):
                return op, found.start(), figure.end
        return None, figure.start, figure.end

    def _measured(self, figure: Number | Duration, places: list[int], *, is_compared: bool) -> int | None:
        """The column that a figure is of: named beside it, or known by its unit or by a word such as "older"."""
        frame = self._frame
        numeric = [at for at, column in enumerate(frame.columns) if column.kind == "number"]
        unit = figure.unit if isinstance(figure, Number) else None
        fitting = [at for at in numeric if not unit or frame.columns[at].unit in (unit, None)]
        if not is_compared and re.fullmatch(r"(?:19|20)\d\d", self._words.written(places)):
            fitting = [at for at in fitting if isinstance(figure, Number) and figure.value in frame.columns[at].values]
        if (named := self._named_beside(places, fitting, _REACH if is_compared else 2)) is not None:
            return named
        measures = [at for at in fitting if not frame.columns[at].is_years]
        if not is_compared:
            having = [at for at in numeric if isinstance(figure, Number) and figure.value in frame.columns[at].values]
            is_top = self._words[places[0] - 1].text in ("top", "bottom", "first", "last", "the", "which")
            return having[0] if len(having) == 1 and not is_top else None
        hints = frozenset[str]().union(*(alike(self._words[place].stem) for place in places))
        mentioned = [mention.column for mention in self._columns if mention.column in measures]
        for choice in (
            [at for at in measures if unit and frame.columns[at].unit == unit],
            [at for at in columns_meaning(frame, hints, "number") if at in measures],
            list(dict.fromkeys(mentioned)),
            measures,
            [at for at in money_columns(frame) if at in measures and (not unit or unit.endswith(SIGNS))],
        ):
            if len(choice) == 1 and (
                isinstance(figure, Number) or _time_unit(frame.columns[choice[0]]) or hints & meaning("age")
            ):
                return choice[0]
        return None

    def _number(self, figure: Number | Duration, at: int) -> Decimal:
        """A length of time is counted in the column's own unit."""
        if isinstance(figure, Number):
            return figure.value
        one = _time_unit(self._frame.columns[at])
        return figure.seconds / one.seconds if one else figure.amounts[0][0]


def _time_unit(column: Column) -> Duration | None:
    named = _TIME_UNIT.search(f"{column.name.replace('_', ' ')} {column.unit or ''}")
    return next((one for one in figures_in(f"1 {named[0]}") if isinstance(one, Duration)), None) if named else None


def money_columns(frame: Frame) -> list[int]:
    """What "how much" asks about when it names no column."""
    signed = [
        at for at, column in enumerate(frame.columns) if column.kind == "number" and (column.unit or "").endswith(SIGNS)
    ]
    return columns_meaning(frame, meaning("amount"), "number") or signed
