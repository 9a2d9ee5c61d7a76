"""The turns that a question may follow: those since the subject last changed."""

import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from citewell.research.plans.cues import WAYS_OF_ASKING, has_opener, refers_back, refers_to_a_person, without_opener
from citewell.research.plans.history import Turn
from citewell.research.plans.tidying import tidied
from citewell.text.specifics import specifics_in
from citewell.text.words import key_terms

_BARE_TERMS = 2
_QUESTION_CHARS = 300
_RECENT = 4
_SHORT_ANSWER_WORDS = 6


class Thread(NamedTuple):
    questions: tuple[str, ...] = ()
    """The one that set the subject, and the latest since then that added to it."""
    last: str = ""
    """The latest question, in full."""
    file_ids: list[str] | None = None
    """What its answers last cited. `None` when the caller did not say."""
    recent: tuple[str, ...] = ()
    """The last few questions, whatever their subject."""

    @property
    def subject(self) -> str:
        return " ".join(text if text[-1] in ".?!" else f"{text}." for text in self.questions)


def thread_of(history: Sequence[Turn], question: str, today: date) -> Thread:
    thread = Thread()
    for turn in history:
        asked = tidied(turn.query).question[:_QUESTION_CHARS] or "?"
        if whole := completed(asked, thread.last, today):
            thread = Thread((whole,), whole, turn.file_ids)
        elif thread.questions and _goes_on(asked, turn, thread, today):
            questions = thread.questions if is_bare(asked, today) else (thread.questions[0], asked)
            thread = Thread(questions, asked, turn.file_ids or thread.file_ids)
        else:
            thread = Thread((asked,), asked, turn.file_ids)
    thread = thread._replace(recent=tuple(tidied(turn.query).question[:_QUESTION_CHARS] for turn in history[-_RECENT:]))
    lead = re.split(r"\n|\[\[", history[-1].gist.strip())[0].strip()
    if refers_to_a_person(question) and len(lead.split()) <= _SHORT_ANSWER_WORDS and lead[:1].isupper():
        # After "Who led it?", "she" is the answer.
        return thread._replace(questions=(*thread.questions, lead))
    return thread


def _goes_on(asked: str, turn: Turn, thread: Thread, today: date) -> bool:
    if refers_back(asked) or has_opener(asked):
        return True
    if turn.file_ids and thread.file_ids:
        return turn.file_ids[0] in thread.file_ids and not specifics_in(asked, today)
    return is_bare(asked, today) and len(key_terms(WAYS_OF_ASKING.sub(" ", asked))) < _BARE_TERMS


def is_bare(question: str, today: date) -> bool:
    """It has too few words of its own to find anything by."""
    return len(key_terms(question)) <= _BARE_TERMS and not specifics_in(question, today)


def completed(fragment: str, earlier: str, today: date) -> str | None:
    """For "And in 2019?" or "What about Boeing?": the earlier question, with that in place of its own."""
    rest = f"and {without_opener(fragment)}"
    new = specifics_in(rest, today)
    others = set(key_terms(rest)).difference(*(key_terms(one.written) for one in new))
    if others or not new or not (has_opener(fragment) or len(fragment.split()) <= 3):
        return None
    old = specifics_in(earlier, today)
    pairs = [(own, one) for one in new for own in old if own.kind == one.kind]
    if len(pairs) != len(new) or len({own for own, _ in pairs}) != len(new):
        # There is nothing to replace, or no telling which.
        return None
    for own, one in sorted(pairs, key=lambda pair: -pair[0].start):
        earlier = earlier[: own.start] + one.written + earlier[own.end :]
    return earlier
