"""A language model's rewording of a follow-up, so that it stands alone."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from citewell.errors import ModelError
from citewell.models.prompting import fence, instructions, tokens
from citewell.research.modes.following.history import Turn
from citewell.research.modes.following.thread import specifics_of
from citewell.text.words import key_terms
from citewell.work.budget import Budget

if TYPE_CHECKING:
    from citewell.models.chat import Chat

_INSTRUCTIONS = instructions(__file__, "rewrite.txt")
_REPLY = re.compile(r"^\W*(?:NEW\W*$|QUESTION\W*:[*\s]*(?P<question>\S.*)$)", re.IGNORECASE | re.MULTILINE)
_MAX_ADDED_CHARS = 400


def standing_alone(question: str, history: Sequence[Turn], chat: "Chat", budget: Budget) -> str:
    """The question itself when it changes the subject. Raises `ModelError` for a reply that cannot be used."""
    asked, shown = fence("question", question), ""
    room = chat.room(_INSTRUCTIONS, asked)
    for turn in reversed(history):
        longer = fence("source", f"Asked: {turn.query}" + f"\nAnswered: {turn.gist}" * bool(turn.gist)) + shown
        if tokens(longer) > room:
            break
        shown = longer
    if not shown:
        raise ModelError("The last turn does not fit its context window.")
    reply = _REPLY.search(chat.complete(_INSTRUCTIONS, shown + asked, budget))
    if not reply:
        raise ModelError("Its reply was not in the form that was asked for.")
    reworded = (reply["question"] or question).strip()
    if len(reworded) > len(question) + _MAX_ADDED_CHARS or not (
        _has_specifics_of(question, reworded) and _has_specifics_of(reworded, f"{shown} {question}")
    ):
        raise ModelError("Its wording changed what was asked.")
    return reworded


def _has_specifics_of(question: str, text: str) -> bool:
    words = set(key_terms(text))
    return all(words.issuperset(key_terms(one.written)) for one in specifics_of(question))
