"""Cuts an answer into the pieces that a stream sends."""

import re
from itertools import pairwise

from citewell.text.sentences import sentence_spans

MARKER = re.compile(r"\[(\[SRC:\d+\])\]")


def sentences_of(answer: str) -> list[str]:
    """Each keeps its markers and the space after it, so that together they are the answer again."""
    unmarked = MARKER.sub(lambda marker: " " * len(marker[0]), answer)
    starts = [start for start, _ in sentence_spans(unmarked)[1:]]
    return [answer[start:end] for start, end in pairwise([0, *starts, len(answer)]) if start < end]
