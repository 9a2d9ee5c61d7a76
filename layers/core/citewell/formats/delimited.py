"""CSV and TSV files."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from citewell.formats import headers
from citewell.formats.catalog import LIMITS, over_limit, require_within
from citewell.formats.cells import Row, trimmed
from citewell.formats.draft import Draft, one_line
from citewell.formats.passages import Section
from citewell.formats.tables import require_cells_within, require_text_within, write_sheet
from citewell.formats.typed_tables import TypedRow, typed_tables
from citewell.formats.verbatim import Outline, plain_outline

_SAMPLE_CHARS = 100_000
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[ \t]*(\r\n?|\n)', re.IGNORECASE)

if TYPE_CHECKING:
    from _csv import Reader

csv.field_size_limit(2**31 - 1)


def read(text: str, draft: Draft) -> None:
    declared = _SEPARATOR_LINE.match(text)
    text = text[declared.end() :] if declared else text
    separator = declared[1] if declared else _separator(text)
    if len(text) > LIMITS["max_cells"] and _stretches(text, separator) > LIMITS["max_cells"]:
        if '"' not in text:
            raise over_limit("max_cells")
        require_cells_within(_rows(text, separator))
    if text.count("\n") > LIMITS["max_table_rows"] + headers.SAMPLE_ROWS:
        require_within("max_table_rows", sum(map(any, _rows(text, separator))) - headers.SAMPLE_ROWS)
    if len(text) > LIMITS["max_text_chars"] / 20:
        require_text_within(_rows(text, separator))
    quoting, draft.has_semicolons = _quotes_close(text, separator), separator == ";"
    if not quoting:
        draft.warnings.append("A quotation mark is never closed, so all of them were read as ordinary characters.")
    write_sheet(draft, _rows(text, separator, quoting))


def table_outline(text: str) -> Outline:
    """For a table that is kept as it is: its header goes along with each passage."""
    separator = _separator(text)
    rows = _sample(text, separator)
    if headers.find_header(rows) is None:
        return plain_outline(text)
    found = headers.locate(rows)
    title = " ".join(row[-1] for row in rows[: found.start] if row)
    tables = typed_tables(islice(_placed(text, separator), found.start, None), "", title)
    return Outline("", [Section(0, len(text), columns=" | ".join(rows[found[-1]]))], list(tables))


def _placed(text: str, separator: str) -> Iterator[TypedRow]:
    ends = [line.end() for line in _LINE.finditer(text)]
    reader, start = _rows(text, separator, _quotes_close(text, separator)), 0
    for row in reader:
        end = ends[reader.line_num - 1]
        if row:
            yield TypedRow(trimmed(map(one_line, row)), start, end - text.endswith("\n", 0, end))
        start = end


def looks_delimited(text: str) -> bool:
    """Prose and logs have commas too, so this asks for a header of short names above rows of its width."""
    if _SEPARATOR_LINE.match(text):
        return True
    separator = _separator(text)
    rows = _sample(text, separator)
    index = headers.find_header(rows)
    if index is None or index > 5 or any(len(name.split()) > 5 or name.endswith(".") for name in rows[index]):
        return False
    widths = [len(row) for row in islice(_rows(text[:_SAMPLE_CHARS], separator), headers.SAMPLE_ROWS) if row][index:]
    is_prose = separator in ",;" and text.count(f"{separator} ", 0, 2000) > text.count(separator, 0, 2000) / 2
    return not is_prose and widths.count(widths[0]) >= max(2, 0.9 * len(widths))


def _separator(text: str) -> str:
    """The one that gives the most rows the same width. `csv.Sniffer` is misled by titles and decimal commas."""

    def evenness(separator: str) -> tuple[int, bool, int]:
        rows = islice(_rows(text[:_SAMPLE_CHARS], separator), 4 * headers.SAMPLE_ROWS)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        width, count = widths.most_common(1)[0] if widths else (0, 0)
        # Of these, only commas are common within cells.
        return count, (separator != ",") == (count > 0), width

    return max(",\t;|", key=evenness)


def _stretches(text: str, separator: str) -> int:
    """How many stretches of text lie between separators and line ends. Without quotes, these are the filled cells."""
    shapes = bytes(ord("\n" if byte in b"\r\n" else "x") for byte in range(256))
    outline = text.replace(separator, "\n").encode(errors="replace").translate(shapes, b" \t")
    return outline.count(b"\nx") + outline.startswith(b"x")


def _quotes_close(text: str, separator: str) -> bool:
    """An open quote would swallow every later row into one cell."""
    if '"' not in text:
        return True
    last = deque(_rows(f"{text}\n\0", separator), maxlen=1)
    return last.pop() == ["\0"]


def _rows(text: str, separator: str, quoting: bool = True) -> "Reader":
    lines = map(re.Match.group, _LINE.finditer(text))
    return csv.reader(
        lines, delimiter=separator, skipinitialspace=True, quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
    )


def _sample(text: str, separator: str) -> list[Row]:
    rows = islice(_rows(text[:_SAMPLE_CHARS], separator), headers.SAMPLE_ROWS)
    return [trimmed(cell.strip() for cell in row) for row in rows if row]
