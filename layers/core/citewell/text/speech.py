"""A transcript's cues as the speech that they are. The file's own text keeps its timings, so that offsets hold."""

import html
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

_TIME = r"(?:\d+:)?\d{1,2}:\d{1,2}[.,]\d{1,3}"
_TIMING = rf"[ \t]*{_TIME}[ \t]*-->[ \t]*{_TIME}[^\r\n]*"
_END = r"(?:\r\n|\n|\r(?!\n))"
# A line that names the cue, its timing, and its lines up to an empty one or the next cue.
_CUE = re.compile(
    rf"(?<![^\r\n])(?:(?:\d+|[\w/-]*\d[\w/-]*+)[ \t]*{_END})?{_TIMING}"
    rf"(?P<words>(?:{_END}(?!(?:\d+[ \t]*{_END})?{_TIMING})[ \t]*\S[^\r\n]*)*)"
)
_SPEAKER = re.compile(r"\s*(?:<v[^\s<>]*\s([^<>]{1,80})>|(?:>> ?|- )?([^\W\d_][\w.'’-]*(?: [\w.'’()-]+){0,3}): )")
_MARKUP = re.compile(r"</?[a-z\d][^<>]{0,100}>|\{\\[^{}]{0,100}\}")


class Turn(NamedTuple):
    """A cue or a message, and where it stands in the text."""

    start: int
    end: int
    speaker: str
    words: str


def cues(text: str) -> Iterator[Turn]:
    """A cue that names no speaker goes on with the last one."""
    speaker = ""
    for cue in _CUE.finditer(text) if "-->" in text else ():
        words = cue["words"]
        if named := _SPEAKER.match(words):
            speaker, words = (named[1] or named[2]).strip(), words[named.end() :]
        yield Turn(cue.start(), cue.end(), speaker, " ".join(html.unescape(_MARKUP.sub("", words)).split()))


def as_speech(text: str) -> str:
    """A line for each speaker's turn, without cue numbers, timings and tags. Text with no cues is unchanged."""
    turns = list(cues(text))
    if not turns:
        return text
    lines: list[tuple[str | None, str]] = []
    position = 0
    for turn in [*turns, Turn(len(text), len(text), "", "")]:
        between = _MARKUP.sub("", text[position : turn.start]).removeprefix("WEBVTT").strip()
        lines += [(None, between), (turn.speaker, turn.words)]
        position = turn.end
    spoken = groupby((line for line in lines if line[1]), lambda line: line[0])
    return "\n".join((f"{speaker}: " if speaker else "") + " ".join(w for _, w in said) for speaker, said in spoken)
