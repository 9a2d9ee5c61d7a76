"""Paragraphs and tables, as the readers of documents and decks hand them over to be written."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from citewell.formats.cells import Span, grid, is_value
from citewell.formats.draft import Draft, one_line
from citewell.formats.inline import Run, is_bold, shown
from citewell.formats.tables import write_table

_MAX_HEADING_CHARS = 300


class Paragraph(NamedTuple):
    text: str
    level: int | None = None
    """Of a heading. The title's is 0."""
    marker: str = ""
    """A list item's bullet or number, such as "4.2 "."""
    bold: bool = False
    is_comment: bool = False


class Box(NamedTuple):
    """A table's cell. See `Span`."""

    blocks: Sequence["Block"]
    across: int = 1
    down: int = 1


class Grid(NamedTuple):
    rows: Sequence[Sequence[Box]]
    has_header: bool = False


Block = Paragraph | Grid


def paragraph(runs: Sequence[Run], draft: Draft, level: int | None = None, marker: str = "") -> Paragraph:
    return Paragraph(shown(runs, draft.warnings).strip(), level, marker, is_bold(runs))


def comment(author: str | None, text: str) -> Paragraph:
    """Spreadsheets also put the author's name before the words."""
    author, text = one_line(author or ""), one_line(text)
    text = text.removeprefix(f"{author}:").strip() if author else text
    return Paragraph(text and f"Comment by {author or 'a reader'}: {text}", is_comment=True)


def text_of(blocks: Iterable[Block]) -> str:
    def lines(block: Block) -> Iterable[str]:
        if isinstance(block, Paragraph):
            return [block.text and block.marker + block.text]
        rows = (", ".join(filter(None, (text_of(box.blocks) for box in row))) for row in block.rows)
        return ["; ".join(filter(None, rows))]

    return "\n".join(line for block in blocks for line in lines(block) if line)


def write_blocks(draft: Draft, blocks: Iterable[Block], *, as_lines: bool = False) -> None:
    """`as_lines` leaves no blank line between paragraphs, as in a slide's text box."""
    tight = False
    for block in blocks:
        if isinstance(block, Grid):
            _write_grid(draft, block)
            tight = False
        elif block.text and block.level is not None and len(block.text) < _MAX_HEADING_CHARS:
            draft.heading(block.marker + block.text, level=block.level, is_title=block.level == 0 or not len(draft))
            tight = False
        elif block.text:
            draft.paragraph(block.marker + block.text, tight=tight and (as_lines or bool(block.marker)))
            tight = as_lines or bool(block.marker)


def write_margins(draft: Draft, texts: Iterable[str]) -> None:
    """Headers and footers, once each, unless they are only page numbers."""
    for text in dict.fromkeys(map(str.strip, texts)):
        if re.search(r"[^\W\d]", text):
            draft.paragraph(text)


def _write_grid(draft: Draft, table: Grid) -> None:
    rows = table.rows
    if all(len(row) < 2 for row in rows) or (len(rows) == 1 and any(len(box.blocks) > 1 for box in rows[0])):
        # A frame or a layout, not data.
        write_blocks(draft, (block for row in rows for box in row for block in box.blocks))
    else:
        spans = [line for row in rows for line in _unstacked([_span(box) for box in row])]
        write_table(draft, grid(spans), has_header=table.has_header)


def _unstacked(row: list[Span]) -> list[list[Span]]:
    """One tall row, with a line for each label and each figure, is several rows."""
    lines = [span.text.split("\n") for span in row]
    is_stacked = len(row) > 1 and len(lines[0]) > 1 and {len(own) for own in lines} == {len(lines[0])}
    if not is_stacked or any(span.down != 1 for span in row) or not all(map(is_value, lines[-1])):
        return [row]
    return [
        [span._replace(text=text) for span, text in zip(row, texts, strict=True)] for texts in zip(*lines, strict=True)
    ]


def _span(box: Box) -> Span:
    notes = [block for block in box.blocks if isinstance(block, Paragraph) and block.is_comment]
    blocks = [block for block in box.blocks if block not in notes]
    bold = {isinstance(block, Paragraph) and block.bold for block in blocks if block[0]} == {True}
    text = text_of(blocks)
    return Span(text or text_of(notes), box.across, box.down, bold, text and one_line(text_of(notes)))
