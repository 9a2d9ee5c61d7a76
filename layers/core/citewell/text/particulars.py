"""The particulars of a sentence, which a paraphrase may not change: its figures, dates, identifiers and names."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Literal, NamedTuple

from citewell.text.dates import MONTHS, dates_in
from citewell.text.figures import Duration, Number, figures_in
from citewell.text.folding import fold, plain
from citewell.text.words import STOP_WORDS

_CODE = re.compile(r"[A-Za-z\d_]+(?:[-.:/][A-Za-z\d_]+)*")
_NAME = re.compile(r"\b[A-ZÀ-Þ][^\W\d_]+(?:[ -][A-ZÀ-Þ][^\W\d_]+)*")
_ROUGHLY = re.compile(r"\b(?:about|around|roughly|approximately|nearly|almost|some|circa)\W{1,2}$|~$", re.IGNORECASE)
_COUNTED = re.compile(r" (?!was|is|as)[a-z]+s\b")
_INSIDE_A_SENTENCE = re.compile(r"[\w,:;] [*\"“(]{0,2}$")
_SCALE_NOTE = re.compile(r"\b(?:in|of) (thousand|million|billion)s\b|\((thousand|million|billion)s", re.IGNORECASE)
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_ROUGH_SHARE = Decimal("0.05")


class Particular(NamedTuple):
    start: int
    end: int
    kind: Literal["number", "duration", "date", "code", "name"]
    value: Number | Duration | str


class Particulars:
    def __init__(self, text: str) -> None:
        self.text = text
        self.all: list[Particular] = []
        taken = bytearray(len(text))
        for one in self._candidates():
            if not any(taken[one.start : one.end]):
                taken[one.start : one.end] = b"\1" * (one.end - one.start)
                self.all.append(one)
        self._words = set(plain(text).split())
        # A statement that is "in millions" writes 1,577 for 1,577 million.
        self._scales = {1, *(_SCALES[(one or other).lower()] for one, other in _SCALE_NOTE.findall(text))}

    def same_as(self, one: Particular, said_in: str) -> list[Particular]:
        """Where this text has the particular that another text, `said_in`, gives."""
        roughly = bool(_ROUGHLY.search(said_in[max(one.start - 16, 0) : one.start]))
        same = [own for own in self.all if self._agrees(one, own, roughly)]
        # "9 seats" counts things, which "$9" and "9%" do not.
        if isinstance(one.value, Number) and not one.value.unit and _COUNTED.match(said_in, one.end):
            return [own for own in same if getattr(own.value, "unit", None) not in ("%", "$", "€", "£")]
        return same

    def has(self, one: Particular, said_in: str) -> bool:
        if one.kind == "name":
            months = {int(str(own.value)[5:7]) for own in self.all if own.kind == "date" and str(own.value)[4:5] == "-"}
            return all(
                not self._words.isdisjoint((word, f"{word}s", word.removesuffix("s"))) or MONTHS.get(word) in months
                for word in str(one.value).split()
            )
        return bool(self.same_as(one, said_in))

    def spelled_as(self, other: "Particulars") -> str:
        """This text, with each figure and date that the other has written as it is there."""
        text = self.text
        for one in sorted(self.all, key=lambda one: -one.start):
            if one.kind != "name" and (same := [own for own in other.same_as(one, "") if own.kind == one.kind]):
                text = text[: one.start] + other.text[same[0].start : same[0].end] + text[one.end :]
        return text

    def _agrees(self, one: Particular, own: Particular, roughly: bool) -> bool:
        match one.value, own.value:
            case Number() as said, Number() as known:
                if said.unit and known.unit and said.unit != known.unit:
                    return False
                # Rounding to "1.5 million" is fair. Rounding to "2 million" has to say so.
                is_rounded = said.scale > 1 and (roughly or abs(said.value) >= 10 * said.step)
                slack = max(said.step / 2 * is_rounded, abs(said.value) * _ROUGH_SHARE * roughly)
                scales = self._scales if known.scale == 1 else {1}
                return any(abs(abs(said.value) - abs(known.value) * scale) <= slack for scale in scales)
            case Duration() as said, Duration() as known:
                return abs(said.seconds - known.seconds) <= said.seconds * _ROUGH_SHARE * roughly
            case Number() as said, str() as known if own.kind != "name":
                # The year or the day of a date, or the number in a name such as HTTP-500.
                return not said.unit and said.value in map(Decimal, re.findall(r"\d+", known))
            case str() as said, str() as known if one.kind == own.kind:
                if one.kind == "name":
                    return not set(said.split()).isdisjoint(known.split())
                return known.startswith(said) if one.kind == "date" else said == known
        return False

    def _candidates(self) -> Iterator[Particular]:
        """Where two overlap, the earlier kind wins."""
        text = self.text
        for start, end, value in dates_in(text):
            yield Particular(start, end, "date", value or text[start:end])
        # "One" is more often a pronoun.
        for figure in (found for found in figures_in(text) if text[found.start : found.end].lower() != "one"):
            yield Particular(figure.start, figure.end, "number" if isinstance(figure, Number) else "duration", figure)
        for code in _CODE.finditer(text):
            if re.search(r"\d", code[0]):
                yield Particular(*code.span(), "code", re.sub(r"^[0v](?=\d)|[-_]", "", fold(code[0])))
        for name in _NAME.finditer(text):
            first, _, rest = name[0].partition(" ")
            # Any word may open a sentence, so one alone is not taken for a name there.
            opens = not _INSIDE_A_SENTENCE.search(text[max(name.start() - 4, 0) : name.start()])
            if fold(first) in STOP_WORDS and rest:
                yield Particular(name.end() - len(rest), name.end(), "name", plain(rest))
            elif fold(first) not in STOP_WORDS and (rest or not opens):
                yield Particular(*name.span(), "name", plain(name[0]))
