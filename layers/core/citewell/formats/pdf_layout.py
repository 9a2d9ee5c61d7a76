"""From a page's runs to its blocks of text and its tables, in reading order.

Programs nearly always draw a page in the order in which it is read, so that order is the starting point. Lines
stack into blocks, blocks that stand side by side form rows, and rows that line up form a table.
"""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from citewell.formats.headers import is_value
from citewell.formats.pdf_gaps import regroup
from citewell.formats.pdf_runs import Run

_MAX_CELL_LINES = 15


class Block:
    """Lines that stand one above the other: some paragraphs, or a table's cell."""

    __slots__ = ("bottom", "left", "lines", "right", "top")

    def __init__(self, line: Run) -> None:
        self.lines = [line]
        self.left, self.right, self.top, self.bottom = line.left, line.right, line.top, line.bottom

    def add(self, line: Run) -> None:
        self.lines.append(line)
        self.left, self.right, self.bottom = min(self.left, line.left), max(self.right, line.right), line.bottom


@dataclass
class Table:
    rows: list[list[list[Run]]]
    """The lines in each cell of each row."""


def lay_out(runs: list[Run]) -> Iterator[Block | Table]:
    rows = _rows(_blocks(regroup(runs)))
    rows = [row for flow in _in_reading_order(rows) for row in flow]
    index = 0
    while index < len(rows):
        grid, columns = _grid(rows, index)
        index += len(grid)
        cells = [_by_column(row, columns) for row in grid]
        if len(grid) > 1 and _is_prose(cells):
            for column in zip(*cells, strict=True):
                yield from _blocks([line for cell in column for line in cell])
        elif len(grid) == 1 and _are_table_columns(grid[0]):
            yield Table([[[line] for line in row] for row in zip(*cells[0], strict=True)])
        elif sum(len(row) > 1 for row in grid) > 1 or _is_table_row(grid[0]):
            yield Table(cells)
        else:
            yield from (block for row in grid for block in _joined_if_level(row))


def _usual_pitch(runs: list[Run]) -> float:
    """From one line of a paragraph to the next, in line heights."""
    steps = Counter(
        round((below.bottom - above.bottom) / above.height, 1)
        for above, below in pairwise(runs)
        if above.height > 0
        and below.left < above.right
        and above.text[-1] not in ".!?:"
        and (len(above.text) > 30 or below.text[0].islower())
    )
    return next((step for step, _ in steps.most_common() if 0.7 < step < 2.6), 1.2)


def _blocks(runs: list[Run]) -> list[Block]:
    pitch = max(1.15 * _usual_pitch(runs), 1.3)
    blocks: list[Block] = []
    for index, run in enumerate(runs):
        after = runs[index + 1] if index + 1 < len(runs) else None
        if blocks and _stacks(blocks[-1], run, pitch) and not _leaves_cell(blocks[-2:], run, after):
            blocks[-1].add(run)
        else:
            blocks.append(Block(run))
    return blocks


def _stacks(block: Block, run: Run, pitch: float) -> bool:
    last = block.lines[-1]
    height = max(last.height, run.height)
    return (
        run.turn == last.turn
        and 0.4 * height < run.bottom - last.bottom <= pitch * height
        and run.left < block.right
        and run.right > block.left
        and abs(run.size - last.size) <= 0.1 * last.size
    )


def _leaves_cell(recent: list[Block], run: Run, after: Run | None) -> bool:
    """A table's first cell is no line of the paragraph above, and the line under its last cell is no part of that."""
    block = recent[-1]
    if after and after.is_level_with(run) and run.right < after.left < block.right:
        return True
    return len(recent) == 2 and _is_beside(recent[0], block) and run.left < recent[0].right


def _is_beside(first: Block, second: Block) -> bool:
    shared = min(first.bottom, second.bottom) - max(first.top, second.top)
    return (
        second.left >= first.right - 1
        and shared > 0.3 * min(first.lines[0].height, second.lines[0].height)
        and first.lines[0].turn == second.lines[0].turn
        and max(len(first.lines), len(second.lines)) <= _MAX_CELL_LINES
    )


def _rows(blocks: list[Block]) -> list[list[Block]]:
    rows: list[list[Block]] = []
    for block in blocks:
        if rows and block.left >= rows[-1][-1].right - 1 and any(_is_beside(cell, block) for cell in rows[-1][-5:]):
            rows[-1].append(block)
        else:
            rows.append([block])
    return rows


def _in_reading_order(rows: list[list[Block]]) -> list[list[list[Block]]]:
    """A sidebar or a right-hand column that was drawn first goes after the text to its left."""
    flows: list[list[list[Block]]] = []
    for row in rows:
        if flows and _is_below(flows[-1][-1][0], row[0]):
            flows[-1].append(row)
        else:
            flows.append([row])
    for index in range(1, len(flows)):
        first, second = flows[index - 1], flows[index]
        edge = min(row[0].left for row in first)
        beside = [row for row in second if first[0][0].top < row[0].bottom and row[0].top < first[-1][0].bottom]
        is_left = beside and all(row[-1].right < edge for row in beside)
        if is_left and first[0][0].lines[0].turn == second[0][0].lines[0].turn and not _reads_leftward(first[0][0]):
            flows[index - 1], flows[index] = second, first
    return flows


def _is_below(first: Block, second: Block) -> bool:
    return second.top > first.lines[-1].top - 1 and second.lines[0].turn == first.lines[0].turn


def _reads_leftward(block: Block) -> bool:
    return any("\u0590" <= character <= "\u06ff" for character in block.lines[0].text)


def _grid(rows: list[list[Block]], start: int) -> tuple[list[list[Block]], list[tuple[float, float]]]:
    """The rows from `start` on that line up, and the columns' edges."""
    grid = [rows[start]]
    columns = [(cell.left, cell.right) for cell in rows[start]]
    while len(columns) > 1 and start + len(grid) < len(rows):
        row, above = rows[start + len(grid)], grid[-1]
        height = above[0].lines[0].height
        gap = min(cell.top for cell in row) - max(cell.bottom for cell in above)
        widened = _merged(columns + [(cell.left, cell.right) for cell in row])
        if (
            not -height < gap < 3.5 * height
            or len(widened) < len(columns)
            or row[0].lines[0].size > 1.15 * max(cell.lines[0].size for cell in grid[0])
        ):
            break
        if len(row) == 1 and (len(widened) > len(columns) or _ends_table(rows, start + len(grid), columns)):
            break
        grid.append(row)
        columns = widened
    return grid, columns


def _ends_table(rows: list[list[Block]], index: int, columns: list[tuple[float, float]]) -> bool:
    """A lone line under the first column is in the table only if more rows follow closely."""
    (block,) = rows[index]
    if block.left > columns[0][1]:
        return False
    following = rows[index + 1] if index + 1 < len(rows) else []
    return len(following) < 2 or all(cell.lines[0].bold for cell in following)


def _merged(spans: list[tuple[float, float]]) -> list[tuple[float, float]]:
    merged: list[tuple[float, float]] = []
    for left, right in sorted(spans):
        if merged and left < merged[-1][1]:
            merged[-1] = merged[-1][0], max(right, merged[-1][1])
        else:
            merged.append((left, right))
    return merged


def _by_column(row: list[Block], columns: list[tuple[float, float]]) -> list[list[Run]]:
    cells: list[list[Run]] = [[] for _ in columns]
    for block in row:
        cells[max(0, bisect_right(columns, (block.left, math.inf)) - 1)] += block.lines
    return cells


def _is_prose(cells: list[list[list[Run]]]) -> bool:
    """Columns of text that were drawn a line at a time, across the page, look like a table of long cells."""
    if any(len(cell) > 1 for row in cells[:-1] for cell in row):
        return False
    for column in zip(*cells, strict=True):
        lines = [line.text for cell in column for line in cell]
        if sum(len(line) > 18 and " " in line and not is_value(line) for line in lines) <= 0.6 * len(lines):
            return False
    lines = [line.text for row in cells[1:] for cell in row for line in cell]
    has_no_header = all(line.text.count(" ") > 2 and not line.bold for cell in cells[0] for line in cell)
    return has_no_header or sum(line[0].islower() for line in lines) > 0.3 * len(lines)


def _are_table_columns(row: list[Block]) -> bool:
    """A table that was drawn a column at a time: equally long lists of short entries, line beside line."""
    if len(row) < 2 or len({len(block.lines) for block in row}) > 1 or len(row[0].lines) < 3:
        return False
    is_short = all(line.text.count(" ") < 3 for block in row for line in block.lines)
    return is_short and all(block.lines[-1].is_level_with(row[0].lines[-1]) for block in row)


def _is_table_row(row: list[Block]) -> bool:
    """A row alone, such as a table's last on a new page. A line of text has narrower gaps, and columns are taller."""
    if len(row) < 3 or any(len(block.lines) > 4 for block in row):
        return False
    gaps = sorted(after.left - before.right for before, after in pairwise(row))
    return gaps[len(gaps) // 2] > 2 * row[0].lines[0].height


def _joined_if_level(row: list[Block]) -> list[Block]:
    """A lone row is a line with wide gaps, such as a label and its value."""
    lines = [block.lines[0] for block in row]
    if len(row) == 1 or any(len(block.lines) > 1 for block in row[:-1]):
        return row
    text = " ".join(line.text for line in lines)
    block = Block(
        replace(max(lines, key=lambda line: len(line.text)), text=text, left=row[0].left, right=lines[-1].right)
    )
    for line in row[-1].lines[1:]:
        block.add(line)
    return [block]
