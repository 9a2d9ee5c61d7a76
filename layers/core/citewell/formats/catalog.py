"""Which formats are read, and up to what size. The API loads this module, so it imports no parser."""

import shutil
from pathlib import PurePosixPath
from typing import NamedTuple

from citewell.errors import UnreadableFile

LIMITS: dict[str, int] = {
    "max_file_bytes": 200 * 1024 * 1024,
    "max_unpacked_bytes": 1024 * 1024 * 1024,
    "max_archive_entries": 50_000,
    "max_pages": 10_000,
    "max_cells": 20_000_000,
    "max_table_rows": 2_000_000,
    "max_sheet_area": 100_000_000,
    "max_nesting": 250,
    "max_html_nesting": 5_000,
    "max_attachment_depth": 10,
    "max_text_chars": 210_000_000,
    "max_passages": 300_000,
    "max_pixels": 150_000_000,
}
_UNITS = {
    "max_file_bytes": "bytes",
    "max_unpacked_bytes": "bytes once unpacked",
    "max_archive_entries": "parts",
    "max_pages": "pages, slides or sheets",
    "max_cells": "filled cells",
    "max_table_rows": "rows in one table",
    "max_sheet_area": "cells between a sheet's first filled cell and its last",
    "max_nesting": "levels of nesting",
    "max_html_nesting": "levels of nesting",
    "max_attachment_depth": "levels of attachments or archives",
    "max_text_chars": "characters of text",
    "max_passages": "passages or headings",
    "max_pixels": "pixels",
}


class Format(NamedTuple):
    kind: str
    """Which reader takes it."""
    content_type: str


_OFFICE = "application/vnd.openxmlformats-officedocument"
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"
_CODE = (
    "bash bat c cc cfg clj cmake conf cpp cs css dart ex go gradle graphql h hpp hs ini java js jsx kt lua mjs php pl "
    "properties proto ps1 py r rb rs scala scss sh sql swift tex tf toml ts tsx vue yaml yml zsh"
)

FORMATS: dict[str, Format] = {
    extension: Format(kind, content_type)
    for extensions, kind, content_type in [
        ("txt text rst adoc org srt vtt", "text", "text/plain"),
        (f"log {_CODE}", "code", "text/plain"),
        ("xml", "code", "application/xml"),
        ("md markdown mdx", "markdown", "text/markdown"),
        ("pdf", "pdf", "application/pdf"),
        ("docx docm dotx dotm", "docx", f"{_OFFICE}.wordprocessingml.document"),
        ("doc", "doc", "application/msword"),
        ("ppt pps", "ppt", "application/vnd.ms-powerpoint"),
        ("pptx pptm ppsx potx", "pptx", f"{_OFFICE}.presentationml.presentation"),
        ("xlsx xlsm xltx", "workbook", f"{_OFFICE}.spreadsheetml.sheet"),
        ("xlsb", "workbook", "application/vnd.ms-excel.sheet.binary.macroenabled.12"),
        ("xls", "workbook", "application/vnd.ms-excel"),
        ("ods", "ods", f"{_OPEN_DOCUMENT}.spreadsheet"),
        ("odt", "opendocument", f"{_OPEN_DOCUMENT}.text"),
        ("odp", "opendocument", f"{_OPEN_DOCUMENT}.presentation"),
        ("csv", "csv", "text/csv"),
        ("tsv", "csv", "text/tab-separated-values"),
        ("html htm xhtml", "html", "text/html"),
        ("eml mht mhtml", "email", "message/rfc822"),
        ("mbox", "email", "application/mbox"),
        ("msg", "msg", "application/vnd.ms-outlook"),
        ("ics", "calendar", "text/calendar"),
        ("ipynb", "notebook", "application/x-ipynb+json"),
        ("zip", "zip", "application/zip"),
        ("epub", "epub", "application/epub+zip"),
        ("rtf", "rtf", "application/rtf"),
        ("json", "json", "application/json"),
        ("jsonl ndjson", "json", "application/x-ndjson"),
        ("png", "image", "image/png"),
        ("jpg jpeg", "image", "image/jpeg"),
        ("tif tiff", "image", "image/tiff"),
        ("webp", "image", "image/webp"),
        ("gif", "image", "image/gif"),
        ("bmp", "image", "image/bmp"),
    ]
    for extension in extensions.split()
}


def formats(ocr: bool) -> list[str]:
    """The extensions that can be read. Images count only when something can read their text."""
    return sorted(extension for extension, known in FORMATS.items() if ocr or known.kind != "image")


def tesseract_available() -> bool:
    return shutil.which("tesseract") is not None


def extension_of(name: str) -> str:
    return PurePosixPath(name).suffix.removeprefix(".").strip().lower()


def guess_content_type(name: str) -> str:
    """By extension alone. `mimetypes` would answer differently from one machine to the next."""
    known = FORMATS.get(extension_of(name))
    return known.content_type if known else "application/octet-stream"


def require_within(limit: str, amount: int) -> None:
    if amount > LIMITS[limit]:
        raise over_limit(limit)


def over_limit(limit: str) -> UnreadableFile:
    return UnreadableFile(
        f"The file has more than {LIMITS[limit]:,} {_UNITS[limit]}, which is the limit ({limit}). "
        "Split it into smaller or simpler files.",
        code="limit_exceeded",
    )
