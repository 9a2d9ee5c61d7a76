"""Writes to a terminal. Results go to standard output; progress and notes go to standard error."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from citewell.client.waiting import OnProgress
    from citewell.shapes import Progress

Item = TypeVar("Item")

# Control characters would let a document drive the terminal, and the bidirectional ones reorder what it shows.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    return _CONTROLS.sub("\ufffd", re.sub(r"\r\n?|\f", "\n", text))


def one_line(text: str) -> str:
    return re.sub(r"[\n\t]+", " ", harmless(text))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def note(text: str) -> None:
    print(one_line(text), file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    """JSON escapes the first block of control characters by itself. This escapes the rest, and loses nothing."""
    text = json.dumps(
        value, ensure_ascii=False, indent=2, default=lambda shape: shape.model_dump(mode="json", exclude_unset=True)
    )
    print(_CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def print_data(text: str) -> None:
    """Exact when it goes to a file or a pipe."""
    if sys.stdout.isatty():
        print(harmless(text).removeprefix("\ufeff").removesuffix("\n"))
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())


def print_result(result: Any, as_json: bool, text: str) -> None:
    if as_json:
        print_json(result)
    else:
        print(one_line(text))


def print_list(
    items: Iterable[Item], as_json: bool, headings: str, row: Callable[[Item], Sequence[object]], none: str
) -> None:
    if as_json:
        print_json(list(items))
    elif rows := [row(item) for item in items]:
        print_table([headings.split(), *rows])
    else:
        note(none)


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """No cell is cut or wrapped, so ids can be copied and lines can be searched."""
    cells = [[_cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def _cell(value: object) -> str:
    match value:
        case None | []:
            return "-"
        case datetime():
            return value.astimezone().strftime("%Y-%m-%d %H:%M")
        case list():
            return ",".join(map(_cell, value))
    return one_line(str(value))


@contextmanager
def progress() -> Iterator["OnProgress"]:
    """A bar on a terminal. Elsewhere, such as in a log, one line for each stage."""
    from rich import progress as bars
    from rich.console import Console

    columns = bars.SpinnerColumn(), bars.TextColumn("{task.description}", markup=False), bars.BarColumn()
    is_live = sys.stderr.isatty()
    bar = bars.Progress(
        *columns,
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not is_live,
    )
    task, stage = bar.add_task("Starting", total=None), None

    def show(now: "Progress") -> None:
        nonlocal stage
        if now.stage != stage:
            stage = now.stage
            bar.reset(task)
            if not is_live:
                note(f"{now.label}…")
        done, total = (now.cells_done, now.cells_total) if now.cells_total else (now.step, now.total_steps)
        bar.update(task, description=one_line(now.label), completed=done, total=total or None)

    with bar:
        yield show


def _statuses(claims: list[dict[str, Any]]) -> str:
    """Such as "#1 computed; #2, #3 supported", by their places in the answer."""
    places: dict[str, list[str]] = {}
    for number, claim in enumerate(claims, 1):
        places.setdefault(claim["status"], []).append(f"#{number}")
    return "; ".join(f"{', '.join(own)} {status}" for status, own in places.items())


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)


def print_answer(run: Mapping[str, Any], shown_path: Callable[[str], str] = str) -> None:
    """The answer with its markers, then the path and page of each, and its quote unless the answer has that."""
    from citewell.research.answers.wording import in_one_line
    from citewell.research.runs.export import place_of

    width = min(shutil.get_terminal_size().columns, 110) if sys.stdout.isatty() else sys.maxsize

    def wrapped(text: str, indent: str = "") -> str:
        wrapper = textwrap.TextWrapper(width, indent, indent, break_on_hyphens=False, break_long_words=False)
        lines = harmless(text).split("\n")
        # A quote that was wrapped at another width would come out ragged if it were wrapped again.
        if indent and any(len(indent + line) > width for line in lines):
            lines = re.sub(r"(?<=[^\n]{60})\n(?=[^\W\d])(?![^\n]* \| )", " ", "\n".join(lines)).split("\n")
        return "\n".join(map(wrapper.fill, lines))

    print(wrapped(run["answer"]))
    said, has_gap = _letters(run["answer"]), True
    for name, source in (run["sources"] or {}).items():
        if source["is_cited"]:
            paths = {name: shown_path(source[name]) for name in ("path", "replaced_by") if source.get(name)}
            place = place_of({**source, **paths})
            place += f"  {source['source_url']}" if source.get("source_url") else ""
            quote = source["evidence"]["text"]
            is_shown = _letters(in_one_line(quote)) in said
            print("\n" * has_gap + f"{name} {one_line(place)}" + ("" if is_shown else f"\n{wrapped(quote, '    ')}"))
            has_gap = not is_shown
    if claims := run["report"].get("claims"):
        print(f"\nSentences: {_statuses(claims)}")
    sys.stdout.flush()
    for warning in run["report"]["warnings"]:
        note(f"Warning: {warning}")
