"""What the earlier turns of a conversation add to a search."""

from collections.abc import Mapping
from typing import NamedTuple

from citewell.text.specifics import Specific


class Context(NamedTuple):
    """It guides the search alone. The reader is asked the question itself."""

    subject: str = ""
    """Earlier questions."""
    specifics: tuple[Specific, ...] = ()
    """Their names, identifiers and periods that still hold."""
    files: Mapping[range, float] = {}
    """By a file's rows: how much it is preferred, where 1 is as much as having one of the question's names."""

    passages: Mapping[int, float] = {}
    """Likewise by row, in addition."""

    def before(self, question: str) -> str:
        return f"{self.subject} {question}" if self.subject else question
