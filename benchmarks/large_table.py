"""A question over a long CSV file, cold and warm, beside SQLite and a plain answer. Linux only.

python -m benchmarks.large_table [ROWS]

Cold is `citewell ask` on a new folder, less the same on a file of ten rows. SQLite loads the file and sums it.
"""

import csv
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.harness import timed
from citewell.formats.reader import read_document
from citewell.models.catalog import Models
from citewell.search.snapshot import IndexedFile
from citewell.settings import Settings
from citewell.text.tables import packed
from tests.quality.labelled import files_in
from tests.research.asking import ask
from tests.search.indexing import Index, attributes

QUESTION = "What is the total amount in the North region?"
PLAIN = "Why did checkout fail?"
_MEMORY = """
import re, sys
from datetime import date
from citewell.compute.frames import Frame
from citewell.compute.linking.choosing import compute
from citewell.compute.linking.readings import Source
from citewell.formats.reader import read_document
[table] = read_document(open(sys.argv[1], "rb").read(), "orders.csv").tables
assert compute(sys.argv[2], [Source("t", Frame.of(table))], [], date.today())
print(int(re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1]) * 1024)
"""


def written(folder, count):
    choose, path = random.Random(0), folder / f"{count}" / "orders.csv"
    path.parent.mkdir()
    with path.open("w") as file:
        file.write("Order,Date,Region,Product,Qty,Amount\n")
        for number in range(count):
            day = f"2025-{choose.randint(1, 12):02}-{choose.randint(1, 28):02}"
            kinds = f"{choose.choice(['North', 'South', 'East', 'West'])},{choose.choice(['Desk', 'Lamp', 'Chair'])}"
            file.write(f"SO-{number},{day},{kinds},{choose.randint(1, 40)},{choose.randint(100, 900000) / 100}\n")
    return path


def by_sqlite(path):
    database = sqlite3.connect(":memory:")
    database.execute("create table t (id, day, region, product, qty integer, amount real)")
    with path.open() as file:
        database.executemany("insert into t values (?, ?, ?, ?, ?, ?)", csv.reader(file))
    return database.execute("select sum(amount) from t where region = 'North'").fetchone()[0]


def cold(path):
    command = [sys.executable, "-m", "citewell", "ask", QUESTION, str(path.parent), "--data-dir", f"{path.parent}-data"]
    began = time.perf_counter()
    answer = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    seconds = time.perf_counter() - began
    assert f"{by_sqlite(path):,.2f}".rstrip("0").rstrip(".") in answer, answer
    return seconds


def warm(folder, path):
    """The seconds of the computed answer, and of a plain one from the example incidents."""
    index, document = Index(folder, Models(Settings())), read_document(path.read_bytes(), path.name)
    texts = [document.text[passage.start : passage.end] for passage in document.passages]
    sheet = IndexedFile(attributes("/orders.csv"), "", document.passages, texts, b"", [], packed(document.tables))
    views = index.view(index.write_early([sheet])), index.view_of(files_in(Path("examples/incidents")))
    pairs = zip(views, (QUESTION, PLAIN), strict=True)
    return [median([timed(lambda pair=pair: ask(*pair)) for _ in range(8)][1:]) for pair in pairs]


def main():
    count = int(sys.argv[1]) if sys.argv[1:] else 200_000
    with tempfile.TemporaryDirectory() as scratch:
        tiny, path, large = (written(Path(scratch), rows) for rows in (10, count, 10 * count))
        baseline, seconds = median(timed(lambda: by_sqlite(path)) for _ in range(3)), cold(path) - cold(tiny)
        computed, plain = warm(Path(scratch), path)
        peaks = [
            int(subprocess.check_output([sys.executable, "-c", _MEMORY, one, QUESTION])) for one in (tiny, path, large)
        ]
    print("| Measure | Citewell | Baseline | Ratio |\n|---|---|---|---|")
    print(f"| Cold, {count:,} rows | {seconds:.1f} s | SQLite, {baseline:.2f} s | {seconds / baseline:.1f} |")
    print(f"| Warm | {computed * 1000:.0f} ms | a plain answer, {plain * 1000:.0f} ms | {computed / plain:.2f} |")
    small, big = ((peak - peaks[0]) / 1e6 for peak in peaks[1:])
    print(f"| Memory, {10 * count:,} rows | {big:,.0f} MB | a tenth of them, {small:,.0f} MB | {big / small:.1f} |")


if __name__ == "__main__":
    main()
