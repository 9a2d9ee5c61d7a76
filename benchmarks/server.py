"""Indexing, searching and runs over HTTP in local mode, each beside its baseline.

python -m benchmarks.server [--files 3000] [indexing] [contention] [reading] [trickle] [overhead] [history]

With no names it runs the first two. The other four take about as long together.
"""

import argparse
import statistics
import tempfile
import threading
import time
from functools import partial
from itertools import cycle
from pathlib import Path

from benchmarks.harness import Memory, corpus, medians, ms, questions, row, timed
from benchmarks.released import RELEASED, released_source
from citewell.clock import new_id
from citewell.formats.reader import read_text
from citewell.library.files.change_log import read_manifest
from citewell.local.home import open_local
from citewell.local.table import SqliteTable
from citewell.models.catalog import Models
from citewell.research.modes.standard.study import SURE_FROM
from citewell.research.runs.run import Run, run_key
from citewell.settings import Settings
from citewell.store.ports import Put
from citewell.store.records import batched
from citewell.text.evidence import in_context
from citewell.work.budget import Budget
from tests.servers import CollectionApi, ServerProcess, ok, serving
from tests.waiting import until


def send(collection: CollectionApi, files: list[dict[str, str]]) -> None:
    for batch in batched(files, 1000):
        ok(collection.post("/files:batch", json={"files": batch}))
    collection.settle(3600)


def answer(collection: CollectionApi, mode: str, query: str) -> dict:
    return ok(collection.post("/answer", json={"query": query, "mode": mode}))


def bare_embedding(files: list[dict[str, str]]) -> float:
    documents = [read_text(file["text"], file["path"]) for file in files]
    texts = [in_context(d.text[p.start : p.end], d.title, p.heading) for d in documents for p in d.passages]
    embedder = Models(Settings()).embedder
    embedder.embed(texts[:50], Budget())
    return timed(lambda: embedder.embed(texts, Budget()))


def p95(read, keep_going) -> float:
    times = []
    while keep_going(len(times)):
        times.append(timed(read))
        time.sleep(0.02)
    return statistics.quantiles(times, n=20)[-1]


def until_ready(collection: CollectionApi, files: list[dict[str, str]], kind: str) -> float:
    """The bare embedder is timed before and after, since the machine's speed drifts."""
    before, whole, after = bare_embedding(files), timed(lambda: send(collection, files)), bare_embedding(files)
    bare = (before + after) / 2
    beside = f"the bare embedder, {bare:.1f} s"
    row(f"Indexing {len(files):,} files {kind}, until ready", f"{whole:.1f} s", beside, f"{bare / whole:.2f}× as fast")
    return whole


def indexing(folder: Path, count: int) -> None:
    files, asked, tenth = corpus(count), questions(50), f"{count // 10:,} files"
    longer = [some[0] | {"text": "\n\n".join(file["text"] for file in some)} for some in batched(files, 20)]
    with ServerProcess(folder) as server:
        warm, small, large = (server.api.collection() for _ in range(3))
        # Enough to start the indexing process and load its model, as the bare embedder has.
        send(warm, files[:300])
        until_ready(server.api.collection(), longer, "of 20 paragraphs")
        part, whole = timed(lambda: send(small, files[::10])), until_ready(large, files, "of one paragraph")
        costs = ms(whole / count), f"{tenth}, {ms(10 * part / count)}"
        row(f"Indexing cost a file, {count:,} files", *costs, f"{whole / part / 10:.2f}×")
        few, many = medians(small.search, large.search, over=asked)
        row(f"Search, {count:,} files", ms(many), f"{tenth}, {ms(few)}", f"{many / few:.2f}×")
        standard, ultra = medians(partial(answer, large, "standard"), partial(answer, large, "ultra"), over=asked[:15])
        row(f"`ultra`, {count:,} files", ms(ultra), f"`standard`, {ms(standard)}", f"{ultra / standard:.2f}×")
        took = timed(lambda: answer(large, "recall", "Find every article about a railway station."))
        row(f"`recall`, {count:,} files", f"{took:.1f} s", "its budget, 600 s", f"{took / 600:.3f}×")


def reading(folder: Path, count: int) -> None:
    files = corpus(count // 6)
    with (
        released_source() as source,
        ServerProcess(folder / "before", {"PYTHONPATH": source / "layers" / "core"}) as before,
        ServerProcess(folder / "now") as now,
    ):
        collections = [server.api.collection(files) for server in (before, now)]
        asked = [f"Where is {file['text'][2:].splitlines()[0]} from?" for file in files[:15]] + questions(15)
        sure = [one for one in asked if answer(collections[1], "standard", one)["report"]["confidence"] >= SURE_FROM]
        for kind, own in (("sure", sure), ("unsure", [one for one in asked if one not in sure])):
            old, new = medians(*(partial(answer, collection, "standard") for collection in collections), over=own)
            row(
                f"A warm answer that ends {kind}, of {len(own)}", ms(new), f"{RELEASED}, {ms(old)}", f"{new / old:.2f}×"
            )
        for collection in collections:
            answer(collection, "recall", "Find every footballer.")
        old, new = (Memory(server.process.pid).peak() for server in (before, now))
        row("The server's peak, with every model", f"{new:.0f} MB", f"{RELEASED}, {old:.0f} MB", f"{new / old:.2f}×")


def contention(folder: Path, count: int) -> None:
    with ServerProcess(folder) as server:
        quiet = server.api.collection(corpus(200))
        run_id, asked = quiet.research(questions(1)[0])["id"], cycle(questions(100))
        reads = {"Reading a run": lambda: quiet.run(run_id), "A search": lambda: quiet.search(next(asked))}
        for work, read in reads.items():
            until(lambda: ok(server.api.get("/api/instance/status"))["safe_to_redeploy"])
            idle = p95(read, lambda made: made < 200)
            ingest = threading.Thread(target=send, args=(server.api.collection(), corpus(count // 2)))
            ingest.start()
            loaded = p95(read, lambda _, ingest=ingest: ingest.is_alive())
            beside = f"when idle, {ms(idle)}"
            row(f"{work} during ingest, p95", ms(loaded), beside, f"{loaded / idle:.2f}×")


def trickle(folder: Path, count: int) -> None:
    files = corpus(count // 6)
    with ServerProcess(folder) as server:
        singly, together = server.api.collection(), server.api.collection()
        for file in files:
            ok(singly.upload(file["path"], file["text"].encode()))
        singly.settle(3600)
        send(together, files)
        slow, fast = medians(singly.search, together.search, over=questions(100))
    with open_local(folder, Settings()) as services:
        one, other = (
            len(read_manifest(services.ports.table, services.collections.get(c.full_name)).segments)
            for c in (singly, together)
        )
    measured = f"{ms(slow)}, {one} segments", f"in batches, {ms(fast)}, {other} segments"
    row(f"Search after {len(files):,} single uploads", *measured, f"{slow / fast:.2f}×")


def overhead(folder: Path, count: int) -> None:
    with serving(folder) as api:
        collection, inside, run_task = api.collection(), [], api.services.run_task
        send(collection, corpus(count // 6))
        until(lambda: not api.services.jobs.open())

        def measured(payload):
            began = time.perf_counter()
            try:
                return run_task(payload)
            finally:
                inside.append(time.perf_counter() - began)

        api.services.run_task = measured
        wholes, stages = [], []
        for query in questions(41):
            inside.clear()
            began = time.perf_counter()
            run_id = ok(collection.start(query))["id"]
            while len(inside) < 3:
                time.sleep(0.002)
            assert collection.run(run_id)["status"] == "succeeded"
            wholes.append(time.perf_counter() - began)
            stages.append(sum(inside))
    whole, within = statistics.mean(wholes[1:]), statistics.mean(stages[1:])
    row(
        "A run, from POST to reading `succeeded`",
        ms(whole),
        f"its stages, {ms(within)}",
        f"{whole / within:.2f}×",
    )


def history(folder: Path, count: int) -> None:
    readers = []
    with ServerProcess(folder / "few") as few, ServerProcess(folder / "many") as many:
        for server, stored in ((few, 100), (many, 10 * count)):
            collection = server.api.collection(corpus(20))
            run_id = collection.research(questions(1)[0])["id"]
            server.kill()
            table = SqliteTable(server.data_dir / "citewell.sqlite")
            run = Run.of(table.get(run_key(run_id)))
            for copies in batched((run.but(id=new_id("rsr")) for _ in range(stored - 1)), 50):
                listed = [
                    {"pk": f"runs#{collection.full_name}", "sk": f"all#{copy.id}", "run_id": copy.id} for copy in copies
                ]
                table.transact([Put(item) for item in (*(copy.item() for copy in copies), *listed)])
            table.close()
            server.start()
            readers.append(lambda _, collection=collection, run_id=run_id: collection.run(run_id))
        small, large = medians(*readers, over=[""] * 500)
    row(f"Reading a run, {10 * count:,} stored", ms(large), f"100 stored, {ms(small)}", f"{large / small:.2f}×")


if __name__ == "__main__":
    known = {one.__name__: one for one in (indexing, contention, reading, trickle, overhead, history)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["indexing", "contention"])
    parser.add_argument("--files", type=int, default=3000, help="of the largest collection; the others are in step")
    given = parser.parse_args()
    print("| Work | Measured | Beside | Ratio |\n|---|---|---|--:|")
    for name in given.names:
        with tempfile.TemporaryDirectory() as scratch:
            known[name](Path(scratch), given.files)
