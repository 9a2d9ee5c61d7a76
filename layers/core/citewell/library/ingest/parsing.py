"""Reads one stored file into a document, with the vision model and the injection scan where they are set up."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from citewell.access.overrides import Overrides, read_overrides
from citewell.errors import CitewellError, UnreadableFile
from citewell.formats.refusals import HOW_TO_GET_OCR, needs_ocr
from citewell.library.files.file import File
from citewell.library.files.stored_text import StoredText
from citewell.library.ingest.groups import EARLIER_TEXT
from citewell.library.ingest.replies import Replies
from citewell.models.catalog import Models
from citewell.store import packs
from citewell.store.packs import Slice
from citewell.store.ports import Ports
from citewell.text.document import Document
from citewell.work.budget import Budget

if TYPE_CHECKING:
    from citewell.formats.isolation import Parser, Skim

_OUTAGE_SECONDS = 60


class FileParser:
    def __init__(self, ports: Ports, models: Models) -> None:
        self._table = ports.table
        self._blobs = ports.blobs
        self._models = models
        self._closed = False

    @cached_property
    def _parser(self) -> "Parser":
        from citewell.formats.isolation import Parser

        return Parser(self._models.settings)

    def close(self) -> None:
        self._closed = True
        if "_parser" in vars(self):
            self._parser.close()

    def skim(self, pdf: bytes) -> "Skim":
        return self._parser.skim(pdf)

    def guards(self) -> Overrides:
        return read_overrides(self._table, self._models.settings)

    def read(
        self, guards: Overrides, fetched: Mapping[Slice, bytes], file: File, replies: Replies, budget: Budget
    ) -> Document | CitewellError:
        """A fault of the file or a model is returned, since it fails that file alone. A store's is raised.

        So is `Paused`, when the models have more to do than one step may hold.
        """
        data = None
        if file.original:
            data = fetched[file.original] if file.original in fetched else packs.read(self._blobs, file.original)
        earlier = StoredText.of(self._blobs, file)
        try:
            try:
                if data is None:
                    raise UnreadableFile("The original file is no longer stored.", code="original_removed")
                document = self._parse(data, file, replies, budget)
                if file.status == "ready" and _lacks_scans(document.warnings) and not _lacks_scans(file.warnings):
                    raise needs_ocr()
            except UnreadableFile as error:
                # One that is ready is being read in place, and keeps all that it has.
                if file.status == "ready" or not any(earlier):
                    raise
                kept = {"content_type": file.content_type, "warnings": [f"{EARLIER_TEXT} {error}"]}
                document = earlier.as_document(self._parser.parse_text).model_copy(update=kept)
            document = earlier.described(document, self._parser.parse_text)
            if guards.ingestion_injection_scan:
                from citewell.library.ingest.injection_scan import scan

                return scan(document, self._models.chat(), budget, replies.once)
        except CitewellError as error:
            if self._closed:
                raise
            return error
        return document

    def _parse(self, data: bytes, file: File, replies: Replies, budget: Budget) -> Document:
        if file.sent_as_text:
            return self._parser.parse_text(data, file.path)
        read = self._models.read_scan
        if chat := self._models.chat("vision"):
            from citewell.models.vision import transcribe_image

            def read(image: bytes, /) -> str:
                # An outage is worth waiting out once there are paid pages to lose.
                return transcribe_image(chat, image, budget, _OUTAGE_SECONDS if len(replies) else 0)

        if read is None:
            return self._parser.parse(data, file.path)

        def read_image(number: int, image: bytes) -> str:
            return replies.once(str(number), lambda: read(image))

        already_read = {int(name): text for name, text in replies.earlier.items() if name.isdecimal()}
        return self._parser.parse(data, file.path, read_image, already_read)


def _lacks_scans(warnings: list[str]) -> bool:
    return any(HOW_TO_GET_OCR.partition(" (")[0] in warning for warning in warnings)
