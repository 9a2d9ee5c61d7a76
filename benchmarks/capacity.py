"""What one process needs to serve one large collection, which sets the limit for a Lambda function. Linux only.

python -m benchmarks.capacity [PASSAGES]
"""

import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Memory, medians, questions, row, timed
from benchmarks.transfer import PASSAGES_A_FILE, finish, write_library
from tests.servers import ServerProcess, ok
from tests.waiting import until

GRAPH_REQUESTS = {
    "In a new process: first graph request, nothing cached": "entities",
    "Then the first with `q`": "entities?q=river",
    "Then the first for communities": "communities",
    "Then the first for duplicates": "duplicates",
}


def main(folder: Path, passages: int) -> None:
    write_library(library := folder / "library.zip", files=passages // PASSAGES_A_FILE, original_bytes=100)
    with ServerProcess(data := folder / "data") as server, library.open("rb") as source:
        api = server.api
        imported = timed(lambda: finish(api, api.post("/api/admin/import", files={"file": source}, timeout=600)))
        until(lambda: ok(api.get("/api/instance/status"))["safe_to_redeploy"], 3600)
    shutil.rmtree(data / "cache", ignore_errors=True)
    segments = [path.stat().st_size for path in data.glob("blobs/**/segments/*")]
    print(f"{passages:,} passages: {len(segments)} segments of {sum(segments) / 1e6:,.0f} MB in all.")
    print(f"Their archive of {library.stat().st_size / 1e9:.2f} GB imported in {imported:.0f} s.\n")
    print("| Work | Seconds | Peak MB so far |\n|---|--:|--:|")
    with ServerProcess(data) as server:
        collection, memory = server.api.at("acme/big"), Memory(server.process.pid)

        def report(work: str, seconds: float) -> None:
            row(work, f"{seconds:.2f}", f"{memory.peak():,.0f}")

        report("First search, nothing cached", timed(lambda: collection.search("first query")))
        report("Search", *medians(collection.search, over=questions(30)))
        for mode in ("standard", "ultra", "recall"):
            report(
                f"`{mode}`", *medians(lambda text, mode=mode: collection.research(text, mode=mode), over=questions(3))
            )
    shutil.rmtree(data / "cache", ignore_errors=True)
    with ServerProcess(data) as server:
        collection, memory = server.api.at("acme/big"), Memory(server.process.pid)
        for work, route in GRAPH_REQUESTS.items():
            report(work, timed(lambda route=route: ok(collection.get(f"/graph/{route}", timeout=600))))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 500_000)
