"""Lines of text as paragraphs."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from citewell.formats.layout.figures import is_item, is_marker
from citewell.formats.layout.shapes import Line, Run, as_one
from citewell.formats.reflow import starts_item

_ENDED = re.compile(r"[.!?:。！？؟][\"”’')\]]*[⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾]*$")
_ITEM_ENDED = re.compile(r"[.:;,]$|\b(?:and|or)$")
_OPEN = re.compile(r"(?: (?:the|of|an|to|in|for|by|with|and|or|is|are|from|at|on)|[,-])$")
_LABEL = re.compile(r"\w[\w ]{0,20}: ")


@dataclass
class Paragraph:
    lines: list[Run]
    is_item: bool
    is_tight: bool
    """It follows the one before with no blank line, as in a list or an address."""
    is_full: bool = False
    """Its last line reaches the margin."""
    body_size: float = 0
    """That of the text around it."""
    text: str = ""
    glue: str | None = None
    """If it goes on from the page before: the space between the two, or nothing within a word."""


def ends_sentence(text: str) -> bool:
    return _ENDED.search(text[-12:]) is not None


def is_open(text: str) -> bool:
    """It stops at a word that cannot be the last."""
    return _OPEN.search(text[-8:]) is not None


def paragraphs(lines: list[Line], margins: tuple[float, float]) -> Iterator[Paragraph]:
    """`margins` are the left and right edges of the region that the lines are in."""
    runs = [as_one(line) for line in lines]
    marked = {id(run) for run, line in zip(runs, lines, strict=True) if is_item(line)}
    for block in _blocks(runs):
        found = [Paragraph([block[0]], id(block[0]) in marked or starts_item(block[0].text), is_tight=False)]
        wraps = any(line.text[0].islower() or not line.text[0].isascii() for line in block[1:])
        is_list = len(block) > 2 and all(line.text[0].isupper() and len(line.text) < 60 for line in block)
        for index, (above, line) in enumerate(pairwise(block), 1):
            # The margin is taken from the lines nearby, as text may flow around a picture.
            margin = max(near.right for near in block[max(0, index - 4) : index + 3])
            is_marked = id(line) in marked or (starts_item(line.text) and _may_start_item(above, line, margin))
            is_narrow = not wraps and margin - line.left < min(
                30 * line.size, 0.6 * (margins[1] - margins[0]) + 8 * line.size
            )
            if is_marked or is_list or _starts_paragraph(above, line, margin, is_narrow):
                found.append(Paragraph([line], is_marked, is_tight=is_marked))
            else:
                found[-1].lines.append(line)
        for before, paragraph in pairwise(found):
            paragraph.is_tight |= len(before.lines) == len(paragraph.lines) == 1
        last = block[-1]
        found[-1].is_full = last.right > margins[1] - 0.15 * (margins[1] - margins[0]) and len(last.text) > 25
        yield from found


def _blocks(runs: list[Run]) -> list[list[Run]]:
    """Lines of one size that stand close above each other."""
    steps = Counter(
        round((below.base - above.base) / above.size, 1)
        for above, below in pairwise(runs)
        if not ends_sentence(above.text) and (len(above.text) > 60 or below.text[0].islower())
    )
    pitch = max(1.16 * next((step for step, _ in steps.most_common() if 0.7 < step < 3), 1.3), 1.45)
    blocks: list[list[Run]] = []
    for run in runs:
        last = blocks[-1][-1] if blocks else None
        is_alike = (
            last and abs(run.size - last.size) <= 0.1 * last.size and run.left < last.right and last.left < run.right
        )
        if last and is_alike and run.base - last.base <= pitch * max(run.size, last.size):
            blocks[-1].append(run)
        else:
            blocks.append([run])
    return blocks


def _has_room(above: Run, line: Run, margin: float) -> bool:
    letter = line.width / len(line.text)
    return above.right + letter * (min(len(line.text.partition(" ")[0]), 30) + 2.5) < margin


def _may_start_item(above: Run, line: Run, margin: float) -> bool:
    """A wrapped line can start with a dash or a number, as in "two (2) years"."""
    marker = line.text.partition(" ")[0]
    is_bullet = len(marker) == 1 and marker not in "-–+"
    return (
        is_bullet
        or (starts_item(above.text) and (len(above.text) < 60 or not marker[0].isdigit()))
        or bool(_ITEM_ENDED.search(above.text))
        or _has_room(above, line, margin)
    )


def _starts_paragraph(above: Run, line: Run, margin: float, is_narrow: bool) -> bool:
    """A line that stops with room left for the next word was ended on purpose."""
    is_ended = ends_sentence(above.text)
    if above.text.endswith("-") or (line.text[0].islower() and not is_ended):
        return False
    if above.bold != line.bold and (above.bold or is_ended) and not (above.bold and line.lead):
        return True
    is_indented = is_ended and line.left > above.left + 0.5 * line.size and not is_marker(above.text.partition(" ")[0])
    is_numbered = is_ended and is_marker(line.text.partition(" ")[0])
    is_label = _LABEL.match(line.text) and _LABEL.match(above.text)
    return bool(
        (is_narrow and not above.bold) or is_indented or is_numbered or is_label or _has_room(above, line, margin)
    )


def runs_on(first: Paragraph, second: Paragraph) -> bool:
    """A sentence that goes on in the next column or on the next page."""
    last, following = first.lines[-1], second.lines[0]
    if abs(last.size - following.size) > 0.1 * last.size or last.bold != following.bold:
        return False
    if second.is_item and (not first.is_full or _ITEM_ENDED.search(last.text)):
        return False
    is_lower = following.text.lstrip('(“"')[:1].islower()
    if ends_sentence(last.text):
        return is_lower and first.is_full and not second.is_item
    is_long = len(first.lines) > 1 or len(last.text) > 25
    return is_long and (is_lower or first.is_full or is_open(last.text))
