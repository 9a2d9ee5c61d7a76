"""What a question pins down, so that a similar thing will not do: names, identifiers, periods and files."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import pairwise
from typing import Literal, NamedTuple

from citewell.text.acronyms import acronyms_in
from citewell.text.dates import MONTHS
from citewell.text.figures import figures_in
from citewell.text.mentions import mentions_in
from citewell.text.periods import Period, periods_in
from citewell.text.words import STOP_WORDS, key_terms

_MAX_SPECIFICS = 12
_FILE = re.compile(
    r"(?<![\w./-])/?(?:[\w.()-]+/)*\w[\w.()-]*\.(?:md|txt|rst|pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|[ct]sv|jsonl?|ya?ml|html?"
    r"|xml|eml|msg|mbox|vtt|srt|ipynb|epub|log|png|jpe?g)\b",
    re.IGNORECASE,
)
_NUMBERED = (
    "version|release|build|revision|section|clause|article|chapter|step|phase|tier|level|room|order|invoice|ticket|issue"
    "|case|form|model|sprint|port|error|code|incident|figure|table|appendix|rule|gate|line|item|account|number|no"
)
_END = r"(?![\w%]|[.,:/]\d)"
# Letters and then digits, a name from code, or a version of three parts.
_CODE = re.compile(
    rf"(?<![\w.$€£/-])(?:(?:[A-Za-z]+[-_/]?)?[A-Za-z]{{1,20}}[-_]?\d\w*(?:[-_./][A-Z\d]\w*)*|[A-Za-z]\w*_\w+|\d+(?:\.\d+){{2,}}){_END}"
)
_NUMBER = re.compile(rf"(?:\b(?P<label>[^\W\d_]+)\.? )?(?P<hash>#)?(?<![\w.,$€£:/-])(?P<number>\d+(?:\.\d+)?){_END}")
_DIGIT_FIRST = re.compile(r"(?<![\w.,$€£-])\d{1,2}-?[A-Z]{1,2}\b|\b\d{1,2}-?[kq]\b")
_WORD_AND_NUMBER = re.compile(r"[a-z]{3,}-\d+s?")
# A question may open with any of these, which then has a capital and is no part of a name.
_OPENERS = STOP_WORDS | {
    *("may", "except", "besides", "using", "according", "regarding", "given", "compare", "summarise", "summarize"),
    *("describe", "explain", "list", "name", "show", "find", "give", "tell", "define", "calculate", "count"),
}
_BETWEEN_LISTED = re.compile(
    r",\s*|,?(?: \w+){0,2} (?:and|or|&|vs\.?|versus|than|compared (?:to|with))(?: (?:the|in|that of))* ", re.IGNORECASE
)
# "The CEO of Acme" is two things, and "the Bank of Ghana" one.
_AN_OFFICE = re.compile(
    r"\b([A-Z]{2,4}|Officer|President|Director|Head|Chair\w*|Manager|Secretary|Counsel|Founder) of "
)
_OWNS = re.compile(r"['’]s\b|(?<=s)['’]\s")


class Specific(NamedTuple):
    kind: Literal["name", "identifier", "period", "file"]
    written: str
    start: int
    is_firm: bool = True
    """Files that lack it cannot answer. An acronym or "last year" is not firm: they may say it in other words."""
    period: Period | None = None
    owns: bool = False
    """It is a possessive, so the question is about it, and it is surely a name."""
    is_listed: bool = False
    """It stands beside another of its kind, as in "A and B". No one passage need have them all."""

    @property
    def end(self) -> int:
        return self.start + len(self.written)


def specifics_in(question: str, today: date) -> list[Specific]:
    """In order. Where two overlap, a file wins over a period, that over an identifier, and that over a name."""
    found: list[Specific] = []
    rest = question
    for finder in (_files, lambda text: _periods(text, today), _identifiers, _names):
        for one in finder(rest):
            if rest[one.start : one.end] == one.written:
                found.append(one)
                rest = rest[: one.start] + "~" * len(one.written) + rest[one.end :]
    distinct = {one.written.casefold(): one for one in reversed(found)}
    found = sorted(distinct.values(), key=lambda one: one.start)[:_MAX_SPECIFICS]
    pairs = (pair for pair in pairwise(found) if _BETWEEN_LISTED.fullmatch(question, pair[0].end, pair[1].start))
    listed = {one for pair in pairs if pair[0].kind == pair[1].kind for one in pair}
    return [one._replace(is_listed=one in listed) for one in found]


def _files(text: str) -> Iterator[Specific]:
    return (Specific("file", found[0], found.start()) for found in _FILE.finditer(text))


def _periods(text: str, today: date) -> Iterator[Specific]:
    for period in periods_in(text, today):
        written = text[period.start : period.end]
        before = text[: period.start].split()[-1:]
        if written.isdecimal() and re.fullmatch(_NUMBERED, "".join(before), re.IGNORECASE):
            continue
        if period.first and period.last and (lead := re.match(r"(?i)(?:in|on|for|of|during) (?:the )?", written)):
            written = written[lead.end() :]
        has_year = bool(re.search(r"\d{4}(?!s)|(?i:fy) ?\d\d", written))
        is_firm = has_year and bool(period.first and period.last) and (period.has_lead or not written.isdecimal())
        yield Specific("period", written, period.end - len(written), is_firm, period)


def _identifiers(text: str) -> Iterator[Specific]:
    for code in _CODE.finditer(text):
        # "mid-1990s" and "top-10" are words.
        is_word = _WORD_AND_NUMBER.fullmatch(code[0]) and not re.search(r"\d{3}$", code[0])
        yield Specific("identifier", code[0], code.start(), is_firm=not is_word)
    for short in _DIGIT_FIRST.finditer(text):
        yield Specific("identifier", short[0], short.start(), is_firm=False)
    amounts = [figure for figure in figures_in(text) if getattr(figure, "unit", True)]
    for found in _NUMBER.finditer(text):
        label, number, start = found["label"] or "", found["number"], found.start("number")
        if any(figure.start <= start < figure.end for figure in amounts):
            continue
        is_numbered = bool(found["hash"] or re.fullmatch(_NUMBERED, label, re.IGNORECASE))
        if (is_numbered and len(number) > 2) or (number.isdecimal() and len(number) > 4 and number[-2:] != "00"):
            yield Specific("identifier", number, start)
        elif is_numbered or (label[:1].isupper() and label.lower() not in STOP_WORDS and found.start()):
            yield Specific("identifier", found[0], found.start(), is_firm=False)


def _names(text: str) -> Iterator[Specific]:

    def is_no_name(word: re.Match[str]) -> bool:
        """In a question, "do" is a verb and "I" a person, though a name may have either."""
        opens = not text[: word.start()].strip() or text[: word.start()].rstrip().endswith((".", "?", "!", ":"))
        is_numeral = word[0] == "I" and re.search(r"(?<=\w )[A-Z][a-z]+ $", text[: word.start()])
        return (opens and word[0].lower() in _OPENERS) or (word[0] in ("do", "I") and not is_numeral)

    bare = re.sub(r"\b[A-Za-z]+(?= )", lambda word: "~" if is_no_name(word) else word[0], text)
    for name in mentions_in(_AN_OFFICE.sub(r"\1 ~ ", bare)):
        found = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)
        if found and key_terms(name) and name.lower() not in MONTHS:
            is_short = acronyms_in(name) == [name.removesuffix("s")] or bool(re.fullmatch(r"(?:\w\.)+\w?", name))
            is_an_office = _AN_OFFICE.search(f"{name.rpartition(' ')[2]} of ") and text.startswith(" of ", found.end())
            owns = bool(_OWNS.match(text, found.end()))
            yield Specific("name", name, found.start(), is_firm=owns or not (is_short or is_an_office), owns=owns)
