"""What a caller asks for, and the checks on it that Answer and research share."""

import base64
import binascii
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from citewell.access.keys import ApiKey
from citewell.errors import Forbidden, InvalidRequest
from citewell.library.files.file import Principals
from citewell.research.modes.catalog import MODES, ModeName
from citewell.research.modes.mode import Mode
from citewell.research.modes.standard.mode import Standard
from citewell.research.plans.columns import Columns
from citewell.research.plans.history import History
from citewell.search.filters import validate_filter
from citewell.search.snapshot import Scope
from citewell.settings import Settings
from citewell.store.collection import Collection

MAX_QUERY_CHARS = 8000
_IMAGE_SECONDS = 45
_SIGNATURES = {"image/png": b"\x89PNG", "image/jpeg": b"\xff\xd8\xff", "image/webp": b"RIFF"}


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


QueryText = Annotated[str, StringConstraints(min_length=1, max_length=MAX_QUERY_CHARS), AfterValidator(_not_blank)]


def _as_a_day(given: object) -> object:
    try:
        return date.fromisoformat(given) if isinstance(given, str) else given
    except ValueError:
        raise ValueError("must be a date such as 2024-06-30") from None


Day = Annotated[date, BeforeValidator(_as_a_day)]


class QueryImage(BaseModel, extra="forbid", frozen=True):
    media_type: Literal["image/png", "image/jpeg", "image/webp"]
    data: str

    def decoded(self) -> bytes:
        return base64.b64decode("".join(self.data.split()), validate=True)

    @model_validator(mode="after")
    def _is_that_kind_of_image(self) -> "QueryImage":
        try:
            image = self.decoded()
        except (binascii.Error, ValueError):
            raise ValueError("data must be base64") from None
        if not image.startswith(_SIGNATURES[self.media_type]):
            raise ValueError(f"data is not an image of type {self.media_type}")
        return self


class Scoped(BaseModel):
    filter: Any = None
    principals: Principals | None = None

    def scope_in(self, collection: Collection) -> Scope:
        collection.check_principals(self.principals)
        if self.filter is not None:
            validate_filter(self.filter)
        return Scope(filter=self.filter, principals=self.principals)


class Query(Scoped):
    mode: ModeName = Standard.name
    query: str = Field(
        "", max_length=MAX_QUERY_CHARS, validate_default=True, description="Required, except in a mode with `columns`."
    )
    columns: Columns | None = Field(None, validate_default=True, description="What a table asks of each file.")
    history: History | None = Field(None, description="Earlier turns, oldest first, which this question follows.")
    as_of: Day | None = Field(None, description="The day whose rules count. Else the question's date, or today.")
    return_sources: bool = True
    early: bool = Field(False, description="Start even if no file is `ready`, as long as one is `searchable`.")
    web_search: Literal["off", "use_if_needed"] = "off"
    query_image: QueryImage | None = None

    @field_validator("query")
    @classmethod
    def _has_a_question(cls, query: str, known: ValidationInfo) -> str:
        if query:
            return _not_blank(query)
        if (mode := MODES.get(known.data.get("mode", ""))) and not mode.takes_columns:
            raise ValueError("is required, and must not be blank")
        return query

    @field_validator("columns")
    @classmethod
    def _suit_the_mode(cls, columns: Columns | None, known: ValidationInfo) -> Columns | None:
        if (mode := MODES.get(known.data.get("mode", ""))) and mode.takes_columns != bool(columns):
            raise ValueError(f"the mode {mode.name} {'needs some' if mode.takes_columns else 'takes none'}")
        return columns

    @property
    def wording(self) -> str:
        """Everything that the caller wrote for a model to read."""
        earlier = (text for turn in self.history or () for text in (turn.query, turn.gist))
        return "\n".join(filter(None, [*earlier, self.query, *(column.wording for column in self.columns or ())]))

    def require_available(self, settings: Settings) -> None:
        if self.web_search != "off" and self.columns:
            raise InvalidRequest("web_search: columns are read from files alone, so leave it off.")
        if self.web_search != "off" and not settings.searxng_url:
            raise InvalidRequest("web_search: this cluster has no web search. Set CITEWELL_SEARXNG_URL.")
        if self.query_image and not settings.models.vision_model:
            raise InvalidRequest("query_image: this cluster has no vision model. Set VISION_MODEL.")

    def seconds(self, settings: Settings, mode: Mode) -> float:
        return mode.seconds(settings) + (_IMAGE_SECONDS if self.query_image else 0)


def may_use(key: ApiKey, mode: Mode) -> bool:
    return key.is_cluster_key or key.allow_recall or not mode.covers_every_file


def require_privileges(key: ApiKey, body: dict[str, Any]) -> None:
    """Takes the body before it is validated, because a missing permission is reported first."""
    if key.is_cluster_key:
        return
    if (mode := MODES.get(str(body.get("mode")))) and not may_use(key, mode):
        raise Forbidden(f"mode: {mode.name} needs a cluster key, or a key with allow_recall.")
    if body.get("web_search") == "use_if_needed":
        raise Forbidden("web_search needs a cluster key.")
    if body.get("query_image") is not None:
        raise Forbidden("query_image needs a cluster key.")
