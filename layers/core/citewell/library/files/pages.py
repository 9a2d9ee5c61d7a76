"""Draws the pages of stored PDFs, so that a person can check a quote against the page itself."""

import threading

from citewell.errors import Conflict, InvalidRequest, NotFound, Unavailable, UnreadableFile
from citewell.formats.isolation import PageOrder, Parser
from citewell.library.files.file import File
from citewell.settings import Settings
from citewell.shapes.pages import PagePicture
from citewell.store import packs
from citewell.store.ports import Blobs
from citewell.text.document import MAX_QUOTE_CHARS

_SECONDS = 20
"""A request waits for it, and API Gateway waits 29 s."""
_AT_ONCE = 2
_WAIT_SECONDS = 5
_CONTEXT_CHARS = 400


class Pages:
    def __init__(self, settings: Settings, blobs: Blobs) -> None:
        self._blobs = blobs
        self._parser = Parser(settings.model_copy(update={"parse_seconds": min(settings.parse_seconds, _SECONDS)}))
        self._turns = threading.Semaphore(_AT_ONCE)

    def draw(self, file: File, number: int, start: int, end: int) -> PagePicture:
        """`start` and `end` are a quote's offsets in the file's text."""
        if not 0 <= end - start <= MAX_QUOTE_CHARS:
            raise InvalidRequest(f"char_end: must be from 0 to {MAX_QUOTE_CHARS:,} past char_start.")
        if file.derived is None or file.status == "failed":
            raise Conflict("This file has not been read.", code="file_not_ready", retryable=file.in_progress)
        if file.content_type != "application/pdf" or file.original is None:
            raise NotFound("Only a PDF whose original is stored has pages to show.")
        if not self._turns.acquire(timeout=_WAIT_SECONDS):
            raise Unavailable("Other pages are being drawn.")
        try:
            before = min(start, _CONTEXT_CHARS)
            text = packs.read(self._blobs, file.derived.text).decode() if end > start else ""
            around = text[start - before : end + _CONTEXT_CHARS]
            order = PageOrder(number=number, text=around, quote=(before, before + end - start))
            return self._parser.draw_page(packs.read(self._blobs, file.original), order)
        except UnreadableFile as error:
            if error.code == "not_found":
                raise NotFound(error.message) from None
            raise Conflict(f"Page {number} is damaged, or too intricate to draw. Download the file instead.") from None
        finally:
            self._turns.release()

    def close(self) -> None:
        self._parser.close()
