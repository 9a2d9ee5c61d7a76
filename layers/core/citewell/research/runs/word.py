"""An answer as a Word document, with its citations as footnotes.

python-docx cannot write footnotes, and the few parts that are needed are short.
"""

import io
import re
import zipfile
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple
from xml.sax.saxutils import escape

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

Style = Literal["Title", "Heading1", "Heading2", "ListBullet", "Normal"]

_SCHEMAS = "http://schemas.openxmlformats.org"
_W = f'xmlns:w="{_SCHEMAS}/wordprocessingml/2006/main"'
_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_RAISED = '<w:rPr><w:rStyle w:val="FootnoteReference"/></w:rPr>'
# The name by which Word knows each style, how its paragraphs are set, and its size in half points.
_STYLES = {
    "Normal": ("Normal", '<w:spacing w:after="120"/>', 22),
    "Title": ("Title", '<w:spacing w:after="240"/>', 40),
    "Heading1": ("heading 1", '<w:keepNext/><w:spacing w:before="320"/><w:outlineLvl w:val="0"/>', 30),
    "Heading2": ("heading 2", '<w:keepNext/><w:spacing w:before="200"/><w:outlineLvl w:val="1"/>', 24),
    "ListBullet": ("List Bullet", '<w:numPr><w:numId w:val="1"/></w:numPr>', 22),
    "FootnoteText": ("footnote text", '<w:spacing w:after="40"/>', 17),
}
_NUMBERING = (
    '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="bullet"/>'
    '<w:pStyle w:val="ListBullet"/><w:lvlText w:val="•"/><w:pPr><w:ind w:left="425" w:hanging="283"/></w:pPr></w:lvl>'
    '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
)
_SEPARATORS = {-1: "separator", 0: "continuationSeparator"}


class Words(NamedTuple):
    text: str
    is_bold: bool = False


class Note(NamedTuple):
    text: str


Paragraph = tuple[Style, list[Words | Note]]


def word_document(paragraphs: Iterable[Paragraph]) -> bytes:
    notes = [
        f'<w:footnote w:type="{kind}" w:id="{number}"><w:p><w:r><w:{kind}/></w:r></w:p></w:footnote>'
        for number, kind in _SEPARATORS.items()
    ]

    def run(piece: Words | Note) -> str:
        if isinstance(piece, Words):
            return f"<w:r>{'<w:rPr><w:b/></w:rPr>' * piece.is_bold}{_text(piece.text)}</w:r>"
        number = len(notes) - len(_SEPARATORS) + 1
        body = f"<w:r>{_RAISED}<w:footnoteRef/></w:r><w:r>{_text(' ' + piece.text)}</w:r>"
        notes.append(f'<w:footnote w:id="{number}">{_paragraph("FootnoteText", body)}</w:footnote>')
        return f'<w:r>{_RAISED}<w:footnoteReference w:id="{number}"/></w:r>'

    body = "".join(_paragraph(style, "".join(map(run, pieces))) for style, pieces in paragraphs)
    separators = "".join(f'<w:footnote w:id="{number}"/>' for number in _SEPARATORS)
    return _package(
        {
            "document": f"<w:body>{body}</w:body>",
            "footnotes": "".join(notes),
            "styles": _styles(),
            "numbering": _NUMBERING,
            "settings": f"<w:footnotePr>{separators}</w:footnotePr>",
        }
    )


def _text(text: str) -> str:
    return f'<w:t xml:space="preserve">{escape(_NOT_XML.sub(" ", text))}</w:t>'


def _paragraph(style: str, runs: str) -> str:
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{runs}</w:p>'


def _styles() -> str:
    styles = [
        f'<w:style w:type="paragraph" w:styleId="{style}" w:default="{int(style == "Normal")}"><w:name w:val="{name}"/>'
        + '<w:basedOn w:val="Normal"/>' * (style != "Normal")
        + f'<w:qFormat/><w:pPr>{layout}</w:pPr><w:rPr><w:rFonts w:ascii="Calibri" w:hAnsi="Calibri"/>'
        + "<w:b/>" * style.startswith(("Title", "Heading"))
        + f'<w:sz w:val="{size}"/></w:rPr></w:style>'
        for style, (name, layout, size) in _STYLES.items()
    ]
    return (
        f'{"".join(styles)}<w:style w:type="character" w:styleId="FootnoteReference">'
        '<w:name w:val="footnote reference"/><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style>'
    )


def _package(parts: Mapping[str, str]) -> bytes:
    kind = MEDIA_TYPE.removesuffix("document")
    types = "".join(
        f'<Override PartName="/word/{name}.xml" ContentType="{kind}{name}{".main" * (name == "document")}+xml"/>'
        for name in parts
    )
    files = {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
        f'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}</Types>',
        "_rels/.rels": _relations({"officeDocument": "word/document.xml"}),
        "word/_rels/document.xml.rels": _relations({name: f"{name}.xml" for name in parts if name != "document"}),
        **{f"word/{name}.xml": f"<w:{name} {_W}>{content}</w:{name}>" for name, content in parts.items()},
    }
    with zipfile.ZipFile(output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as package:
        for path, xml in files.items():
            package.writestr(path, f'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n{xml}')
    return output.getvalue()


def _relations(targets: Mapping[str, str]) -> str:
    each = (
        f'<Relationship Id="{kind}" Type="{_SCHEMAS}/officeDocument/2006/relationships/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{"".join(each)}</Relationships>'
