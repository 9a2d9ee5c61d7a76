"""The Admin API's replies."""

from typing import Any, Literal

from pydantic import Field

from citewell.shapes import Shape, Time

Permission = Literal["read", "manage", "admin"]
TaskStatus = Literal["pending", "running", "completed", "failed"]


class Detail(Shape):
    detail: str | list[dict[str, Any]] | dict[str, Any]


class Message(Shape):
    message: str


class Key(Shape):
    id: str
    name: str
    key_prefix: str
    permissions: list[Permission]
    status: Literal["active", "revoked"]
    is_active: bool
    created_at: Time
    created_by: str
    last_used_at: Time | None
    collection_scope: Literal["all", "restricted"]
    allowed_collections: list[str]
    allowed_collection_names: list[str] | None
    allowed_principals: list[str] | None
    any_principal: bool
    allow_recall: bool
    rate_limit_per_minute: int | None
    max_active_runs: int | None


class CreatedKey(Key):
    key: str


class Keys(Shape):
    api_keys: list[Key]


class KeyStats(Shape):
    total_requests: int
    requests_today: int
    requests_this_week: int
    requests_this_month: int
    error_count: int
    last_error_at: Time | None
    last_error_message: str | None
    endpoint_breakdown: dict[str, int]
    credits: int


class KeyWithStats(Key):
    stats: KeyStats


class UsageDay(Shape):
    date: str
    requests: int
    errors: int


class StatsWithHistory(KeyStats):
    history: list[UsageDay]


class UsageHistory(Shape):
    key_id: str
    key_name: str
    history: list[UsageDay]
    period_days: int


class Overview(Shape):
    total_keys: int
    active_keys: int
    total_requests_all_time: int
    total_requests_today: int
    total_requests_this_week: int
    total_requests_this_month: int
    total_errors: int
    total_credits: int
    most_active_key: str | None
    endpoint_breakdown: dict[str, int]


class Configuration(Shape):
    """A role that has no model shows empty strings."""

    openai_model: str
    openai_api_base: str
    extraction_model: str
    extraction_api_base: str
    extraction_max_context: int
    relationship_model: str
    relationship_api_base: str
    relationship_max_context: int
    concurrent_relations: int
    parallel_relationship_batches: int
    vision_model_available: bool
    vision_model: str
    vision_api_base: str
    vision_max_concurrent: int
    embedding_model: str
    embedding_dimension: int
    embedding_api_base: str
    embedding_send_dimensions: bool
    prompt_guard: bool
    ingestion_injection_scan: bool
    enable_ingestion_injection_scan: bool


class TaskSummary(Shape):
    task_id: str
    task_type: str
    status: TaskStatus
    collection_id: str | None = Field(None, description="`namespace/collection`. Null for work on the whole library.")
    progress_current: int = 0
    progress_total: int = 0
    progress_percent: float
    message: str
    started_at: Time | None


class Task(TaskSummary):
    progress_current: int
    progress_total: int
    completed_at: Time | None
    error: str | None
    result: dict[str, Any] | None


class Tasks(Shape):
    tasks: list[Task]
    total: int


class TasksCleaned(Message):
    removed_count: int


class TaskStarted(Message):
    task_id: str
    status: TaskStatus


class ResetCounts(Message):
    documents_deleted: int
    entities_removed: int
    communities_removed: int
    merge_history_deleted: int
    system_meta_deleted: int
    collections_deleted: int
    api_keys_deleted: int
    uploaded_files_deleted: int
    custom_inputs_deleted: int
    processing_cancelled: int


class Received(Shape):
    received: int


class ImportUpload(Received):
    upload_id: str
    max_chunk_size: int


class Holdings(Shape):
    documents: int
    collections: int
    by_collection: dict[str, int] = Field(description="The number of files in each of the 100 largest collections.")


class ArchiveCheck(Shape):
    format: Literal["citewell", "cortex"]
    export_date: Time | None
    archive: Holdings
    library: Holdings = Field(description="What a `replace` would remove.")
    warnings: list[str]


class ReplacedLibrary(Holdings):
    id: str
    replaced_at: Time
    kept_until: Time


class ReplacedLibraries(Shape):
    libraries: list[ReplacedLibrary]


class Aborted(Shape):
    status: Literal["aborted"]


class InstanceStatus(Shape):
    safe_to_redeploy: bool
    reasons: list[str]
    processing_count: int
    pending_count: int
    failed_count: int
    running_task_count: int
    running_tasks: list[TaskSummary]
    active_query_count: int
    last_query_at: Time | None
    last_relationship_analysis_at: Time | None
    last_community_detection_at: Time | None
    last_entity_merge_at: Time | None
    neo4j_connected: bool = Field(description="Whether the store that holds the graph answers.")
    checked_at: Time
