"""Reads one stored file into a document, with the vision model and the injection scan where they are set up."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from citewell.access.overrides import Overrides, read_overrides
from citewell.budget import Budget
from citewell.errors import CitewellError, UnreadableFile
from citewell.library import packs
from citewell.library.document import Document
from citewell.library.file import File
from citewell.library.packs import Slice
from citewell.library.stored_text import StoredText
from citewell.models.catalog import Models
from citewell.ports import Ports

if TYPE_CHECKING:
    from citewell.library.formats.isolation import Parser


class FileReader:
    def __init__(self, ports: Ports, models: Models) -> None:
        self._table = ports.table
        self._blobs = ports.blobs
        self._models = models

    @cached_property
    def _parser(self) -> "Parser":
        from citewell.library.formats.isolation import Parser

        return Parser(self._models.settings)

    def close(self) -> None:
        if "_parser" in vars(self):
            self._parser.close()

    def guards(self) -> Overrides:
        return read_overrides(self._table, self._models.settings)

    def read(
        self, guards: Overrides, fetched: Mapping[Slice, bytes], file: File, budget: Budget
    ) -> Document | CitewellError:
        """A fault of the file or a model is returned, since it fails that file alone. A store's is raised."""
        from citewell.library.formats.reader import read_text

        data = None
        if file.original:
            data = fetched[file.original] if file.original in fetched else packs.read(self._blobs, file.original)
        earlier = StoredText.of(self._blobs, file)
        try:
            try:
                if data is None:
                    raise UnreadableFile("The original file is no longer stored.", code="original_removed")
                if file.sent_as_text:
                    document = read_text(data.decode(errors="replace"), file.path)
                else:
                    document = self._parser.parse(data, file.path, self._image_reader(budget))
            except UnreadableFile as error:
                if not any(earlier):
                    raise
                kept = {"content_type": file.content_type, "warnings": [f"The text stored earlier is used. {error}"]}
                document = earlier.as_document().model_copy(update=kept)
            document = earlier.described(document)
            if guards.ingestion_injection_scan:
                from citewell.library.injection_scan import scan

                return scan(document, self._models.chat(), budget)
        except CitewellError as error:
            return error
        return document

    def _image_reader(self, budget: Budget) -> Callable[[bytes], str] | None:
        chat = self._models.chat("vision")
        if chat is None:
            return None
        from citewell.models.vision import transcribe_image

        return lambda image: transcribe_image(chat, image, budget)
