"""Every setting, read from the environment once by whoever wires a home."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from platformdirs import user_cache_path
from pydantic import (
    AliasChoices,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from citewell.errors import InvalidRequest

Role = Literal["openai", "extraction", "relationship", "vision", "embedding"]


class Endpoint(NamedTuple):
    """Where one role's model is served."""

    role: Role
    model: str
    base_url: str
    api_key: SecretStr | None


class ModelSettings(BaseSettings):
    """Settings whose names other tools share, so they have no prefix."""

    model_config = SettingsConfigDict(env_ignore_empty=True, frozen=True, validate_by_name=True)

    openai_model: str | None = None
    openai_base_url: str = Field(
        "https://api.openai.com/v1", validation_alias=AliasChoices("OPENAI_BASE_URL", "OPENAI_API_BASE")
    )
    openai_api_key: SecretStr | None = None
    openai_max_context: PositiveInt = 16_000
    openai_max_concurrent: PositiveInt = 8
    openai_max_tokens: PositiveInt | None = None
    openai_max_completion_tokens: PositiveInt | None = None
    openai_reasoning_effort: str | None = None
    openai_temperature: float | None = None

    extraction_model: str | None = None
    extraction_api_base: str | None = None
    extraction_api_key: SecretStr | None = None
    extraction_max_context: PositiveInt = 8_000

    relationship_model: str | None = None
    relationship_api_base: str | None = None
    relationship_api_key: SecretStr | None = None
    relationship_max_context: PositiveInt = 8_000
    concurrent_relations: PositiveInt = 3
    parallel_relationship_batches: PositiveInt = 2

    vision_model: str | None = None
    vision_api_base: str | None = None
    vision_api_key: SecretStr | None = None
    vision_max_concurrent: PositiveInt = 3

    embedding_model: str | None = None
    embedding_api_base: str | None = None
    embedding_api_key: SecretStr | None = None
    embedding_dimension: PositiveInt | None = None
    embedding_send_dimensions: bool = False
    embedding_batch_size: PositiveInt = 64

    enable_ingestion_injection_scan: bool = False

    def endpoint(self, role: Role) -> Endpoint | None:
        """A role is on only when its model is named, so no document leaves the machine by accident."""
        model = getattr(self, f"{role}_model")
        if not model:
            return None
        base_url = getattr(self, f"{role}_api_base", None) or self.openai_base_url
        # The main key goes to the main endpoint only.
        inherited = self.openai_api_key if base_url == self.openai_base_url else None
        return Endpoint(role, model, base_url, getattr(self, f"{role}_api_key") or inherited)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CITEWELL_", env_ignore_empty=True, frozen=True)

    cluster: str = "citewell"
    cluster_key: SecretStr | None = None
    budget_standard_seconds: PositiveFloat = 120
    budget_deep_seconds: PositiveFloat = 600
    retention_seconds: PositiveFloat = 604_800
    grace_seconds: NonNegativeFloat = 3600
    """How long a blob outlives its last reference. Longer than any run, so a pinned snapshot stays readable."""
    max_active_runs: PositiveInt = 500
    max_request_bytes: PositiveInt = 6_291_456
    max_chunk_bytes: PositiveInt = 64 * 2**20
    max_archive_bytes: PositiveInt = 100 * 2**30
    """The most that an export may hold, or an import unpack to."""
    max_collection_passages: PositiveInt | None = None
    """A collection with this many takes no new files. Unset, there is no limit."""
    max_function_passages: PositiveInt | None = None
    """A run on a larger collection is spread over several functions. Unset, one holds any collection."""
    max_graph_passages: PositiveInt | None = None
    """The graph routes refuse a larger collection. Unset, there is no limit."""
    answer_wait_seconds: PositiveFloat | None = None
    """How long one Answer request may wait before it redirects. Unset, it holds the connection."""
    max_transfer_seconds: PositiveFloat | None = None
    """How long one step of an export or import may take. Unset, there is no limit."""
    cors_origins: str = ""
    """The web origins whose pages may call the API, with commas between them. `*` is any."""
    webhook_allow_private: bool = False
    connector_allow_local: bool = False
    connector_buckets: str = ""
    """The S3 buckets that connectors may read, with commas between them."""
    searxng_url: str | None = None
    local_embedder: Literal["english", "multilingual"] = "english"
    reader_model: str = "deepset/tinyroberta-squad2"
    entailment_model: str = "cross-encoder/nli-MiniLM2-L6-H768"
    model_dir: Path = Field(default_factory=lambda: user_cache_path("citewell") / "models")
    reread_outdated: bool = True
    """Files that an earlier release read worse are read again without being asked."""
    parse_seconds: PositiveFloat = 600
    parse_memory_mb: PositiveInt = 2048
    index_cache_mb: PositiveInt = 4096
    models: ModelSettings = Field(default_factory=ModelSettings)

    @field_validator("cors_origins")
    @classmethod
    def _as_browsers_send_them(cls, listed: str) -> str:
        origins = [origin.rstrip("/") for origin in listed.lower().replace(",", " ").split()]
        if wrong := [origin for origin in origins if not re.fullmatch(r"\*|[a-z][\w+.-]*://[\w.:\[\]-]+", origin)]:
            raise ValueError(f"{wrong[0]} is not an origin, such as https://app.example.com")
        return ",".join(re.sub(r"^(https://.+):443$|^(http://.+):80$", r"\1\2", origin) for origin in origins)

    @property
    def allowed_origins(self) -> list[str]:
        return self.cors_origins.split(",") if self.cors_origins else []


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        prefix = "CITEWELL_" if error.title == "Settings" else ""
        raise InvalidRequest(f"{prefix}{str(problem['loc'][0]).upper()}: {problem['msg']}.") from None
