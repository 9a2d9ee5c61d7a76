"""The text of a document, written block by block by the reader of its format."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from citewell.formats.catalog import require_within
from citewell.formats.passages import ENCODED_FILE, Headings, Place, Section, label, split_passages
from citewell.formats.table_cells import MAX_NOTES_CHARS, KeptTable, with_bulk_marked
from citewell.text.document import Document
from citewell.text.tables import Table

ReadImage = Callable[[int, bytes], str]
"""Takes an image's number within its file and the image as PNG or JPEG, and returns the text that it shows."""
ReadPicture = Callable[[Callable[[], bytes]], str]
"""The same for the next image, which is drawn only if it has not been read before."""

ROW_LEVEL = 20
"""The level of a table's section rows, below every heading."""

_NOISE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\ufeff\ufffc\ufffe\uffff]")
_LINE_END = re.compile("\r\n|[\r\x0b\x0c\x85\u2028\u2029]")


def tidy(text: str) -> str:
    """Text without the invisible differences between one way of saving it and another."""
    if not text.isprintable():
        # PDF, RTF and JSON hand over surrogates. This joins the pairs and drops the rest.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        text = _NOISE.sub("", _LINE_END.sub("\n", text)).replace("\xa0", " ")
    return unicodedata.normalize("NFC", text).strip()


def one_line(text: str) -> str:
    return " ".join(tidy(text).split())


@dataclass
class Totals:
    """What the limits count over a file and all the files within it."""

    cells: int = 0
    entries: int = 0
    unpacked_bytes: int = 0


class Draft:
    def __init__(self, read_image: ReadPicture | None = None, depth: int = 0, totals: Totals | None = None) -> None:
        self.read_image = read_image
        self.depth = depth
        """How many messages or archives this file is within."""
        self.title = ""
        self.warnings: list[str] = []
        self.totals = totals or Totals()
        self._headings = 0
        self._parts: list[str] = []
        self._length = 0
        self._sections: list[Section] = []
        self._place = Place()
        self._above = Headings()
        self._tables: list[KeptTable | Table] = []
        self.has_semicolons = False
        """They part the cells of its tables."""
        self.last_paragraph = ""
        """The end of what was written last, if that is prose. It may introduce a table."""

    def __len__(self) -> int:
        return self._length

    def inner(self) -> "Draft":
        """For a file within this one."""
        return Draft(self.read_image, self.depth + 1, self.totals)

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def turn_to(self, place: Place) -> None:
        """A heading runs on to the next page, but not to another slide, sheet or part."""
        if place.page is None:
            self._above = Headings()
        self._place = place

    def heading(self, text: str, *, level: int = 1, is_title: bool = False) -> None:
        """It ends the sections of its own level and deeper ones. A document's title may have level 0."""
        if text := one_line(text):
            self._headings += 1
            require_within("max_passages", self._headings)
            self._above.enter(text, level)
            self._write(text, "\n\n", bare=True)
            if is_title and not self.title:
                self.title = text

    def end_section(self, level: int) -> None:
        self._above.leave(level)

    def paragraph(self, text: str, *, tight: bool = False, columns: str | None = None, whole: bool = False) -> None:
        """A `tight` paragraph, such as a list's next item or a table's next row, follows with no blank line.

        A `whole` one stays in one passage if it can.
        """
        if text := tidy(ENCODED_FILE.sub("", text) if ";base64," in text else text):
            self._write(text, "\n" if tight else "\n\n", columns=columns, whole=whole)
            self.last_paragraph = text[-MAX_NOTES_CHARS:]

    def row(self, text: str, *, tight: bool = False, columns: str | None = None) -> tuple[int, int]:
        """A table's row. Returns where it is."""
        if text := tidy(ENCODED_FILE.sub("", text) if ";base64," in text else text):
            self._write(text, "\n" if tight else "\n\n", columns=columns)
        return self._length - len(text), self._length

    def rows(self, lines: list[str], *, tight: bool, columns: str | None) -> tuple[list[int], list[int]]:
        """Rows that are tidy already. Returns where each starts, and where each ends."""
        if ";base64," in (text := "\n".join(lines)):
            lines = [ENCODED_FILE.sub("", line) for line in lines]
            text = "\n".join(lines)
        self._write(text, "\n" if tight else "\n\n", columns=columns)
        edges = list(accumulate((len(line) + 1 for line in lines), initial=self._length - len(text)))
        return edges[:-1], [edge - 1 for edge in edges[1:]]

    def table(self, names: Sequence[str], notes: str = "") -> KeptTable:
        """Opens one under the current heading, for the cells of the rows that are written next."""
        table = KeptTable(names, self._above.path[-1] if self._above.path else "", notes, self._place)
        self._tables.append(table)
        return table

    def run_on(self, text: str, *, turns_page: bool = False) -> None:
        """More of the last paragraph or heading, after a space if it starts with one.

        With `turns_page` it stands on the next page, and may still share a passage with the words before it.
        """
        if words := tidy(text):
            self._write(words, " " * text.startswith(" "))
            if turns_page:
                self._sections[-1].page_breaks += (self._length - len(words),)

    def paragraphs(self, text: str) -> None:
        """Plain text, in which blank lines part the paragraphs."""
        for block in re.split(r"\n\s*\n", tidy(text)):
            self.paragraph(block)

    def attach(self, name: str, document: Document) -> None:
        """A quote's location has one heading, so the attachment's name goes before its own."""
        self.turn_to(Place())
        self.heading(name)
        # Line ends change but lengths do not, so the attachment's own offsets still hold.
        self._write(document.text.replace("\r\n", " \n").replace("\r", "\n"), "\n\n")
        start = self._length - len(document.text)
        heading = replace(self._sections.pop(), end=start, bare=True)
        self._sections.append(heading)
        self._tables += (table.moved(start.__add__) for table in document.tables)
        for index, passage in enumerate(document.passages):
            place = Place(passage.page, passage.slide, passage.sheet)
            heading.place = heading.place if index else place
            span = start + passage.start, start + passage.end
            path = " > ".join(filter(None, (*heading.headings, *passage.parents, passage.heading)))
            self._sections.append(Section(*span, (path,), place, passage.columns, whole=True))
            self._sections[-1].page_breaks = tuple(start + offset for offset in passage.page_breaks)
        self.turn_to(Place())

    def finish(self, content_type: str) -> Document:
        text = "".join(self._parts)
        self._parts.clear()
        tables = list(filter(None, (one.finish() if isinstance(one, KeptTable) else one for one in self._tables)))
        tables = [one.model_copy(update={"has_semicolons": True}) for one in tables] if self.has_semicolons else tables
        return Document(
            text=text,
            title=label(tidy(self.title)),
            content_type=content_type,
            passages=with_bulk_marked(split_passages(text, self._sections), tables),
            tables=tables,
            warnings=list(dict.fromkeys(self.warnings)),
        )

    def _write(
        self, text: str, gap: str, *, bare: bool = False, columns: str | None = None, whole: bool = False
    ) -> None:
        if self._parts:
            self._parts.append(gap)
            self._length += len(gap)
        start, self.last_paragraph = self._length, ""
        self._parts.append(text)
        self._length += len(text)
        require_within("max_text_chars", self._length)
        last = self._sections[-1] if self._sections else None
        is_alike = last and (last.place, last.headings, last.columns) == (self._place, self._above.path, columns)
        if last and is_alike and not (bare or whole or last.whole):
            last.end, last.bare = self._length, False
        else:
            self._sections.append(Section(start, self._length, self._above.path, self._place, columns, bare, whole))
