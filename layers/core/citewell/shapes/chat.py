"""The replies of the chat routes, which are OpenAI's."""

from typing import Literal

from pydantic import Field

from citewell.shapes import Run, Shape


class ChatModel(Shape):
    id: str = Field(description="`namespace/collection`.")
    object: Literal["model"]
    created: int
    owned_by: str
    description: str | None


class ChatModels(Shape):
    object: Literal["list"]
    data: list[ChatModel]


class ChatMessage(Shape):
    role: Literal["assistant"]
    content: str = Field(description="Markdown, with numbered citations and then their quotes.")


class ChatChoice(Shape):
    index: int
    message: ChatMessage
    finish_reason: Literal["stop"]


class ChatUsage(Shape):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


class ChatCompletion(Shape):
    id: str
    object: Literal["chat.completion"]
    created: int
    model: str
    choices: list[ChatChoice]
    usage: ChatUsage
    citewell: Run | None = Field(description="Null for a client's own request for a title, tags or the like.")
