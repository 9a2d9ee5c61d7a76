"""Telling a file's format by its content, since an extension may be missing or wrong. Formats go by extension."""

import io
import re
from zipfile import BadZipFile, ZipFile

from citewell.formats import refusals
from citewell.formats.catalog import FORMATS, require_within
from citewell.formats.compound import Compound
from citewell.formats.delimited import looks_delimited
from citewell.formats.draft import Totals

_SIGNATURE = re.compile(
    rb"(?P<pdf>\s{0,100}%PDF-\d)|(?P<png>\x89PNG)|(?P<jpg>\xff\xd8\xff)|(?P<tiff>II[*+]\x00|MM\x00[*+])"
    rb"|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)|(?P<bmp>BM....\x00{4})|(?P<rtf>(?:\xef\xbb\xbf)?\s{0,100}\{\\rtf)"
    rb"|(?P<zip>PK\x03\x04|PK\x05\x06)|(?P<compound>\xd0\xcf\x11\xe0)|(?P<heic>....ftyp(?:hei|mif|avi))",
    re.DOTALL,
)
_MAIN_PART = re.compile(
    r"(?P<docx>word/document\d*\.xml)|(?P<pptx>ppt/presentation\.xml)|(?P<xlsx>xl/workbook\.xml)|(?P<xlsb>xl/workbook\.bin)",
    re.IGNORECASE,
)
_MAIN_STREAMS = {"worddocument": "doc", "powerpoint document": "ppt", "workbook": "xls", "book": "xls"}
_MAIN_STREAMS |= {"__properties_version1.0": "msg"}
_OTHER_PACKAGES = {"[Content_Types].xml", "mimetype", "Index/Document.iwa", "META-INF/MANIFEST.MF"}
_HTML = re.compile(
    r"\s*(<\?xml[^>]*>\s*)?(<!--.{0,2000}?-->\s*){0,3}<(!doctype html|html|head|body|meta|title|table)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_MAIL_HEADERS = re.compile(r"(From .*\n)?([A-Za-z][\w-]*:.*\n([ \t]+\S.*\n)*)+")
_MARKDOWN = re.compile(r"\A\s*#{1,6} \S|\A---\s*\n\w+:|^\|? ?:?-{3,}:? ?\| ?:?-{3}", re.MULTILINE)
_HEAD_CHARS = 50_000


def binary_format(data: bytes, extension: str, totals: Totals) -> str | None:
    """The format that the first bytes announce, if any."""
    signature = _SIGNATURE.match(data)
    match signature and signature.lastgroup:
        case "zip":
            return _package_format(data, extension, totals)
        case "compound":
            return _compound_format(data)
        case "heic":
            raise refusals.unsupported_format("a HEIC or AVIF image", "Save it as JPEG or PNG.")
        case str(found):
            return found
    return "pdf" if extension == "pdf" and b"%PDF-" in data[:1024] else None


def text_format(text: str, extension: str) -> str:
    """A text extension is believed. Another is a program's habit, such as naming a web page .xls, or is damage."""
    known = FORMATS.get(extension)
    head = text[:_HEAD_CHARS].replace("\r\n", "\n")
    if known and known.kind in ("text", "code", "markdown", "html", "json", "email", "calendar", "notebook"):
        return extension
    if head.lstrip()[:15].upper() == "BEGIN:VCALENDAR":
        return "ics"
    if re.match(r'\s*\{\s*"(cells|metadata|nbformat\w*)"', head) and '"nbformat"' in text and '"cell_type"' in head:
        return "ipynb"
    if _HTML.match(head):
        return "html"
    if known and known.kind == "csv":
        return extension
    if (found := _MAIL_HEADERS.match(head)) and re.search(r"^(mime-version:|from:.*@)", found[0], re.I | re.M):
        return "mbox" if found[1] else "eml"
    if re.match(r'\s*(\[\s*)?\{\s*"|\s*\[\s*["\[]', head):
        return "json"
    if _MARKDOWN.search(head):
        return "md"
    if looks_delimited(head):
        return "csv"
    # Programs give these endings to plain text too.
    if known and extension not in ("doc", "msg"):
        raise refusals.corrupt_file(extension)
    return "txt"


def _package_format(data: bytes, extension: str, totals: Totals) -> str:
    try:
        with ZipFile(io.BytesIO(data)) as package:
            entries = package.infolist()
            totals.entries += len(entries)
            totals.unpacked_bytes += sum(entry.file_size for entry in entries)
            require_within("max_archive_entries", totals.entries)
            require_within("max_unpacked_bytes", totals.unpacked_bytes)
            if any(entry.flag_bits & 1 for entry in entries):
                raise refusals.password_protected()
            names = package.namelist()
            if "META-INF/manifest.xml" in names and b"encryption-data" in package.read("META-INF/manifest.xml"):
                raise refusals.password_protected()
            declared = package.read("mimetype")[:100].decode("latin-1").strip() if "mimetype" in names else ""
    except BadZipFile:
        raise refusals.corrupt_file(extension or "zip") from None
    if main := next(filter(None, map(_MAIN_PART.fullmatch, names)), None):
        return str(main.lastgroup)
    for found in ("odt", "ods", "odp", "epub"):
        if declared.startswith(FORMATS[found].content_type):
            return found
    if "META-INF/container.xml" in names:
        return "epub"
    if extension != "zip" and _OTHER_PACKAGES.intersection(names):
        raise refusals.unsupported_format("another program's package", "Export it as PDF.")
    return "zip"


def _compound_format(data: bytes) -> str:
    """Old Office files, and new ones with a password, are told apart by the names of their streams."""
    streams = Compound(data).paths
    if "encryptedpackage" in streams or "encryptedsummary" in streams:
        raise refusals.password_protected()
    if found := next((found for stream, found in _MAIN_STREAMS.items() if stream in streams), None):
        return found
    raise refusals.unsupported_format("in an old Microsoft format", "Save it as PDF.")
