"""Works a reply's sums, differences, rates and dates out again, from the figures that it cites.

A reply does not say how it came by a figure, so each calculation that it could mean is tried. The more figures there
are to choose from, the likelier a match by chance. So figures that the reply did not state count only for a
calculation that the sentence or the question names.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from itertools import permutations, product
from typing import NamedTuple

from citewell.compute.arithmetic import calculate
from citewell.compute.programs import Operation
from citewell.compute.results import Result, Unable
from citewell.compute.values import Value
from citewell.text.evidence import Evidence
from citewell.text.figures import Duration, Number
from citewell.text.particulars import Particular, Particulars

_MAX_INPUTS = 14
_SCALING: tuple[Operation, ...] = ("multiply", "divide")
_SECONDS, _DAY, _MONTH = "seconds", 86_400, 2_629_800
_CUES: dict[Operation, str] = {
    "add": r"total\w*|sum|combined|together|altogether|in all|overall|plus|both|adds?",
    "distance": r"\w+er than|more|less|fewer|longer|shorter|higher|lower|later|earlier|cheaper|differen\w+|gap|apart"
    r"|(?:in|de)creas\w+|chang\w+|rose|rise|fell|fall|grew|grow\w*|drop\w*|declin\w+|remain\w*|left|minus|sav\w+|exceed\w*",
    "mean": r"average|mean",
}
_NAMED = {op: re.compile(rf"\b(?:{words})\b", re.IGNORECASE) for op, words in _CUES.items()}
_PARTS_OF_A_YEAR = {r"half|twice|double": 2, "quarter": 4, "month": 12, "week": 52, r"\bda(?:y|ily)": 365}
_ROUGHLY = re.compile(r"(?:\b(?:about|around|roughly|approximately|nearly|almost|just \w+) |[~≈] ?)$", re.IGNORECASE)
_ROUGH_SHARE = Decimal("0.05")
_CLOCK = re.compile(r"(\d\d?):(\d\d)")
WORDS_OF_WORKING = re.compile(
    rf"\b(?:{'|'.join(_CUES.values())}|times|percent\w*|share|amounts?|comes?|makes?|gives?|equals?|works?|costs?|pa(?:y|id)\w*"
    r"|ends?|ended|expir\w+|runs?|lasts?|lasted|took|full|whole|term|period|thus|hence|means|compared|about|roughly"
    r"|approximately|annual|quarterly|monthly|weekly|daily|years?|months?|weeks?|days?|hours?|minutes?|expensive)\b",
    re.IGNORECASE,
)


class Input(NamedTuple):
    value: Decimal | date | Duration
    unit: str | None
    quotes: tuple[Evidence, ...] = ()

    @property
    def result(self) -> Result:
        """A duration as a number, so that it can be added and divided like any other."""
        value = self.value
        return Result(value.seconds, _SECONDS) if isinstance(value, Duration) else Result(value, self.unit)

    @property
    def size(self) -> Decimal:
        """To put inputs of one sort in order."""
        value = self.value
        if isinstance(value, Decimal):
            return value
        return value.seconds if isinstance(value, Duration) else Decimal(value.toordinal())


def as_input(one: Particular, text: str, quotes: Iterable[Evidence] = ()) -> Input | None:
    match one.value:
        case Number():
            return Input(one.value.value, one.value.unit, tuple(quotes))
        case Duration():
            return Input(one.value._replace(start=0, end=0), None, tuple(quotes))
        case str() if one.kind == "date":
            with suppress(ValueError):
                return Input(date.fromisoformat(one.value), None, tuple(quotes))
        case str() if clock := _CLOCK.fullmatch(text, one.start, one.end):
            return Input(Decimal(3600 * int(clock[1]) + 60 * int(clock[2])), "clock", tuple(quotes))
    return None


def inputs_in(text: str, quotes: Iterable[Evidence] = ()) -> list[Input]:
    return [found for one in Particulars(text).all if (found := as_input(one, text, quotes))]


def names_a_total(text: str) -> bool:
    return bool(re.search(r"\b(?:total\w*|sum|combined|together|altogether)\b", text, re.IGNORECASE))


def rework(
    one: Particular, claim: str, question: str, stated: Sequence[Input], quoted: Sequence[Input]
) -> list[Input] | None:
    """The inputs that give this figure. `stated` are the reply's own checked figures, and `quoted` its sources'."""
    wording = f"{claim} {question}"
    named = {op for op, cue in _NAMED.items() if cue.search(claim)} or {
        op for op, cue in _NAMED.items() if cue.search(question)
    }
    parts = [Input(Decimal(n), None) for cue, n in _PARTS_OF_A_YEAR.items() if re.search(cue, wording, re.IGNORECASE)]
    is_rough = bool(_ROUGHLY.search(claim[: one.start]))
    for inputs, ops in ((stated, named or set(_NAMED)), ([*stated, *quoted], named)):
        distinct = list(
            {(each.value, each.unit, each.quotes[:1] and each.quotes[0].origin): each for each in inputs[::-1]}.values()
        )
        for value, unit, used in _workings(distinct[::-1][:_MAX_INPUTS], ops, parts, is_whole=inputs is stated):
            if any(each.quotes for each in used) and _agrees(one, claim, value, unit, is_rough):
                return list(used)
    return None


_Working = tuple[Value | None, str | None, Sequence[Input]]


def _workings(inputs: list[Input], ops: set[Operation], parts: list[Input], *, is_whole: bool) -> Iterator[_Working]:
    """With `is_whole`, a total has to be of every figure of its sort."""
    amounts = [each for each in inputs if not isinstance(each.value, date)]
    sorts: dict[str | None, list[Input]] = {}
    for each in amounts:
        sorts.setdefault(each.result.unit, []).append(each)
    for unit, alike in sorts.items():
        pairs = list(permutations(alike, 2))
        for op in ops & {"add", "mean"}:
            for some in [alike, *([] if is_whole else pairs)] if len(alike) > 1 else []:
                for found in _calculated(op, some):
                    yield found
                    yield from _scaled(found, [*parts, *sorts.get(_SECONDS, ())])
        for pair in pairs:
            if "distance" in ops or unit == "clock":
                yield from _calculated("distance", pair)
            if unit != "clock":
                yield from (found for op in ("percent", "growth", "divide") for found in _calculated(op, pair))
    factors = [*parts, *(each for each in amounts if each.result.unit in (None, "%", _SECONDS))]
    for each in amounts:
        others = [factor for factor in factors if factor is not each]
        yield from _scaled((each.result.value, each.result.unit, [each]), others)
    yield from _dates(inputs)


def _scaled(amount: _Working, factors: list[Input]) -> Iterator[_Working]:
    """So many times over, in so many parts, or with a percentage taken, added or left off."""
    value, unit, used = amount
    for factor in factors:
        if isinstance(factor.value, Duration):
            # A fee for each year or month of a term, or for each of the units that the term is in.
            months = factor.value.seconds / _MONTH
            numbers = [] if unit == _SECONDS else [months / 12, months, factor.value.amounts[0][0]]
        else:
            share = factor.size / 100
            numbers = [share, 1 + share, 1 - share] if factor.unit == "%" else [100 * share]
        for number, op in product(numbers, _SCALING):
            if number != 1 and isinstance(value, Decimal):
                for scaled, _, _ in _calculated(op, [Input(value, unit), Input(number, None)]):
                    yield scaled, unit, [*used, factor]


def _dates(inputs: list[Input]) -> Iterator[_Working]:
    days = [each for each in inputs if isinstance(each.value, date)]
    terms = [each for each in inputs if isinstance(each.value, Duration)]
    for pair in permutations(days, 2):
        yield from ((_DAY * Decimal(str(length)), _SECONDS, pair) for length, _, _ in _calculated("distance", pair))
    for day, term in product(days, terms):
        with suppress(Unable):
            end, before = (
                calculate(op, [Result(day.value), Result(term.value)], []).value for op in ("add", "subtract")
            )
            yield from ((moved, None, [day, term]) for moved in (end, before))
            # The last day for giving notice.
            for notice in terms:
                if notice.size < term.size:
                    yield (
                        calculate("subtract", [Result(end), Result(notice.value)], []).value,
                        None,
                        [day, term, notice],
                    )


def _calculated(op: Operation, inputs: Sequence[Input]) -> Iterator[_Working]:
    with suppress(Unable, ArithmeticError):
        result = calculate(op, [each.result for each in inputs], [""] * len(inputs))
        yield result.value, _SECONDS if result.unit == "clock" else result.unit, inputs


def _agrees(one: Particular, claim: str, value: Value | None, unit: str | None, is_rough: bool) -> bool:
    said = one.value
    if isinstance(value, date):
        # A term of one year from 1 March may be said to end on the last day of February.
        days = {value.isoformat(), (value - timedelta(days=value > date.min)).isoformat()}
        written = claim[one.start : one.end] if isinstance(said, Number) else str(said)
        return len(written) >= len("2025") and any(day.startswith(written) for day in days)
    if not isinstance(value, Decimal):
        return False
    if isinstance(said, Duration):
        amount, last = said.amounts[-1]
        step = Duration(0, 0, ((Decimal(1).scaleb(int(amount.as_tuple().exponent)), last),)).seconds
        # Months differ in length. Otherwise "2 hours" has to be exact, or to say that it is not.
        slack = step / 2 if is_rough or amount != int(amount) else 3 * _DAY if last in ("M", "Y") else 0
        return unit == _SECONDS and abs(said.seconds - value) <= slack
    if not isinstance(said, Number) or unit == _SECONDS or (said.unit == "%") != (unit == "%"):
        return False
    if said.unit and unit and said.unit != unit:
        return False
    slack = max(said.step / 2, abs(value) * _ROUGH_SHARE * (is_rough and int(said.value) % 10 == 0))
    is_coarse = abs(said.value) < 10 * said.step and not is_rough
    return abs(abs(said.value) - abs(value)) <= (0 if is_coarse and unit != "%" else slack)
