"""From words to runs."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from citewell.formats.layout import direction
from citewell.formats.layout.gaps import CELL_GAP, WIDE_SPACE, WIDE_TYPED_SPACE
from citewell.formats.layout.shapes import Gap, Rule, Rules, Run
from citewell.formats.pdf.spelling import spelled
from citewell.formats.pdf.words import SLANTING, Word

_BLANK = re.compile(r"_{3,}")


def runs_of(words: list[Word], upright: Rules, *, leftward: bool) -> list[Run]:
    """The words must all run one way. `leftward` says how the page is read."""
    types_spaces = _types_spaces(words)
    drawn = list(_with_justified_lines_joined(_as_drawn(_phrases(words, upright), upright), upright))
    groups = _with_neighbours_joined(drawn, upright)
    runs = (_run(group, types_spaces, leftward) for group in groups)
    return [run for run in runs if run.text]


def _types_spaces(words: list[Word]) -> bool:
    """TeX, for one, only leaves room between words. Where spaces are typed, a gap without one may part two cells."""
    spaced = [
        word.follows_space
        for before, word in pairwise(words[:400])
        if 0.15 < (word.left - before.right) / word.style.size < 0.45
        and (word.follows_space or before.text[-1].isalpha())
    ]
    return 2 * sum(spaced) >= len(spaced)


def _phrases(words: list[Word], upright: Rules) -> list[Word]:
    """Words that differ in nothing, with a common space typed between them, are one from here on. It saves time."""
    phrases: list[Word] = []
    last: Word | None = None
    walls: list[Rule] = []
    for word in words:
        if last is None or word.base != last.base:
            walls = upright.crossing(-math.inf, math.inf, word.centre[1]) if upright.all else []
        elif (
            word.follows_space
            and word.style is last.style
            and 0.12 < (word.left - last.right) / word.style.size < WIDE_SPACE
            and word.underlined == last.underlined
            and word.text[0] not in ",.;:)"
            and not (last.target or "__" in word.text or "__" in last.text)
            and not (walls and any(last.right - 0.3 <= wall.at <= word.left + 0.3 for wall in walls))
        ):
            last.text, last.right, last.end, last.target = f"{last.text} {word.text}", word.right, word.end, word.target
            continue
        phrases.append(last := word)
    return phrases


def _as_drawn(words: list[Word], upright: Rules) -> list[list[Word]]:
    groups: list[list[Word]] = []
    left = right = base = size = 0.0
    for word in words:
        height = max(size, word.style.size)
        start, end = (right, word.left) if word.left > left else (word.right, left)
        # A subscript can stand under a superscript.
        overlap = 2 if word.style.size < 0.85 * size else 0.4
        is_next = -overlap * height < end - start < CELL_GAP * height and abs(word.base - base) < 0.6 * height
        is_walled = is_next and upright.all and upright.crossing(start - 0.3, end + 0.3, word.centre[1])
        if groups and (word.style.turn == SLANTING or (is_next and not is_walled)):
            groups[-1].append(word)
            left, right = min(left, word.left), max(right, word.right)
            if word.style.size >= size:
                base, size = word.base, word.style.size
        else:
            groups.append([word])
            left, right, base, size = word.left, word.right, word.base, word.style.size
    return [group if group[0].style.turn == SLANTING else sorted(group, key=lambda w: w.left) for group in groups]


def _with_justified_lines_joined(groups: list[list[Word]], upright: Rules) -> Iterator[list[Word]]:
    """Width alone cannot tell a stretched space from the gap between two cells. The lines around it can."""
    lines: list[list[list[Word]]] = []
    for group in groups:
        if lines and lines[-1][-1][-1].base == group[0].base and lines[-1][-1][-1].right < group[0].left:
            lines[-1].append(group)
        else:
            lines.append([group])
    for index, line in enumerate(lines):
        if len(line) > 1 and _is_stretched(line, lines[max(0, index - 20) : index + 20], upright):
            yield [word for group in line for word in group]
        else:
            yield from line


def _is_stretched(line: list[list[Word]], nearby: list[list[list[Word]]], upright: Rules) -> bool:
    """Its words are evenly spread between the edges of a nearby line of ordinary text."""
    first, last = line[0][0], line[-1][-1]
    gaps = [after.left - before.right for before, after in pairwise(word for group in line for word in group)]
    return (
        not any(" " in word.text for group in line for word in group)
        and max(gaps) < min(1.25 * min(gaps), 9 * first.style.size)
        and not upright.crossing(first.right, last.left, first.centre[1])
        and any(
            len(other) == 1 and abs(other[0][0].left - first.left) < 2 and abs(other[0][-1].right - last.right) < 2
            for other in nearby
        )
    )


def _with_neighbours_joined(groups: list[list[Word]], upright: Rules) -> Iterator[list[Word]]:
    """Words of one line can be drawn at different times, as a form's values and some footnote marks are."""
    mains = [max(group[0], group[-1], key=lambda word: word.style.size) for group in groups]
    lines: list[list[int]] = []
    for index in sorted(range(len(groups)), key=lambda index: -mains[index].base):
        lowest, word = mains[lines[-1][0]] if lines else None, mains[index]
        is_mark = lowest and word.style.size < 0.85 * lowest.style.size and len(groups[index]) == 1
        if lowest and lowest.base - word.base < (0.6 if is_mark else 0.3) * lowest.style.size:
            lines[-1].append(index)
        else:
            lines.append([index])
    for line in lines:
        joined, *rest = sorted((groups[index] for index in line), key=lambda group: group[0].left)
        for group in rest:
            last, first = joined[-1], group[0]
            gap = (first.left - last.right) / max(first.style.size, last.style.size)
            if gap < -0.25 and (merged := _overlaid(joined, group)):
                joined = merged
            elif -0.25 <= gap < WIDE_SPACE and not upright.crossing(last.right - 0.3, first.left + 0.3, last.centre[1]):
                joined = joined + group
            else:
                yield joined
                joined = group
        yield joined


def _overlaid(under: list[Word], over: list[Word]) -> list[Word] | None:
    """Words that were drawn twice to look bold, or filled into a blank. None if the two just collide."""
    if [word.text for word in under] == [word.text for word in over]:
        return under
    words = []
    for word in under:
        blank = _BLANK.search(word.text)
        if word.right - 1 < over[0].left or word.left + 1 > over[-1].right:
            words.append(word)
        elif not blank:
            return None
        else:
            words += [
                replace(word, text=word.text[: blank.start()], right=min(word.right, over[0].left - 1), end=-1),
                replace(word, text=word.text[blank.end() :], left=max(word.left, over[-1].right), start=over[-1].end),
            ]
    return sorted((word for word in words + over if word.text), key=lambda word: word.left)


def _run(words: list[Word], types_spaces: bool, leftward: bool) -> Run:
    word, style = words[0], words[0].style
    if len(words) == 1 and not (word.target or leftward or direction.has_leftward(word.text)):
        text, slanted = word.text.strip(), style.italic or word.underlined
        run = Run(text, word.left, word.right, word.base, style.size, style.bold, slanted, word.start, style.turn)
        run.lead = len(text) if style.bold or slanted else 0
        return run
    texts = spelled(words)
    main = max(
        words, key=lambda word: (word.style.size, len(word.text)) if len(word.text) > 1 else (0, word.style.size)
    )
    size = main.style.size
    gaps, offset, lead = [], len(texts[0]) - 1, 0
    for before, word, text in zip(words, words[1:], texts[1:], strict=False):
        is_wide = word.left - before.right > (WIDE_TYPED_SPACE if word.follows_space else WIDE_SPACE) * size
        if text[:1] == " " and (is_wide or (types_spaces and not word.follows_space)):
            gaps.append(Gap(offset, before.right, word.left, word.follows_space or not types_spaces))
        offset += len(text)
    text = "".join(texts)[1:]
    named = [word for word in words if len(word.text) > 1 or word.text.isalnum()] or words
    for word, part in zip(words, texts, strict=True):
        if not (word.style.bold or word.style.italic or word.underlined or (not lead and len(part) < 8)):
            break
        lead += len(part)
    if not any(word.style.bold or word.style.italic or word.underlined for word in words[:2]):
        lead = 0
    run = Run(text, words[0].left, words[-1].right, main.base, size, order=min(word.start for word in words))
    run.bold = all(word.style.bold for word in named)
    run.slanted = all(word.style.italic or word.underlined for word in named)
    run.turn, run.gaps, run.lead = main.style.turn, tuple(gaps), max(0, lead - 1)
    is_leftward = direction.reads_leftward(text) or (leftward and direction.opens_leftward(text))
    if is_leftward or direction.has_leftward(text):
        run.text = direction.as_spoken(text, leftward=is_leftward)
        run.gaps, run.lead = (), 0
    elif "  " in text or text[0] == " ":
        run.text, run.gaps = " ".join(text.split()), ()
    return run
