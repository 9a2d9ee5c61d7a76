"""One reply in OpenAI's two forms: whole, or as a stream of chunks."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fastapi import Response
from fastapi.responses import JSONResponse
from fastapi.sse import format_sse_event

from citewell import shapes
from citewell.api.waiting import EVENT_STREAM


def framed(data: dict[str, Any]) -> bytes:
    return format_sse_event(data_str=json.dumps(data))


@dataclass(frozen=True)
class Completion:
    id: str
    model: str
    created: float
    stream: bool
    include_usage: bool

    def reply(self, pieces: Sequence[str], run: shapes.Run | None) -> Response:
        if self.stream:
            return Response(b"".join([self.opening(), *self.rest(pieces, run)]), media_type=EVENT_STREAM)
        choice = {"index": 0, "message": {"role": "assistant", "content": "".join(pieces)}, "finish_reason": "stop"}
        fields = {"choices": [choice], "usage": _usage(run), "citewell": run and shapes.as_json(run)}
        return JSONResponse(self._head("chat.completion") | fields)

    def opening(self) -> bytes:
        return self._chunk({"role": "assistant", "content": ""})

    def rest(self, pieces: Sequence[str], run: shapes.Run | None) -> Iterator[bytes]:
        yield from (self._chunk({"content": piece}) for piece in pieces)
        yield self._chunk({}, "stop", citewell=run and shapes.as_json(run))
        if self.include_usage:
            yield self._chunk({}, choices=[], usage=_usage(run))
        yield format_sse_event(data_str="[DONE]")

    def _chunk(self, delta: dict[str, str], finish_reason: str | None = None, **fields: Any) -> bytes:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return framed(self._head("chat.completion.chunk") | {"choices": [choice]} | fields)

    def _head(self, kind: str) -> dict[str, Any]:
        return {"id": f"chatcmpl-{self.id}", "object": kind, "created": int(self.created), "model": self.model}


def _usage(run: shapes.Run | None) -> dict[str, int]:
    read, written = (run.usage.input_tokens, run.usage.output_tokens) if run and run.usage else (0, 0)
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
