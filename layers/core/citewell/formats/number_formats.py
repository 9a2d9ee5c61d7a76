"""What a number format adds to a number: a percent sign, a currency, a unit, leading zeros, or that it is a date."""

import operator
import re
from datetime import datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple

BUILT_IN = {9: "0%", 10: "0.00%"}
"""The others add nothing, or a currency that depends on the reader's own country."""

_TOKEN = re.compile(r'"[^"]*"?|\[[^\]]*\]|[\\_*].|General|E[-+]|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<>|[<>]=?|=)(-?\d+(?:\.\d+)?)\]")
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_ENDLESS = re.compile(r"\d+\.\d{7,}(?![\de])")
_PLACES = ("0", "#", "?", "general", "@")


class _Section(NamedTuple):
    """One of a format's parts between semicolons."""

    condition: tuple[str, float] | None
    before: str
    digits: tuple[str, ...]
    """From the first place of a digit to the last. Empty where words stand in for the number."""
    after: str
    scale: float
    clock: str
    """The letters that make it a date or a time."""


def shown_value(value: object) -> str:
    """A cell's value with no format. Dates are ISO 8601, whatever country the file is from."""
    match value:
        case bool():
            return str(value).upper()
        case float():
            # Spreadsheets keep 15 digits. The rest is binary noise.
            return f"{value:.0f}" if value.is_integer() and abs(value) < 1e21 else f"{value:.15g}"
        case datetime():
            return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
        case time():
            return value.isoformat("seconds")
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case _:
            return str(value)


def adds_meaning(code: str) -> bool:
    if any(section.clock for section in _sections(code)):
        return False
    return any(formatted(number, code) != shown_value(number) for number in (1.0, 0.0, -1.0, 1e9))


def formatted(value: float | str, code: str, *, from_1904: bool = False) -> str:
    """Digits are never rounded away, and thousands are not grouped."""
    try:
        number = float(value)
    except ValueError:
        return str(value)
    section = _section_for(number, _sections(code))
    if section.clock and 0 <= number < 2_900_000:
        moment = datetime(1899, 12, 30) + timedelta(seconds=round((number + 1462 * from_1904) * 86400))  # noqa: DTZ001
        return shown_value(moment.time() if number < 1 else moment)
    if not section.digits:
        return section.before.strip() if section.before.strip(" -–") or not section.before else shown_value(number)
    digits = shown_value(float(f"{abs(number) * section.scale:.14g}") if section.scale != 1 else abs(number))
    if digits.isdecimal():
        digits = _filled_in(digits, section.digits)
    before, after = section.before.lstrip(), section.after.rstrip()
    if number < 0:
        before, after = re.sub(r"[-(]", "", before), re.sub(r"[-)]", "", after)
    before = before.rstrip() if len(before.rstrip()) == 1 and not before[0].isalpha() else before
    return f"{'-' * (number < 0)}{before}{digits}{after}".strip()


def as_displayed(text: str, code: str) -> str:
    """A quotient's endless decimals are cut to those that the format shows. Digits that were typed all stay."""
    found = _ENDLESS.search(text)
    digits = _sections(code)[0].digits
    if not found or not set(digits) <= set("0#?,.") or not digits:
        return text
    places = len(digits) - digits.index(".") - 1 if "." in digits else 0
    rounded = round(float(found[0]), places)
    return text.replace(found[0], f"{rounded:.{places}f}") if rounded else text


def _section_for(number: float, sections: list[_Section]) -> _Section:
    if any(section.condition for section in sections):
        for section in sections:
            if not section.condition or _COMPARE.get(section.condition[0], operator.ne)(number, section.condition[1]):
                return section
    index = 1 if number < 0 else 2 if number == 0 else 0
    return sections[index if index < len(sections) else 0]


def _filled_in(digits: str, pattern: tuple[str, ...]) -> str:
    """A postcode's leading zeros, or the hyphens of a telephone number."""
    if {".", ",", "/", "general", "@", "e+", "e-"} & set(pattern):
        return digits
    left, parts = list(digits), []
    for token in reversed(pattern):
        parts.append((left.pop() if left else "0" * (token == "0")) if token in _PLACES else token.removeprefix('"'))
    return "".join(left + parts[::-1]).strip()


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[_Section]:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:500] or "General"):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    return [_section(tokens) for tokens in parts[:3]]


def _section(source: list[str]) -> _Section:
    """Literal text is marked by a quotation mark before it."""
    tokens, condition = [], None
    for token in source:
        if found := _CONDITION.fullmatch(token):
            condition = found[1], float(found[2])
        elif token.startswith("[$"):
            tokens.append('"' + re.sub(r"-[^-]*$|-x-.*", "", token[2:-1]))
        elif token[0] in '"\\':
            tokens.append('"' + token[1:].removesuffix('"'))
        elif token[0] == "*":
            tokens.append('" ')
        elif token[0] not in "[_" or token[1:2] in ("h", "m", "s"):
            tokens.append(token.lower() if token.lower() in ("general", "e+", "e-") else token)
    places = [index for index, token in enumerate(tokens) if token in _PLACES]
    clock = "".join(token for token in tokens if token.lower().strip("[]")[:1] in tuple("ymdhs"))
    # An accounting format's zero is a dash, which its question marks only line up.
    if not places or ({tokens[index] for index in places} == {"?"} and "/" not in tokens):
        words = "".join(token.removeprefix('"') for token in tokens if token != "?")
        return _Section(condition, "-" if "-" in words and "?" in tokens else words, (), "", 1, clock)
    first, last = places[0] - (tokens[places[0] - 1 : places[0]] == ["."]), places[-1] + 1
    after = tokens[last:]
    before, behind = (
        "".join(token.removeprefix('"') for token in side if token not in (",", "."))
        for side in (tokens[:first], after)
    )
    # Commas after the digits count in thousands. Without a "k" or "M" to say so, the whole number is clearer.
    scale = 100 ** tokens.count("%") / (1000 ** after.count(",") if behind.strip(" )") else 1)
    is_clock = bool(clock) and ":" in tokens
    return _Section(condition, before, tuple(tokens[first:last]), behind, scale, clock if is_clock else "")
