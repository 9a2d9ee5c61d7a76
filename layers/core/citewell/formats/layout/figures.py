"""What a short piece of text is: a figure, a period, a list's marker, or the rest of the line above."""

import re
import unicodedata
from dataclasses import replace
from functools import lru_cache

from citewell.formats.cells import is_value
from citewell.formats.layout.shapes import Line

_MARKS = re.compile(r"(?:[⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾*†‡ᵃ-ᶻ]+|\^\S+|(?<=[\d)%]) ?\([a-z\d]\))+$")
_SIGNS = re.compile(r"^(?:[A-Z]{3} |[A-Z]{1,2}(?=\$))|[$€£¥₹₩%()<>~≈±+−–— ]|(?<=\d) ?(?:[xKMBk]|bn|bps?|pts?)$")
_NOTHING = re.compile(r"[-–—$€£¥%()* ]*[-–—*][-–—%() ]*|n/?[am]|nil", re.IGNORECASE)
_PERIOD = re.compile(r"(19|20)\d\d([-–/.]\d{1,4}){0,2}|\d\d?[-/.]\d\d?[-/.](19|20)?\d\d|\d\d? ?[-–] ?\d\d?")
_MARKER = re.compile(
    r"[-–*•◦▪■□●○·‣➢►✓※†‡o]|\(?(?:\d{1,3}|[a-zA-Z]|[ivxIVX]{2,5}|([a-z])\1)[.)]|\d{1,2}(?:\.\d{1,2})+\.?|\[\d{1,3}\]"
    r"|[⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾]+|\*{2,3}"
)
_CURRENCY = re.compile(r"\(?[A-Z]{0,2}[$€£¥₹₩]\(?")
_SUFFIX = re.compile(r"\)? ?%?\)?|[⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾*†‡ᵃ-ᶻ]+")
_LOOSE_SIGN = re.compile(r"(?<=[$€£¥₹₩(]) +(?=[\d(.$—–-])|(?<=[\d)—–-]) +(?=[%)])")


@lru_cache(maxsize=4096)
def is_figure(text: str) -> bool:
    """A number with its signs, a date in digits, or the dash that stands for none."""
    return (
        len(text) < 30
        and text[-1:] != ","
        and bool(_NOTHING.fullmatch(text) or is_value(_SIGNS.sub("", _MARKS.sub("", text))))
    )


def is_period(text: str) -> bool:
    return _PERIOD.fullmatch(_MARKS.sub("", text).strip()) is not None


def is_amount(text: str) -> bool:
    return is_figure(text) and not is_period(text)


def without_marks(text: str) -> str:
    """Those of footnotes."""
    return _MARKS.sub("", text).strip() or text


def is_marker(text: str) -> bool:
    return _MARKER.fullmatch(text) is not None


def is_item(line: Line) -> bool:
    """A marker and the words that it marks."""
    return len(line) == 2 and is_marker(line[0].text) and not is_figure(line[1].text)


def closed_up(text: str) -> str:
    """A figure without the spaces that line up its signs."""
    return _LOOSE_SIGN.sub("", text) if " " in text and is_figure(text) else text


def with_signs_joined(line: Line) -> Line:
    """Statements set a currency sign at the far side of its column, which can be right beside the figure before."""
    signs_lead = not _CURRENCY.fullmatch(line[-1].text.rpartition(" ")[2])
    joined: Line = []
    for run, following in zip(line, [*line[1:], None], strict=True):
        last = joined[-1] if joined else None
        rest, _, sign = run.text.rpartition(" ")
        parts = [run]
        if rest and signs_lead and _CURRENCY.fullmatch(sign) and following and is_figure(following.text):
            cut = run.right - 0.6 * run.size * len(sign)
            right = run.gaps[-1].left if run.gaps and run.gaps[-1].offset == len(rest) else cut - 0.3 * run.size
            parts = [replace(run, text=rest, right=right), replace(run, text=sign, left=cut)]
        for part in parts:
            last = joined[-1] if joined else None
            if last and signs_lead and _CURRENCY.fullmatch(last.text) and is_figure(part.text):
                joined[-1] = replace(part, text=last.text + part.text)
            elif (
                last
                and is_figure(last.text)
                and part.left - last.right < 2.5 * part.size
                and (_SUFFIX.fullmatch(part.text) or (not signs_lead and _CURRENCY.fullmatch(part.text)))
            ):
                space = " " * (unicodedata.category(part.text[0]) == "Sc")
                joined[-1] = replace(last, text=last.text + space + part.text)
            else:
                joined.append(part)
    return joined
