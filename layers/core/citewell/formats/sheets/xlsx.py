"""The marks of an XLSX file's cells. Sheets are searched as bytes, which takes a fraction of the time of parsing."""

import html
import re
from collections.abc import Iterator

from citewell.formats.catalog import LIMITS, require_within
from citewell.formats.draft import Draft
from citewell.formats.inline import LOWERED, PLAIN, RAISED, WHITE, Look, Run
from citewell.formats.number_formats import BUILT_IN, adds_meaning
from citewell.formats.package import Element, Part, attribute, blocks_of, integer, link_id, local_name, parse_xml
from citewell.formats.sheets.drawn import add_drawn
from citewell.formats.sheets.marks import Mark, Marks, cell_look

_AT = rb'<c (?=[^>]*?\br="([A-Z]+)(\d+)")'
_FORMULA = re.compile(_AT + rb"([^>]*)>\s*<f\b[^>]*?(?:/>|>([^<]*)</f>)\s*(?:<v>([^<]*))?")
_SHARED = re.compile(_AT + rb'[^>]*?\bt="s"[^>]*>\s*<v>(\d+)')
_INLINE_RUNS = re.compile(_AT + rb"[^>]*>\s*(<is>\s*(?:<t[^>]*>[^<]*</t>\s*)?<r>.*?</is>)", re.DOTALL)
_HIDDEN = re.compile(rb'<(row|col) ([^>]*?\bhidden="(?:1|true)"[^>]*)>')
_HYPERLINK = re.compile(rb"<hyperlink ([^>]*)>")
_ATTRIBUTE = re.compile(rb'(\w+)="([^"]*)"')
_PREFIX = re.compile(rb"(</?)\w+:")
_ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")
_THREADED = re.compile(r"\[Threaded comment\].*?Comment:", re.DOTALL)
_SHIFTS = {"superscript": RAISED, "subscript": LOWERED}
# A table's style, a rule or a picture may put a colour behind a cell that has none of its own.
_BACKDROPS = (b"<tablePart ", b"<conditionalFormatting", b"<picture ")
_MAX_COLUMNS = 16_384


class Workbook:
    def __init__(self, main: Part, draft: Draft) -> None:
        _require_few_values(main)
        self._draft = draft
        self._sheets = {each.get("name"): main.linked(link_id(each)) for each in main.root.iterfind("{*}sheets/*")}
        self._is_stale = attribute(main.root.find("{*}calcPr"), "fullCalcOnLoad") in ("1", "true")
        self._styles = {b"%d" % index: mark for root in main.roots("styles") for index, mark in _styles(root)}
        self._styled = re.compile(rb'<c (?=[^>]*?\bs="(%b)")' % b"|".join(self._styles) + _AT[3:] + rb"[^>]*(?<!/)>")
        self._has_white = any(mark.look.ink for mark in self._styles.values())
        self._rich = {index: runs for part in main.related("sharedStrings") for index, runs in _rich_strings(part)}

    def marks(self, name: str) -> Marks:
        marks, sheet = Marks(), self._sheets.get(name)
        if sheet is None:
            return marks
        is_painted = bool(sheet.related("pivotTable"))
        zeros: list[tuple[int, int, str]] = []
        is_calculated, is_filtered, is_prefixed = not self._is_stale, False, None
        for block in blocks_of(sheet.package, sheet.name, b"row>"):
            is_prefixed = bool(re.search(rb"<\w+:worksheet\b", block[:500])) if is_prefixed is None else is_prefixed
            block = _PREFIX.sub(rb"\1", block) if is_prefixed else block
            self._add_looks(block, marks)
            for letters, row, options, formula, result in _FORMULA.findall(block) if b"<f" in block else ():
                place, source = _place(letters, row), html.unescape(formula.decode())
                if not result and b't="str"' not in options:
                    marks.add_unsaved(*place, source, self._draft)
                elif result == b"0" and not is_calculated:
                    zeros.append((*place, source))
                elif target := re.match(r'HYPERLINK\("([^"]+)"\s*[,;)]', source):
                    marks.change(*place, link=target[1])
                else:
                    is_calculated = True
            _add_hidden(block, marks)
            is_painted = is_painted or (self._has_white and any(tag in block for tag in _BACKDROPS))
            is_filtered |= b"<filterColumn" in block
            for link in map(_attributes, _HYPERLINK.findall(block)):
                marks.change(*place_of(link.get("ref", "")), link=sheet.address(link.get("id")))
        # Libraries that cannot calculate save 0 for every formula, and ask Excel to do it.
        for zero in zeros if not is_calculated else ():
            marks.add_unsaved(*zero, self._draft)
        for cells in marks.cells.values() if self._has_white and not is_painted else ():
            cells |= {
                at: one._replace(look=one.look._replace(paper=WHITE)) for at, one in cells.items() if one.look.ink
            }
        if is_filtered:
            marks.hidden_rows.clear()
        for root in sheet.roots("comments"):
            authors = [author.text for author in root.iter("{*}author")]
            for each in root.iter("{*}comment"):
                text, threaded = _THREADED.subn("", "".join(text for text, _ in _runs(each.find("{*}text"))))
                author = None if threaded else next(iter(authors[integer(each.get("authorId")) :]), None)
                marks.add_comment(*place_of(each.get("ref", "")), author, text)
        add_drawn(sheet, marks, self._draft)
        return marks

    def _add_looks(self, block: bytes, marks: Marks) -> None:
        for style, letters, row in self._styled.findall(block) if self._styles else ():
            marks.cells[int(row) - 1][_column(letters)] = self._styles[style]
        for letters, row, index in _SHARED.findall(block) if self._rich else ():
            if int(index) in self._rich:
                _set_runs(marks, _place(letters, row), self._rich[int(index)])
        for letters, row, xml in _INLINE_RUNS.findall(block) if b"<r>" in block else ():
            _set_runs(marks, _place(letters, row), list(_runs(parse_xml(xml))))


def place_of(reference: str) -> tuple[int, int]:
    found = re.match(rb"([A-Z]{1,3})([1-9]\d*)", reference.encode())
    return _place(found[1], found[2]) if found else (0, 0)


def _require_few_values(main: Part) -> None:
    """Counting the values in the XML takes a fraction of the time and memory of loading them."""
    sheets = [entry for entry in main.package.infolist() if entry.filename.startswith("xl/worksheets/")]
    values = 0
    if sum(entry.file_size for entry in sheets) > LIMITS["max_cells"] * len("<c><v>1</v></c>"):
        for block in (block for entry in sheets for block in blocks_of(main.package, entry.filename)):
            values += block.count(b"</v>") + block.count(b"</is>") - block.count(b"<v></v>")
            require_within("max_cells", values)


def _styles(root: Element) -> Iterator[tuple[int, Mark]]:
    codes = BUILT_IN | {
        integer(each.get("numFmtId")): each.get("formatCode", "") for each in root.iterfind("{*}numFmts/*")
    }
    looks = dict(enumerate(map(_look, root.iterfind("{*}fonts/{*}font"))))
    white = {index for index, font in enumerate(root.iterfind("{*}fonts/{*}font")) if _is_white(font.find("{*}color"))}
    for index, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
        code = codes.get(integer(style.get("numFmtId")), "")
        mark = Mark(code if adds_meaning(code) else "", looks.get(integer(style.get("fontId")), PLAIN))
        if integer(style.get("fontId")) in white and not integer(style.get("fillId")):
            mark = mark._replace(look=mark.look._replace(ink=WHITE))
        if mark != Mark():
            yield index, mark


def _is_white(colour: Element | None) -> bool:
    if colour is None or colour.get("tint", "0") not in ("0", "0.0"):
        return False
    return colour.get("theme") == "0" or colour.get("rgb", "").upper().endswith("FFFFFF")


def _look(font: Element) -> Look:
    options = {local_name(option): option.get("val", "1") for option in font}
    return cell_look(
        bold=options.get("b") in ("1", "true"),
        struck=options.get("strike") in ("1", "true"),
        shift=_SHIFTS.get(options.get("vertAlign", ""), 0),
        font=options.get("name") or options.get("rFont", ""),
    )


def _rich_strings(part: Part) -> Iterator[tuple[int, list[tuple[str, Look | None]]]]:
    index = 0
    for block in blocks_of(part.package, part.name, b"/si>"):
        if b"rPr>" not in block:
            index += len(re.findall(rb"<(?:\w+:)?si\b", block))
            continue
        for found in re.finditer(rb"<si\s*/>|<si>.*?</si>", _PREFIX.sub(rb"\1", block), re.DOTALL):
            if b"<rPr>" in found[0]:
                yield index, list(_runs(parse_xml(found[0])))
            index += 1


def _runs(text: Element | None) -> Iterator[tuple[str, Look | None]]:
    """A run with no look of its own has its cell's."""
    for child in () if text is None else text:
        if local_name(child) in ("t", "r"):
            words = _ESCAPED.sub(lambda code: chr(int(code[1], 16)), child.findtext("{*}t", child.text or ""))
            font = child.find("{*}rPr")
            yield words, None if font is None else _look(font)


def _set_runs(marks: Marks, place: tuple[int, int], runs: list[tuple[str, Look | None]]) -> None:
    own = marks.cells[place[0]].get(place[1], Mark()).look
    resolved: list[Run] = [(text, look or own) for text, look in runs]
    marks.change(*place, runs=resolved)


def _add_hidden(block: bytes, marks: Marks) -> None:
    for tag, source in _HIDDEN.findall(block) if b'hidden="1"' in block or b'hidden="true"' in block else ():
        options = _attributes(source)
        if integer(options.get("outlineLevel")):
            continue
        if tag == b"row":
            marks.hidden_rows.add(integer(options.get("r")) - 1)
        else:
            marks.hidden_columns.update(
                range(max(0, integer(options.get("min")) - 1), min(integer(options.get("max")), _MAX_COLUMNS))
            )


def _attributes(source: bytes) -> dict[str, str]:
    return {name.decode(): value.decode() for name, value in _ATTRIBUTE.findall(source)}


def _place(letters: bytes, row: bytes) -> tuple[int, int]:
    return int(row) - 1, _column(letters)


def _column(letters: bytes) -> int:
    column = 0
    for letter in letters[:3]:
        column = 26 * column + letter - ord("A") + 1
    return column - 1
