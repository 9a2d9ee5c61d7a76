"""What a question can be asked with, and how a conversation is carried from one answer to the next question."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypedDict

from citewell.shapes import MAX_TURN_FILES, MAX_TURNS, Answer

Principals = list[str] | None

_KEPT = ("mode", "filter", "principals", "return_sources", "early", "web_search", "as_of")
_ANSWER_CHARS = 1000
_MARKER = re.compile(r" ?\[\[SRC:\d+\]\]")


class Turn(TypedDict):
    query: str
    answer: NotRequired[str | None]
    file_ids: NotRequired[list[str] | None]
    """The files that the answer cited."""
    research_id: NotRequired[str | None]


class QueryImage(TypedDict):
    media_type: Literal["image/png", "image/jpeg", "image/webp"]
    data: str


class Column(TypedDict):
    name: str
    question: str
    type: NotRequired[str]
    """`text`, `number`, `date`, `duration`, `boolean`, `choice` or `list`."""
    options: NotRequired[list[str]]


class QueryOptions(TypedDict, total=False):
    mode: str
    """One of `Client.info().query.modes`."""
    filter: Mapping[str, Any] | None
    principals: Principals
    as_of: str | None
    """The day whose rules count, such as `2024-06-30`."""
    return_sources: bool
    early: bool
    web_search: Literal["off", "use_if_needed"]
    query_image: QueryImage | None
    columns: Sequence[Column | dict[str, Any]] | None
    history: Sequence[Turn | dict[str, Any]] | None
    """Up to 20 earlier turns, oldest first."""


def following(request: Mapping[str, Any], reply: Answer) -> dict[str, Any]:
    """The options for the question after `request`: the same ones, with one more turn. A table is not made again."""
    options = {name: request[name] for name in _KEPT if request.get(name) is not None}
    query = request.get("query")
    cited = [source.file_id for source in (reply.sources or {}).values() if source.is_cited and source.file_id]
    if reply.table and request.get("columns"):
        del options["mode"]
        query = query or " ".join(column.question for column in reply.table.columns)[:_ANSWER_CHARS]
        cited = [row.file_id for row in reply.table.rows]
    turn = Turn(
        query=str(query),
        answer=_MARKER.sub("", reply.answer or "")[:_ANSWER_CHARS],
        file_ids=list(dict.fromkeys(cited))[:MAX_TURN_FILES],
    )
    return options | {"history": [*(request.get("history") or ()), turn][-MAX_TURNS:]}
