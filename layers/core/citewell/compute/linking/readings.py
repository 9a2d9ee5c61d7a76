"""What a question is read against, and what comes of it."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from citewell.compute.frames import Frame
from citewell.compute.linking.fiscal import Calendar
from citewell.compute.programs import Program


class Source(NamedTuple):
    """A table, with the stems of the words around it."""

    key: str
    frame: Frame
    subject: frozenset[str] = frozenset()
    """Of its file's name and title."""
    nearby: frozenset[str] = frozenset()
    """Of the prose before and after it."""
    is_whole: bool = True
    """The file is a sheet, or little but this table, so its name may say what the rows are."""
    is_main: bool = False
    """It is one of a report's main statements, whose figures are those of the whole company."""
    calendar: Callable[[], Calendar] = Calendar
    """Its file's, which takes reading all of that."""


class Prose(NamedTuple):
    """A passage that may state figures."""

    file_id: str
    start: int
    text: str
    subject: frozenset[str] = frozenset()


class Reading(NamedTuple):
    program: Program
    score: float
    """About how many of the question's words the table's own labels and cells account for."""
    is_look_up: bool = False
    label: str = ""
    """What was read, where the working is only figures."""
    is_loose: bool = False
    """The question has less than half of the words of the row's label."""
    doubts: Mapping[str, float] = {}
    """Signs that it is not what was asked, by their names in `doubts.py`."""


class Unlinked(Exception):
    """A table does not answer the question. With a high `score` it is still the one that was asked about."""

    def __init__(self, cause: str, score: float = 0, *, is_certain: bool = False) -> None:
        super().__init__(cause)
        self.score = score
        self.is_certain = is_certain
        """Every word is accounted for, so nothing but this table was meant."""
