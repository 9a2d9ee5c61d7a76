"""What it takes to serve one large collection, which sets the limits on AWS. Linux only.

    python -m benchmarks.capacity           # 500,000 passages, as one function serves them
    python -m benchmarks.capacity spread    # 2,000,000, with a new process for each function of each run

The larger collection is the smaller one four times over, under other ids and paths. `--keep FOLDER` builds each once.
"""

import argparse
import hashlib
import io
import multiprocessing
import os
import shutil
import sys
import tarfile
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from unittest import mock

from benchmarks.harness import Memory, medians, questions, row, timed
from benchmarks.transfer import PASSAGES_A_FILE, finish, write_library
from citewell.app.services import Services
from citewell.library.files.change_log import read_manifest
from citewell.library.files.collections import Collections
from citewell.library.files.store import FileEdit, FileStore
from citewell.local.blobs import FolderBlobs
from citewell.local.database import Database
from citewell.local.table import SqliteTable
from citewell.store.collection import EVERYONE
from citewell.store.ports import Ports
from citewell.store.records import batched
from tests.servers import CollectionApi, ServerProcess, ok, serving
from tests.waiting import until

ONE_FUNCTION, COPIES = 500_000, 4
NATIONALITY = [{"name": "nationality", "type": "text", "question": "What is the person's nationality?"}]
A_FEW = {
    "field": "path",
    "op": "in",
    "value": [f"{copy}/{n}.pdf" for copy in ("", "/2") for n in range(0, 99_000, 9900)],
}
TWO_COPIES = {"or": [{"field": "path", "op": "prefix", "value": f"/{copy}/"} for copy in (2, 3)]}
RUNS = {
    "standard": {"query": "Who directed the film Mrs. Doubtfire?"},
    "ultra": {"query": "Where was the director of the film Mrs. Doubtfire born?"},
    "recall": {"query": "Find every article about a lighthouse."},
    "recall of 200,000": {"query": "List every file.", "filter": TWO_COPIES},
    "table": {"query": "", "columns": NATIONALITY, "filter": A_FEW},
    "brief": {"query": "What are the main themes?"},
}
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
def cold(data: Path) -> Iterator[tuple[CollectionApi, Callable[..., None]]]:
    """The collection in a new process with nothing cached, and a function that prints a row."""
    with ServerProcess(data) as server:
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


def multiply(small: Path, data: Path) -> None:
    """Each copy has records and segments of its own, and shares the packs."""
    shutil.copytree(small / "blobs", data / "blobs", copy_function=os.link)
    shutil.copytree(small, data, ignore=shutil.ignore_patterns("blobs", "cache"), dirs_exist_ok=True)
    with closing(Database(data / "citewell.sqlite")) as database:
        table, blobs = SqliteTable(database), FolderBlobs(data / "blobs")
        collection = Collections(table).get("acme/big")
        store, manifest = FileStore(table, collection, EVERYONE), read_manifest(table, collection)
        files, refs = list(store.in_id_order()), list(manifest.segments)
        for copy in range(1, COPIES):
            for some in batched(files, 30):
                edit = FileEdit(store, is_live=False)
                for file in some:
                    edit.save(None, file.but(id=f"fil_{copy}{file.id[5:]}", path=f"/{copy}{file.path}", version=0))
                edit.commit()
            for ref in manifest.segments:
                blobs.put(key := f"{ref.blob}{copy}", packed := renamed(blobs.get(ref.blob), copy))
                refs.append(ref.model_copy(update={"blob": key, "sha256": hashlib.sha256(packed).hexdigest()}))
        table.transact([manifest.but(segments=tuple(refs)).put()])


def renamed(segment: bytes, copy: int) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=io.BytesIO(segment)) as old, tarfile.open(fileobj=packed, mode="w") as new:
        for member in old:
            content = old.extractfile(member).read()
            if member.name == "manifest.json":
                content = content.replace(b'"id":"fil_0', b'"id":"fil_%d' % copy)
                content = content.replace(b'"path":"/', b'"path":"/%d/' % copy)
            member.size = len(content)
            new.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def as_a_function(data: Path, settings, payload: dict) -> tuple[dict, float, float]:
    """Its output, its processor time with the imports, and its peak memory."""
    with closing(Database(data / "citewell.sqlite")) as database, tempfile.TemporaryDirectory() as cache:
        ports = Ports(SqliteTable(database), FolderBlobs(data / "blobs"), None, None, None)
        output = Services(settings, ports, Path(cache)).run_task(payload)
        return output, time.process_time(), Memory(os.getpid()).peak()


def spread(data: Path, modes: list[str]) -> None:
    """The real state machine runs them, one at a time. So the run's time limits are raised."""
    calls, alone, in_process = defaultdict(list), threading.Lock(), Services.run_task

    def invoke(services: Services, payload: dict) -> dict:
        if not payload["task"].startswith("research."):
            return in_process(services, payload)
        with alone, multiprocessing.get_context("spawn").Pool(1) as fresh:
            output, *cost = fresh.apply(as_a_function, (data, services.settings, payload))
        calls[payload["task"].removeprefix("research.")].append(cost)
        return output

    limits = {f"CITEWELL_BUDGET_{kind}_SECONDS": "3000" for kind in ("STANDARD", "DEEP")}
    limits["CITEWELL_MAX_FUNCTION_PASSAGES"] = str(ONE_FUNCTION)
    print("| Mode | Stage | Calls | Seconds, longest | Seconds, all | Peak MB |\n|---|---|--:|--:|--:|--:|")
    with mock.patch.multiple(Services, run_task=invoke, cleanup=mock.DEFAULT), serving(data, limits) as api:
        collection = api.at("acme/big")
        for mode in modes:
            calls.clear()
            run = collection.wait(ok(collection.start(**RUNS[mode], mode=mode.split()[0]))["id"], 3000)
            assert run["status"] == "succeeded", run["error"]
            until(lambda: "synthesize" in calls)
            for stage, costs in calls.items():
                seconds, peaks = zip(*costs, strict=True)
                times = f"{max(seconds):.1f}", f"{sum(seconds):.0f}"
                row(f"`{mode}`", stage, str(len(costs)), *times, f"{max(peaks):,.0f}")
            print(run["answer"][:200], run["report"]["coverage"], run["report"]["warnings"], file=sys.stderr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("what", nargs="?", choices=["one", "spread"], default="one")
    parser.add_argument("--modes", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        if not (folder / "data").exists():
            folder.mkdir(exist_ok=True)
            build(folder, ONE_FUNCTION)
        if given.what == "one":
            print("| Work | Seconds | Peak MB so far |\n|---|--:|--:|")
            in_one_function(folder / "data")
        else:
            if not (folder / "large").exists():
                multiply(folder / "data", folder / "large")
            spread(folder / "large", given.modes)
