"""Telling a file's format by its content, since an extension may be missing or wrong. Formats go by extension."""

import io
import re
from zipfile import BadZipFile, ZipFile

from citewell.formats import refusals
from citewell.formats.catalog import FORMATS, require_within
from citewell.formats.delimited import looks_delimited

_SIGNATURE = re.compile(
    rb"(?P<pdf>\s{0,100}%PDF-\d)|(?P<png>\x89PNG)|(?P<jpg>\xff\xd8\xff)|(?P<tiff>II[*+]\x00|MM\x00[*+])"
    rb"|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)|(?P<bmp>BM....\x00{4})|(?P<rtf>(?:\xef\xbb\xbf)?\s{0,100}\{\\rtf)"
    rb"|(?P<zip>PK\x03\x04)|(?P<compound>\xd0\xcf\x11\xe0)|(?P<heic>....ftyp(?:hei|mif|avi))",
    re.DOTALL,
)
_MAIN_PARTS = {"word/document": "docx", "ppt/presentation": "pptx", "xl/workbook.xml": "xlsx", "xl/workbook": "xlsb"}
_OLD_FORMATS = {
    "__substg1.0_": ("an Outlook message (.msg)", "Save it as EML."),
    "PowerPoint Document": ("in the PowerPoint 97-2003 format (.ppt)", "Save it as PPTX or PDF."),
    "WordDocument": ("in the Word 97-2003 format (.doc)", "Save it as DOCX or PDF."),
}
_HTML = re.compile(
    r"\s*(<\?xml[^>]*>\s*)?(<!--.{0,2000}?-->\s*){0,3}<(!doctype html|html|head|body|meta|title|table)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_MAIL_HEADERS = re.compile(r"(From .*\n)?([A-Za-z][\w-]*:.*\n([ \t]+\S.*\n)*)+")
_MARKDOWN = re.compile(r"\A\s*#{1,6} \S|\A---\s*\n\w+:|^\|? ?:?-{3,}:? ?\| ?:?-{3}", re.MULTILINE)
_HEAD_CHARS = 50_000


def binary_format(data: bytes, extension: str) -> str | None:
    """The format that the first bytes announce, if any."""
    signature = _SIGNATURE.match(data)
    match signature and signature.lastgroup:
        case "zip":
            return _package_format(data, extension)
        case "compound":
            return _compound_format(data, extension)
        case "heic":
            raise refusals.unsupported_format("a HEIC or AVIF image", "Save it as JPEG or PNG.")
        case str(found):
            return found
    return "pdf" if extension == "pdf" and b"%PDF-" in data[:1024] else None


def text_format(text: str, extension: str) -> str:
    """A text extension is believed. Another is a program's habit, such as naming a web page .xls, or is damage."""
    known = FORMATS.get(extension)
    head = text[:_HEAD_CHARS].replace("\r\n", "\n")
    if known and known.kind in ("text", "code", "markdown", "html", "json", "email"):
        return extension
    if _HTML.match(head):
        return "html"
    if known and known.kind == "csv":
        return extension
    if (found := _MAIL_HEADERS.match(head)) and re.search(r"^(mime-version:|from:.*@)", found[0], re.I | re.M):
        return "eml"
    if re.match(r'\s*(\[\s*)?\{\s*"|\s*\[\s*["\[]', head):
        return "json"
    if _MARKDOWN.search(head):
        return "md"
    if looks_delimited(head):
        return "csv"
    if known:
        raise refusals.corrupt_file(extension)
    return "txt"


def _package_format(data: bytes, extension: str) -> str:
    try:
        with ZipFile(io.BytesIO(data)) as package:
            entries = package.infolist()
            require_within("max_archive_entries", len(entries))
            require_within("max_unpacked_bytes", sum(entry.file_size for entry in entries))
            if any(entry.flag_bits & 1 for entry in entries):
                raise refusals.password_protected()
            names = package.namelist()
            if "META-INF/manifest.xml" in names and b"encryption-data" in package.read("META-INF/manifest.xml"):
                raise refusals.password_protected()
            declared = package.read("mimetype")[:100].decode("latin-1").strip() if "mimetype" in names else ""
    except BadZipFile:
        raise refusals.corrupt_file(extension or "zip") from None
    for start, found in _MAIN_PARTS.items():
        if any(name.startswith(start) for name in names):
            return found
    for found in ("odt", "ods", "odp", "epub"):
        if declared.startswith(FORMATS[found].content_type):
            return found
    if "META-INF/container.xml" in names:
        return "epub"
    raise refusals.unsupported_format("a ZIP archive", "Unpack it and upload its files, or export it as PDF.")


def _compound_format(data: bytes, extension: str) -> str:
    """Old Office files, and new ones with a password, are told apart by the names of their streams."""

    def has(stream: str) -> bool:
        return stream.encode("utf-16-le") in data

    if has("EncryptedPackage"):
        raise refusals.password_protected()
    # A document can embed a workbook, and a workbook a document.
    is_workbook = has("Workbook\0") or has("Book\0")
    if not is_workbook or extension in ("doc", "ppt", "msg"):
        for stream, advice in _OLD_FORMATS.items():
            if has(stream):
                raise refusals.unsupported_format(*advice)
    if is_workbook or extension == "xls":
        return "xls"
    raise refusals.unsupported_format("in an old Microsoft format", "Save it as PDF.")
