"""What a brief has found, before it is written. Counts and titles are left to the writer, so a file can still go."""

from collections.abc import Collection
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from citewell.shapes import SectionKind
from citewell.text.evidence import Evidence


class Covered(NamedTuple):
    path: str
    date: str | None


class Line(BaseModel):
    quote: Evidence
    label: str = ""
    """Its heading, its date or its point of comparison. It comes from the quote's own file, or from the question."""

    def without(self, gone: Collection[str]) -> "Line":
        unmarked = dict.fromkeys(("standing", "replaced_by", "replaced_by_id"))
        return (
            Line(quote=self.quote.model_copy(update=unmarked), label=self.label)
            if self.quote.replaced_by_id in gone
            else self
        )


class Part(BaseModel):
    kind: Literal["theme", "unthemed", "unsaid", "summary", "timeline", "differing", "alike", "alone", "answer", "gap"]
    """`unsaid` has the files that give no cause, or no cure. `alone` has what just one of the compared files says."""
    lines: list[Line] = []
    """Of a theme: one for each file, the most typical first."""
    titles: dict[str, list[str]] = {}
    """Of a theme, best first: each with the files that have its words."""
    heading: str = ""
    """In the question's words or ours, never a file's."""
    note: str = ""
    answer: list[str | Evidence] = []
    """As another mode wrote it."""
    claims: list[dict[str, Any]] = []
    """Of that answer, if a model wrote it."""
    rests_on: list[str] = []
    """Files without any one of which none of it holds."""

    def without(self, gone: Collection[str]) -> "Part":
        successors = [one.replaced_by_id for one in self.answer if isinstance(one, Evidence)]
        if any(file_id in gone for file_id in (*self.rests_on, *successors)):
            return Part(kind="gap", note="A section is left out, because one of its files was deleted or hidden.")
        held = {title: [one for one in files if one not in gone] for title, files in self.titles.items()}
        lines = [line.without(gone) for line in self.lines if line.quote.origin not in gone]
        return self.model_copy(update={"lines": lines, "titles": {title: own for title, own in held.items() if own}})


class Outline(BaseModel):
    files: dict[str, Covered]
    """Every file that the brief covers, by id."""
    parts: list[Part] = []

    @property
    def named(self) -> dict[str, str | None]:
        """Paths by id: of its files, and of those that replace what it quotes."""
        pieces = (one for part in self.parts for one in (*part.answer, *(line.quote for line in part.lines)))
        successors = {
            one.replaced_by_id: one.replaced_by for one in pieces if isinstance(one, Evidence) and one.replaced_by_id
        }
        return successors | {file_id: file.path for file_id, file in self.files.items()}

    def without(self, gone: Collection[str]) -> "Outline":
        files = {file_id: file for file_id, file in self.files.items() if file_id not in gone}
        return Outline(files=files, parts=[part.without(gone) for part in self.parts])


class Heading(BaseModel):
    """Of a section of a draft. In the answer it is a line that opens with `## `, as no other line does."""

    kind: SectionKind
    title: str
    file_ids: list[str] = []
