"""A language model's part of the plan: what kind of question it is, and a follow-up reworded to stand alone."""

import re
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from citewell.errors import ModelError
from citewell.models.prompting import fence, instructions, tokens
from citewell.research.plans.history import Turn
from citewell.research.plans.kinds import KINDS, Kind
from citewell.text.specifics import specifics_in
from citewell.text.words import key_terms
from citewell.work.budget import Budget

if TYPE_CHECKING:
    from citewell.models.chat import Chat

_INSTRUCTIONS = instructions(__file__, "plan.txt")
_WORDING = re.compile(r"^\W*(?:NEW\W*$|QUESTION\W*:[*\s]*(?P<question>\S.*)$)", re.IGNORECASE | re.MULTILINE)
_KIND = re.compile(r"^\W*KIND\W*:\W*(\w+)", re.IGNORECASE | re.MULTILINE)
_MAX_ADDED_CHARS = 400


class Understanding(NamedTuple):
    question: str
    kind: Kind | None


def understand(question: str, history: Sequence[Turn], chat: "Chat", budget: Budget, today: date) -> Understanding:
    """Raises `ModelError` for a reply that cannot be used."""
    asked, shown = fence("question", question), ""
    room = chat.room(_INSTRUCTIONS, asked)
    for turn in reversed(history):
        longer = fence("source", f"Asked: {turn.query}" + f"\nAnswered: {turn.gist}" * bool(turn.gist)) + shown
        if tokens(longer) > room:
            break
        shown = longer
    if history and not shown:
        raise ModelError("The last turn does not fit its context window.")
    reply = chat.complete(_INSTRUCTIONS, shown + asked, budget)
    wording, named = _WORDING.search(reply), _KIND.search(reply)
    kind = next((kind for kind in KINDS if named and named[1].lower() == kind), None)
    if not history:
        return Understanding(question, kind)
    if not wording:
        raise ModelError("Its reply was not in the form that was asked for.")
    reworded = (wording["question"] or question).strip()

    def keeps_to(text: str, other: str) -> bool:
        words = set(key_terms(other))
        return all(words.issuperset(key_terms(one.written)) for one in specifics_in(text, today))

    is_faithful = keeps_to(question, reworded) and keeps_to(reworded, f"{shown} {question}")
    if len(reworded) > len(question) + _MAX_ADDED_CHARS or not is_faithful:
        raise ModelError("Its wording changed what was asked.")
    return Understanding(reworded, kind)
