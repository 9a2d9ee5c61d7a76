"""A file's bytes in, a `Document` out."""

import logging
import re
import traceback
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from itertools import count

from citewell.errors import UnreadableFile
from citewell.formats import refusals
from citewell.formats.catalog import FORMATS, extension_of, over_limit, require_within
from citewell.formats.delimited import looks_delimited, table_outline
from citewell.formats.detection import binary_format, text_format
from citewell.formats.draft import Draft, ReadImage
from citewell.formats.encoding import decode
from citewell.formats.notes import note_outline
from citewell.formats.verbatim import Outline, plain_outline, read_verbatim
from citewell.text.document import Document

logger = logging.getLogger(__name__)

# Each module has `read(source, draft)`, and is imported when its format is first met.
_FROM_BYTES = {
    "pdf": "pdf",
    "docx": "word.docx",
    "doc": "word.doc",
    "rtf": "word.rtf",
    "pptx": "slides.pptx",
    "ppt": "slides.ppt",
    "workbook": "sheets.workbook",
    "opendocument": "opendocument.documents",
    "ods": "opendocument.spreadsheets",
    "epub": "web.epub",
    "email": "mail.mime",
    "msg": "mail.outlook",
    "zip": "attachments",
    "image": "ocr",
}
_FROM_TEXT = {
    "csv": "delimited",
    "html": "web.page",
    "json": "json_records",
    "calendar": "mail.calendar",
    "notebook": "notebooks",
}
_SLIPS = (LookupError, AttributeError, TypeError, NameError, AssertionError, ArithmeticError, StopIteration)


class _VisionFailed(BaseException):
    """Carries the caller's own exception past the handlers that blame the file."""


def read_document(
    data: bytes, name: str, read_image: ReadImage | None = None, already_read: Mapping[int, str] | None = None
) -> Document:
    """Raises `UnreadableFile`, with a code and a message that name the cause, or whatever `read_image` raises.

    `already_read` has what `read_image` gave in an earlier reading of the file that was cut short.
    """
    numbers = count()

    def read_next(draw: Callable[[], bytes]) -> str:
        number = next(numbers)
        if already_read and number in already_read:
            return already_read[number]
        image = draw()
        try:
            return read_image(number, image) if read_image else ""
        except Exception as error:
            raise _VisionFailed(error) from None

    try:
        return read_into(Draft(read_next if read_image else None), data, name)
    except _VisionFailed as failure:
        error = failure.args[0]
    raise error


def read_text(text: str, name: str) -> Document:
    """The text is kept exactly, less a BOM. The name only says what structure to look for."""
    require_within("max_text_chars", len(text))
    extension = extension_of(name)
    return _require_text(_verbatim(text.removeprefix("\ufeff"), extension if extension in FORMATS else "txt"))


def read_into(draft: Draft, data: bytes, name: str) -> Document:
    require_within("max_file_bytes", len(data))
    if not data:
        raise refusals.empty_file()
    named = extension = extension_of(name)
    try:
        if found := binary_format(data, named, draft.totals):
            extension, text = found, ""
        else:
            text = _decoded(data, named)
            extension = text_format(text, named)
        return _require_text(_read(draft, data, text, extension))
    except (UnreadableFile, MemoryError, ImportError):
        raise
    except Exception as error:
        if isinstance(error, RecursionError) or "Excessive depth" in str(error):
            raise over_limit("max_nesting") from None
        # Parsers fail in many ways. Their messages can quote the file, so only the type is logged.
        logger.info("Reading a %s file raised %s", extension, type(error).__name__)
        if _is_ours(error):
            raise refusals.reader_failed(extension, error) from error
        raise refusals.corrupt_file(extension) from error


def _is_ours(error: Exception) -> bool:
    """A slip in this package's own code. Where it finds a file wrong, it raises a ValueError or a library does."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return isinstance(error, _SLIPS) and frame.f_globals["__name__"].startswith("citewell.")


def _decoded(data: bytes, extension: str) -> str:
    text = decode(data)
    is_text = extension in FORMATS and FORMATS[extension].kind in ("text", "code", "markdown", "csv")
    if text is None and is_text and data.isascii() and data.count(0) < len(data) / 2:
        # UTF-8 text is the file itself, even with colour codes or the NULs that a crash leaves in a log.
        return data.decode()
    if text is None and extension in FORMATS:
        raise refusals.corrupt_file(extension)
    if text is None:
        raise refusals.unsupported_format("in an unknown binary format", "Save it as PDF, DOCX, XLSX or text.")
    return text


def _read(draft: Draft, data: bytes, text: str, extension: str) -> Document:
    kind, content_type = FORMATS[extension]
    if kind in _FROM_BYTES:
        import_module(f"{__package__}.{_FROM_BYTES[kind]}").read(data, draft)
    elif kind in _FROM_TEXT:
        import_module(f"{__package__}.{_FROM_TEXT[kind]}").read(_unfenced(text), draft)
    else:
        return _verbatim(text, extension)
    return draft.finish(content_type)


def _unfenced(text: str) -> str:
    """Data that was copied from a chat still has the lines of a Markdown code block around it."""
    fenced = re.fullmatch(r"```\w*[ \t]*\r?\n(.*)\n```\s*", text, re.DOTALL)
    return fenced[1] if fenced else text


def _verbatim(text: str, extension: str) -> Document:
    kind, content_type = FORMATS[extension]
    outline: Callable[[str], Outline] = plain_outline
    if kind == "markdown":
        outline = import_module(f"{__package__}.markdown").markdown_outline
    elif kind == "csv" or (kind == "text" and looks_delimited(text)):
        outline = table_outline
    elif kind != "code":
        outline = partial(note_outline, extension=extension)
    return read_verbatim(text, content_type if kind not in _FROM_BYTES else "text/plain", outline)


def _require_text(document: Document) -> Document:
    if not document.passages:
        raise refusals.no_text()
    return document
