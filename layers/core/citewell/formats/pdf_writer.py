"""Writing a PDF page's blocks and tables as paragraphs, headings and rows."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from citewell.formats.draft import Draft
from citewell.formats.headers import Row
from citewell.formats.pdf_layout import Block, Table, lay_out
from citewell.formats.pdf_runs import Run
from citewell.formats.reflow import Reflow, starts_item
from citewell.formats.tables import write_table

_SENTENCE_END = tuple(".!?:。！？")
_LARGER = 1.12
_MAX_HEADING_CHARS = 200
_MARGIN_LINES = 6
"""How many lines of footers and headers may stand between the two halves of a table."""


class _Paragraph(NamedTuple):
    lines: list[Run]
    is_heading: bool
    is_tight: bool


class PageWriter:
    def __init__(self, draft: Draft, pages: list[list[Run]]) -> None:
        self._draft = draft
        self._reflow = Reflow("\n".join(run.text for run in runs) for runs in pages)
        self._body_size = _body_size(pages)
        self._names: Row = []
        self._lines_since_table = 0

    def write(self, runs: list[Run], *, is_first: bool) -> None:
        parts = list(lay_out(runs))
        if is_first:
            self._draft.title = self._title([part for part in parts if isinstance(part, Block)])
        for index, part in enumerate(self._flow(parts)):
            if isinstance(part, Table):
                self._write_table(part, may_continue=index <= _MARGIN_LINES)
                continue
            self._lines_since_table += len(part.lines)
            if part.is_heading:
                self._draft.heading(self._text(part.lines))
                self._names = []
            else:
                self._draft.paragraph(self._text(part.lines), tight=part.is_tight)

    def _flow(self, parts: list[Block | Table]) -> list[_Paragraph | Table]:
        flow: list[_Paragraph | Table] = []
        for part in parts:
            if isinstance(part, Table):
                flow.append(part)
                continue
            paragraphs = list(_paragraphs(part))
            for number, lines in enumerate(paragraphs):
                is_heading = self._is_large(lines) or (not number and self._is_bold_lead(paragraphs))
                last = flow[-1] if flow and not number and not is_heading else None
                if isinstance(last, _Paragraph) and not last.is_heading and _runs_on(last.lines, lines[0]):
                    last.lines.extend(lines)
                else:
                    is_list = starts_item(lines[0].text) or len(lines) == len(paragraphs[number - 1]) == 1
                    flow.append(_Paragraph(lines, is_heading, is_tight=number > 0 and is_list))
        return flow

    def _text(self, lines: list[Run]) -> str:
        return self._reflow.join([line.text for line in lines])

    def _write_table(self, table: Table, *, may_continue: bool) -> None:
        rows = [[self._text(cell) for cell in row] for row in table.rows]
        bold = [all(line.bold for cell in row for line in cell) for row in table.rows[:2]]
        has_header = bold == [True, False]
        continues = may_continue and self._lines_since_table <= _MARGIN_LINES and len(self._names) == len(rows[0])
        self._names = write_table(self._draft, rows, has_header=has_header, carried=self._names if continues else ())
        self._lines_since_table = 0

    def _is_large(self, lines: list[Run]) -> bool:
        return lines[0].size > _LARGER * self._body_size and _could_be_heading(lines)

    def _is_bold_lead(self, paragraphs: list[list[Run]]) -> bool:
        """One short line in bold, above text that is not."""
        first, *rest = paragraphs
        is_short = len(first) == 1 and len(first[0].text) < 80 and first[0].size >= 0.95 * self._body_size
        return is_short and first[0].bold and not (rest and rest[0][0].bold) and _could_be_heading(first)

    def _title(self, blocks: list[Block]) -> str:
        """The first page's largest type, if it stands out and is near the start."""
        turns = Counter(block.lines[0].turn for block in blocks)
        blocks = [
            block
            for block in blocks
            if block.lines[0].turn == turns.most_common(1)[0][0] and re.search(r"[^\W\d]{2}", block.lines[0].text)
        ]
        if not blocks:
            return ""
        largest = max(blocks, key=lambda block: block.lines[0].size)
        size = largest.lines[0].size
        text = self._text(largest.lines)
        is_alone = sum(block.lines[0].size > 0.97 * size for block in blocks) == 1
        stands_out = size > _LARGER * self._body_size and len(text) <= _MAX_HEADING_CHARS
        return text if stands_out and (is_alone or largest is blocks[0]) else ""


def _body_size(pages: list[list[Run]]) -> float:
    """The largest size that much of the text has, since notes and tables in small print can outweigh the body."""
    sizes: Counter[float] = Counter()
    for run in chain.from_iterable(pages):
        sizes[run.size] += len(run.text)
    enough = min(sizes.total() / 4, max(sizes.values(), default=0))
    large = [size for size, count in sizes.items() if count >= max(enough, _MAX_HEADING_CHARS)]
    return max(large) if large else max(sizes, key=lambda size: sizes[size], default=0)


def _could_be_heading(lines: list[Run]) -> bool:
    text = " ".join(line.text for line in lines)
    return len(text) <= _MAX_HEADING_CHARS and bool(re.search(r"[^\W\d]{2}", text)) and not text.endswith((".", ","))


def _paragraphs(block: Block) -> Iterator[list[Run]]:
    lines = block.lines[:1]
    wraps = any(line.text[0].islower() for line in block.lines)
    is_list = len(block.lines) > 2 and all(line.text[0].isupper() and len(line.text) < 60 for line in block.lines)
    for index, line in enumerate(block.lines[1:], 1):
        # The margin is taken from the lines nearby, as text may flow around a picture.
        margin = max(near.right for near in block.lines[max(0, index - 4) : index + 1])
        if is_list or _starts_paragraph(lines[-1], line, margin, wraps):
            yield lines
            lines = []
        lines.append(line)
    yield lines


def _starts_paragraph(above: Run, line: Run, margin: float, wraps: bool) -> bool:
    """A line that stops with room left for the next word was ended on purpose."""
    if starts_item(line.text):
        return True
    if above.text.endswith("-") or (line.text[0].islower() and not above.text.endswith(_SENTENCE_END)):
        return False
    letter = (line.right - line.left) / len(line.text)
    next_word = letter * (min(len(line.text.partition(" ")[0]), 30) + 2)
    is_narrow = margin - line.left < 25 * letter and not wraps and not above.bold
    is_indented = line.left > above.left + letter and above.text.endswith(_SENTENCE_END)
    is_label = re.match(r"\w[\w ]{0,20}: ", line.text) and re.match(r"\w[\w ]{0,20}: ", above.text)
    return bool(is_narrow or is_indented or is_label or above.right + next_word < margin)


def _runs_on(lines: list[Run], following: Run) -> bool:
    """A sentence that goes on in the next column, or after a change of font."""
    last = lines[-1]
    if last.text.endswith(_SENTENCE_END) or starts_item(following.text):
        return False
    is_next_line = len(last.text) > 25 and 0 < following.top - last.top < 2 * last.height
    if following.text.removeprefix("(")[:1].islower():
        return is_next_line or len(lines) > 1
    if not re.search(r"\b[a-z]+,?$", last.text) or last.size != following.size:
        return False
    is_full = len(lines) > 1 and last.right - last.left > 0.9 * (lines[-2].right - lines[-2].left)
    return (is_full and following.top < last.top) or (is_next_line and len(last.text) > 70)
