"""The numbers and durations in a text, parsed, so that "1.5 million" and "1,500,000" compare as equal."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

from citewell.text.dates import dates_in
from citewell.text.language import language_of, writes_decimal_comma


def _table(groups: str) -> dict[str, str]:
    """Each spelling's plain form, from lines that start with it."""
    lines = [line.split(",") for line in groups.split(";")]
    return {spelling.strip().lower(): line[0].strip() for line in lines for spelling in line}


_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_WORDS = {word: value for value, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
_WORDS |= {
    word: 10 * n
    for n, word in enumerate(["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"], 2)
}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
SHORT_SCALES = {"k": 10**3, "m": 10**6, "mn": 10**6, "mm": 10**6, "mio": 10**6, "b": 10**9, "bn": 10**9}
_FOREIGN_SCALES = {
    word: 10 ** int(power)
    for word, power in _table(
        "3, tausend, tsd, тыс, тысяч, тысячи; 4, 万; 8, 亿;"
        "6, millionen, mio, millón, millones, millions, milioni, milhões, miljoen, млн, миллион, миллиона, миллионов;"
        "9, milliarde, milliarden, mrd, mil millones, milliard, milliards, miljard, млрд, миллиарда, миллиардов"
    ).items()
    if not word.isdecimal()
}
_CURRENCIES = _table(
    "$, US$, USD, dollar, dollars; €, EUR, euro, euros; £, GBP, pound, pounds; ¥, JPY, yen; ₹, INR, rupees; R$, BRL;"
    "A$, AUD; C$, CAD; HK$, HKD; CHF; CNY, RMB, yuan; SEK; NOK; DKK; PLN, zł; ₩, KRW; MXN; ZAR"
)
_UNITS = _CURRENCIES | _table(
    "%, percent, per cent, pct; percentage points, percentage point; basis points, bps; cents, cent;"
    "bytes, byte; KB, KiB, kilobytes; MB, MiB, megabytes; GB, GiB, gigabytes; TB, TiB, terabytes; PB;"
    "µg, μg, mcg, micrograms; mg, milligrams; g, gram, grams; kg, kilogram, kilograms, kilos; tonnes, tons; lb, lbs;"
    "mm, millimetres, millimeters; cm, centimetres, centimeters; m, metre, metres, meter, meters;"
    "km, kilometres, kilometers; miles, mile; feet, ft, foot; inches, inch; ml; litres, liters, litre, liter;"
    "km/h; mph; °C; °F; bar; psi; V, volts; W, watts; kW; MW; kWh; Hz; MHz; GHz; Mbps; Gbps"
)
_TIME_UNITS = _table(
    "ms, millisecond, milliseconds; S, sec, secs, second, seconds; TM, min, mins, minute, minutes;"
    "H, hr, hrs, hour, hours; D, day, days; W, wk, wks, week, weeks; M, mo, mos, month, months;"
    "Y, yr, yrs, year, years; decade, decades;"
    "TM, minuten, minutos, минут, минуты; H, stunde, stunden, hora, horas, heures, час, часа, часов;"
    "D, tage, tagen, día, días, jours, день, дня, дней; W, woche, wochen, semana, semanas, semaines, недели, недель;"
    "M, monat, monate, monaten, mes, meses, mois, месяц, месяца, месяцев; Y, jahr, jahre, jahren, año, años, ans, лет"
)
# Each line starts with its letter in ISO 8601. These letters mean something else after a number.
del _TIME_UNITS["tm"], _TIME_UNITS["m"], _TIME_UNITS["w"]
_SECONDS: dict[str, Decimal | int] = {"ms": Decimal("0.001"), "S": 1, "TM": 60, "H": 3600, "D": 86_400, "W": 604_800}
_MONTHS = {"M": 1, "Y": 12, "decade": 120}
_MONTH_SECONDS = 2_629_800


def _any_of(spellings: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))


_MARK = r"[,.'’\u00a0\u202f\u2009]"
_DIGITS = rf"\d{{1,3}}(?:{_MARK}\d{{2,3}})*?{_MARK}\d{{3}}(?:[.,]\d+)?|\d{{1,30}}(?:[.,]\d{{1,30}})?|\.\d{{1,30}}"
_WORD, _SCALE = (rf"(?:{_any_of(words)})\b" for words in (_WORDS, SCALES))
_BELOW_100 = rf"(?:[a-z]+ty[\s-](?={_WORD}))?{_WORD}"
# In "a second copy" it is no unit.
_ARTICLE = rf"(?:half\s)?an?(?=\s(?:{_SCALE}|(?:minute|hour|day|week|month|year|decade)\b))"
_SPELLED = rf"(?:(?={_WORD}){_BELOW_100}|{_ARTICLE})(?:[\s-]{_SCALE}(?:\s(?:and\s)?(?={_WORD}){_BELOW_100})?){{0,6}}"
_FIGURE = re.compile(
    rf"""(?<![a-z\d_$])(?<!\w%)(?<![a-z\d][-./:_])(?<!\d,)
    (?P<minus>[-−])?(?:(?P<currency>{_any_of(_CURRENCIES)})\s{{0,2}})?(?P<bracket>\((?=\d))?
    (?:(?P<digits>{_DIGITS})(?![.,:/]?\d)|(?P<words>{_SPELLED})(?:\s?\(\d+\))?)
    (?P<half>\sand\sa\shalf)?(?(bracket)(?P<closed>\))?)
    (?:[\s-]?(?P<scale>{_SCALE}|(?:{_any_of(_FOREIGN_SCALES)})(?![a-zа-я])(?:\.(?=\s(?:€|eur|руб)))?
       |(?(currency)(?:{_any_of(SHORT_SCALES)})|(?<=\d)(?-i:[kKM]|bn))\b))?
    (?:[\s-]{{0,2}}(?:(?:business|working|calendar|full|consecutive)\s)?
       (?P<unit>{_any_of(_UNITS | _TIME_UNITS)})(?:(?<=%)|(?![^\W_])))?
    (?(unit)|(?:st|nd|rd|th|x)?(?![a-z_\d]))""",
    re.IGNORECASE | re.VERBOSE,
)
_RANGE = re.compile(r"(?<![\w.-])([\d.]+)-(?=\d+(?![-\d]))")
# In "1h50m" and "7m 4s" the letters mean time because they stand together.
_COMPACT = re.compile(
    r"(?<![\w%.])(?=\d{1,3}[dhm] ?\d)(?:(\d{1,3})d ?)?(?:(\d{1,3})h ?)?(?:(\d{1,3})m(?:in)? ?)?(?:(\d\d?)s)?\b(?<! )"
)
_BETWEEN_UNITS = re.compile(r",?\s?(?:and\s)?")


class Number(NamedTuple):
    start: int
    end: int
    value: Decimal
    """With "million" and the like applied."""
    unit: str | None
    """In one spelling, such as `$`, `%` or `kg`."""
    step: Decimal
    """What its last digit is worth: 100,000 for "1.5 million"."""
    scale: int = 1


class Duration(NamedTuple):
    start: int
    end: int
    amounts: tuple[tuple[Decimal, str], ...]
    """Largest unit first."""

    @property
    def seconds(self) -> Decimal:
        """A month is a twelfth of an average year."""
        lengths = _SECONDS | {unit: months * _MONTH_SECONDS for unit, months in _MONTHS.items()}
        return sum((amount * lengths[unit] for amount, unit in self.amounts), Decimal())

    @property
    def iso(self) -> str:
        """Such as `P2Y` or `PT47M`, in the units that the text uses."""
        factors = {"decade": (Decimal(10), "Y"), "ms": (Decimal("0.001"), "S")}
        date = time = ""
        for amount, written in self.amounts:
            factor, unit = factors.get(written, (Decimal(1), written))
            piece = f"{(amount * factor).normalize():f}{unit[-1]}"
            date, time = (date, time + piece) if unit in ("H", "TM", "S") else (date + piece, time)
        return f"P{date}{time and 'T' + time}"


def is_money(unit: str | None) -> bool:
    return unit in ("$", "€", "£", "cents") or bool(re.fullmatch("[A-Z]{3}", unit or ""))


def figures_in(text: str) -> list[Number | Duration]:
    """In order. The digits of a date, a time of day, a version or an identifier are no figure."""
    found: list[Number | Duration] = []
    for figure in sorted(_figures(text), key=lambda figure: figure.start):
        last = found[-1] if found else None
        # After hours, "5m" is not metres.
        if (
            isinstance(figure, Number)
            and figure.unit == "m"
            and isinstance(last, Duration)
            and figure.start <= last.end + 1
        ):
            figure = Duration(figure.start, figure.end, ((figure.value, "TM"),))
        if (
            isinstance(figure, Duration)
            and isinstance(last, Duration)
            and _BETWEEN_UNITS.fullmatch(text, last.end, figure.start)
            and figure.seconds < Duration(0, 0, ((Decimal(1), last.amounts[-1][1]),)).seconds
        ):
            found[-1] = Duration(last.start, figure.end, last.amounts + figure.amounts)
        else:
            found.append(figure)
    return found


def _figures(text: str) -> Iterator[Number | Duration]:
    letters = list(text)
    for start, end, _ in dates_in(text):
        letters[start:end] = "#" * (end - start)
    for match in _COMPACT.finditer(text):
        parts = zip(match.groups(), ("D", "H", "TM", "S"), strict=True)
        if len(amounts := tuple((Decimal(amount), unit) for amount, unit in parts if amount)) > 1:
            letters[match.start() : match.end()] = "#" * len(match[0])
            yield Duration(*match.span(), amounts)
    for match in _FIGURE.finditer(_RANGE.sub(r"\1–", "".join(letters))):
        value, step = _spelled(match["words"]) if match["words"] else _written(match["digits"], text)
        name, unit = (match["scale"] or "").lower().rstrip("."), " ".join((match["unit"] or "").lower().split())
        scale = (SCALES | SHORT_SCALES | _FOREIGN_SCALES).get(name, 1)
        value = (value + Decimal("0.5") * bool(match["half"])) * scale
        start, end = match.start() + bool(match["bracket"] and not match["currency"]), match.end()
        if unit in _TIME_UNITS and not match["currency"]:
            yield Duration(start, end, ((value, _TIME_UNITS[unit]),))
            continue
        # Accounts put a loss in brackets. In prose they hold a year or the number of an item.
        is_loss = match["closed"] and (match["currency"] or unit or not match["digits"].isdecimal())
        end -= bool(match["closed"] and match.end("closed") == end and not is_loss)
        value = -value if match["minus"] or is_loss else value
        known = _UNITS.get((match["currency"] or unit).lower())
        yield Number(match.start() if is_loss else start, end, value, known, step * scale, scale)


def _written(digits: str, text: str) -> tuple[Decimal, Decimal]:
    """The last mark is the decimal one unless it groups thousands. In English `1,200` is 1200, and `1.200` is 1.2."""
    *groups, last = re.split(r"\D", digits)
    marks = re.findall(r"\D", digits)
    is_grouping = len(set(marks)) == 1 and len(last) == 3 and groups[0] not in ("", "0")
    if is_grouping and marks in (["."], [","]):
        is_grouping = (marks == ["."]) == writes_decimal_comma(language_of(text), text)
    value = Decimal("".join([*groups, last]) if is_grouping or not marks else f"{''.join(groups)}.{last}")
    return value, Decimal(1).scaleb(int(value.as_tuple().exponent))


def _spelled(words: str) -> tuple[Decimal, Decimal]:
    total, current, step = Decimal(), Decimal(), Decimal(1)
    for word in re.findall(r"half an?|\w+", words.lower()):
        if word in SCALES:
            current, step = current * SCALES[word], Decimal(SCALES[word])
            total, current = (total + current, Decimal()) if SCALES[word] > 100 else (total, current)
        elif word != "and":
            current, step = current + (Decimal("0.5") if word.startswith("half") else _WORDS.get(word, 1)), Decimal(1)
    return total + current, step
