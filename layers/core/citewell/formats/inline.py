"""A paragraph's runs as the words that a person sees. Every format with rich text goes through `shown`."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from citewell.formats.symbols import from_symbol_font

RAISED, LOWERED = 1, -1
STRUCK_OUT = "Struck-out text was left out."
HIDDEN = "Hidden text was left out."

_PLAIN = "0123456789+-−–=(), "
_ABOVE = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾, ")
_BELOW = str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎, ")
# The endings of "1st", "2ème" and "3º", and the letters of a trade mark.
_READS_ON = re.compile(r"st|nd|rd|th|er|re|nde?|[eè]me|TM|SM|\W*|\[.*\]|[ºª]", re.IGNORECASE)
_SCHEME = re.compile(r"^(?:https?://|ftp://|mailto:|tel:)(?:www\.)?", re.IGNORECASE)
_NO_TARGET = re.compile(r"#|(?:javascript|data|cid|about):", re.IGNORECASE)
_MAX_TARGET_CHARS = 300
_ALIKE = 8

Colour = tuple[int, int, int]
WHITE: Colour = (255, 255, 255)


class Look(NamedTuple):
    """What of a run's formatting changes its meaning. Bold marks a table's header."""

    hidden: bool = False
    struck: bool = False
    shift: int = 0
    font: str = ""
    link: str = ""
    bold: bool = False
    ink: Colour | None = None
    paper: Colour | None = None
    """What is behind the text. Either is None when it is not known."""

    @property
    def is_unseen(self) -> bool:
        if self.ink is None or self.paper is None:
            return self.hidden
        return self.hidden or all(abs(one - other) <= _ALIKE for one, other in zip(self.ink, self.paper, strict=True))


Run = tuple[str, Look]
PLAIN = Look()


def shown(runs: Sequence[Run], warnings: list[str]) -> str:
    """Without what is hidden or struck out, with raised and lowered text marked, and each link before its target."""
    if not any(look.is_unseen or look.struck or look.shift or look.font or look.link for _, look in runs):
        return "".join([text for text, _ in runs])
    seen: list[Run] = []
    after_gap = False
    for text, look in runs:
        if look.is_unseen or look.struck:
            after_gap = True
            if text.strip() and (warning := HIDDEN if look.is_unseen else STRUCK_OUT) not in warnings:
                warnings.append(warning)
        elif text:
            doubles_space = after_gap and seen and seen[-1][0].endswith(" ")
            seen.append((from_symbol_font(text.removeprefix(" ") if doubles_space else text, look.font), look))
            after_gap = False
    parts: list[str] = []
    for target, linked_runs in groupby(seen, lambda run: run[1].link):
        start = len(parts)
        for shift, alike in groupby(linked_runs, lambda run: run[1].shift):
            text = "".join(text for text, _ in alike)
            parts.append(_shifted(text, shift) if shift else text)
        if target:
            parts[start:] = [linked("".join(parts[start:]), target)]
    return "".join(parts)


def is_bold(runs: Iterable[Run]) -> bool:
    return {look.bold for text, look in runs if text.strip()} == {True}


def raised(text: str) -> str:
    """So that 10 to the 6th is not 106: "10⁶", and "x^n" where Unicode has no small form."""
    if _READS_ON.fullmatch(text) and text not in ("+", "-", "−"):
        return text
    return text.translate(_ABOVE) if not text.strip(_PLAIN) else _marked("^", text)


def lowered(text: str) -> str:
    return text.translate(_BELOW) if not text.strip(_PLAIN) else _marked("_", text)


def linked(text: str, target: str) -> str:
    """Such as "the form (https://example.org/form)", unless the words are the address already."""
    target, words = target.strip(), text.rstrip()
    if not words or not target or _NO_TARGET.match(target) or len(target) > _MAX_TARGET_CHARS:
        return text
    if _SCHEME.sub("", target).rstrip("/").lower() in words.lower():
        return text
    return f"{words} ({target.removeprefix('mailto:')}){text[len(words) :]}"


def _shifted(text: str, shift: int) -> str:
    words = text.strip()
    return text.replace(words, raised(words) if shift == RAISED else lowered(words), 1) if words else text


def _marked(mark: str, text: str) -> str:
    return f"{mark}{text}" if re.fullmatch(r"\w+", text) else f"{mark}({text})"
