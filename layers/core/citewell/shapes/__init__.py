"""The Engine API's replies. The OpenAPI file is made from these, and the client reads replies into them."""

from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

T = TypeVar("T")


class Shape(BaseModel):
    # A newer server may send more fields.
    model_config = ConfigDict(extra="allow", defer_build=True)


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


class QueryFeatures(Shape):
    modes: list[str]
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
    created_at: datetime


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
    job_id: str
    created_at: datetime
    updated_at: datetime


class Batch(Shape):
    job_id: str
    files: list[File]


class Upload(Shape):
    id: str
    upload_url: str = Field(description="PUT the bytes here, with no API key.")
    expires_at: datetime


class Job(Shape):
    id: str
    type: str
    status: Literal["queued", "running", "succeeded", "failed", "canceled"]
    done: int
    total: int
    error: Failure | None
    result: dict[str, Any] | None
    created_at: datetime
    updated_at: datetime
    completed_at: datetime | None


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
    score: float
    evidence: Evidence


class Source(Passage):
    is_cited: bool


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
    complete: bool


class Report(Shape):
    writer: Literal["model", "extractive"]
    steps: list[Step]
    warnings: list[str]
    coverage: Coverage | None


class Answer(Shape):
    answer: str | None = Field(description="Its marker `[[SRC:0001]]` refers to the key `[SRC:0001]` of `sources`.")
    sources: dict[str, Source] | None
    image_description: str | None
    usage: Usage | None
    report: Report | None


class Progress(Shape):
    stage: str
    label: str
    step: int
    total_steps: int


class RunState(Shape):
    id: str
    namespace: str
    collection: str
    status: Literal["queued", "running", "succeeded", "failed", "canceled"]
    mode: str
    progress: Progress | None
    error: Failure | None
    created_at: datetime
    updated_at: datetime
    completed_at: datetime | None


class Run(Answer, RunState):
    request: dict[str, Any] | None = Field(None, description="The body that started it, without an image's data.")
    withheld: bool = Field(
        False, description="One of its files has since been hidden from its principals, so its answer is not shown."
    )


class RunSummary(RunState):
    query: str
    usage: Usage | None
