"""What it takes to serve one large collection, which sets the limits on AWS. Linux only.

    python -m benchmarks.capacity [PASSAGES]

Up to 500,000 passages it is served as one function would, and then spread as if that were four times too many.
"""

import json
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.harness import Memory, medians, questions, row, timed
from benchmarks.transfer import PASSAGES_A_FILE, finish, write_library
from tests.servers import CollectionApi, ServerProcess, ok
from tests.waiting import until

ONE_FUNCTION = 500_000
GRAPH_REQUESTS = {
    "In a new process: first graph request, nothing cached": "entities",
    "Then the first with `q`": "entities?q=river",
    "Then the first for communities": "communities",
    "Then the first for duplicates": "duplicates",
}


def build(folder: Path, passages: int) -> None:
    write_library(library := folder / "library.zip", files=passages // PASSAGES_A_FILE, original_bytes=100)
    with ServerProcess(data := folder / "data") as server, library.open("rb") as source:
        api = server.api
        imported = timed(lambda: finish(api, api.post("/api/admin/import", files={"file": source}, timeout=600)))
        until(lambda: ok(api.get("/api/instance/status"))["safe_to_redeploy"], 3600)
    segments = [path.stat().st_size for path in data.glob("blobs/**/segments/*")]
    print(f"{passages:,} passages: {len(segments)} segments of {sum(segments) / 1e6:,.0f} MB in all.")
    print(f"Their archive of {library.stat().st_size / 1e9:.2f} GB imported in {imported:.0f} s.\n")


@contextmanager
def cold(data: Path, env: dict[str, int] | None = None) -> Iterator[tuple[CollectionApi, Callable[..., None]]]:
    """The collection in a new process with nothing cached, and a function that prints a row."""
    shutil.rmtree(data / "cache", ignore_errors=True)
    with ServerProcess(data, env) as server:
        memory = Memory(server.process.pid)
        yield server.api.at("acme/big"), lambda work, seconds: row(work, f"{seconds:.2f}", f"{memory.peak():,.0f}")


def in_one_function(data: Path) -> None:
    with cold(data) as (collection, report):
        report("First search, nothing cached", timed(lambda: collection.search("first query")))
        report("Search", *medians(collection.search, over=questions(30)))
        for mode in ("standard", "ultra", "recall"):
            report(f"`{mode}`", *medians(partial(collection.research, mode=mode), over=questions(3)))
    with cold(data) as (collection, report):
        for work, route in GRAPH_REQUESTS.items():
            report(work, timed(lambda route=route: ok(collection.get(f"/graph/{route}", timeout=600))))


def spread(data: Path, most: int) -> None:
    """One process plays every function, with room for one group. So each round opens every group anew."""
    room = {"CITEWELL_MAX_FUNCTION_PASSAGES": most, "CITEWELL_INDEX_CACHE_MB": most * 3 // 2000}
    with cold(data, room | {"CITEWELL_BUDGET_STANDARD_SECONDS": 600}) as (collection, report):
        for mode, question in zip(
            ("standard", "ultra", "recall"), [*questions(2), "Find every footballer."], strict=True
        ):
            began = time.perf_counter()
            run = collection.wait(ok(collection.start(question, mode=mode))["id"], 700)
            assert run["status"] == "succeeded", run["error"]
            rounds = json.loads((data / "blobs" / "runs" / run["id"] / "exploration").read_bytes())["rounds"]
            report(f"Spread: `{mode}`, in {rounds} rounds", time.perf_counter() - began)


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else ONE_FUNCTION
    with tempfile.TemporaryDirectory() as scratch:
        build(Path(scratch), size)
        print("| Work | Seconds | Peak MB so far |\n|---|--:|--:|")
        if size <= ONE_FUNCTION:
            in_one_function(Path(scratch) / "data")
        spread(Path(scratch) / "data", size // 4)
