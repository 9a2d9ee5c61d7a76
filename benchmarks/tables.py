"""A table of agreements over HTTP, beside its models alone, and again with one file added.

python -m benchmarks.tables [--files 100]

The bare models get exactly the tokens that the run gave them, on all cores, with nothing in between. A run of
agreements gives them few, so it is also set beside the reader alone on four passages for each cell.
"""

import argparse
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

from benchmarks.harness import heading, row, timed
from benchmarks.table_quality import reader_alone
from citewell.models.encoder import Encoder
from tests.quality.table_scores import Labelled, agreements, rows_of
from tests.search.indexing import Index
from tests.servers import ok, serving
from tests.tables.leases import start

BUDGET_SECONDS = 600


def run_table(collection, columns):
    """The run, and the seconds and CPU seconds that it took."""
    began, cpu = time.perf_counter(), time.process_time()
    run = collection.wait(start(collection, columns), BUDGET_SECONDS + 60)
    assert run["status"] == "succeeded", run["error"]
    return run, time.perf_counter() - began, time.process_time() - cpu


def exact_cells(collection, run):
    """For each filled cell, whether its quotes are exact and the first holds its text."""
    for own in run["table"]["rows"]:
        text = collection.get(f"/files/{own['file_id']}/text").content.decode()
        for cell in filter(None, own["cells"].values()):
            quotes = [run["sources"][key]["evidence"] for key in cell["sources"]]
            exact = all(text[q["location"]["char_start"] : q["location"]["char_end"]] == q["text"] for q in quotes)
            yield exact and cell["text"] in quotes[0]["text"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100)
    count, (columns, files, _) = parser.parse_args().files, agreements()
    calls, outputs = [], Encoder.outputs

    def noted(*call):
        calls.append(call)
        return outputs(*call)

    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as api:
        collection = api.collection()
        uploaded = [ok(collection.upload(path, data)) for path, data in list(files.items())[:count]]
        collection.settle(1800)
        models = api.services.models
        assert models.reranker and models.reader and models.entailment, "Loading them is no part of either time."
        with patch.object(Encoder, "outputs", noted):
            run, first, first_cpu = run_table(collection, columns)
        cpu = time.process_time()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            bare = timed(lambda: list(pool.map(lambda call: len(outputs(*call)), calls)))
        bare_cpu = time.process_time() - cpu

        some = dict(list(files.items())[:count])
        (Path(folder) / "plain").mkdir()
        view = Index(Path(folder) / "plain", models).view_of(some)
        plain = timed(lambda: rows_of(Labelled(columns, some, {path: {} for path in some}), view, reader_alone))

        text = collection.get(f"/files/{uploaded[0]['id']}/text").content.decode()
        collection.add({"/added.txt": f"{text}\n\nA copy."})
        again, second, _ = run_table(collection, columns)
        exact = list(exact_cells(collection, again))

    work = f"{len(run['table']['rows'])} agreements, {len(columns)} columns"
    heading()
    row(work, f"{first:.1f} s", f"its budget, {BUDGET_SECONDS} s", f"{first / BUDGET_SECONDS:.2f}×")
    row("The same run", f"{first:.1f} s", f"the bare models, {bare:.1f} s", f"{first / bare:.2f}×")
    row("The same run", f"{first:.1f} s", f"the reader alone, {plain:.1f} s", f"{first / plain:.2f}×")
    row("In CPU time", f"{first_cpu:.1f} s", f"the bare models, {bare_cpu:.1f} s", f"{first_cpu / bare_cpu:.2f}×")
    row("Again, with one file added", f"{second:.1f} s", "the first run", f"{second / first:.3f}×")
    row("Cells whose quote is exact and holds their text", str(sum(exact)), f"filled, {len(exact)}", "")


if __name__ == "__main__":
    main()
