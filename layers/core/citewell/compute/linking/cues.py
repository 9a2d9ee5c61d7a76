"""The words of a question that say what to do with the rows."""

from dataclasses import dataclass
from typing import Literal

from citewell.compute.linking.readings import Unlinked
from citewell.compute.linking.words import Words
from citewell.compute.programs import Op, Operation
from citewell.text.figures import Number, figures_in

_HIGH = "highest|largest|biggest|greatest|most|maximum|max|top|best|longest|tallest|heaviest|oldest|slowest|busiest"
_LOW = "lowest|smallest|least|fewest|minimum|min|bottom|worst|shortest|lightest|youngest|cheapest|fastest|quickest"
_HIGHER = "more|higher|larger|bigger|greater|longer|taller|heavier|older|better"
LOWER = "less|fewer|lower|smaller|shorter|lighter|younger|cheaper|worse"
_LATE = "most recent(?:ly)?|latest|newest|last|later|final|(?<=at the )bottom"
_EARLY = "earliest|first|earlier|(?<=at the )top"
_AGGREGATES: dict[Op, str] = {
    "median": "median",
    "mean": "average|mean|avg",
    "sum": "in total|total|sum|combined|together|add up|adds up",
}
_BETWEEN: dict[Operation, str] = {
    "growth": r"(?:percent(?:age)?|%) (?:change|increase|decrease|growth)|growth(?: rate)?|by what percent(?:age)?",
    "distance": rf"difference|gap|(?:(?<=many )|(?<=much ))(?:{_HIGHER}|{LOWER})",
    "subtract": "change[ds]?|increased?|decreased?|gr[eo]w|rise|rose|fall|fell|drop(?:ped)?",
    "divide": "ratio",
}
_MAX_TOP = 100


@dataclass
class Cues:
    between: Operation | None
    """What to work out from two things."""
    is_share: bool
    count: int | None
    """The place of the last word of "how many" or "the number of"."""
    is_distinct: bool
    op: Op | None
    end: Literal["late", "early"] | None
    extreme: int | None
    """The place of a word such as "highest"."""
    is_high: bool


def take_cues(words: Words, *, has_two: bool, is_choice: bool) -> Cues:
    """A change needs two things to be named. In a choice, "higher" is as good as "highest"."""
    between = next((op for op, pattern in _BETWEEN.items() if has_two and words.take(pattern)), None)
    for pattern in (_BETWEEN["subtract"], "than|compared|versus|vs", "between") if between else ():
        words.take(pattern)
    is_share = bool(words.take(r"percent(?:age)?|%|share|proportion|fraction"))
    count = words.take("how many|(?:total )?(?:number|count|no) of|count|how often|headcount")
    is_distinct = bool(words.take("different|distinct|unique"))
    ops = [op for op, pattern in _AGGREGATES.items() if words.take(pattern)]
    end: Literal["late", "early"] | None = "late" if words.take(_LATE) else "early" if words.take(_EARLY) else None
    high, low = words.take(_HIGH), words.take(_LOW)
    if is_choice and not (high or low):
        high, low = words.take(_HIGHER), words.take(LOWER)
    if high and low and words[high[0]].text == "top":
        high = []
    if sum(map(bool, (high, low, end))) > 1 or words.has(
        "(?:total|sum|average|mean|median) and (?:the )?(?:total|sum|average|mean|median)"
    ):
        raise Unlinked("It asks for two figures at once. Ask for one at a time.")
    last, extreme = count[-1] if count else None, next(iter(high or low), None)
    return Cues(between, is_share, last, is_distinct, next(iter(ops), None), end, extreme, bool(high))


def take_limit(words: Words) -> int:
    """The 3 of "the top 3"."""
    for figure in figures_in(words.text):
        places = words.within(figure.start, figure.end)
        if not isinstance(figure, Number) or figure.unit or figure.value not in range(2, _MAX_TOP + 1):
            continue
        if words.taken.isdisjoint(places) and words[places[0] - 1].text in (
            "top",
            "bottom",
            "the",
            "which",
            "first",
            "last",
        ):
            words.taken.update(places)
            words.take("top")
            return int(figure.value)
    return 1
