"""The words that OCR found, as a page."""

import json
import math
import re
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from citewell.formats.layout.direction import reads_leftward
from citewell.formats.layout.gaps import CELL_GAP, WIDE_TYPED_SPACE, place
from citewell.formats.layout.shapes import Box, Gap, Page, Run

_BODY_SIZE = 10
"""A scan is scaled so that most of its text has this size."""
_REPLY_START = "\x01scan 1"
_TALL = re.compile(r"[^acemnopqrsuvwxyzg.,:;=+~–—-]")
_DEEP = re.compile(r"[gjpqy,;()\[\]]")


class ScannedWord(NamedTuple):
    """In pixels of the image as it was given, which may lie askew or on its side."""

    text: str
    left: float
    top: float
    width: float
    height: float


class Scan(NamedTuple):
    width: float
    height: float
    lines: list[list[ScannedWord]]
    """Each in the order in which it is read."""


def as_reply(scan: Scan) -> str:
    """A reader of images answers with text. One that knows where each word stands answers with this."""
    return _REPLY_START + json.dumps(scan, separators=(",", ":"))


def scan_in(reply: str) -> Scan | None:
    if not reply.startswith(_REPLY_START):
        return None
    width, height, lines = json.loads(reply.removeprefix(_REPLY_START))
    return Scan(width, height, [[ScannedWord(*word) for word in line] for line in lines])


def page_of(scan: Scan) -> Page:
    # OCR takes a table's rules for bars.
    lines = [kept for line in scan.lines if (kept := [word for word in line if word.text.strip("|¦ ")])]
    if not lines:
        return Page()
    leftward = reads_leftward(" ".join(word.text for line in lines for word in line))
    angle = _angle(lines) - math.pi * leftward
    upright = [[_upright(word, angle) for word in line] for line in lines]
    asides = [" ".join(word.text for word in line) for line in upright if _is_turned(line)]
    upright = [line for line in upright if not _is_turned(line)]
    if not upright:
        return Page(asides=asides)
    usual = median(word.size for line in upright for word in line) or 1
    runs = [run for line in upright for run in _runs(line, usual)]
    for order, run in enumerate(runs):
        run.order = order
    turn = complex(math.cos(angle), -math.sin(angle)) * _BODY_SIZE / usual
    corner = complex(scan.width, scan.height) * turn
    page = Page(Box(min(0, corner.real), min(0, corner.imag), max(0, corner.real), max(0, corner.imag)), asides=asides)
    place(page, runs, leftward=leftward)
    return page


def _angle(lines: list[list[ScannedWord]]) -> float:
    """The direction that the lines run in. Long lines tell it best."""
    steps = [(_centre(line[-1]) - _centre(line[0])) for line in lines if len(line) > 1]
    longest = sorted(steps, key=abs)[len(steps) // 2 :]
    main = sum(longest, 0j)
    if not main:
        return 0
    turns = [step / main for step in longest]
    return math.atan2(main.imag, main.real) + median(math.atan2(turn.imag, turn.real) for turn in turns)


def _centre(word: ScannedWord) -> complex:
    return complex(word.left + word.width / 2, word.top + word.height / 2)


def _upright(word: ScannedWord, angle: float) -> Run:
    """A box is only as high as its letters, so they say how large the type is and where its baseline lies."""
    centre = _centre(word) * complex(math.cos(angle), -math.sin(angle))
    width, height = (word.width, word.height) if abs(math.cos(angle)) > 0.7 else (word.height, word.width)
    height = max(height - width * abs(math.sin(2 * angle)) / 2, height / 2)
    depth = 0.21 * bool(_DEEP.search(word.text))
    size = height / (depth + (0.7 if _TALL.search(word.text) else 0.48))
    return Run(
        word.text, centre.real - width / 2, centre.real + width / 2, centre.imag + height / 2 - depth * size, size
    )


def _is_turned(words: list[Run]) -> bool:
    """It runs across the other lines, as a stamp in the margin does."""
    longest = max(words, key=lambda word: len(word.text))
    return len(longest.text) > 3 and longest.width < 0.6 * longest.size


def _runs(words: list[Run], usual: float) -> Iterator[Run]:
    """Sizes are too rough to tell apart unless they differ much."""
    lettered = [word for word in words if any(map(str.isalnum, word.text))]
    size = median(word.size for word in lettered) if lettered else usual
    size = usual if 0.78 < size / usual < 1.28 else size
    scale = _BODY_SIZE / usual
    base = median(word.base for word in lettered) if lettered else words[0].base + 0.25 * usual
    run: Run | None = None
    for word in words:
        left, right = word.left * scale, word.right * scale
        gap = max(left - run.right, run.left - right) / (size * scale) if run else math.inf
        if run and gap < CELL_GAP:
            run.gaps += (Gap(len(run.text), run.right, left, is_typed=True),) if gap > WIDE_TYPED_SPACE else ()
            run.text, run.left, run.right = f"{run.text} {word.text}", min(run.left, left), max(run.right, right)
        else:
            if run:
                yield run
            run = Run(word.text, left, right, base * scale, round(size * scale, 1))
    if run:
        yield run
