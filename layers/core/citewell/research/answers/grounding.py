"""Whether the figures, dates, identifiers and names of a claim are in the files that it rests on."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from citewell.research.answers.reversals import NEGATION, miscounts
from citewell.research.answers.shown import Shown, ShownFile, meaning
from citewell.text.figures import Duration, Number
from citewell.text.particulars import Particular, Particulars

_LARGEST_COUNT = 20
_CLEARLY_MORE = 2
_LEAST_STEM = 5
_NUMBERING = re.compile(r"(?:^|(?<=# ))\d+[.)] ", re.MULTILINE)
_LABEL = re.compile(r"[^:.]{1,50}:(?: |$)")
_BOUND = re.compile(
    r"\b(?:(?P<above>over|above|exceeds?|exceeded|(?:more|longer|higher|greater) than)"
    r"|under|below|(?:less|fewer|shorter|lower) than)(?: the)? $",
    re.IGNORECASE,
)
_DENIED = re.compile(r"\b(?:not|rather than|instead of)(?: \w+)? $", re.IGNORECASE)
_GROUPED_ABROAD = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:[. ]\d{3})+(?![\d.]\d)(?:,\d\d?\b)?")
_TIME_ABROAD = {
    unit: re.compile(rf"[\s-]?(?:{stems})", re.IGNORECASE)
    for unit, stems in {
        "S": "se[kgc][uo]nd|секунд|秒",
        "TM": "minu|минут|分",
        "H": r"stunde|heure|hora|or[ae]\b|uur|час|个?小时|時間",
        "D": r"\w{0,8}tag|jour|d[ií]a|giorn|\w{0,4}dag|(?:\w+ )?д[не]|天|日|个工作日",
        "W": "woche|semain|semana|settiman|weken|недел|周|週",
        "M": "monat|mois|mes|mês|maand|месяц|个月|[ヶか]月",
        "Y": r"jahr|ans?\b|ann[éio]|a[ñn]o|jaar|год|лет|年",
    }.items()
}
_TIME_OF_DAY = re.compile(r"\d\d?(?::\d\d|\s?[ap]\.?m)", re.IGNORECASE)


class Gaps(NamedTuple):
    wrong: list[Particular]
    """Figures that the files do not have. Unless arithmetic gives them, they are evidence against the claim."""
    doubtful: list[Particular]
    """What they do not have either, but may have in other words, or the question has."""


def size_of(one: Particular) -> Decimal | None:
    return one.value.value if isinstance(one.value, Number) else getattr(one.value, "seconds", None)


def are_alike(one: Particular, other: Particular) -> bool:
    """They measure the same sort of thing."""
    return one.kind == other.kind and getattr(one.value, "unit", None) == getattr(other.value, "unit", None)


def is_count(one: Particular) -> bool:
    number = one.value
    return isinstance(number, Number) and not number.unit and number.step == 1 and 0 <= number.value <= _LARGEST_COUNT


def places_of(one: Particular, claim: str, known: Particulars) -> list[Particular]:
    """Where a text has the claim's figure. A "three" that counts things is not that of "3 May", or of a section."""
    same = known.same_as(one, claim)
    if not (is_count(one) and claim[one.start].isalpha()):
        return same
    return [own for own in same if own.kind == "number" and not _NUMBERING.match(known.text, own.start)]


def with_english_digits(claim: str, known: str) -> str:
    """126.500 and 126 500,50 as English writes them, unless the source writes them so too."""
    marks = str.maketrans(". ,", ",,.")
    return _GROUPED_ABROAD.sub(lambda found: found[0] if found[0] in known else found[0].translate(marks), claim)


class Grounds:
    def __init__(self, question: str, shown: Shown, unmatched: Sequence[str]) -> None:
        self._asked = Particulars(question)
        self._asked_terms = meaning(question)
        self._shown = shown
        self._nowhere = meaning(" ".join(unmatched))

    def gaps(self, said: Particulars, quoted: Particulars, files: list[ShownFile], *, is_translated: bool) -> Gaps:
        gaps, claim = Gaps([], []), said.text
        for one in said.all:
            if one.kind == "name":
                # Other languages put capitals on other words, and translate some names.
                if not (is_translated or self._is_named(one, claim, files)):
                    gaps.doubtful.append(one)
            elif not (places_of(one, claim, quoted) or _is_implied(one, claim, quoted, files, is_translated)):
                is_elsewhere = any(file.particulars.has(one, claim) for file in files) or self._asked.has(one, claim)
                is_wrong = not is_elsewhere and _is_telling(one, claim, quoted, is_translated)
                (gaps.wrong if is_wrong else gaps.doubtful).append(one)
        return gaps

    def misplaces(self, clause: str, files: list[ShownFile]) -> bool:
        """It gives one file's figure to the subject of another, as the hosting fee to the courier."""
        said, words = Particulars(clause), meaning(clause)
        figures = [one for one in said.all if one.kind != "name"]
        homes = [file for file in files if any(file.particulars.has(one, clause) for one in figures)] or files
        own = set().union(*(file.terms for file in homes))
        named = meaning(" ".join(str(one.value) for one in said.all if one.kind == "name"))
        telling = words & self._nowhere
        at_home = max((len(words & meaning(file.label)) for file in homes), default=0)
        for other in self._shown.files.values():
            if other not in homes:
                titled = words & meaning(other.label)
                telling |= named & other.subject | (titled & self._asked_terms if len(titled) >= at_home else set())
        return not own.issuperset(telling)

    def _is_named(self, one: Particular, claim: str, files: list[ShownFile]) -> bool:
        if self._asked.has(one, claim) or any(file.particulars.has(one, claim) for file in files):
            return True
        words, before, after = meaning(str(one.value)), claim[: one.start], claim[one.end :]
        # "German" for "Germany".
        known = {term for file in files for term in file.terms}
        own = {word for word in words if word in known or any(_is_a_form_of(word, term) for term in known)}
        # Capitals mean no name in a list's label, just after it, or in a new abbreviation.
        is_label = _LABEL.match(claim) and ":" not in before and 2 * len(own) >= len(words)
        is_opening = before.endswith(": ") and len(words) == 1 and len(meaning(after)) > 1
        return (
            own == words
            or bool(is_label)
            or is_opening
            or (before[-1:] + after[:1] == "()" and claim[one.start : one.end].isupper())
        )


def belongs_elsewhere(clause: str, files: list[ShownFile]) -> bool:
    """Another sentence has clearly more of the words than any with the clause's figure, and a figure of its own."""
    said = Particulars(clause)
    figures = [one for one in said.all if one.kind in ("number", "duration", "date") and not is_count(one)]
    if len(figures) != 1:
        return False
    (one,) = figures
    words = meaning(clause[: one.start] + clause[one.end :]).difference(*(meaning(file.label) for file in files))
    fits: dict[bool, list[int]] = {True: [], False: []}
    for known, terms in (sentence for file in files for sentence in file.sentences):
        if (has := known.has(one, clause)) or any(are_alike(one, own) for own in known.all):
            fits[has].append(len(words & terms))
    return bool(fits[True]) and max(fits[False], default=0) >= max(fits[True]) + _CLEARLY_MORE


def has_the_only_figures(said: Particulars, quoted: Particulars) -> bool:
    """A translation's words cannot be compared. Its figures settle it only where it can mean no other."""
    figures = [one for one in said.all if one.kind != "name"]
    places = [quoted.same_as(one, said.text) or _with_the_digits(one, said.text, quoted) for one in figures]
    same = [own for found in places for own in found]
    others = [other for other in quoted.all if other not in same]
    rivals = (are_alike(own, other) and _time_unit(own) == _time_unit(other) for own in same for other in others)
    return bool(figures) and all(places) and not any(rivals)


def _is_a_form_of(word: str, other: str) -> bool:
    return min(len(word), len(other)) >= _LEAST_STEM and (other.startswith(word) or word.startswith(other))


def _is_implied(one: Particular, claim: str, quoted: Particulars, files: list[ShownFile], is_translated: bool) -> bool:
    before, size = claim[max(one.start - 30, 0) : one.start], size_of(one)
    sizes = [size_of(own) for own in quoted.all if are_alike(one, own)]
    if size is not None and len(set(sizes)) == 1 and (bound := _BOUND.search(before)):
        # "More than 3,000" of 3,100.
        return (bool(bound["above"]) != bool(NEGATION.search(before))) == ((sizes[0] or 0) > size)
    if is_count(one) and before.lower().endswith(("these ", "those ")):
        return True
    if sizes and _DENIED.search(before):
        return True
    if one.kind == "date":
        # A report gives its year once, and then "12 June".
        written = meaning(claim[one.start : one.end])
        year = {str(one.value)[:4]}
        return written - year <= meaning(quoted.text) and any(year <= file.terms for file in files)
    return is_translated and bool(_with_the_digits(one, claim, quoted))


def _with_the_digits(one: Particular, claim: str, quoted: Particulars) -> list[Particular]:
    """For a figure whose unit is in words that are not parsed, such as "35 Tage" or "1,2 Millionen"."""
    unit = next((unit for unit, words in _TIME_ABROAD.items() if words.match(claim, one.end)), None)
    same = (own for own in quoted.all if _as_written(one) is not None and _as_written(own) == _as_written(one))
    return [own for own in same if _time_unit(own) == (unit or _time_unit(one))]


def _time_unit(one: Particular) -> str | None:
    return one.value.amounts[0][1] if isinstance(one.value, Duration) else None


def _as_written(one: Particular) -> Decimal | None:
    if isinstance(one.value, Duration):
        return one.value.amounts[0][0]
    return one.value.value / one.value.scale if isinstance(one.value, Number) else None


def _is_telling(one: Particular, claim: str, quoted: Particulars, is_translated: bool) -> bool:
    """Its absence is evidence. That of "two ways", "a day" or "Q2" is none, since a source has other words for them."""
    written = claim[one.start : one.end]
    if is_count(one):
        return miscounts(one, claim, quoted)
    if _TIME_OF_DAY.match(claim, one.start) or written.lower().startswith(("a ", "an ")):
        return False
    if one.kind == "code":
        shapes = {re.sub(r"\d", "0", str(own.value)) for own in quoted.all if own.kind == "code"}
        return re.sub(r"\d", "0", str(one.value)) in shapes
    if is_translated:
        # 120万 is 1.2 million.
        digits = re.sub(r"\D", "", written).strip("0")
        return all(digits != re.sub(r"\D", "", quoted.text[own.start : own.end]).strip("0") for own in quoted.all)
    return True
