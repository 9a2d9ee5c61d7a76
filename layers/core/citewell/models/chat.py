"""One role's chat model. It asks for plain text only, so any OpenAI-compatible endpoint will do."""

import re
from typing import Any

from pydantic import BaseModel, Field

from citewell.errors import ModelError
from citewell.models.connection import Connection, Patience, Usage
from citewell.models.prompting import tokens
from citewell.settings import Endpoint, ModelSettings
from citewell.work.budget import Budget

_REPLY_SECONDS = 600
_OLLAMA_PORT = 11434
MAX_REPLY_BYTES = 4_000_000
"""Room for the longest reasoning."""
MAX_TEXT_CHARS = 100_000
_TAG = r"(?:think|thinking|thought|reasoning)"
_OPEN = rf"(?:<{_TAG}>|\[THINK\]|◁think▷|<\|channel\|>analysis)"
_CLOSE = rf"(?:</{_TAG}>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>)"
_OPENED_REASONING = re.compile(rf"{_OPEN}.*?(?:{_CLOSE}|\Z)", re.DOTALL | re.IGNORECASE)
_END_OF_REASONING = re.compile(_CLOSE, re.IGNORECASE)
_PARAMETER_MENDS = {
    "max_tokens": "lower or unset OPENAI_MAX_TOKENS. Reasoning models take OPENAI_MAX_COMPLETION_TOKENS instead",
    "max_completion_tokens": "lower or unset OPENAI_MAX_COMPLETION_TOKENS. Some servers take only OPENAI_MAX_TOKENS",
    "temperature": "unset OPENAI_TEMPERATURE",
    "reasoning_effort": "unset OPENAI_REASONING_EFFORT, or choose a level that this model has",
}


class _Block(BaseModel):
    type: str = "text"
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Block] | None = None
    refusal: str | None = None

    @property
    def is_refusal(self) -> bool:
        parts = self.content if isinstance(self.content, list) else []
        return bool(self.refusal) or any(block.type == "refusal" for block in parts)

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(block.text for block in self.content if block.type == "text")
        return self.content or ""


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: Usage | None = None


class Chat:
    def __init__(self, endpoint: Endpoint, settings: ModelSettings) -> None:
        role = endpoint.role
        self.model_setting = f"{role.upper()}_MODEL"
        window = f"{'openai' if role == 'vision' else role}_max_context"
        self.window_setting = window.upper()
        self._window: int = getattr(settings, window)
        # OpenAI takes only one of the two.
        is_legacy = settings.openai_max_tokens and not settings.openai_max_completion_tokens
        limit = "max_tokens" if is_legacy else "max_completion_tokens"
        self._limit_setting = f"OPENAI_{limit.upper()}"
        self._reply_tokens: int = min(getattr(settings, f"openai_{limit}") or self._window // 4, self._window // 2)
        concurrency = settings.vision_max_concurrent if role == "vision" else settings.openai_max_concurrent
        self._connection = Connection(endpoint, concurrency, MAX_REPLY_BYTES)
        optional = {name: getattr(settings, f"openai_{name}") for name in (limit, "temperature", "reasoning_effort")}
        self._optional = {name: value for name, value in optional.items() if value is not None}
        self._knows_only_max_tokens = f":{_OLLAMA_PORT}/" in endpoint.base_url
        too_long = f"The prompt is too long: lower {self.window_setting}."
        self._mends = {
            "context": too_long,
            **{name: f"It refuses `{name}`: {_PARAMETER_MENDS[name]}." for name in self._optional},
            r"too long|too large|too many tokens": too_long,
            r"image|vision|multimodal": "It refuses the image: VISION_MODEL must name a model that reads images.",
        }

    def room(self, *fixed: str) -> int:
        """Tokens left for documents in a prompt that has these texts, after setting some aside for the reply."""
        return self._window - self._reply_tokens - sum(map(tokens, fixed))

    def complete(
        self,
        system: str,
        user: str,
        budget: Budget,
        *,
        image_url: str | None = None,
        seconds: float | None = None,
        rate_limit_seconds: float = 0,
        outage_seconds: float = 0,
    ) -> str:
        """The model's reply without its reasoning. It is never empty and never cut short."""
        content: Any = user
        if image_url:
            content = [{"type": "text", "text": user}, {"type": "image_url", "image_url": {"url": image_url}}]
        messages = [{"role": "system", "content": system}, {"role": "user", "content": content}]
        patience = Patience(seconds or _REPLY_SECONDS, rate_limit_seconds, outage_seconds)
        body = {"messages": messages, **self._optional}
        limit = body.get("max_completion_tokens")
        if limit and self._knows_only_max_tokens:
            body["max_tokens"] = limit
        completion = self._connection.post("/chat/completions", body, _Completion, budget, self._mends, patience)
        if completion.usage:
            completion.usage.book(budget)
            # Ollama takes `max_completion_tokens` and ignores it. On another port, that is how it shows itself.
            self._knows_only_max_tokens |= bool(limit and (completion.usage.completion_tokens or 0) > limit)
        choice, name = completion.choices[0], self._connection.name
        # A reply that was cut short may be reasoning that never reached its closing tag.
        if choice.finish_reason == "length":
            raise ModelError(
                f"{name} cut its reply short. "
                f"Raise {self._limit_setting}, or lower OPENAI_REASONING_EFFORT or {self.window_setting}."
            )
        if choice.finish_reason == "content_filter":
            raise ModelError(f"{name} withheld its reply: its content filter objected.")
        if choice.message.is_refusal:
            raise ModelError(f"{name} gave a refusal: the model declined to answer this prompt.")
        text = _without_reasoning(choice.message.text).replace("\0", "").strip()
        if not text:
            raise ModelError(f"{name} replied with no text.")
        if len(text) > MAX_TEXT_CHARS:
            raise ModelError(
                f"{name} wrote more than {MAX_TEXT_CHARS:,} characters, which is the limit. "
                f"It may be repeating itself: set {self._limit_setting}."
            )
        return text


def _without_reasoning(text: str) -> str:
    # Some chat templates put the opening tag in the prompt, so that the reply has only the closing one.
    return _END_OF_REASONING.split(_OPENED_REASONING.sub("", text))[-1]
