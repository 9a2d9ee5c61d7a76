"""What stands on a page. Coordinates are points, and grow rightward and downward as the text is read."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def of(cls, sides: Sequence[float], turn: int) -> "Box":
        """From PDF's own coordinates, for text that is `turn` quarter turns from the horizontal."""
        west, south, east, north = sides
        box = cls(min(west, east), -max(south, north), max(west, east), -min(south, north))
        return box.turned(turn) if turn else box

    def turned(self, turn: int) -> "Box":
        left, top, right, bottom = self
        for _ in range(turn % 4):
            left, top, right, bottom = -bottom, left, -top, right
        return Box(left, top, right, bottom)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom


class Rule(NamedTuple):
    """A straight line. `at` is a level one's y, and an upright one's x."""

    at: float
    start: float
    end: float


class Gap(NamedTuple):
    """A space in a run that may part two cells: it is wider than most, or no space was typed there."""

    offset: int
    left: float
    right: float
    is_typed: bool
    """A space was typed there, or the page does not show where they were."""


@dataclass(slots=True)
class Run:
    """A word, or the words of one line that have no wide gap between them."""

    text: str
    left: float
    right: float
    base: float
    size: float
    bold: bool = False
    slanted: bool = False
    """In italics or underlined."""
    order: int = 0
    """When it was drawn. Programs mostly draw a page in the order in which it is read."""
    turn: int = 0
    gaps: tuple[Gap, ...] = ()
    lead: int = 0
    """How many of its first characters are emphasised."""

    @property
    def middle(self) -> float:
        return self.base - 0.3 * self.size

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def box(self) -> Box:
        return Box(self.left, self.base - 0.8 * self.size, self.right, self.base + 0.2 * self.size)


Line = list[Run]
"""The runs on one baseline, from the left."""


class Sorted(Generic[T]):
    """Things that can be looked up by one coordinate."""

    def __init__(self, things: Iterable[T], key: Callable[[T], float]) -> None:
        self.all = sorted(things, key=key)
        self._keys = list(map(key, self.all))

    def between(self, low: float, high: float) -> list[T]:
        return self.all[bisect_left(self._keys, low) : bisect_right(self._keys, high)]


class Rules(Sorted[Rule]):
    """Pieces that continue each other count as one rule."""

    def __init__(self, pieces: Iterable[Rule] = ()) -> None:
        tracks: list[list[Rule]] = []
        for piece in sorted(pieces):
            if tracks and piece.at - tracks[-1][0].at < 0.8:
                tracks[-1].append(piece)
            else:
                tracks.append([piece])
        joined: list[Rule] = []
        for track in tracks:
            first = len(joined)
            for piece in sorted(track, key=lambda piece: piece.start):
                if len(joined) > first and piece.start <= joined[-1].end + 1:
                    joined[-1] = Rule(joined[-1].at, joined[-1].start, max(piece.end, joined[-1].end))
                else:
                    joined.append(piece)
        super().__init__(joined, lambda rule: rule.at)

    def crossing(self, low: float, high: float, point: float) -> list[Rule]:
        """Those that one meets on the way from `low` to `high`, keeping the other coordinate at `point`."""
        return [rule for rule in self.between(low, high) if rule.start <= point <= rule.end]


@dataclass
class Ruling:
    level: Rules = field(default_factory=Rules)
    upright: Rules = field(default_factory=Rules)
    bands: Rules = field(default_factory=Rules)
    """The upper and lower edges of shading."""

    def parts_rows(self, high: float, low: float, x: float) -> bool:
        return bool(self.level.crossing(high, low, x) or self.bands.crossing(high, low, x))


@dataclass
class Page:
    """All that is kept of a page until the whole file has been looked at."""

    box: Box = Box(0, 0, 0, 0)  # noqa: RUF009
    lines: list[Line] = field(default_factory=list)
    ruling: Ruling = field(default_factory=Ruling)
    headers: list[str] = field(default_factory=list)
    """The running headers that this page is the first to have."""
    asides: list[str] = field(default_factory=list)
    """Text that is no part of the flow: comments, stamps, and the first of each running footer."""
    pictures: list[Box] = field(default_factory=list)
    left_out: set[str] = field(default_factory=set)
    """Kinds of text that the page has and that were not read, as a warning names them."""

    @property
    def length(self) -> int:
        return sum(len(run.text) for line in self.lines for run in line)


def lines_of(runs: Iterable[Run]) -> list[Line]:
    lines: list[Line] = []
    for run in sorted(runs, key=lambda run: run.base):
        if lines and run.base - lines[-1][0].base < 0.36 * min(run.size, lines[-1][0].size):
            lines[-1].append(run)
        else:
            lines.append([run])
    return [sorted(line, key=lambda run: run.left) if len(line) > 1 else line for line in lines]


def drawn_together(lines: list[Line]) -> Iterator[tuple[int, int]]:
    """The shortest stretches that were drawn one after the other: a table's row, or all of two columns."""
    latest = accumulate((max(run.order for run in line) for line in lines), max)
    earliest = [*accumulate((min(run.order for run in line) for line in reversed(lines)), min)][::-1]
    ends = [index + 1 for index, (last, first) in enumerate(zip(latest, earliest[1:], strict=False)) if last < first]
    return pairwise([0, *ends, len(lines)])


def as_one(line: Line) -> Run:
    """The line's runs as one, with a space between them."""
    if len(line) == 1:
        return line[0]
    main = max(line, key=lambda run: len(run.text))
    text = " ".join(run.text for run in line)
    lead = len(line[0].text) + 1 + line[1].lead if line[1].lead and len(line[0].text) < 12 else line[0].lead
    right = max(run.right for run in line)
    return Run(text, line[0].left, right, main.base, main.size, main.bold, main.slanted, line[0].order, lead=lead)
