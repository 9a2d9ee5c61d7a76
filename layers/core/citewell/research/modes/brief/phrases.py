"""The phrases of a text that could stand as a title."""

import re
from collections.abc import Iterator

from citewell.text.words import STOP_WORDS

_MOST_WORDS, _MOST_CHARS = 4, 60
_RUN = re.compile(r"[^\W\d_][\w'’-]*(?: [^\W\d_][\w'’-]*)*")
_JOINS = frozenset({"of", "for", "on", "in", "to", "out", "up", "not", "and"})
_VAGUE = "due caused like want need get please made make makes itself themselves still always never really now"
_NO_EDGE = STOP_WORDS.union(_VAGUE.split())


def phrases_in(text: str) -> Iterator[str]:
    for run in _RUN.findall(text):
        words = run.split()
        small = [
            re.split("['’]", word.lower())[0] in _NO_EDGE or word.lower().endswith(("n't", "n’t")) for word in words
        ]
        for start in (start for start in range(len(words)) if not small[start]):
            for end in range(start, min(start + _MOST_WORDS, len(words))):
                if small[end] and words[end].lower() not in _JOINS:
                    break
                if not small[end] and len(phrase := " ".join(words[start : end + 1])) <= _MOST_CHARS:
                    yield phrase
