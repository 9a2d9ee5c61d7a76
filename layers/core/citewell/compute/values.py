"""What cells are worth. How numbers and dates are written is decided for a column, since one cell cannot tell."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from citewell.text.dates import dates_in, first_day
from citewell.text.figures import SCALES, SHORT_SCALES, Duration, Number, figures_in

Value = Decimal | date | Duration | bool | str

SIGNS = tuple("$€£¥₹₩")
_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_BLANKS = frozenset(["", "?", "n/a", "na", "n.a.", "nan", "none", "null", "tbc", "tbd", "tba", "unknown", "#n/a", "nm"])
_DASH = re.compile(r"[$€£¥]?\s*[-–—−]+\s*%?")
_PLAIN = re.compile(r"-?\d{1,30}(?:\.\d{1,30})?")
_AMOUNT = re.compile(
    r"""(?P<open>[-+−–(\s]*)(?P<before>[A-Z]{0,3}[$€£¥₹₩]|(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|PLN|INR|RMB|CNY))?
    (?P<inner>[-+−–(\s]*)(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|\d[\d.,]{0,40}(?<![.,])|\.\d{1,30})(?:\.$)?
    (?P<power>[eE][-+]?\d{1,2}\b)?\s*\)?\s*(?P<after>[%$€£¥₹₩]|[^\W\d_][\w/²³.]{0,11}(?:\ [^\W\d_]{1,8})?)?\s*\)?
    (?P<minus>-)?(?:\s*(?:\(\w\)|\[\w{1,3}\]|[*†‡]|(?<=[a-z²]\ )\(\d[\d.,]*\ [^\d()]{1,8}\)))*""",
    re.VERBOSE,
)
_COMMA_DECIMAL = re.compile(r"\d,(?:\d\d?|\d{4,})(?![\d,.])|\d\.\d{3}[.,]\d|(?<![\d,.])0,\d")
_POINT_DECIMAL = re.compile(r"\d\.(?:\d\d?|\d{4,})(?![\d,.])|\d,\d{3}[.,]\d|(?<![\d,.])0\.\d")
_GROUPED = re.compile(r"\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d+)?|\d*\.?\d+")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]|$)")
_EITHER_WAY = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?:[ T,]+\d\d?:.*)?")
_NUMERIC_DATE = re.compile(r"(?<![\d/-])(\d\d?)([/-])(\d\d?)\2(?:\d{4}|\d\d)(?![\d/-])")
_STATED_SCALE = re.compile(
    r"(?:\bin|\(|^|[$€£¥]|\b(?-i:[A-Z]{3}))\s*(?:[$€£¥]\s*|(?-i:[A-Z]{2,3}\$?)\s+)?(?P<word>thousand|million|billion)s?\b"
    r"|(?P<zeros>['’$€£(]\s?000(?:['’]?s)?\b|\b000s|\bT€|\b[TK]EUR\b)"
    r"|(?:[$€£¥]|\b(?:USD|EUR|GBP|CHF))\s?['’]?(?P<short>k|mn?|mm|mio|bn)\b|\b(?P<first>k|m)(?=[€$£])",
    re.IGNORECASE,
)
_STATED_UNIT = re.compile(r"[$€£¥₹₩%]|\b(?:USD|EUR|GBP|CHF|JPY|dollars|euros|(?i:percent))\b")
_IN_BRACKETS = re.compile(r"[(\[](?:in )?([^\W\d_][^()\[\]]{0,11})[)\]]$")
BOOLEANS = dict.fromkeys(("yes", "y", "true", "✓", "✔", "☑", "☒", "ja", "oui"), True)
BOOLEANS |= dict.fromkeys(("no", "n", "false", "✗", "✘", "☐", "nein", "non"), False)


class Amount(NamedTuple):
    number: Decimal
    unit: str | None
    is_scaled: bool = False
    """The cell has its own "million"."""


def is_blank(text: str) -> bool:
    return text.lower() in _BLANKS or is_dash(text)


def is_dash(text: str) -> bool:
    """In a statement it is nil. In a list of records it is unknown."""
    return _DASH.fullmatch(text) is not None


def has_decimal_comma(texts: Iterable[str]) -> bool | None:
    """None when no cell shows which mark is the decimal one."""
    joined = "\n".join(text for text in texts if _AMOUNT.fullmatch(text) and not _EITHER_WAY.fullmatch(text))
    commas, points = (len(form.findall(joined)) for form in (_COMMA_DECIMAL, _POINT_DECIMAL))
    if commas or points:
        return commas > points
    # Nobody prices in tenths of a cent and also puts the sign last.
    return True if re.search(r"\d\.\d{3} ?(?:€|EUR)", joined) else None


def amount_in(text: str, *, decimal_comma: bool = False) -> Amount | None:
    """The number that is all of a cell, such as `(300)`, `1.234,50 €`, `$2.5m` or `12 kg`."""
    if not decimal_comma and _PLAIN.fullmatch(text):
        return Amount(Decimal(text), None)
    if not (found := _AMOUNT.fullmatch(text if text.isascii() else text.translate(_NARROW))):
        return None
    digits = re.sub(r"[ '’]", "", found["digits"])
    digits = digits.translate(str.maketrans(",.", ".,")) if decimal_comma else digits
    if not _GROUPED.fullmatch(digits):
        return None
    number = Decimal(digits.replace(",", "") + (found["power"] or ""))
    if found["minus"] or re.search(r"[-−–(]", found["open"] + found["inner"]):
        number = -number
    word, _, rest = (found["after"] or "").partition(" ")
    if word in tuple("ABCDEFabcef") and not found["before"] and " " not in text:
        # A class, a room or a size.
        return None
    is_short = found["before"] or word in ("k", "K", "bn")
    scale = SCALES.get(word.lower()) or (SHORT_SCALES.get(word.lower()) if is_short else None)
    unit = found["before"] or (rest if scale else None if word in ("st", "nd", "rd", "th") else found["after"])
    return Amount(number * (scale or 1), unit_named(unit) if unit else None, bool(scale))


@lru_cache(maxsize=1024)
def unit_named(words: str) -> str:
    """In one spelling, so that USD and $, or day and days, are one unit."""
    match figures_in(f"2 {words}") or figures_in(f"{words}2"):
        case [Number(unit=str(unit))]:
            return unit
        case [Duration()]:
            return words.lower().removesuffix("s") + "s"
    return words


@lru_cache(maxsize=4096)
def stated_scale(label: str) -> int | None:
    """What "in thousands", "$m" or "£'000" multiplies by."""
    if not (found := _STATED_SCALE.search(label)):
        return None
    word = (found["word"] or found["short"] or found["first"] or "k").lower()
    return SCALES.get(word) or SHORT_SCALES[word]


def stated_unit(name: str) -> str | None:
    """The unit in a label such as "Price (EUR)", "Margin %" or "Lead time (days)"."""
    if found := _STATED_UNIT.search(name):
        return unit_named(found[0])
    found = _IN_BRACKETS.search(name)
    is_unit = found and any(not isinstance(one, Number) or one.unit for one in figures_in(f"2 {found[1]}"))
    return unit_named(found[1]) if found and is_unit else None


def day_first_in(text: str) -> bool | None:
    """Whether it has 25/12/2025 or 12/25/2025. None when it has neither, or both."""
    parts = ((int(found[1]) > 12, int(found[3]) > 12) for found in _NUMERIC_DATE.finditer(text))
    orders = {first for first, second in parts if first != second}
    return orders.pop() if len(orders) == 1 else None


def has_day_first(texts: Sequence[str]) -> bool | None:
    """For dates such as 03/04/2025. None when every one of them could be either way round."""
    dates = [found for text in texts if (found := _EITHER_WAY.fullmatch(text))]
    if (shown := day_first_in("\n".join(found[0] for found in dates))) is not None:
        return shown
    # With dots the day comes first wherever dates are written so.
    is_same = all(int(found[1]) == int(found[2]) for found in dates)
    return True if is_same or any(found[0].count(".") == 2 for found in dates) else None


def day_in(text: str, *, day_first: bool = True) -> date | None:
    """The date that is all of a cell, but for a weekday or a time. A month is its first day."""
    try:
        if _ISO_DAY.match(text):
            return date.fromisoformat(text[:10])
        if found := _EITHER_WAY.fullmatch(text):
            day, month = (found[1], found[2]) if day_first else (found[2], found[1])
            text = f"{day}.{month}.{found[3]}" if len(found[3]) == 4 else f"{day}/{month}/{found[3]}"
            if len(found[3]) == 2:
                return date(int(found[3]) + (1900 if int(found[3]) > 68 else 2000), int(month), int(day))
        spans = dates_in(text) if len(text) < 50 else []
        if len(spans) == 1 and spans[0].value and len(text) - (spans[0].end - spans[0].start) <= 14:
            return date.fromisoformat(first_day(spans[0].value))
    except ValueError:
        pass
    return None


def worded(value: Value | None, unit: str | None = None) -> str:
    """As a person would write it. A number keeps two decimals, or three digits if it is below one."""
    match value:
        case bool():
            return "yes" if value else "no"
        case Duration():
            return value.iso
        case Decimal():
            places = 2 if abs(value) >= 1 or not value else min(2 - value.adjusted(), 12)
            digits = f"{abs(value):,.{places}f}"
            is_money = unit is not None and unit.endswith(SIGNS)
            digits = digits.removesuffix(".00") if is_money and places == 2 else digits.rstrip("0").rstrip(".")
            return with_unit(digits, unit, is_negative=value < 0)
    return "" if value is None else str(value)


def with_unit(digits: str, unit: str | None, *, is_negative: bool) -> str:
    """A currency's sign goes before them, and any other unit after."""
    if unit and unit.endswith(SIGNS):
        return f"{'-' * is_negative}{unit}{digits}"
    return f"{'-' * is_negative}{digits}{' ' * (bool(unit) and unit != '%')}{unit or ''}"


def as_number(value: Decimal) -> int | float:
    """JSON readers lose the digits of larger integers anyway."""
    return int(value) if value == value.to_integral_value() and abs(value) < 2**63 else float(f"{value:.15g}")


def as_json(value: Value | None) -> bool | int | float | str | None:
    match value:
        case Decimal():
            return as_number(value)
        case date():
            return value.isoformat()
        case Duration():
            return value.iso
    return value
