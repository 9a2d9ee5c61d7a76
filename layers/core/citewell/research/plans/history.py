"""The earlier turns of a conversation, as a caller sends them. The server keeps none."""

from typing import Annotated, Any

from pydantic import BaseModel, Field, StringConstraints, model_serializer

from citewell.shapes import MAX_TURN_FILES, MAX_TURNS

_ANSWER_CHARS_READ = 1000


class Turn(BaseModel, extra="forbid", frozen=True):
    query: str = Field(max_length=8000, pattern=r"\S")
    answer: str | None = Field(None, description="It helps to understand the next question, and is never evidence.")
    file_ids: list[Annotated[str, StringConstraints(max_length=100)]] | None = Field(
        None,
        max_length=MAX_TURN_FILES,
        description="The files that the answer cited, in order. One that is outside the query's scope is ignored.",
    )
    research_id: str | None = Field(
        None, max_length=100, description="The run that answered it, for a caller to find again. It is only kept."
    )

    @model_serializer
    def _as_sent(self) -> dict[str, Any]:
        return {name: value for name, value in self if name in self.model_fields_set}

    @property
    def gist(self) -> str:
        """As much of the answer as is read."""
        return (self.answer or "")[:_ANSWER_CHARS_READ]


History = Annotated[list[Turn], Field(max_length=MAX_TURNS)]
