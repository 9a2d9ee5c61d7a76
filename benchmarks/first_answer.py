"""How long `citewell ask` takes on eight long filings, the first time and again. It needs git and the shared data.

python -m benchmarks.first_answer [speed] [quality]

`quality` asks the filings set's questions before and after the vectors are in.
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import heading, row, timed
from benchmarks.released import RELEASED, ROOT, environment_for, released_source
from citewell.evaluation.questions import read_questions
from citewell.models.catalog import Models
from citewell.settings import Settings
from tests.quality.labelled import files_in
from tests.research.asking import ask
from tests.search.indexing import Index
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


def speed(folder: Path) -> None:
    files = [shared("filings") / "files" / f"{name}_10K.pdf" for name in FILINGS]

    def asking(data: str, *options: str, source: Path = ROOT) -> float:
        return python("-m", "citewell", "ask", QUESTION, *files, "--data-dir", folder / data, *options, source=source)

    with released_source() as source:
        before = asking("released", source=source)
    now = asking("data")
    row("First question", f"{now:.1f} s", f"{RELEASED}, {before:.0f} s", f"{before / now:.1f}× as fast", "at least 4×")

    asking("data", "--wait")
    with ServerProcess(folder / "data") as server:
        [listed] = ok(server.api.get("/namespaces/ask/collections"))["items"]
        collection = server.api.at(f"ask/{listed['name']}")
        answers = [timed(lambda: ok(collection.post("/answer", json={"query": QUESTION}))) for _ in range(6)]
    turns = [(asking("data"), python("-c", _LOAD)) for _ in range(5)]
    again, load = map(statistics.median, zip(*turns, strict=True))
    warm = statistics.median(answers[1:])
    beside = f"a warm answer, {warm:.2f} s, and starting Python and the models, {load:.2f} s"
    row("The same question again", f"{again:.2f} s", beside, f"{again / (warm + load):.2f}×", "at most 1.3×")


def quality(folder: Path) -> None:
    index = Index(folder, Models(Settings()))
    files = index.prepared(files_in(shared("filings") / "files"))
    asked = read_questions(shared("filings") / "questions.jsonl", labelled=True)
    scores = []
    for view in (index.view(index.write_early(files)), index.view(index.write(files))):
        firsts, pages = 0, 0
        for question in asked:
            sources = ask(view, question.query, "ultra").sources[:5]
            own = [source for source in sources if source["path"] in question.paths]
            firsts += bool(own) and own[0] is sources[0]
            pages += any(source["evidence"]["location"]["page"] in question.pages for source in own)
        scores.append([100 * count / len(asked) for count in (firsts, pages)])
    for work, early, whole in zip(("The right file first", "A right page among five sources"), *scores, strict=True):
        row(work, f"{early:.1f}%", f"with all vectors, {whole:.1f}%", f"{early - whole:+.1f} points", "within 3")


if __name__ == "__main__":
    heading()
    for benchmark in (speed, quality):
        if benchmark.__name__ in (sys.argv[1:] or [benchmark.__name__]):
            with tempfile.TemporaryDirectory() as scratch:
                benchmark(Path(scratch))
