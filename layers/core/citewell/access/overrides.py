"""Settings that an operator changes at run time. They are read for each piece of work, so no restart is needed."""

from typing import Any
from urllib.parse import urlsplit

from citewell.errors import InvalidRequest
from citewell.models.catalog import Models
from citewell.models.download import LOCAL_DIMENSION
from citewell.settings import Role, Settings
from citewell.shapes.admin import Configuration
from citewell.store.ports import Key, Table
from citewell.store.records import Record, retrying


class Overrides(Record, frozen=True):
    kind = "overrides"

    prompt_guard: bool = False
    ingestion_injection_scan: bool = False

    @property
    def key(self) -> Key:
        return Key("system", "overrides")


def _stored(table: Table) -> Overrides:
    return Overrides.load(table, Overrides().key) or Overrides()


def read_overrides(table: Table, settings: Settings) -> Overrides:
    """What is in force: a stored choice lapses while the setting that it needs is missing."""
    stored = _stored(table)
    return stored.but(
        prompt_guard=stored.prompt_guard and bool(settings.models.openai_model),
        ingestion_injection_scan=stored.ingestion_injection_scan and settings.models.enable_ingestion_injection_scan,
    )


def change_overrides(table: Table, settings: Settings, changes: dict[str, bool]) -> None:
    if "ingestion_injection_scan" in changes and not settings.models.enable_ingestion_injection_scan:
        raise InvalidRequest("ingestion_injection_scan needs ENABLE_INGESTION_INJECTION_SCAN=true on this instance.")
    if changes.get("prompt_guard") and not settings.models.openai_model:
        raise InvalidRequest("prompt_guard needs a classifier. Set OPENAI_MODEL, and the chat model does the job.")
    retrying(lambda: table.transact([_stored(table).but(**changes).put()]))


def _without_secrets(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def configuration(table: Table, models: Models) -> Configuration:
    settings = models.settings.models
    shown: dict[str, Any] = {}
    roles: tuple[Role, ...] = ("openai", "extraction", "relationship", "vision", "embedding")
    for role in roles:
        endpoint = settings.endpoint(role)
        shown[f"{role}_model"] = endpoint.model if endpoint else ""
        shown[f"{role}_api_base"] = _without_secrets(endpoint.base_url) if endpoint else ""
    shown["vision_model_available"] = bool(settings.vision_model)
    shown["embedding_model"] = settings.embedding_model or models.embedder_name
    shown["embedding_dimension"] = (settings.embedding_dimension or 0) if settings.embedding_model else LOCAL_DIMENSION
    overrides = read_overrides(table, models.settings)
    return Configuration.of(
        settings, **shown, **overrides.model_dump(include={"prompt_guard", "ingestion_injection_scan"})
    )
