"""A cold `citewell ask` over long filings, beside the release and pdfium's bare text. It needs git and the shared data.

python -m benchmarks.first_answer [speed | quality]

`quality` compares first answers with those from every file, before and after the vectors are in.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from functools import cache
from pathlib import Path

from benchmarks.harness import row
from benchmarks.released import RELEASED, ROOT, environment_for, released_source
from citewell.cli.asking import STANDS_FROM
from citewell.cli.subjects import off_subject
from citewell.formats.isolation import Parser
from citewell.models.catalog import Models
from citewell.research.plans.planner import make_plan
from citewell.settings import Settings
from tests.quality.labelled import files_in
from tests.research.asking import ask
from tests.search.indexing import Index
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
# One for each company. The time depends on its files, and on whether the answer is likely enough without the others.
QUESTIONS = {
    "How many employees did 3M have at the end of 2018?": "93,516",
    "How many employees did Amazon have at the end of 2019?": "798,000",
    "How many staff does Amcor have?": "41,000",
    "In which state is Best Buy incorporated?": "Minnesota",
    "What was Boeing's headcount in 2022?": "156,000",
    "How many employees did Netflix have at the end of 2017?": "5,500",
}
_BARE = """
import sys, pypdfium2
for path in sys.argv[1:]:
    for page in pypdfium2.PdfDocument(path):
        page.get_textpage().get_text_range()
"""


def python(*arguments: object, source: Path = ROOT) -> tuple[float, str]:
    """How long it ran, and what it printed above any sources."""
    command, began = [sys.executable, *map(str, arguments)], time.perf_counter()
    done = subprocess.run(command, env=environment_for(source), capture_output=True, check=True, text=True)
    return time.perf_counter() - began, done.stdout.partition("\n[SRC:")[0]


def speed(folder: Path) -> None:
    files = [shared("filings") / "files" / f"{name}_10K.pdf" for name in FILINGS]

    def asking(question: str, data: str, source: Path = ROOT) -> tuple[float, str]:
        return python("-m", "citewell", "ask", question, *files, "--data-dir", folder / data, source=source)

    with released_source() as source:
        for each in (source, ROOT):
            python("-m", "compileall", "-q", each / "layers" / "core")
        old, new = [], []
        for number, question in enumerate(QUESTIONS):
            # The release reads every file whatever is asked, so every other turn is enough.
            old += [asking(question, f"old{number}", source)[0]] if number % 2 else []
            new.append(asking(question, f"new{number}"))
    before, bare = statistics.median(old), min(python("-c", _BARE, *files)[0] for _ in range(2))
    right = sum(answer in said for (_, said), answer in zip(new, QUESTIONS.values(), strict=True))
    times = [seconds for seconds, _ in new]
    now = statistics.median(times)
    for work, seconds in {
        f"First question, median of {len(times)} ({right} right)": now,
        "Their mean": statistics.mean(times),
        "The quickest": min(times),
        "The slowest": max(times),
    }.items():
        row(work, f"{seconds:.1f} s", f"{RELEASED}, {before:.1f} s", f"{before / seconds:.2f}× as fast")
    row("The median", f"{now:.1f} s", f"pdfium's bare text, {bare:.1f} s", f"{now / bare:.2f}×")
    again = statistics.median(asking(one, f"new{n}")[0] for n, one in enumerate(QUESTIONS) if n % 2)
    row("The same question again", f"{again:.1f} s", f"the first time, {now:.1f} s", f"{again / now:.2f}×")


def quality(folder: Path) -> None:
    index, paths = Index(folder, Models(Settings())), {f"/{one.name}": one for one in shared("filings").glob("files/*")}
    files = index.prepared(files_in(shared("filings") / "files"))
    asked = [json.loads(line) for line in (shared("filings") / "facts.jsonl").read_text().splitlines()]
    early = {file.attributes.path: index.write_early([file]) for file in files}
    whole, scores, partly = index.write(files), Counter(), 0
    with closing(Parser(Settings())) as parser:
        skim = cache(parser.skim)
        for question in asked:
            query, answer = question["query"], question["answer"]
            first = of_all = ask(index.view(*early.values()), query)
            if later := off_subject(make_plan(query).scope.specifics, paths, skim):
                some = ask(index.view(*(ref for path, ref in early.items() if path not in later)), query)
                if some.cited and (some.draft.confidence or 0) >= STANDS_FROM and not some.findings.unmatched:
                    first, partly = some, partly + 1
            for name, reply in {"first": first, "all": of_all, "vectors": ask(index.view(whole), query)}.items():
                is_right = answer in (reply.short or reply.answer) if answer else not reply.cited
                scores[name, "Right"] += is_right
                scores[name, "Wrong, with a short answer"] += not is_right and bool(reply.short)
    for work in ("Right", "Wrong, with a short answer"):
        beside = f"from every file, {scores['all', work]}; with their vectors, {scores['vectors', work]}"
        row(f"{work}, of {len(asked)}", f"{scores['first', work]}", beside, "")
    row("Answered before every file was read", f"{partly}", "", "")


if __name__ == "__main__":
    print("| Work | Measured | Beside | Ratio |\n|---|---|---|--:|")
    for name in sys.argv[1:] or ["speed"]:
        with tempfile.TemporaryDirectory() as scratch:
            {"speed": speed, "quality": quality}[name](Path(scratch))
