"""An XLSB file, record by record, since no free program writes one with formats."""

import struct

from tests.formats.samples import zipped

_KINDS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def _record(kind, layout="", *values):
    """A string or bytes among the values stands after the numbers."""
    numbers = [value for value in values if isinstance(value, int | float)]
    rest = (_text(value) if isinstance(value, str) else value for value in values if isinstance(value, str | bytes))
    body = struct.pack(f"<{layout}", *numbers) + b"".join(rest)
    return b"".join(bytes([n & 0x7F | 0x80, n >> 7] if n > 0x7F else [n]) for n in (kind, len(body))) + body


def _text(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def _links(**targets):
    link = '<Relationship Id="{0}" Type="{1}/{0}" Target="{2}" TargetMode="{3}"/>'
    links = (link.format(kind, _KINDS, to, "External" if "://" in to else "Internal") for kind, to in targets.items())
    return f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{"".join(links)}</Relationships>'


def _row(number, *cells, hidden=False):
    return _record(0, "IIHBBBI", number, 0, 300, 0, 0x10 * hidden, 0, 0) + b"".join(cells)


def _words(column, text):
    return _record(6, "II", column, 0, text)


def binary_workbook():
    fonts = [_record(43, "HHHHBBBBQB", 220, flags, 400, 0, 0, 2, 0, 0, 0, 0, "Calibri") for flags in (0, 8)]
    styles = [_record(47, "HHHHHBBHH", 0, code, 0, 0, 0, 0, 0, 0x1010, 1) for code in (0, 164)]
    rows = [
        _row(0, *map(_words, range(3), ["Office", "Rent", "Fee"])),
        _row(1, _words(0, "Basel"), _record(5, "IId", 1, 1, 1500.0), _record(7, "III", 2, 0, 0)),
        _row(2, _words(0, "Bern"), _words(1, "Unseen"), hidden=True),
        _row(3, _words(0, "Chur"), _words(1, "Free")),
    ]
    sheet = [_record(129), _record(148, "4I", 0, 3, 0, 2), _record(145), *rows, _record(146)]
    sheet += [_record(177, "I", 1), _record(176, "4I", 3, 3, 1, 2), _record(178)]
    sheet += [_record(494, "4I", 1, 1, 0, 0, "hyperlink", "", "", ""), _record(130)]
    comments = [_record(628), _record(630), _record(632, "", "Ana"), _record(631), _record(633)]
    comments += [_record(635, "5I", 0, 3, 3, 0, 0, bytes(16)), _record(637, "B", 0, "Ask the bank.")]
    parts = {
        "xl/workbook.bin": [
            _record(131),
            _record(143),
            _record(156, "II", 0, 1, "worksheet", "Rents"),
            _record(144),
            _record(157, "", bytes(26)),
            _record(132),
        ],
        "xl/worksheets/sheet1.bin": sheet,
        "xl/comments1.bin": [*comments, _record(636), _record(634), _record(629)],
        "xl/sharedStrings.bin": [
            _record(159, "II", 1, 1),
            _record(19, "B", 1, "37", struct.pack("<I4H", 2, 0, 1, 1, 0)),
            _record(160),
        ],
        "xl/styles.bin": [
            *(_record(278), _record(615, "I", 1), _record(44, "H", 164, '0 "CHF"'), _record(616)),
            *(_record(611, "I", 2), *fonts, _record(612), _record(617, "I", 2), *styles, _record(618), _record(279)),
        ],
    }
    return zipped(
        {name: b"".join(records) for name, records in parts.items()}
        | {
            "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
            '<Default Extension="bin" ContentType="application/vnd.ms-excel.sheet.binary.macroEnabled.main"/></Types>',
            "_rels/.rels": _links(officeDocument="xl/workbook.bin"),
            "xl/_rels/workbook.bin.rels": _links(
                worksheet="worksheets/sheet1.bin", styles="styles.bin", sharedStrings="sharedStrings.bin"
            ),
            "xl/worksheets/_rels/sheet1.bin.rels": _links(
                comments="../comments1.bin", hyperlink="https://example.org/b"
            ),
        }
    )
