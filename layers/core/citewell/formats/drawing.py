"""The text boxes, tables, charts and diagrams that Word, PowerPoint and Excel all draw alike (DrawingML)."""

import re
from collections.abc import Iterator

from citewell.formats.blocks import Block, Box, Grid, Paragraph, paragraph
from citewell.formats.draft import Draft
from citewell.formats.equations import equation
from citewell.formats.inline import PLAIN, Look, Run
from citewell.formats.number_formats import formatted
from citewell.formats.numbering import Level, Numbering, bullet
from citewell.formats.package import Element, Part, attribute, integer, link_id, local_name
from citewell.formats.symbols import from_symbol_font

_COUNTERS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_TEMPLATES = {"ParenBoth": "(%{})", "ParenR": "%{})", "Plain": "%{}"}
_TRUE = ("1", "true")


def text_body(body: Element, part: Part, draft: Draft, *, has_bullets: bool = False) -> list[Paragraph]:
    """`has_bullets` says that its paragraphs are a list unless they say otherwise."""
    numbering = Numbering()
    found = []
    for line in body.iterfind("{*}p"):
        block = paragraph(list(_runs(line, part)), draft)
        if block.text:
            found.append(block._replace(marker=_marker(line.find("{*}pPr"), numbering, has_bullets)))
    return found


def graphic(frame: Element, part: Part, draft: Draft) -> Iterator[Block]:
    """The table, chart or diagram in a frame."""
    for element in frame.iterfind(".//{*}graphicData/*"):
        name = local_name(element)
        if name == "tbl":
            yield _table(element, part, draft)
        elif name == "chart" and (chart := part.linked(link_id(element))):
            yield from labels(chart, draft)
            yield from _chart_tables(chart.root)
        elif name == "relIds" and (diagram := part.linked(link_id(element, "dm"))):
            yield from (block._replace(marker=bullet()) for block in labels(diagram, draft))


def labels(part: Part, draft: Draft) -> Iterator[Paragraph]:
    """All the text that is drawn in a chart or diagram."""
    blocks = (paragraph(list(_runs(line, part)), draft) for line in part.root.iter("{*}p"))
    return (block for block in blocks if block.text)


def _runs(line: Element, part: Part) -> Iterator[Run]:
    for child in line:
        name = local_name(child)
        if name == "br":
            yield "\n", PLAIN
        elif name == "r" or (name == "fld" and child.get("type") != "slidenum"):
            text, style = child.findtext("{*}t") or "", child.find("{*}rPr")
            if style is None:
                yield text, PLAIN
                continue
            # The symbol font draws only the private characters.
            symbols = attribute(style.find("{*}sym"), "typeface") or ""
            text = re.sub("[\uf020-\uf0ff]", lambda found: from_symbol_font(found[0], symbols), text)  # noqa: B023
            yield text, _look(style, part)
        elif (math := child.find(".//{*}oMath")) is not None:
            yield equation(math), PLAIN


def _look(style: Element, part: Part) -> Look:
    rise = float(style.get("baseline", "0").removesuffix("%"))
    return Look(
        struck=style.get("strike", "noStrike") != "noStrike",
        shift=(rise > 0) - (rise < 0),
        font=attribute(style.find("{*}latin"), "typeface") or "",
        link=part.address(link_id(style.find("{*}hlinkClick"))),
        bold=style.get("b") in _TRUE,
    )


def _marker(style: Element | None, numbering: Numbering, has_bullets: bool) -> str:
    depth = min(8, integer(attribute(style, "lvl")))
    options = {} if style is None else {local_name(option): option for option in style}
    if "buAutoNum" in options:
        scheme, start = options["buAutoNum"].get("type", ""), integer(options["buAutoNum"].get("startAt"), 1)
        template = next((text for end, text in _TEMPLATES.items() if scheme.endswith(end)), "%{}.")
        level = Level(_COUNTERS.get(scheme[:7], "1"), template.format(depth + 1), start)
        return numbering.marker(None, {depth: level}, depth)
    numbering.end(None, depth)
    if "buChar" in options:
        font = attribute(options.get("buFont"), "typeface") or ""
        return bullet(from_symbol_font(options["buChar"].get("char", ""), font))
    return bullet() if has_bullets and "buNone" not in options else ""


def _table(table: Element, part: Part, draft: Draft) -> Grid:
    def box(cell: Element) -> Box:
        blocks = [block for body in cell.iterfind("{*}txBody") for block in text_body(body, part, draft)]
        return Box(blocks, integer(cell.get("gridSpan"), 1), integer(cell.get("rowSpan"), 1))

    rows = [
        [box(cell) for cell in row.iterfind("{*}tc") if not {cell.get("hMerge"), cell.get("vMerge")} & {*_TRUE}]
        for row in table.iterfind("{*}tr")
    ]
    return Grid(rows, attribute(table.find("{*}tblPr"), "firstRow") in _TRUE)


def _chart_tables(chart: Element) -> Iterator[Grid]:
    """From the values cached in the chart. Series share a table if they share their categories."""
    from_1904 = attribute(chart.find("{*}date1904"), "val") in _TRUE
    axis = attribute(chart.find(".//{*}dateAx/{*}numFmt"), "formatCode") or ""
    dates = "yyyy-mm-dd" if chart.find(".//{*}dateAx") is not None else ""
    label_code = attribute(chart.find(".//{*}dLbls/{*}numFmt"), "formatCode")
    value_code = label_code or attribute(chart.find(".//{*}valAx/{*}numFmt"), "formatCode") or ""

    def points(series: Element, names: tuple[str, str], fallback: str) -> dict[int, str]:
        source = next((child for child in series if local_name(child) in names), None)
        if source is None:
            return {}
        code = source.findtext(".//{*}formatCode") or "General"
        is_numeric = source.find(".//{*}numCache") is not None or source.find("{*}numLit") is not None
        found: dict[int, str] = {}
        for level in source.findall(".//{*}lvl") or [source]:
            texts = {integer(point.get("idx")): point.findtext("{*}v") or "" for point in level.iter("{*}pt")}
            if is_numeric:
                own_code = fallback if code == "General" else code
                texts = {index: formatted(text, own_code, from_1904=from_1904) for index, text in texts.items()}
            # An outer level names each group of categories once.
            group = ""
            found = {index: f"{(group := texts.get(index, group))} {found[index]}" for index in found} or texts
        return found

    tables: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = {}
    for series in chart.iter("{*}ser"):
        values = points(series, ("val", "yVal"), value_code)
        categories = points(series, ("cat", "xVal"), dates or axis) or dict.fromkeys(values, "")
        tables.setdefault(tuple(categories.items()), []).append((series.findtext("{*}tx//{*}v") or "", values))
    for shared, columns in tables.items():
        header = ["", *(name for name, _ in columns)]
        rows = [header, *([name, *(values.get(index, "") for _, values in columns)] for index, name in shared)]
        yield Grid([[Box([Paragraph(text)]) for text in row] for row in rows], has_header=any(header))
