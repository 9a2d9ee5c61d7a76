"""The prompt guard: the chat model classifies a query before any research starts."""

import re
from typing import TYPE_CHECKING

from citewell.errors import ModelError
from citewell.models.prompting import fence, instructions
from citewell.work.budget import Budget

if TYPE_CHECKING:
    from citewell.models.chat import Chat

_INSTRUCTIONS = instructions(__file__, "prompt_guard.txt")
_VERDICT = re.compile(r"\W*(?:\w+\W*:\W*)?(?:(?P<flagged>(?:prompt.)?injection|unsafe|yes)|safe|no)\b", re.IGNORECASE)


def query_is_injection(chat: "Chat", query: str, budget: Budget) -> bool:
    """Raises when there is no verdict: a guard that let such queries pass would be easy to talk past."""
    verdict = _VERDICT.match(chat.complete(_INSTRUCTIONS, fence("question", query), budget))
    if verdict is None:
        raise ModelError("prompt_guard got no verdict from OPENAI_MODEL. Use a more capable model, or turn it off.")
    return bool(verdict["flagged"])
