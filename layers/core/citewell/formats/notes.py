"""The structure of plain text: its headings and tables, or the turns of a transcript or chat."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from citewell.formats.cells import trimmed
from citewell.formats.draft import one_line
from citewell.formats.exchanges import exchanges, sentences
from citewell.formats.headers import SAMPLE_ROWS, find_header
from citewell.formats.passages import Headings, Section
from citewell.formats.table_cells import MAX_NOTES_CHARS
from citewell.formats.typed_tables import TypedRow, typed_tables, unnamed_table
from citewell.formats.verbatim import Outline
from citewell.text.speech import Turn, cues
from citewell.text.tables import Table

_TITLE_LINE = re.compile(r"\s{0,20}(?:[=#]+\s)?(\w[^\n\t]{0,100}(?<![.,:;。\s])) *\n(?:[=~-]{3,} *\n| *\n)\s{0,20}\S")
_MARK = r"""[-=~^"'`*+#_:.]"""
_UNDERLINED = re.compile(
    rf"^(?:(?P<over>{_MARK})(?P=over){{2,}}[ \t]*\n[ \t]*)?(?P<words>\S[^\n]{{0,150}}+)\n"
    rf"(?P<line>(?P<under>{_MARK})(?P=under){{2,}})[ \t]*$",
    re.MULTILINE,
)
_MARKED = {
    "adoc": re.compile(r"^(={1,6}) +(\S.*)", re.MULTILINE),
    "org": re.compile(r"^(\*{1,8}) +(\S.*)", re.MULTILINE),
}
_WHEN = r"[\[(]?\d[\d/.,: \u202f-]{3,24}(?:[AaPp][Mm])?[\])]?"
_MESSAGE = re.compile(
    rf"^(?:{_WHEN} (?:- )?)?(?:<([^<>\n]{{1,40}})>|([^\W\d_][^\n:\[(]{{0,40}}?)(?: ?{_WHEN})?:)[ \n]", re.MULTILINE
)
_BARRED = re.compile(r"(?:^(?:[ \t]*\||[^\n|]*+(?<=[ \t])\|[ \t]|[ \t]*\+?[-=]+[+|]).*\n?){2,}", re.MULTILINE)
_LINE = re.compile(r"\S.*")
_RULE = re.compile(r"[-=+|:\s]*")
_SAMPLE_CHARS = 10_000

Heading = tuple[int, int, int, str]
"""Where it starts and ends, its level and its words."""


def note_outline(text: str, extension: str = "txt") -> Outline:
    """A short first line that stands alone, and is no sentence or greeting, is the title."""
    if any(islice(cues(text[:_SAMPLE_CHARS]), 1)):
        return _conversation("", text, sentences(cues(text)))
    line = _TITLE_LINE.match(text)
    title = line[1] if line else ""
    sections, headings = [Section(0, len(text))], Headings()
    for start, end, level, words in _marked(text, extension) if extension in _MARKED else _underlined(text):
        title = words if len(sections) == 1 and not text[:start].strip() else title
        sections[-1].end = start
        headings.enter(words, level)
        sections += [Section(start, end, headings.path, bare=True), Section(end, len(text), headings.path)]
    if len(sections) == 1 and _is_chat(text[:_SAMPLE_CHARS]):
        return _conversation(title, text, _messages(text))
    return Outline(title, sections, list(_barred(text, sections)) if "|" in text else ())


def _barred(text: str, sections: list[Section]) -> Iterator[Table]:
    """Tables typed with bars: lines that each have as many, with or without rules between them."""
    for section in sections:
        for block in _blocks(text, section):
            lines = [line for line in _LINE.finditer(text, *block.span()) if not _RULE.fullmatch(line[0])]
            if len(lines) > 1 and len({line[0].count("|") for line in lines}) == 1:
                cells = (trimmed(map(one_line, line[0].removeprefix("|").split("|"))) for line in lines)
                rows = [TypedRow(own, *line.span()) for own, line in zip(cells, lines, strict=True)]
                before = text[max(section.start, block.start() - MAX_NOTES_CHARS) : block.start()].rstrip("-=+ \t\n")
                about = section.headings[-1] if section.headings else "", one_line(before.rpartition("\n\n")[2])
                is_named = find_header([row.cells for row in rows[:SAMPLE_ROWS]]) is not None
                yield from typed_tables(rows, *about) if is_named else unnamed_table(rows, *about)


def _blocks(text: str, section: Section) -> Iterator[re.Match[str]]:
    """Few lines have a bar, so only those are tried."""
    at = section.start
    while (bar := text.find("|", at, section.end)) >= 0:
        if block := _BARRED.match(text, max(at, text.rfind("\n", at, bar) + 1), section.end):
            yield block
        at = block.end() if block else text.find("\n", bar) + 1 or section.end


def _marked(text: str, extension: str) -> Iterator[Heading]:
    return ((*found.span(), len(found[1]), found[2]) for found in _MARKED[extension].finditer(text))


def _underlined(text: str) -> Iterator[Heading]:
    """As in reStructuredText, each new kind of line is one level deeper."""
    levels: dict[tuple[bool, str], int] = {}
    for found in _UNDERLINED.finditer(text):
        words, length = found["words"].strip(), len(found["line"])
        before = text[max(0, found.start() - 80) : found.start()].rstrip(" \t").removesuffix("\n").rpartition("\n")[2]
        fits = abs(length - len(words)) <= 2
        stands_alone = not before.strip() or found["over"] or not re.search(r"\w", before)
        # A table's header and a paragraph's last line can have a rule below them too.
        is_name = re.search(r"[^\W\d_]", words) and not re.search(r"\S(\t| {3}| \| )|[,;]$", words)
        is_fence = found["under"] in "`\"'~" and length == 3
        if is_name and not is_fence and (fits or (stands_alone and not words.endswith("."))):
            level = levels.setdefault((bool(found["over"]), found["under"]), len(levels) + 1)
            yield *found.span(), level, words


def _messages(text: str) -> Iterator[Turn]:
    for found, following in pairwise([*_MESSAGE.finditer(text), None]):
        if found:
            end = following.start() if following else len(text)
            yield Turn(found.start(), end, found[1] or found[2], text[found.end() : end])


def _is_chat(sample: str) -> bool:
    """A few people speak again and again, and one of them asks something."""
    turns = list(_messages(sample))
    speakers = {turn.speaker for turn in turns}
    return len(speakers) > 1 and len(turns) >= max(2 * len(speakers), len(sample) / 1000) and "?" in sample


def _conversation(title: str, text: str, turns: Iterable[Turn]) -> Outline:
    starts = [exchange[0].start for exchange in exchanges(turns)]
    return Outline(title, [Section(start, end, whole=True) for start, end in pairwise([0, *starts[1:], len(text)])])
