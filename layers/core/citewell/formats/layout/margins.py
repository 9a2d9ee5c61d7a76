"""Running headers, footers and page numbers, which are no part of the text between them."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise

from citewell.formats.layout.shapes import Line, Page, Run, as_one

_MARGIN = 0.12
_MAX_LINES = 4
_NEARBY_PAGES = 4
_NUMBER = re.compile(r"\d{1,6}")
_STATEMENT = re.compile(r"\w: |[a-z]{4}\.$")
_PAGE_NUMBER = re.compile(
    r"[-–—\[( ]*(?:(?:page|p\.|seite|pagina|página|side|sida) ?)?(?:(?:[A-Z]{1,3} ?[-–] ?)?\d{1,4}|[ivx]{1,5})"
    r"(?: ?(?:of|/|von|de|sur|van|di) ?\d{1,4})?[-–—\]). ]*",
    re.IGNORECASE,
)


def remove_margins(pages: list[Page], body_sizes: list[float]) -> None:
    """The first of each running line is kept as an aside, since it may be all that names the document."""
    seen: set[str] = set()
    for at_top in (True, False):
        edges = [_edge(page, at_top) for page in pages]
        for index, page in enumerate(pages):
            nearby = range(max(0, index - _NEARBY_PAGES), min(len(pages), index + _NEARBY_PAGES + 1))
            others = [(other - index, run) for other in nearby if other != index for run in edges[other]]
            count = _count_running(page, edges[index], others, index + 1, body_sizes[index], at_top)
            removed = page.lines[:count] if at_top else page.lines[len(page.lines) - count :]
            page.lines = page.lines[count:] if at_top else page.lines[: len(page.lines) - count]
            for text in _unseen(removed, seen):
                (page.headers if at_top else page.asides).append(text)


def _edge(page: Page, at_top: bool) -> list[Run]:
    """The outermost lines, from the outside in, and the one after them."""
    return [as_one(line) for line in (page.lines if at_top else page.lines[::-1])[: _MAX_LINES + 1]]


def _count_running(
    page: Page, edge: list[Run], others: list[tuple[int, Run]], number: int, body_size: float, at_top: bool
) -> int:
    """They end at a gap or a change of size, which a table's header that is repeated on each page does not."""
    lines = page.lines if at_top else page.lines[::-1]
    count = 0
    for index, run in enumerate(edge[: min(_MAX_LINES, len(edge) - 1)]):
        twins = [other for distance, other in others if _is_twin(run, other, distance, number)]
        is_outside = min(run.middle - page.box.top, page.box.bottom - run.middle) < _MARGIN * page.box.height
        is_apart = _is_apart(lines[index : index + 5], 1.4 if len(twins) > 1 else 1.8)
        if _PAGE_NUMBER.fullmatch(run.text) and len(lines[index]) == 1:
            figures = _NUMBER.findall(run.text)
            is_worded = figures and any(map(str.isalpha, run.text))
            is_alone = is_apart and not at_top and all(int(each) < 1000 for each in figures)
            if not (
                is_worded
                or is_alone
                or (is_outside and str(number) in figures)
                or any(run.text != each.text for each in twins)
            ):
                break
            count = index + 1
        elif is_outside and any(abs(other.base - run.base) < 2 for other in twins) and run.size < 1.3 * body_size:
            count = index + 1 if is_apart and not _is_in_grid(run, page) else count
        elif not at_top and len(twins) > 1 and not _STATEMENT.search(run.text):
            # A web page that was printed has its footers where its text ends.
            count = index + 1 if is_apart and not _is_in_grid(run, page) else count
        else:
            break
    return count


def _is_apart(lines: list[Line], least: float) -> bool:
    """The first line is further from the next than `least` letters' heights, and than those are from each other."""
    outer, inner = lines[0][0], lines[1][0]
    step, *steps = (abs(after[0].base - before[0].base) for before, after in pairwise(lines))
    if len(lines[0]) > 1 and len(lines[1]) > 1:
        return step > max(1.5 * max(steps, default=step), 2.5 * inner.size)
    is_far = step > least * max(outer.size, inner.size) and step > 1.2 * min(steps, default=0)
    return is_far or step > 3 * inner.size or abs(outer.size - inner.size) > 0.1 * outer.size


def _is_in_grid(run: Run, page: Page) -> bool:
    """A ruled table's last line can be the same on two pages."""
    walls = page.ruling.upright.crossing(-math.inf, math.inf, run.middle)
    return len(walls) > 2 and any(abs(rule.end - rule.start) > 5 * run.size for rule in walls)


def _is_twin(run: Run, other: Run, distance: int, number: int) -> bool:
    """The same words, but for a number that counts the pages. An invoice's number may count them too, from far off."""
    if run.text == other.text:
        return True
    if run.bold or abs(len(run.text) - len(other.text)) > 4 or _NUMBER.sub("", run.text) != _NUMBER.sub("", other.text):
        return False
    pairs = zip(map(int, _NUMBER.findall(run.text)), map(int, _NUMBER.findall(other.text)), strict=False)
    is_bare = _PAGE_NUMBER.fullmatch(run.text)
    return all(own == its or (its - own == distance and (is_bare or abs(own - number) < 40)) for own, its in pairs)


def _unseen(lines: list[Line], seen: set[str]) -> Iterator[str]:
    for line in lines:
        text = " ".join(run.text for run in line if not _PAGE_NUMBER.fullmatch(run.text))
        words = " ".join(_NUMBER.sub("", text).split())
        if text and words not in seen:
            seen.add(words)
            yield text
