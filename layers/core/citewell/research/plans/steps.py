"""Splits a chained question from the inside out. In "When was the founder of Acme born?", who that is comes first."""

import re
from typing import NamedTuple

from citewell.text.words import STOP_WORDS

_OPENS = re.compile(
    r"(?<= )the (?=(?:\S+ ){0,3}?[a-z][\w-]* "
    r"(?:of|by|behind|that|who|whose|which|where|(?:in|at|near|for|from|to) which) )"
)
_POSSESSED = re.compile(r"(?<= )[A-Z0-9][^\s,]*,?(?: (?:of |the |de |van |von )?[A-Z0-9(]\S*?)* ?['’]s? [a-z][\w-]+")
_NAME = re.compile(r" [A-Z0-9\"“]")
_PERSON = re.compile(r"\b(?:\w+(?:er|or|ist)|president|tenant|who|whose|person|spouse|wife|husband|child|son|head)\b")
_TRIED = 2


class Step(NamedTuple):
    question: str
    before: str
    after: str
    """The words around the description that `question` asks about."""

    def with_answer(self, answer: str) -> str:
        return f"{self.before}{' '.join(answer.split())}{self.after}?"


def first_steps(question: str) -> list[Step]:
    """For the innermost descriptions that have a name to go by, the likeliest first."""
    text = question.rstrip("?. ")
    rest, _, last = text.rpartition(" ")
    spans = []
    for opening in _OPENS.finditer(text):
        # A last small word may be the verb of the description, or of the question around it.
        has_a_clause = re.search(r" (?:that|who|whose|which|where) ", text[opening.start() :])
        is_outside = last.islower() and last not in STOP_WORDS and not has_a_clause
        spans.append((opening.start(), len(rest) if is_outside else len(text)))
    spans += [found.span() for found in _POSSESSED.finditer(text)]
    steps = []
    for start, end in sorted(spans, key=lambda span: span[1] - span[0]):
        described, around = text[start:end], f"{text[:start]} {text[end:]}"
        # "What is the capital of Peru?" has nothing around its description to ask next.
        if _NAME.search(f" {described}") and any(word.lower() not in STOP_WORDS for word in around.split()):
            head = described.rpartition(" ")[2] if described[0] != "t" else re.split(r" (?:of|by|where) ", described)[0]
            steps.append(Step(f"{'Who' if _PERSON.search(head) else 'What'} is {described}?", text[:start], text[end:]))
    return steps[:_TRIED]
