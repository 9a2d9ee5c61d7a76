"""A quote, with where it came from."""

from typing import Any, Self

from pydantic import BaseModel

from citewell import shapes
from citewell.text.speech import as_speech


def in_context(text: str, *labels: str | None) -> str:
    """The text under its title, headings and column names, leaving out those that it opens with. Cues become speech."""
    opening = [line.strip("# \t") for line in text[:500].splitlines()[:4]]
    return "\n".join([*(label for label in dict.fromkeys(labels) if label and label not in opening), as_speech(text)])


def standing_in_words(standing: shapes.Standing | None, replaced_by: str | None) -> str:
    if standing == "replaced":
        return f"replaced by {replaced_by}" if replaced_by else "no longer in force"
    return {"current": "in force", "draft": "a draft", "future": "not yet in force", None: ""}[standing]


class Evidence(BaseModel, frozen=True):
    """`text` is exactly the file's text from `start` on. Web evidence has a `url` and no file."""

    text: str
    score: float
    """From 0 to 1. Sources are listed by it."""
    start: int = 0
    file_id: str | None = None
    path: str | None = None
    source_url: str | None = None
    url: str | None = None
    title: str = ""
    heading: str | None = None
    parents: tuple[str, ...] = ()
    """The headings above `heading`, outermost first."""
    page: int | None = None
    """The one that it starts on."""
    page_breaks: tuple[int, ...] = ()
    """Where in the file's text the next pages start, if it runs on to them."""
    slide: int | None = None
    sheet: str | None = None
    columns: str | None = None
    table_lines: tuple[tuple[int, int], ...] = ()
    """Where in the file's text the rows and headers of tables are that it overlaps."""
    flagged: bool = False
    standing: shapes.Standing | None = None
    """`None` where nothing shows it, as for a report of what happened."""
    replaced_by: str | None = None
    """The path of the file that has its successor."""
    replaced_by_id: str | None = None

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def origin(self) -> str:
        """The file or the web page."""
        return self.file_id or self.url or ""

    @property
    def is_out_of_force(self) -> bool:
        return self.standing not in (None, "current")

    @property
    def standing_in_words(self) -> str:
        return standing_in_words(self.standing, self.replaced_by)

    @property
    def section(self) -> str:
        """Such as "Business > Limits". The file's title is no part of it, unless it is the only heading."""
        return " > ".join([*(parent for parent in self.parents if parent != self.title), self.heading or ""])

    @property
    def in_context(self) -> str:
        return in_context(self.text, self.title, self.sheet, *self.parents, self.heading, self.columns)

    def has_row(self, start: int = 0, end: int | None = None) -> bool:
        """Whether any of `text[start:end]` is of a table's row or header."""
        first, last = self.start + start, self.end if end is None else self.start + end
        return any(row[0] < last and first < row[1] for row in self.table_lines)

    def overlaps(self, other: "Evidence") -> bool:
        return self.origin == other.origin and self.start < other.end and other.start < self.end

    def narrow(self, start: int, end: int) -> Self:
        """The part `text[start:end]`, with offsets and a page to match."""
        later = tuple(offset for offset in self.page_breaks if offset > self.start + start)
        page = self.page and self.page + len(self.page_breaks) - len(later)
        place = {"start": self.start + start, "page": page, "page_breaks": later}
        lines = tuple(row for row in self.table_lines if row[0] < self.start + end and self.start + start < row[1])
        return self.model_copy(update={"text": self.text[start:end], "table_lines": lines, **place})

    def as_source(self) -> shapes.Passage:
        place = self.model_dump(include=set(shapes.Location.model_fields), exclude_none=True)
        location = shapes.Location(char_start=self.start, char_end=self.end, **place)
        origin: dict[str, Any] = {"kind": "web", "url": self.url, "title": self.title} if self.url else {"kind": "text"}
        evidence = shapes.Evidence(text=self.text, location=location, **origin)
        return shapes.Passage.of(self, score=round(self.score, 4), evidence=evidence)
