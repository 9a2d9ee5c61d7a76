"""The title, headings and table headers of a Markdown file."""

import re
from collections.abc import Iterator
from itertools import accumulate, chain

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token

from citewell.formats.catalog import LIMITS, require_within
from citewell.formats.cells import trimmed
from citewell.formats.draft import one_line
from citewell.formats.passages import Headings, Section, label
from citewell.formats.table_cells import MAX_NOTES_CHARS
from citewell.formats.typed_tables import TypedRow, typed_tables
from citewell.formats.verbatim import Outline
from citewell.text.tables import Table

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?=[ \t]*[\w#\"'-].*[:=])(.*\n){1,200}?(\1|\.\.\.)[ \t]*(\n|\Z)")
_TITLE_FIELD = re.compile(r"^title[ \t]*[:=][ \t]*([^\s>|].*)", re.MULTILINE | re.IGNORECASE)
_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]|(?<=.\n) {0,3}(?:=+|-+)[ \t]*$", re.MULTILINE)
_LINE = re.compile(r"\S.*")
_FENCED = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)", re.MULTILINE | re.DOTALL)

Landmark = tuple[str, int, int, str]
"""A heading's or table's tag, where it starts and ends, and its words."""


def _landmarks_in(tokens: list[Token]) -> Iterator[Landmark]:
    for index, token in enumerate(tokens):
        if token.map and token.type in ("heading_open", "table_open"):
            yield token.tag, token.map[0], token.map[1], tokens[index + 1].content


def _sift(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """A rule that matches nothing. Before each block it drops the tokens so far, which are 200 times their text."""
    state.env["landmarks"] += _landmarks_in(state.tokens)
    state.tokens.clear()
    return False


_blocks = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "reference"])
_blocks.block.ruler.before("table", "sift", _sift)
_inline = MarkdownIt("commonmark")


def markdown_outline(text: str) -> Outline:
    if text.count("\n") >= LIMITS["max_passages"]:
        require_within("max_passages", sum(1 for _ in _HEADING.finditer(_FENCED.sub("", text))))
    front = _FRONT_MATTER.match(text)
    body = front.end() if front else 0
    field = _TITLE_FIELD.search(text, 0, body)
    title = field[1].strip().strip("\"'") if field else ""
    sections = [Section(0, body, bare=True)]
    above = Headings()
    tables: list[Table] = []
    for tag, start, end, content in landmarks(text, body):
        sections.append(Section(sections[-1].end, start, above.path))
        if tag == "table":
            before = text[max(sections[-1].start, start - MAX_NOTES_CHARS) : start].strip().rpartition("\n\n")[2]
            tables += typed_tables(_rows(text, start, end), above.path[-1] if above.path else "", one_line(before))
            sections.append(Section(start, end, above.path, columns=content))
            continue
        if not title and not above.path and (tag == "h1" or not text[body:start].strip()):
            title = content
        if content:
            above.enter(content, int(tag[1]))
        sections.append(Section(start, end, above.path, bare=True))
    sections.append(Section(sections[-1].end, len(text), above.path))
    return Outline(title, sections, tables)


def _rows(text: str, start: int, end: int) -> Iterator[TypedRow]:
    for number, line in enumerate(_LINE.finditer(text, start, end)):
        if number != 1:
            cells = escapedSplit(line[0].lstrip("> ").removeprefix("|"))
            yield TypedRow(trimmed(_without_markup(one_line(cell)) for cell in cells), *line.span())


def landmarks(text: str, body: int) -> Iterator[Landmark]:
    """Each heading with its words, and each table with its header."""
    source = text[body:]
    starts = list(accumulate((len(line) + 1 for line in source.split("\n")), initial=body))
    found: list[Landmark] = []
    rest = _blocks.parse(source, {"landmarks": found})
    for tag, first, after, words in chain(found, _landmarks_in(rest)):
        if tag == "table":
            content = text[starts[first] : starts[first + 1]].strip("| \t\n")
        else:
            content = _without_markup(label(words))
        yield tag, starts[first], min(starts[after], len(text)), content


def _without_markup(source: str) -> str:
    if not re.search(r"[*_`\[<&\\]", source):
        return source
    spans = _inline.parseInline(source)[0].children or []
    return "".join(span.content for span in spans if span.type in ("text", "code_inline")).strip()
