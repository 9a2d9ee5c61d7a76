"""Imports, serves and exports a 1 GB library of 20,000 files and 100,000 passages. Linux only.

    python -m benchmarks.transfer
    python -m benchmarks.transfer importing    # 500,000 passages, beside the first release

The passages are real text. The vectors and the originals are random bytes, so that making the library takes seconds.
"""

import hashlib
import json
import os
import random
import statistics
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path
from string import ascii_lowercase
from zipfile import ZIP_STORED, ZipFile

from benchmarks.harness import Memory, corpus, questions, row, timed
from benchmarks.released import FIRST_RELEASE, ROOT, released_source
from citewell.clock import new_id
from citewell.formats.versions import READER_VERSION
from citewell.models.download import LOCAL_DIMENSION, LOCAL_EMBEDDERS
from citewell.text.document import Passage
from citewell.text.mentions import mentions_in
from citewell.transfer.layout import CollectionRow, Content, FileRow
from tests.servers import Api, ServerProcess, ok
from tests.waiting import until

PASSAGES_A_FILE = 5


def endless_paragraphs() -> Iterator[tuple[str, list[str]]]:
    """Each with its names. Every time round a third of the names are new, as in a real library that grows."""
    texts = [file["text"].partition("\n\n")[2][:1000] for file in corpus(16_000)]
    named = [(text, mentions_in(text)) for text in texts]
    yield from named
    for ending in map("".join, product(ascii_lowercase, repeat=2)):
        for text, names in named:
            renamed = {name: name + ending for name in names[::3]}
            for old, new in renamed.items():
                text = text.replace(old, new, 1)
            yield text, [renamed.get(name, name) for name in names]


def write_library(path: Path, files: int, original_bytes: int) -> None:
    dice = random.Random(0)
    paragraphs = endless_paragraphs()
    collection = CollectionRow(
        namespace="acme", name="big", description=None, access_control="none", created_at=0, files=files
    )
    with ZipFile(path, "w") as archive, tempfile.NamedTemporaryFile("w") as rows:
        stats = {"collections": 1, "documents": files}
        archive.writestr("manifest.json", json.dumps({"format": "citewell-library", "version": 1, "stats": stats}))
        archive.writestr("collections.jsonl", collection.model_dump_json())
        archive.writestr(collection.member("graph.jsonl"), "")
        for number in range(files):
            file_id, original, text, passages = new_id("fil"), dice.randbytes(original_bytes), "", []
            chosen = list(islice(paragraphs, PASSAGES_A_FILE))
            for paragraph, _ in chosen:
                passages.append(Passage(start=len(text), end=len(text) + len(paragraph)))
                text += paragraph + "\n\n"
            archive.writestr(member := collection.member(f"originals/{file_id}/{number}.pdf"), original)
            content = Content(
                title="",
                text=text,
                passages=passages,
                embedder=LOCAL_EMBEDDERS["english"],
                vectors=dice.randbytes(LOCAL_DIMENSION * PASSAGES_A_FILE),
                mentions=[names for _, names in chosen],
            )
            described = {
                "path": f"/{number}.pdf",
                "size": len(original),
                "sha256": hashlib.sha256(original).hexdigest(),
            }
            described |= {"content_type": "application/pdf", "sent_as_text": False, "metadata": {}, "principals": []}
            described |= {"status": "ready", "error": None, "warnings": [], "created_at": 0, "updated_at": 0}
            described |= {"reader_version": READER_VERSION}
            print(FileRow(id=file_id, original=member, content=content, **described).model_dump_json(), file=rows)
        rows.flush()
        archive.write(rows.name, collection.member("files.jsonl"))


def finish(api: Api, started) -> str:
    task_id = ok(started)["task_id"]
    until(lambda: ok(api.get(f"/api/tasks/{task_id}"))["completed_at"], 3600)
    assert api.task(task_id)["status"] == "completed", api.task(task_id)
    return task_id


def bare_zip(exported: Path, folder: Path) -> float:
    """The same members, compressed the same way, from files on disk to one that is synced."""
    with ZipFile(exported) as archive:
        members = [(archive.extract(member, folder), member) for member in archive.infolist()]
    os.sync()

    def write() -> None:
        with (folder / "bare.zip").open("wb") as out:
            with ZipFile(out, "w") as archive:
                for path, member in members:
                    archive.write(
                        path, member.filename, member.compress_type, None if member.compress_type == ZIP_STORED else 1
                    )
            os.fsync(out.fileno())

    return timed(write)


def importing(folder: Path) -> None:
    """In the order first, now, now, first, so that a drift in the machine's speed reaches both alike."""

    def seconds(source: Path) -> float:
        with (
            tempfile.TemporaryDirectory(dir=folder) as data,
            ServerProcess(Path(data), {"PYTHONPATH": source / "layers" / "core"}) as server,
            library.open("rb") as archive,
        ):
            post = server.api.post
            return timed(lambda: finish(server.api, post("/api/admin/import", files={"file": archive}, timeout=600)))

    write_library(library := folder / "library.zip", files=100_000, original_bytes=100)
    with released_source(FIRST_RELEASE) as first:
        times = [seconds(source) for source in (first, ROOT, ROOT, first)]
    now, then = statistics.mean(times[1:3]), statistics.mean(times[::3])
    print("In seconds:", *(f"{one:.0f}" for one in times))
    row("Importing 500,000 passages", f"{now:.0f} s", f"{FIRST_RELEASE}, {then:.0f} s", f"{now / then:.2f}×")


def main(folder: Path) -> None:
    write_library(library := folder / "library.zip", files=20_000, original_bytes=47_000)
    print(f"The archive has {library.stat().st_size / 1e6:,.0f} MB.\n\n| Work | Time | Memory |\n|---|---|---|")
    with ServerProcess(folder / "data") as server, library.open("rb") as source:
        api, memory = server.api, Memory(server.process.pid)
        before = memory.start()
        seconds = timed(lambda: finish(api, api.post("/api/admin/import", files={"file": source}, timeout=600)))
        row("Importing", f"{seconds:.0f} s", f"{memory.peak() - before:.0f} MB more than the idle server")
    with ServerProcess(folder / "data") as server:
        api, memory, exports = server.api, Memory(server.process.pid), []
        until(lambda: ok(api.get("/api/instance/status"))["safe_to_redeploy"], 600)
        os.sync()
        before = memory.start()
        seconds = timed(lambda: exports.append(finish(api, api.post("/api/admin/export"))))
        grown = f"{memory.peak() - before:.0f} MB more than the idle server"
        bare = bare_zip(folder / "data" / "blobs" / "exports" / f"{exports[0]}.zip", folder / "unpacked")
        row("Exporting", f"{seconds:.1f} s, or {seconds / bare:.2f}× Python's zipfile", grown)
    with ServerProcess(folder / "data") as server:
        collection, memory = server.api.at("acme/big"), Memory(server.process.pid)
        cold = timed(lambda: collection.search("first query"))
        for query in questions(100):
            collection.search(query)
        for mode in ("standard", "ultra", "recall"):
            for query in questions(3):
                collection.research(query, mode=mode)
        row("Serving it, in every mode", f"{cold:.1f} s for the first search", f"{memory.peak():.0f} MB at the peak")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        (importing if sys.argv[1:] == ["importing"] else main)(Path(scratch))
