"""The Engine API's replies. The server builds these, the OpenAPI file describes them and the client reads them."""

from datetime import datetime
from typing import Annotated, Any, Generic, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

MAX_TURNS, MAX_TURN_FILES = 20, 2000
"""Of a request's `history`."""

T = TypeVar("T")
Time = Annotated[datetime, AfterValidator(lambda moment: moment.replace(microsecond=0))]
"""It takes epoch seconds too."""


class Shape(BaseModel):
    # A newer server may send more fields.
    model_config = ConfigDict(extra="allow", defer_build=True)

    @classmethod
    def of(cls, record: object, **fields: Any) -> Self:
        """Takes each field that is not given from the record's attribute of that name. Nothing else can slip in."""
        taken = {
            name: getattr(record, name) for name in cls.model_fields.keys() - fields.keys() if hasattr(record, name)
        }
        return cls.model_validate(taken | fields, from_attributes=True)


def as_json(shape: Shape) -> dict[str, Any]:
    """A field that was never set stays absent."""
    return shape.model_dump(mode="json", exclude_unset=True)


class Page(Shape, Generic[T]):
    items: list[T]
    next_cursor: str | None


class Failure(Shape):
    code: str
    message: str
    retryable: bool


class RequestFailure(Failure):
    request_id: str


class ErrorReply(Shape):
    error: RequestFailure


class Health(Shape):
    status: Literal["healthy", "degraded"]
    version: str


class ModeInfo(Shape):
    name: str
    summary: str
    covers_every_file: bool
    takes_columns: bool = Field(False, description="A request has `columns`, and its `query` is optional.")
    allowed: bool = Field(description="Whether the key that asks may use it.")


class QueryFeatures(Shape):
    modes: list[str]
    mode_details: list[ModeInfo] = Field(default_factory=list)
    language_model: bool
    web_search: bool
    query_image: bool


class CallingKey(Shape):
    """What the key that asks may do."""

    id: str
    name: str
    permissions: list[str]
    allow_recall: bool
    allowed_principals: list[str] | None
    any_principal: bool


class Info(Shape):
    cluster: str
    version: str
    key: CallingKey
    query: QueryFeatures
    formats: list[str]
    limits: dict[str, int | float]


class Namespace(Shape):
    name: str


class FileCounts(Shape):
    pending: int
    processing: int
    ready: int
    failed: int


class CollectionInfo(Shape):
    namespace: str
    name: str
    description: str | None
    access_control: Literal["none", "principals"]
    files: FileCounts = Field(
        description="In a collection with access control, a key that cannot write "
        "counts only what its `principals` can see."
    )
    created_at: Time


class FailedReplacement(Shape):
    id: str
    sha256: str
    error: Failure
    created_at: Time


class File(Shape):
    id: str
    path: str
    status: Literal["pending", "processing", "ready", "failed"]
    size: int
    sha256: str
    content_type: str
    metadata: dict[str, Any]
    principals: list[str]
    error: Failure | None
    warnings: list[str]
    searchable: bool | None = Field(None, description="Queries find it: by keyword only, until it is `ready`.")
    title: str | None = Field(None, description="The title that the document gives itself.")
    date: str | None = Field(None, description="Its own date, as `YYYY-MM-DD`, `YYYY-MM` or `YYYY`.")
    language: str | None = Field(None, description="The one that most of its text is in, as ISO 639-1.")
    properties: dict[str, Any] = Field(default_factory=dict, description="Its front matter, or like fields.")
    source_url: str | None = Field(None, description="Where a connector got it.")
    connector_id: str | None = Field(None, description="The connector that copied it.")
    outdated: bool = Field(False, description="An earlier release read it, and this one would read it better.")
    narrowed: bool = Field(False, description="Its principals are a person's decision, which no sync or import widens.")
    failed_replacement: FailedReplacement | None = Field(
        None, description="A newer version that could not be read, so that this one stayed."
    )
    job_id: str
    created_at: Time
    updated_at: Time


class DeletedFile(Shape):
    id: str
    path: str
    deleted_at: Time


class Decision(Shape):
    id: str
    action: Literal["narrowed", "deleted", "erased"]
    path: str = Field(description="Empty if it is not known.")
    principals: list[str]
    sha256: str | None = Field(description="Of the file's last version.")
    connector_id: str | None
    created_at: Time


class Outdated(Shape):
    count: int
    next_cursor: str | None


class Batch(Shape):
    job_id: str
    files: list[File]


class Upload(Shape):
    id: str
    upload_url: str = Field(description="PUT the bytes here, with no API key.")
    expires_at: Time


class Job(Shape):
    id: str
    type: str
    status: Literal["queued", "running", "succeeded", "failed", "canceled"]
    done: int
    total: int
    error: Failure | None
    result: dict[str, Any] | None
    created_at: Time
    updated_at: Time
    completed_at: Time | None


class Location(Shape):
    char_start: int = Field(description="In Unicode code points, into the file's extracted text.")
    char_end: int
    page: int | None = None
    slide: int | None = None
    sheet: str | None = None
    heading: str | None = None


class Evidence(Shape):
    kind: Literal["text", "web"]
    text: str
    location: Location
    url: str | None = None
    title: str | None = None


class Passage(Shape):
    file_id: str | None
    path: str | None
    source_url: str | None = Field(None, description="Where a connector got the file.")
    score: float
    evidence: Evidence


Standing = Literal["current", "replaced", "draft", "future"]


class Source(Passage):
    is_cited: bool
    standing: Standing | None = Field(None, description="Of this passage, on `as_of`. Null where nothing shows it.")
    replaced_by: str | None = Field(None, description="The path of the file that replaces it.")


class SearchResults(Shape):
    results: list[Passage]
    warnings: list[str]


class Usage(Shape):
    credits: int
    input_tokens: int
    output_tokens: int


class Step(Shape):
    query: str
    found: list[str]


class Coverage(Shape):
    files_in_scope: int
    files_scored: int
    files_read_by_model: int
    files_matched: int
    files_unavailable: int
    complete: bool = Field(description="Every file in scope was considered. `method` says how sure the list is.")
    method: str | None = Field(
        None, description="`all` and `words` are exact, and `similarity` and `read` are not. Null with no list."
    )
    files_uncertain: int = Field(0, description="Files near the cut that were left out. They are uncited sources.")
    files_undated: int = Field(0, description="Files left out because a period was asked for and they have no date.")


class ShortAnswer(Shape):
    text: str = Field(description="The words themselves, which lie inside the source's quote.")
    source: str | None = Field(description="A key of `sources`. Null when `return_sources` was false.")


class RowCounts(Shape):
    used: int
    total: int
    unknown: int = Field(description="Rows left out for a cell that is empty or cannot be read.")
    doubtful: int | None = Field(None, description="Across files: the doubtful cells that it rests on.")


class ComputedGroup(Shape):
    label: str
    value: bool | int | float | str | None


class Computed(Shape):
    value: bool | int | float | str | None = Field(
        description="A number with its scale applied, an ISO date, or the name asked for. A percentage is 26.8."
    )
    unit: str | None
    working: str = Field(description="One line that a person can check.")
    sources: list[str] = Field(description="Keys of each input's quote. Past 20, of the header and the first rows.")
    rows: RowCounts | None
    groups: list[ComputedGroup] | None = Field(description="Of a breakdown, or of what was compared.")


class Claim(Shape):
    text: str = Field(description="One sentence of the answer, without its markers.")
    status: Literal["supported", "computed", "unverified"] = Field(
        description="`supported`: its quotes bear it out. `computed`: it was worked out again from them. "
        "`unverified`: the checks could not tell, and the answer marks it so."
    )
    sources: list[str] = Field(
        description="Keys of `sources`. For an unverified sentence, the quotes that come closest."
    )


class Understood(Shape):
    query: str = Field(description="The question as it was searched.")
    filter: dict[str, Any] | None = Field(description="The conditions that were taken from its wording.")


SectionKind = Literal["summary", "theme", "timeline", "comparison", "gaps"]


class Section(Shape):
    kind: SectionKind
    title: str
    text: str = Field(description="Markdown, with the markers of its citations.")
    file_ids: list[str] = Field(description="Of a theme: all the files that make its point, the most typical first.")


class Report(Shape):
    writer: Literal["model", "extractive"]
    steps: list[Step]
    warnings: list[str]
    coverage: Coverage | None
    outcome: Literal["answered", "not_found", "unable"] | None = Field(
        None,
        description="`not_found`: the files do not say. `unable`: they may, but it could not be worked out, and the "
        "answer says why. Null in a run from before version 0.2.",
    )
    language: str | None = Field(None, description="The question's, as ISO 639-1. Null in a run from before 0.2.")
    yes_no: bool | None = Field(
        None, description="For a yes-or-no question that a quote settles. The answer leads with it."
    )
    short_answer: ShortAnswer | None = Field(
        None, description="A name, figure, date or place. The answer leads with it."
    )
    computed: Computed | None = Field(
        None, description="A value that was worked out. The answer leads with it, and `short_answer` is null."
    )
    claims: list[Claim] | None = Field(None, description="Of a language model's answer: each sentence, as checked.")
    confidence: float | None = Field(None, description="From 0 to 1: the chance that the answer is right.")
    unmatched: list[str] = Field(
        default_factory=list, description="Names, identifiers and periods in the question that no file in scope has."
    )
    understood: Understood | None = Field(None, description="Null when the question was searched as it was asked.")
    sections: list[Section] | None = Field(None, description="Of a brief. `answer` is all of them, in Markdown.")


class Column(Shape):
    name: str
    question: str = Field(description="Empty for a formula.")
    type: str = Field(
        description="`text`, `number`, `date`, `duration`, `boolean`, `choice`, `list`, `place` or `parties`."
    )
    options: list[str] | None = None
    formula: str | None = None


CellValue = bool | int | float | str | list[str]


class Cell(Shape):
    value: CellValue = Field(description="A date or a duration is in ISO 8601.")
    status: Literal["read", "doubtful", "corrected", "computed"] = Field(
        "read", description="A `doubtful` one was read too, and should be checked against its quote."
    )
    unit: str | None = Field(None, description="Of a number, such as `$`, `%` or `kg`.")
    text: str = Field(
        description="The value as the file words it, inside the first quote, if any. Of a formula, its working."
    )
    sources: list[str] = Field(description="Keys of the run's `sources`. Empty for a row that the run does not hold.")
    confidence: float = Field(description="From 0 to 1: an estimate of the chance that the value is right.")
    doubtful_inputs: list[str] | None = Field(None, description="The doubtful columns that a computed cell rests on.")
    corrected_by: str | None = Field(None, description="The id of the key that set it.")
    corrected_at: Time | None = None


class Row(Shape):
    file_id: str
    path: str
    cells: dict[str, Cell | None] = Field(description="By the column's name. Null where the file does not say.")
    emptied: list[str] | None = Field(None, description="The columns whose cells a person has set to null.")


class Table(Shape):
    columns: list[Column]
    rows: list[Row] = Field(description="In order of path. A large table has only its first rows here.")
    total_rows: int = Field(description="How many the rows route and the export have.")
    files_left: int = Field(description="Files with no row, because time ran short. The same run again reads them.")


class CellQuote(Evidence):
    file_id: str | None = Field(None, description="Only when it is from a file that amends the row's own.")
    path: str | None = None
    source_url: str | None = None


class QuotedCell(Cell):
    quotes: list[CellQuote]


class QuotedRow(Shape):
    file_id: str
    path: str
    cells: dict[str, QuotedCell | None]
    emptied: list[str] | None = Field(None, description="The columns whose cells a person has set to null.")


class Preview(Shape):
    items: list[QuotedRow]


class Group(Shape):
    value: CellValue
    unit: str | None = Field(None, description="Of a number. Amounts in different units are different groups.")
    count: int
    result: int | float | str | None = Field(None, description="Of `aggregate`, over this group's rows.")
    result_unit: str | None = None


class Rows(Page[QuotedRow]):
    total: int = Field(description="The rows that match, on all pages.")
    unknown: int = Field(description="Rows left out because a cell needed to filter, sort, group or aggregate is null.")
    doubtful: int = Field(0, description="Doubtful cells that the filter, the order, the groups or the result rest on.")
    groups: list[Group] = Field(description="Largest first. Empty without `group_by`.")
    result: int | float | str | None = Field(
        None, description="Of `aggregate`. Null when no row has a value, or when the groups' units differ."
    )
    result_unit: str | None = None
    complete: bool = Field(description="Whether the table has a row for every file that it should.")
    differing: list[str] | None = Field(
        None, description="When `items` has two rows: the columns in which both have a value, and not the same one."
    )


class FileColumn(Shape):
    name: str
    type: Literal["text", "number", "date", "boolean", "duration"]
    unit: str | None


class FileTable(Shape):
    number: int = Field(description="From 1, in the file's order.")
    title: str | None
    page: int | None
    sheet: str | None
    rows: int
    columns: list[FileColumn]


class FileTables(Shape):
    items: list[FileTable]


class Answer(Shape):
    answer: str | None = Field(description="Its marker `[[SRC:0001]]` refers to the key `[SRC:0001]` of `sources`.")
    sources: dict[str, Source] | None
    image_description: str | None
    usage: Usage | None
    report: Report | None
    table: Table | None = Field(None, description="Only in a mode that takes `columns`.")


class Progress(Shape):
    stage: str
    label: str
    step: int
    total_steps: int
    cells_done: int | None = Field(None, description="While a table is being read.")
    cells_total: int | None = None


class RunState(Shape):
    id: str
    namespace: str
    collection: str
    status: Literal["queued", "running", "succeeded", "failed", "canceled"]
    mode: str
    progress: Progress | None
    error: Failure | None
    created_at: Time
    updated_at: Time
    completed_at: Time | None


class Run(Answer, RunState):
    request: dict[str, Any] | None = Field(None, description="The body that started it, without an image's data.")
    withheld: bool = Field(
        False, description="One of its files has since been hidden from its principals, so its answer is not shown."
    )


class RunSummary(RunState):
    query: str
    column_names: list[str] | None = Field(None, description="Of a table, unless its request is over 8 KB.")
    usage: Usage | None
