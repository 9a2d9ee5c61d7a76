"""What the server benchmarks share: a corpus, timers, a process's memory, and the table that they print."""

import json
import statistics
import time
from collections.abc import Callable, Iterable
from itertools import chain, islice
from pathlib import Path

from tests.shared_data import ROOT


def _rows(name: str) -> Iterable[dict]:
    with (ROOT / name).open() as lines:
        yield from map(json.loads, lines)


def corpus(count: int) -> list[dict[str, str]]:
    """Wikipedia paragraphs from the public sets, as items for `files:batch`."""
    rows = islice(chain(_rows("hotpotqa/corpus.jsonl"), _rows("2wiki/corpus.jsonl")), count)
    return [{"path": f"/{n}.md", "text": f"# {row['title']}\n\n{row['text']}"} for n, row in enumerate(rows)]


def questions(count: int) -> list[str]:
    return [row["text"] for row in islice(_rows("hotpotqa/queries.jsonl"), count)]


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def medians(*works: Callable[[str], object], over: list[str]) -> list[float]:
    """Takes turns, so that a change in the machine's load reaches each alike. The first turn only warms up."""
    turns = [[timed(lambda work=work, item=item: work(item)) for work in works] for item in [over[0], *over]]
    return [statistics.median(times) for times in zip(*turns[1:], strict=True)]


class Memory:
    """A process's resident megabytes. Linux only."""

    def __init__(self, pid: int) -> None:
        self._folder = Path(f"/proc/{pid}")

    def _read(self, field: str) -> float:
        return int((self._folder / "status").read_text().partition(f"{field}:")[2].split()[0]) * 1024 / 1e6

    def start(self) -> float:
        """Forgets the peak so far, and gives the present size."""
        (self._folder / "clear_refs").write_text("5")
        return self._read("VmRSS")

    def peak(self) -> float:
        return self._read("VmHWM")


def heading() -> None:
    print("| Work | Measured | Beside | Ratio |\n|---|---|---|--:|")


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.1f} ms"
