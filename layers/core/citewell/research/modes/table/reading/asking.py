"""Has a language model read a file for all columns at once. What it says is only a claim, until it is checked."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple

from citewell.errors import ModelError
from citewell.models.prompting import fence, instructions, tokens
from citewell.research.modes.table.reading.paper import Paper
from citewell.research.plans.columns import Column

if TYPE_CHECKING:
    from citewell.models.chat import Chat

_INSTRUCTIONS = instructions(__file__, "read_cells.txt")
# A longer file is read in its likeliest passages, so that the cost of a row has a bound.
_TOKENS_FOR_A_FILE, _TOKENS_FOR_A_COLUMN = 6000, 1000
_OUTAGE_SECONDS = 15
_LINE = re.compile(r"^[^\w\n]*(?:[a-z]+[^\w\n]+){0,2}(\d\d?)[*\"\s]*[|:]([^|\n]*)(?:\|(.*))?$", re.I | re.MULTILINE)
_EDGES = ' \t\r|*`"“”'


class Claim(NamedTuple):
    value: str
    quote: str


class Reply(NamedTuple):
    shown: list[int]
    """The numbers of the passages that were in the prompt."""
    claims: list[list[Claim]]
    """For each column. Empty for one that the model skipped."""


def ask(chat: "Chat", paper: Paper, columns: Sequence[Column]) -> Reply:
    asked = "".join(fence("question", _described(column), number) for number, column in enumerate(columns, 1))
    room = min(chat.room(_INSTRUCTIONS, asked), _TOKENS_FOR_A_FILE + _TOKENS_FOR_A_COLUMN * len(columns))
    sources = _sources(paper, columns, room)
    if not sources:
        return Reply([], [[] for _ in columns])
    spare = paper.budget.remaining() / 2
    prompt = "".join(sources.values()) + asked
    reply = chat.complete(
        _INSTRUCTIONS, prompt, paper.budget, rate_limit_seconds=spare, outage_seconds=min(_OUTAGE_SECONDS, spare)
    )
    claims: list[list[Claim]] = [[] for _ in columns]
    for number, value, quote in _LINE.findall(reply):
        if 1 <= int(number) <= len(columns):
            claims[int(number) - 1].append(Claim(value.strip(_EDGES), quote.strip(_EDGES)))
    if not any(claims):
        raise ModelError("The reply of OPENAI_MODEL had no line for any of the table's columns.")
    return Reply(list(sources), claims)


def _described(column: Column) -> str:
    options = f"\nOptions: {'; '.join(column.options)}" if column.options else ""
    return f"Column: {column.name}\nType: {column.type}\n{column.question}{options}"


def _sources(paper: Paper, columns: Sequence[Column], room: int) -> dict[int, str]:
    """In the file's order. Passages that the injection scan flagged stay out."""
    fenced = {n: fence("source", one.in_context, n + 1) for n, one in enumerate(paper.passages) if not one.flagged}
    if sum(map(tokens, fenced.values())) <= room:
        return fenced
    in_turn = (number for rank in zip_longest(paper.opening, *map(paper.ranked, columns)) for number in rank)
    chosen = {}
    for number in dict.fromkeys(in_turn):
        if number in fenced and (size := tokens(fenced[number])) <= room:
            chosen[number], room = fenced[number], room - size
    return dict(sorted(chosen.items()))
