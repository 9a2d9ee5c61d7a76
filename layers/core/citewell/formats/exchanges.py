"""Which turns of a conversation belong in one passage: a sentence's cues, and a question with its reply."""

import re
from collections.abc import Iterable, Iterator

from citewell.text.speech import Turn

MAX_EXCHANGE_CHARS = 1400
"""Leaves room in a quote for the carriage returns of a Windows file."""
_MAX_SENTENCE_CHARS = 600
_REPLY_TURNS = 3
_QUESTION = re.compile(r"[?？؟](?!\w)")
_SENTENCE_END = re.compile(r"[.!?。！？؟][\"'”’)\]]*$")


def sentences(cues: Iterable[Turn]) -> Iterator[Turn]:
    """Cues joined until a sentence ends or another speaker begins."""
    last = None
    for cue in cues:
        goes_on = last and last.speaker == cue.speaker and not _SENTENCE_END.search(last.words[-10:])
        if last and goes_on and cue.end - last.start <= _MAX_SENTENCE_CHARS:
            last = last._replace(end=cue.end, words=f"{last.words} {cue.words}")
            continue
        if last:
            yield last
        last = cue
    if last:
        yield last


def exchanges(turns: Iterable[Turn]) -> Iterator[list[Turn]]:
    """A question takes the next few turns of other speakers with it, until someone asks something new."""
    exchange: list[Turn] = []
    asker, owed = "", 0
    for turn in turns:
        asks = _QUESTION.search(turn.words) is not None
        is_new = not owed or (asks and owed < _REPLY_TURNS)
        if exchange and (is_new or turn.end - exchange[0].start > MAX_EXCHANGE_CHARS):
            yield exchange
            exchange, owed = [], 0
        exchange.append(turn)
        if asks and not owed:
            asker, owed = turn.speaker, _REPLY_TURNS
        elif owed and (turn.speaker != asker or not asker):
            owed -= 1
    if exchange:
        yield exchange
