"""Files whose text is kept exactly as it is, so that offsets point into the file itself."""

import re
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from citewell.formats.passages import ENCODED_FILE, Section, label, split_passages
from citewell.formats.table_cells import with_bulk_marked
from citewell.text.document import MAX_QUOTE_CHARS, Document, Passage
from citewell.text.tables import Table


class Outline(NamedTuple):
    title: str
    sections: list[Section]
    tables: Sequence[Table] = ()


def plain_outline(text: str) -> Outline:
    return Outline("", [Section(0, len(text))])


def read_verbatim(text: str, content_type: str, outline: Callable[[str], Outline]) -> Document:
    """Passages are cut with LF line ends and then moved, so that CRLF gives the same ones."""
    unix = text.replace("\r\n", "\n").replace("\r", "\n")
    title, sections, tables = outline(unix)
    passages = split_passages(unix, _without_encoded_files(unix, sections) if ";base64," in unix else sections)
    if len(unix) < len(text):
        dropped = array("L", (match.start() - count for count, match in enumerate(re.finditer("\r\n", text))))

        def move(offset: int) -> int:
            return offset + bisect_left(dropped, offset)

        passages, tables = _with_carriage_returns(text, passages, move), [table.moved(move) for table in tables]
    passages = with_bulk_marked(passages, tables)
    return Document(text=text, title=label(title), content_type=content_type, passages=passages, tables=list(tables))


def _without_encoded_files(text: str, sections: list[Section]) -> Iterator[Section]:
    """They stay in the text, which is the file itself, but in no passage."""
    for section in sections:
        start = section.start
        for found in ENCODED_FILE.finditer(text, section.start, section.end):
            yield replace(section, start=start, end=found.start())
            start = found.end()
        yield replace(section, start=start)


def _with_carriage_returns(text: str, passages: list[Passage], move: Callable[[int], int]) -> list[Passage]:
    moved = []
    for passage in passages:
        start, end = move(passage.start), move(passage.end)
        # Very short lines can grow past the length of a quote.
        cuts = [start, (start + end) // 2, end] if end - start > MAX_QUOTE_CHARS else [start, end]
        if len(cuts) == 3:
            cuts[1] = text.rfind("\n", end - MAX_QUOTE_CHARS, start + MAX_QUOTE_CHARS) + 1 or cuts[1]
        moved += [passage.model_copy(update={"start": a, "end": b}) for a, b in pairwise(cuts) if text[a:b].strip()]
    return moved
