"""A chat request, and the question and history that it stands for."""

import re
from itertools import pairwise
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from citewell.api.bodies import Body
from citewell.api.chat.content import read_back
from citewell.errors import InvalidRequest
from citewell.library.files.file import MAX_PATH_BYTES
from citewell.library.files.store import FileStore
from citewell.research.runs.query import MAX_QUERY_CHARS
from citewell.shapes import MAX_TURN_FILES, MAX_TURNS

_ANSWER_CHARS = 1000
_DATA_URL = re.compile(r"data:(?P<media_type>[^;,]+);base64,(?P<data>.*)", re.DOTALL)


class ImageUrl(BaseModel):
    url: str


class ContentPart(BaseModel):
    type: str
    text: str = ""
    image_url: ImageUrl | None = None


class Message(BaseModel):
    role: str
    content: str | list[ContentPart] | None = None

    @property
    def parts(self) -> list[ContentPart]:
        return [ContentPart(type="text", text=self.content)] if isinstance(self.content, str) else self.content or []

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.parts if part.text).strip()


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(Body):
    """OpenAI's other parameters mean nothing here, and are ignored."""

    model_config = ConfigDict(extra="ignore")

    model: str = Field(description="`namespace/collection`.", max_length=200, examples=["default/default"])
    messages: list[Message] = Field(min_length=1)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    response_format: dict[str, Any] | None = None
    citewell: dict[str, Any] | None = Field(None, description="More fields of a research body, such as `filter`.")


def question_in(messages: list[Message], files: FileStore) -> dict[str, Any]:
    """The fields of a research body. `files` are those that the asker may see."""
    asked = [index for index, message in enumerate(messages) if message.role == "user"]
    if not asked or not (question := messages[asked[-1]]).text:
        raise InvalidRequest("messages: the last message with the role `user` must have a question.")
    if len(question.text) > MAX_QUERY_CHARS:
        raise InvalidRequest(
            f"messages: a question may have {MAX_QUERY_CHARS:,} characters. Put a long text in the collection.",
            code="context_length_exceeded",
        )
    turns = [
        _turn(messages[start], messages[start + 1 : end], files, is_last=end == asked[-1])
        for start, end in list(pairwise(asked))[-MAX_TURNS:]
        if messages[start].text
    ]
    return {"query": question.text, **({"history": turns} if turns else {}), **_image_in(question)}


def _turn(question: Message, replies: list[Message], files: FileStore, *, is_last: bool) -> dict[str, Any]:
    turn: dict[str, Any] = {"query": question.text[:MAX_QUERY_CHARS]}
    answer, paths = read_back("\n\n".join(reply.text for reply in replies if reply.role == "assistant"))
    paths = [path for path in paths if len(path.encode()) <= MAX_PATH_BYTES][: MAX_TURN_FILES if is_last else 50]
    if cited := files.by_paths(paths):
        turn["file_ids"] = [cited[path].id for path in paths if path in cited]
    # A client keeps an answer for good. It is not stored again once a file that it quotes is deleted or hidden.
    return turn | {"answer": answer[:_ANSWER_CHARS]} if answer and len(cited) == len(paths) else turn


def _image_in(question: Message) -> dict[str, Any]:
    attached = [part for part in question.parts if part.type != "text"]
    if not attached:
        return {}
    if len(attached) == 1 and attached[0].image_url and (image := _DATA_URL.fullmatch(attached[0].image_url.url)):
        return {"query_image": image.groupdict()}
    raise InvalidRequest("messages: a question may bring one image, as a data URL. Put other files in the collection.")
