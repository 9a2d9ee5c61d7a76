"""A passage as the plain prose that a reading model was trained on, with a way back to the file's own text."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from citewell.text.evidence import Evidence
from citewell.text.sentences import Span, trimmed
from citewell.text.speech import cues
from citewell.text.tables import RowInText

_MARKUP = re.compile(
    r"\]\([^\s()]{1,500}\)|!?\[(?=[^\[\]]{0,300}\]\()|\*\*|`+|/s/ ?|^\s*#{1,6} |</?[a-z][^<>@]{0,100}>", re.MULTILINE
)
RULE = re.compile(r"[-=*_|:+~`\s]*")
_LINE = re.compile(r"[^\r\n]+")
_PART = re.compile(r"[^|\s](?:[^|]*[^|\s])?")
_ITEM = re.compile(r"\s*(?:[-*+•]\s|\d{1,3}[.)]\s|\[?\d[\d:\- ]+\]|[\w ()-]{1,50}: |#)")
_SENT_AT = re.compile(r"^\[\d[\d:/.,\- APM]{4,25}\] | \(\d{4}-\d\d-\d\d[^()]{0,15}\)(?=: )")
_TIMING = re.compile(r"-->[^\r\n]*\s*")
_VALUE_END = r"(?<!\b[A-Z])(?<!\bDr)[.;](?: |$)|$"
_CELL_SENTENCE = re.compile(rf"The (?P<name>[^.]{{1,120}}?) of .{{1,70}}? is (?P<value>.{{1,200}}?)(?={_VALUE_END})")
_FIELD = re.compile(
    r"(?:^|(?<=[.;·•|] )|(?<= )(?=[A-Z][\w-]+: ))(?P<name>[^\W\d][\w-]*(?: [a-z][\w-]*){0,2}): "
    rf"(?P<value>.{{1,80}}?)(?= [·•|] | [A-Z][\w-]+: |{_VALUE_END})"
)
_CAPTION = re.compile(r"(?:[^:]{1,60}: )?(?P<bracket>\()?(?P<words>[A-Z][^\d():]{5,80})\)?")
_ORGANISATION_SIGNS = re.compile(r"^/s/ ?([^|\n]{2,60} (?:LLP|LLC|Ltd|Limited|Inc|plc|AG|GmbH|SA))\.?$", re.MULTILINE)
_WRAPPED_FROM = 50
_MAX_SUBJECT_CHARS = 60

_Piece = str | Span
"""Words of our own, or a stretch of the passage."""


class Legible:
    """Markup and timings are left out, wrapped lines are joined, and a table's cells become sentences."""

    def __init__(
        self, passage: Evidence, rows: Sequence[RowInText], keeps_row: Callable[[str], bool] = lambda _: True
    ) -> None:
        self.passage = passage
        opening = [line.strip("# \t") for line in passage.text[:500].splitlines()[:4]]
        labels = dict.fromkeys([passage.title, passage.sheet, *passage.parents, passage.heading])
        pieces: list[_Piece] = [f"{label}. " for label in labels if label and label not in opening]
        letters: list[str] = []
        self._places: list[int | None] = []
        for piece in [*pieces, *(list(_spoken(passage.text)) or _written(passage.text, rows, keeps_row))]:
            words = piece if isinstance(piece, str) else passage.text[piece[0] : piece[1]]
            for at, letter in enumerate(words):
                if not (letter.isspace() and letters[-1:] in ([], [" "])):
                    letters.append(" " if letter.isspace() else letter)
                    self._places.append(None if isinstance(piece, str) else piece[0] + at)
        self.text = "".join(letters).rstrip()

    def place(self, start: int, end: int) -> Span | None:
        """Where `text[start:end]` is in the passage. `None` when some of it is not from there."""
        places = [place for at, place in enumerate(self._places[start:end], start) if not self.text[at].isspace()]
        known = [place for place in places if place is not None]
        return trimmed(self.passage.text, known[0], known[-1] + 1) if places and known == places else None

    def fields(self) -> list[tuple[str, Span]]:
        """The name of each cell and of each `Name: value`, and where its value is in `text`."""
        cells = [cell for cell in _CELL_SENTENCE.finditer(self.text) if not self.is_from_passage(cell.start())]
        return [(one["name"], one.span("value")) for one in (*cells, *_FIELD.finditer(self.text))]

    def with_caption(self, start: int, end: int) -> Span:
        """Of a stretch of the passage. A form's box says nothing without the line below it."""
        text = self.passage.text
        lines = list(islice(_LINE.finditer(text, text.rfind("\n", 0, start) + 1), 2))
        return start, lines[-1].end() if len(lines) > 1 and any(_boxes(text, *lines)) else end

    def is_from_passage(self, at: int) -> bool:
        return at < len(self._places) and self._places[at] is not None


def _spoken(text: str) -> Iterator[_Piece]:
    speaker = ""
    for turn in cues(text):
        if turn.speaker != speaker:
            yield f"{turn.speaker}: "
        timing = _TIMING.search(text, turn.start, turn.end)
        start = timing.end() if timing else turn.end
        named = re.compile(rf"(?:>> ?|- )?{re.escape(turn.speaker)}: ").match(text, start)
        yield from _without_markup(text, named.end() if named else start, turn.end)
        yield " "
        speaker = turn.speaker


def _written(text: str, rows: Sequence[RowInText], keeps_row: Callable[[str], bool]) -> Iterator[_Piece]:
    lines = [line for line in _LINE.finditer(text) if not RULE.fullmatch(line[0])]
    signer, captioned = _ORGANISATION_SIGNS.search(text), None
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        if line is captioned:
            continue
        if following and (boxes := list(_boxes(text, line, following))):
            captioned = following
            yield from boxes
            continue
        row = next((row for row in rows if row.line[0] < line.end() and line.start() < row.line[1]), None)
        # A table of names and values, such as a signature's, reads well as it stands.
        if row and "|" in text[slice(*row.line)]:
            if line.start() <= row.line[0] and any(row.cells) and keeps_row(line[0]):
                yield from _row(text, row)
            continue
        yield "Signed by " if line[0].startswith("/s/") else ""
        sent_at = _SENT_AT.search(line[0])
        start = line.start()
        if signer and line[0].startswith("We "):
            yield signer.span(1)
            start += len("We")
        yield from _without_markup(text, start, line.start() + sent_at.start() if sent_at else line.end())
        yield from _without_markup(text, line.start() + sent_at.end(), line.end()) if sent_at else ()
        runs_on = (
            following is not None
            and text.count("\n", line.end(), following.start()) < 2
            and not _ITEM.match(following[0])
            and (following[0].lstrip()[:1].islower() or len(line[0]) >= _WRAPPED_FROM)
        )
        yield " " if runs_on or line[0].rstrip()[-1:] in ".!?:,;" else ". "


def _boxes(text: str, line: re.Match[str], below: re.Match[str]) -> Iterator[_Piece]:
    """A form has its captions under its boxes, in brackets: "Delaware | 91-1646" over "(State) | (Tax number)"."""
    if "|" not in below[0] or "(" not in below[0]:
        return
    values, captions = ([part.span() for part in _PART.finditer(text, *one.span())] for one in (line, below))
    found = [caption for span in captions if (caption := _CAPTION.fullmatch(text, *span))]
    if len(values) == len(captions) == len(found) and any(caption["bracket"] for caption in found):
        for value, caption in zip(values, found, strict=True):
            yield from ("The ", f"{caption['words']} is ", value, ". ")


def _listed(text: str, parts: Sequence[Span]) -> Iterator[_Piece]:
    for part in parts:
        yield from [*_without_markup(text, *part), ". " if part is parts[-1] else "; "]


def _row(text: str, row: RowInText) -> Iterator[_Piece]:
    """The first cell says what the row is about: "The price of Basic is 9 euros"."""
    named = [(name, cell) for name, cell in zip(row.names, row.cells, strict=True) if cell]
    (first, subject), *others = named
    if not all(name for name, _ in others):
        yield from _listed(text, [cell for _, cell in named])
        return
    if subject[1] - subject[0] > _MAX_SUBJECT_CHARS:
        for name, cell in named:
            yield from (
                f"{name}: " if name else "",
                *_without_markup(text, *cell),
                ". " if cell is named[-1][1] else "; ",
            )
        return
    about: list[_Piece] = list(_without_markup(text, *subject))
    yield from (f"{first} " if first else "", *about, ". ")
    for name, value in others:
        yield from (f"The {name} of ", *about, " is ", *_without_markup(text, *value), ". ")


def _without_markup(text: str, start: int, end: int) -> Iterator[Span]:
    for found in _MARKUP.finditer(text, start, end):
        yield start, found.start()
        start = found.end()
    yield start, end
