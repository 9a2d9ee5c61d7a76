"""Asks the model, once, for the words that support the sentences which the checks left open."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING

from citewell.errors import ModelError, Unavailable
from citewell.models.prompting import fence, instructions, pack, with_context
from citewell.research.answers.claims import Sentence
from citewell.research.answers.support import Checker, Standing, bare
from citewell.text.evidence import Evidence

if TYPE_CHECKING:
    from citewell.models.chat import Chat

_INSTRUCTIONS = instructions(__file__, "second_look.txt")
_LINE = re.compile(r"^\W*QUOTE\W*(\d{1,3})\W*?:(.+)$", re.IGNORECASE | re.MULTILINE)
_MAX_CLAIMS = 20
_LEAST_CHARS, _MOST_CHARS = 12, 1500
_LEAST_SECONDS, _MOST_SECONDS = 5, 60


def look_again(sentences: list[Sentence], checker: Checker, chat: "Chat") -> None:
    """Words that a source really has settle a sentence, unless something in them speaks against it."""
    unsettled = [one for one in sentences if one.is_claim and one.standing is Standing.OPEN]
    unsettled = [one for one in unsettled if len(one.text) <= _MOST_CHARS][:_MAX_CLAIMS]
    # The answer is already there, and must not be lost to a slow second call.
    seconds = min(checker.budget.remaining() / 2, _MOST_SECONDS)
    if not unsettled or seconds < _LEAST_SECONDS:
        return
    claims = "".join(fence("passage", f"Claim {n}: {bare(one.text)}") for n, one in enumerate(unsettled, 1))
    wanted = [source for one in unsettled for source in one.cited or checker.shown.likeliest(one.text)[:2]]
    sources = pack(wanted or checker.shown.passages, chat.room(_INSTRUCTIONS, claims))
    fenced = "".join(fence("source", with_context(source), n) for n, source in enumerate(sources, 1))
    copied: dict[int, str] = {}
    with suppress(ModelError, Unavailable):
        reply = chat.complete(_INSTRUCTIONS, fenced + claims, checker.budget, seconds=seconds) if sources else ""
        copied = {int(number): words.strip(' \t\r*"“”') for number, words in _LINE.findall(reply)}
    for number, sentence in enumerate(unsettled, 1):
        quote = _found(copied.get(number, ""), [*sentence.cited, *sources])
        if quote and checker.admits(bare(sentence.text), quote):
            sentence.standing, sentence.quotes = Standing.SUPPORTED, [quote]


def _found(words: str, sources: list[Evidence]) -> Evidence | None:
    if not _LEAST_CHARS <= len(words.encode()) <= _MOST_CHARS:
        return None
    pattern = re.compile(r"\s+".join(map(re.escape, words.split())))
    return next((source.narrow(*found.span()) for source in sources if (found := pattern.search(source.text))), None)
