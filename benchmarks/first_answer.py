"""How long `citewell ask` takes on eight long filings, the first time and again. It needs git and the shared data.

python -m benchmarks.first_answer
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import heading, row, timed
from benchmarks.released import RELEASED, ROOT, environment_for, released_source
from tests.servers import ServerProcess, ok
from tests.shared_data import shared

FILINGS = [
    "3M_2018",
    "AMAZON_2017",
    "AMAZON_2019",
    "AMCOR_2023",
    "BESTBUY_2017",
    "BESTBUY_2023",
    "BOEING_2022",
    "NETFLIX_2017",
]
QUESTION = "How many employees did Netflix have at the end of 2017?"
_LOAD = """
from citewell.models.catalog import Models
from citewell.settings import load_settings
models = Models(load_settings())
models.embedder, models.reranker, models.reader
"""


def python(*arguments: object, source: Path = ROOT) -> float:
    command = [sys.executable, *map(str, arguments)]
    return timed(lambda: subprocess.run(command, env=environment_for(source), capture_output=True, check=True))


def main(folder: Path) -> None:
    files = [shared("filings") / "files" / f"{name}_10K.pdf" for name in FILINGS]

    def ask(data: str, *options: str, source: Path = ROOT) -> float:
        return python("-m", "citewell", "ask", QUESTION, *files, "--data-dir", folder / data, *options, source=source)

    heading()
    with released_source() as source:
        before = ask("released", source=source)
    now = ask("data")
    row("First question", f"{now:.1f} s", f"{RELEASED}, {before:.0f} s", f"{before / now:.1f}× as fast", "at least 4×")

    ask("data", "--wait")
    with ServerProcess(folder / "data") as server:
        [listed] = ok(server.api.get("/namespaces/ask/collections"))["items"]
        collection = server.api.at(f"ask/{listed['name']}")
        answers = [timed(lambda: ok(collection.post("/answer", json={"query": QUESTION}))) for _ in range(6)]
    turns = [(ask("data"), python("-c", _LOAD)) for _ in range(5)]
    again, load = map(statistics.median, zip(*turns, strict=True))
    warm = statistics.median(answers[1:])
    beside = f"a warm answer, {warm:.2f} s, and starting Python and the models, {load:.2f} s"
    row("The same question again", f"{again:.2f} s", beside, f"{again / (warm + load):.2f}×", "at most 1.3×")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
