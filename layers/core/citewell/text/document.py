"""What reading a file gives."""

from pydantic import BaseModel, Field

from citewell.text.tables import Table

MAX_QUOTE_CHARS = 1500


class Passage(BaseModel, frozen=True):
    """A stretch of a document's text, in code points. It is never longer than a quote."""

    start: int
    end: int
    heading: str | None = None
    """The nearest one, or the section row that a table's rows stand under."""
    parents: tuple[str, ...] = ()
    """The headings above `heading`, outermost first. Passages that an earlier reader cut have none."""
    page: int | None = None
    """The one that it starts on."""
    page_breaks: tuple[int, ...] = ()
    """Where in the document's text the next pages start, when its last sentence runs on to them."""
    slide: int | None = None
    sheet: str | None = None
    columns: str | None = None
    """For table rows whose own text does not name the columns: the header. Indexed and shown to models, not quoted."""
    flagged: bool = False
    """The injection scan objected, so the passage stays out of prompts."""
    imported: bool = False
    """It is not from the original, but describes an image in it. See `stored_text.py`."""
    is_bulk: bool = False
    """Rows far down a long table. They are found by their words, and get no vector of their own."""

    @property
    def labels(self) -> tuple[str | None, ...]:
        """What stands above it in the file, outermost first."""
        return self.sheet, *self.parents, self.heading, self.columns


class Document(BaseModel, frozen=True):
    text: str
    title: str
    """The title that the document gives itself, or empty. Never the file's name."""
    content_type: str
    passages: list[Passage]
    tables: list[Table] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)
