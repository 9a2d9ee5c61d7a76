"""Writing pages as paragraphs, headings and rows, with sentences that run on from page to page."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from citewell.formats.draft import Draft
from citewell.formats.layout import headings
from citewell.formats.layout.extents import table_extents
from citewell.formats.layout.figures import with_signs_joined
from citewell.formats.layout.margins import remove_margins
from citewell.formats.layout.paragraphs import Paragraph, is_open, paragraphs, runs_on
from citewell.formats.layout.regions import regions
from citewell.formats.layout.shapes import Line, Page, Run
from citewell.formats.layout.table import Table, tables_of
from citewell.formats.layout.table_text import TableWriter
from citewell.formats.passages import Place
from citewell.formats.reflow import Reflow
from citewell.text.sentences import SENTENCE_END

_MAX_LEAD_IN_CHARS = 250

Part = Paragraph | Table | str
"""A string is an aside."""


class Writer:
    def __init__(self, draft: Draft, pages: list[Page]) -> None:
        self._draft = draft
        self._pages = pages
        self._body_sizes = headings.body_sizes(pages)
        remove_margins(pages, self._body_sizes)
        self._reflow = Reflow(map(_as_drawn, pages))
        self._tables = TableWriter(draft, self._text)
        self._outline = headings.Outline()
        self._follows_heading = self._follows_table = False
        self._lead_in = ""

    def write(self, *, numbered: bool = True) -> None:
        laid_out = chain(map(self._laid_out, self._pages, self._body_sizes), [[]])
        for number, (parts, following) in enumerate(pairwise(laid_out), 1):
            if number == 1:
                self._draft.title = self._draft.title or self._title(parts)
            self._link(parts, following)
            place = Place(page=number if numbered else None)
            if parts and isinstance(parts[0], Paragraph) and parts[0].glue is not None:
                self._run_on(parts.pop(0), place)
            self._draft.turn_to(place)
            is_first = True
            for part in parts:
                self._write(part, is_first)
                is_first &= not isinstance(part, Table)

    def _laid_out(self, page: Page, body_size: float) -> list[Part]:
        parts: list[Part] = [*page.headers]
        for region in regions(page.lines, page.ruling):
            for index, part in enumerate(self._parts(region, page)):
                part.body_size = body_size
                # A column's footnotes come between it and the next.
                before = [each for each in parts[-8:] if index or self._is_body(each) or not self._is_body(part)]
                last = before[-1] if before else None
                if isinstance(part, Paragraph) and isinstance(last, Paragraph) and self._joins(last, part, not index):
                    last.lines += part.lines
                    last.is_full = part.is_full
                else:
                    parts.append(part)
        page.lines = []
        for paragraph in (part for part in parts if isinstance(part, Paragraph)):
            paragraph.text = self._text(paragraph.lines)
        return [*parts, *page.asides]

    def _parts(self, lines: list[Line], page: Page) -> Iterator[Paragraph | Table]:
        margins = min(line[0].left for line in lines), max(line[-1].right for line in lines)
        lines = [with_signs_joined(line) if len(line) > 1 else line for line in lines]
        done = 0
        for start, end in table_extents(lines, page.ruling):
            yield from paragraphs(lines[done:start], margins)
            yield from tables_of(lines[start:end], page.ruling)
            done = end
        yield from paragraphs(lines[done:], margins)

    def _joins(self, first: Paragraph, second: Paragraph, starts_region: bool) -> bool:
        """The lines of one heading, or a sentence that goes on in another column or after a wider step."""
        last, following = first.lines[-1], second.lines[0]
        step = following.base - last.base
        rank, next_rank = self._rank(first), self._rank(second)
        if rank:
            is_alike = (last.bold, last.slanted) == (following.bold, following.slanted)
            is_alike &= abs(last.size - following.size) < 0.08 * last.size
            is_near = 0 < step < (3 if is_open(last.text.lower()) else 1.45) * last.size
            is_note = following.text[0] == "(" and following.text[-1] == ")" and following.bold
            is_short = sum(len(line.text) for line in first.lines + second.lines) < headings.MAX_HEADING_CHARS - 10
            return (
                bool(is_note or (is_alike and not second.is_item and next_rank and not next_rank.depth))
                and is_near
                and is_short
            )
        if next_rank or not runs_on(first, second):
            return False
        is_next_line = following.text[0].islower() and not second.is_item and 0 < step < 3 * last.size
        return is_next_line or (starts_region and step < 0)

    def _link(self, parts: list[Part], following: list[Part]) -> None:
        """Puts the two halves of a sentence next to each other. Footnotes and asides go before and after them."""
        end = next((index for index in reversed(range(len(parts))) if self._is_body(parts[index])), None)
        start = next((index for index, part in enumerate(following[:8]) if self._is_body(part)), None)
        if end is None or start is None:
            return
        first, second = parts[end], following[start]
        if isinstance(first, Table) and isinstance(second, Table):
            following[start] = first.end_last_row(second)
        if not (isinstance(first, Paragraph) and isinstance(second, Paragraph) and runs_on(first, second)):
            return
        if self._rank(first) or self._rank(second) or headings.run_in(second):
            return
        following.insert(0, following.pop(start))
        if first.glue is None:
            parts.append(parts.pop(end))
        else:
            following[1:1], parts[1:] = parts[1:], []
        above, below = first.lines[-1].text, second.lines[0].text
        joined = self._reflow.join([above, below])
        second.glue = joined[len(above) : -len(below)]
        first.text = first.text if joined.startswith(above) else first.text[:-1]

    def _is_body(self, part: Part) -> bool:
        if isinstance(part, str):
            return False
        runs = part.lines if isinstance(part, Paragraph) else part.lines[0] if len(part.lines) == 1 else []
        return not runs or any(run.size > 0.92 * part.body_size for run in runs)

    def _run_on(self, paragraph: Part, place: Place) -> None:
        """The rest of the sentence stays with its start. The rest of the paragraph is the new page's."""
        assert isinstance(paragraph, Paragraph)
        end = SENTENCE_END.search(paragraph.text)
        sentence = paragraph.text[: end.end()].rstrip() if end else paragraph.text
        self._draft.run_on(f"{paragraph.glue}{sentence}", turns_page=True)
        self._draft.turn_to(place)
        self._draft.run_on(paragraph.text[len(sentence) :])

    def _write(self, part: Part, is_first: bool) -> None:
        if isinstance(part, str):
            self._draft.paragraphs(part)
        elif isinstance(part, Table):
            self._tables.write(part, self._lead_in, may_continue=is_first and self._follows_table)
            self._follows_table, self._follows_heading, self._lead_in = True, False, ""
        else:
            rank = self._rank(part)
            length, rank = (len(part.text), rank) if rank else headings.run_in(part) or (0, None)
            if rank:
                level = self._outline.level(rank, follows_heading=self._follows_heading)
                self._draft.heading(part.text[:length], level=level)
                self._draft.run_on(part.text[length:])
            else:
                self._draft.paragraph(part.text, tight=part.is_tight)
            self._follows_heading = length == len(part.text)
            self._lead_in = _lead_in(part.text)
            self._follows_table &= not self._is_body(part) or "continued" in part.text.lower()[-20:]

    def _text(self, lines: list[Run]) -> str:
        return self._reflow.join([line.text for line in lines])

    def _rank(self, paragraph: Paragraph) -> headings.Rank | None:
        if len(paragraph.lines) > 4 or paragraph.glue is not None:
            return None
        return headings.rank_of(paragraph, " ".join(line.text for line in paragraph.lines))

    def _title(self, parts: list[Part]) -> str:
        """The first page's largest type, if it stands out and is near the start."""
        worded = [part for part in parts if isinstance(part, Paragraph) and re.search(r"[^\W\d]{2}", part.text)]
        if not worded:
            return ""
        largest = max(worded, key=lambda part: part.lines[0].size)
        size = largest.lines[0].size
        is_alone = sum(part.lines[0].size > 0.97 * size for part in worded) == 1
        stands_out = size > headings.LARGER * largest.body_size and len(largest.text) <= headings.MAX_HEADING_CHARS
        return largest.text if stands_out and (is_alone or largest is worded[0]) else ""


def _as_drawn(page: Page) -> str:
    return "\n".join(run.text for run in sorted(chain.from_iterable(page.lines), key=lambda run: run.order))


def _lead_in(text: str) -> str:
    """The words that announce a table, or give its units, if the paragraph ends with such."""
    if not (text.endswith(":") or (text.startswith("(") and text.endswith(")"))):
        return ""
    last = SENTENCE_END.split(text[-2 * _MAX_LEAD_IN_CHARS :])[-1]
    return last if len(last) <= _MAX_LEAD_IN_CHARS else ""
