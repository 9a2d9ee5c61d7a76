"""Rich Text Format."""

import re
from itertools import groupby

from striprtf.striprtf import rtf_to_text

from citewell.formats.draft import Draft
from citewell.formats.tables import write_table

# The library marks the end of a cell with "|", which text has too. These private-use characters are safe.
_CELL, _ROW = "\uf8f0", "\uf8f1"
_SYMBOL_BULLET = "\uf0b7"
_MARKS = {"cell": rf"{{\uc0\u{ord(_CELL)} }}", "row": rf"{{\uc0\u{ord(_ROW)} }}\par "}
_TABLE_WORD = re.compile(r"\\\\|\\(cell|row)(?![a-z]) ?")


def read(data: bytes, draft: Draft) -> None:
    # Raw bytes become the escapes that they stand for, so that the file's own code page decodes them.
    source = re.sub(rb"[\x80-\xff]", lambda byte: rb"\'%x" % byte[0][0], data[data.find(b"{") :]).decode()
    source = _TABLE_WORD.sub(lambda word: _MARKS[word[1]] if word[1] else word[0], source)
    text: str = rtf_to_text(source, errors="replace")  # type: ignore[no-untyped-call]
    text = text.replace(_SYMBOL_BULLET, "•")
    # Within a row, a line break after the first cell belongs to a cell.
    text = re.sub(f"{_CELL}[^{_ROW}]*{_ROW}?", lambda row: row[0].replace("\n", " "), text)
    for in_table, lines in groupby(filter(str.strip, text.split("\n")), lambda line: _CELL in line):
        rows = (line.replace(_ROW, "").split(_CELL) for line in lines)
        if in_table:
            write_table(draft, rows)
        else:
            for (line,) in rows:
                draft.paragraph(line)
