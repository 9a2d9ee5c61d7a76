"""What passes between a run's stages: exploring gives `Findings`, and a writer turns them into a `Draft`."""

from collections.abc import Collection, Iterable
from itertools import islice
from typing import Any, Literal, Self

from pydantic import BaseModel

from citewell import shapes
from citewell.research.answers.computed import Computed
from citewell.research.answers.outline import Heading, Outline
from citewell.text.evidence import Evidence

NOT_FOUND = "Not found: the files do not answer this question."
Outcome = Literal["answered", "not_found", "unable"]
MAX_SOURCES = 2000
_PATHS_SHOWN = 10


class Step(BaseModel):
    query: str
    found: list[str]
    """Paths of the files that this step added, best first."""
    origin: str | None = None
    """The id of the file whose words and path are in `query`."""
    informed_by: list[str] = []
    """The ids of the files that a model had read when it worded `query`."""
    paths: dict[str, str] = {}
    """Each file that the step names, by id, so that a deleted one can be taken out."""

    @classmethod
    def of(cls, query: str, found: Iterable[Evidence], origin: Evidence | None = None) -> Self:
        paths = dict(islice(_paths_by_id(found).items(), _PATHS_SHOWN))
        named = paths | _paths_by_id([origin] if origin else [])
        return cls(query=query, found=list(paths.values()), origin=origin.file_id if origin else None, paths=named)


def _paths_by_id(found: Iterable[Evidence]) -> dict[str, str]:
    return {evidence.file_id: evidence.path for evidence in found if evidence.file_id and evidence.path}


Method = Literal["all", "words", "similarity", "read"]


class Coverage(BaseModel):
    files_in_scope: int
    files_scored: int
    files_read_by_model: int = 0
    files_matched: int
    files_unavailable: int = 0
    complete: bool = True
    method: Method | None = "similarity"
    files_uncertain: int = 0
    files_undated: int = 0


class Understood(BaseModel):
    query: str
    filter: dict[str, Any] | None = None
    informed_by: list[str] = []
    """The ids of the files that words in `query` were taken from."""


class Statement(BaseModel):
    """What one file says in answer."""

    quote: Evidence
    words: str = ""
    """The short answer, if there is one that can be trusted. It is in the quote."""
    date: str | None = None
    """When it takes effect, or else its file's date."""


class Verdict(BaseModel):
    """What reading the best passages came to."""

    answered: float
    """The chance that the files answer the question."""
    right: float
    """The chance that they do, and that the answer is in the quotes, or is the short answer if there is one."""
    is_covered: bool = False
    """The files are about the question's subject, whether or not they answer it."""
    is_ruled_out: bool = False
    """The question is about something that no file has, so not even a language model is asked."""
    lead: Statement | None = None
    yes_no: bool | None = None
    """What the lead's quote says to a yes-or-no question, if it settles it."""
    further: list[Evidence] = []
    """Passages for the things that the question names, and that the lead lacks. With no lead: a file's opening."""
    differing: list[Statement] = []
    """Statements of the same rule that say otherwise. Each quote has its standing."""
    caveat: Literal["conflict", "not_in_force"] | None = None
    """Why the lead gives no short answer: nothing decides between it and another, or it does not hold."""

    @property
    def quotes(self) -> list[Evidence]:
        return [*self.further, *(statement.quote for statement in (self.lead, *self.differing) if statement)]

    def without(self, gone: Collection[str]) -> "Verdict | None":
        """Nothing of it holds once the lead's file is gone, or a file that gave one of its quotes a standing."""
        if (self.lead and self.lead.quote.origin in gone) or any(one.replaced_by_id in gone for one in self.quotes):
            return None
        further = [passage for passage in self.further if passage.origin not in gone]
        differing = [other for other in self.differing if other.quote.origin not in gone]
        caveat = None if self.caveat == "conflict" and not differing else self.caveat
        return self.model_copy(update={"further": further, "differing": differing, "caveat": caveat})


class Findings(BaseModel):
    evidence: list[Evidence]
    """Best first. In recall mode: one quote for each file that matches, and nothing else."""
    steps: list[Step] = []
    warnings: list[str] = []
    chain: list[Evidence] = []
    """In ultra mode: the passages that lead from the question to the answer, in that order."""
    coverage: Coverage | None = None
    ranked_files: list[str] = []
    """In recall mode: the id of every file scored, likeliest first. A model reads them in this order."""
    uncertain: list[Evidence] = []
    """In recall mode: one quote for each file that was only just left out."""
    terms: list[str] = []
    """In recall mode: the exact conditions that were taken from the question, as sentences."""
    declined: str = ""
    """Why the question could not be worked out, and what to try. The answer is then this alone."""
    has_whole_tables: bool | None = None
    """For a language model: whether the tables of the best passages are short, and in `evidence` with every row."""
    unmatched: list[str] = []
    """The question's names, identifiers and periods that no file in scope has."""
    understood: Understood | None = None
    verdict: Verdict | None = None
    """`None` when no passage was read. Then the best passage's score is the chance that the files answer."""
    computed: Computed | None = None
    """What tables answer. The answer is then written from this alone."""
    outline: Outline | None = None
    """What a brief has found. It is written from this alone."""
    rows: dict[str, dict[str, Any]] = {}
    """By the file's id: its `path`, and what else a mode has to say of each file, as JSON."""
    notes: dict[str, Any] = {}
    """What a mode's exploring leaves for its own lanes and its writer, as JSON. None of it is shown."""

    @property
    def chance_of_answer(self) -> float:
        best = max((passage.score for passage in (*self.evidence, *self.chain)), default=0)
        return self.verdict.answered if self.verdict else best


class ShortAnswer(BaseModel):
    text: str
    quote: Evidence


class Claim(BaseModel):
    """A sentence of a model's answer."""

    text: str
    status: Literal["supported", "computed", "unverified"]
    quotes: list[Evidence]

    def as_shape(self, keys: Iterable[str | None]) -> shapes.Claim:
        return shapes.Claim(text=self.text, status=self.status, sources=list(dict.fromkeys(filter(None, keys))))


class Draft(BaseModel):
    """An answer before its sources are numbered. Text stays text; each `Evidence` becomes a marker in its place."""

    parts: list[str | Evidence]
    writer: Literal["model", "extractive"]
    warnings: list[str] = []
    short_answer: ShortAnswer | None = None
    """Its quote is among the parts."""
    confidence: float | None = None
    yes_no: bool | None = None
    claims: list[Claim] | None = None
    headings: list[Heading] = []
    """Of a brief's sections."""
    computed: Computed | None = None
    """What the writer itself worked out, from a table's rows."""
    is_unable: bool = False
    """The files may have the answer. The parts say what stood in the way."""

    @property
    def outcome(self) -> Outcome:
        return "unable" if self.is_unable else "answered" if self.cited else "not_found"

    @property
    def is_checked(self) -> bool:
        return all(claim.status != "unverified" for claim in self.claims or ())

    @property
    def cited(self) -> list[Evidence]:
        return [part for part in self.parts if isinstance(part, Evidence)]
