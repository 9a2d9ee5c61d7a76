"""What is kept of a file's earlier text when it is read again."""

from collections.abc import Callable
from typing import NamedTuple

from citewell.library.files.derived import document_in
from citewell.library.files.file import File
from citewell.store.packs import read_many
from citewell.store.ports import Blobs
from citewell.text.document import MAX_QUOTE_CHARS, Document, Passage

_HEADING = "Descriptions of images"
_WARNING = "The text ends with descriptions of the file's images, which came with an imported archive."

ReadText = Callable[[bytes, str], Document]


class StoredText(NamedTuple):
    own: str = ""
    """The file's text, for when its original is gone or cannot be read."""
    descriptions: str = ""
    """Of its images, from an archive. The original would not give them again, so they are added to its text."""

    @classmethod
    def of(cls, blobs: Blobs, file: File) -> "StoredText":
        if file.derived is None:
            return cls()
        document = document_in(read_many(blobs, [file.derived.text, file.derived.outline]), file.derived)
        start = next((passage.start for passage in document.passages if passage.imported), None)
        if start is None:
            return cls(document.text)
        return cls(document.text[:start].removesuffix("\n\n"), document.text[start:])

    def unread(self) -> Document:
        """What an import stores for ingest to read. Its one passage only marks where the descriptions start."""
        text = self._after(self.own)
        start = len(text) - len(self.descriptions)
        mark = [Passage(start=start, end=min(len(text), start + MAX_QUOTE_CHARS), imported=True)]
        return Document(text=text, title="", content_type="", passages=mark if self.descriptions else [])

    def as_document(self, read_text: ReadText) -> Document:
        if self.own.strip():
            return read_text(self.own.encode(), "text.md")
        return Document(text="", title="", content_type="", passages=[])

    def described(self, document: Document, read_text: ReadText) -> Document:
        """`document`, followed by the descriptions."""
        if not self.descriptions:
            return document
        text = self._after(document.text)
        start = len(text) - len(self.descriptions)
        added = [
            Passage(start=start + passage.start, end=start + passage.end, heading=_HEADING, imported=True)
            for passage in read_text(self.descriptions.encode(), "text.md").passages
        ]
        changes = {"text": text, "passages": document.passages + added, "warnings": [_WARNING, *document.warnings]}
        return document.model_copy(update=changes)

    def _after(self, text: str) -> str:
        return "\n\n".join(filter(None, (text, self.descriptions)))
