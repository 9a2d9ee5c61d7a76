"""The XLSX number formats that change what a number says: percentages, currencies and leading zeros."""

import re
from zipfile import ZipFile

from citewell.formats.package import attribute, parse_xml

CellFormats = dict[tuple[int, int], str]
"""Format codes by row and column, from 0."""

_BUILT_IN = {"9": "0%", "10": "0.00%"}
_CURRENCY = re.compile(r"[€£¥₹₩]|(?<!\[)\$")
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')


class NumberFormats:
    """Calamine gives values without their formats, so these come from the sheet's XML."""

    def __init__(self, package: ZipFile) -> None:
        self._package = package
        self._codes: dict[bytes, str] = {}
        self._paths: dict[str | None, str] = {}
        if {"xl/styles.xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= set(package.namelist()):
            self._load()

    def of_sheet(self, name: str) -> CellFormats:
        if not self._codes or name not in self._paths:
            return {}
        cell = re.compile(rb'<c r="([A-Z]+)(\d+)" s="(%b)"[^<>/]*>' % b"|".join(self._codes))
        return {
            (int(found[2]) - 1, _column(found[1])): self._codes[found[3]]
            for found in cell.finditer(self._package.read(self._paths[name]))
        }

    def _load(self) -> None:
        styles = parse_xml(self._package.read("xl/styles.xml"))
        codes = _BUILT_IN | {each.get("numFmtId", ""): each.get("formatCode", "") for each in styles.iter("{*}numFmt")}
        for index, style in enumerate(styles.findall("{*}cellXfs/{*}xf")):
            code = codes.get(style.get("numFmtId", ""), "").partition(";")[0]
            if formatted(1, code):
                self._codes[b"%d" % index] = code
        links = parse_xml(self._package.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        for sheet in parse_xml(self._package.read("xl/workbook.xml")).iter("{*}sheet"):
            target = targets.get(attribute(sheet, "id"), "")
            self._paths[sheet.get("name")] = target[1:] if target.startswith("/") else f"xl/{target}"


def formatted(value: float, code: str) -> str | None:
    """None where the plain number says the same. Digits are never rounded away."""
    if "%" in _LITERAL.sub("", code):
        return f"{value * 100:.12g}%"
    if symbol := _CURRENCY.search(code):
        return f"{'-' if value < 0 else ''}{symbol[0]}{abs(value):.15g}"
    if re.fullmatch("00+", code) and value % 1 == 0:
        return f"{value:0{len(code)}.0f}"
    return None


def _column(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1
