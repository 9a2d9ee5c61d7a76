"""A connector's first sync beside `citewell sync`, and a sync that finds nothing changed. Linux only, and needs git.

python -m benchmarks.connectors [FILES] [git] [web] [s3]

Each first sync has a server of its own, and lasts until every file is ready. The sources are served on loopback by
this process, S3 by moto. Processor time is the server's and its children's, and the command's too for `citewell sync`.
"""

import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import corpus, heading, row, timed
from tests.aws.emulator import clients_for, moto_url
from tests.connectors.sources import Repository, Server, Site, counts
from tests.servers import ON_LOOPBACK, CollectionApi, ServerProcess, environment, ok
from tests.waiting import until

BUCKET = "sources"


class Cost(NamedTuple):
    seconds: float
    processor: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.processor:.2f} s of processor)"

    def beside(self, other: "Cost") -> str:
        return f"{self.seconds / other.seconds:.3g}× ({self.processor / other.processor:.3g}×)"


def processor_seconds(pid: int) -> float:
    own = sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
    children = [int(child) for file in Path(f"/proc/{pid}/task").glob("*/children") for child in _read(file).split()]
    return own / os.sysconf("SC_CLK_TCK") + sum(map(processor_seconds, children))


def _read(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:
        return ""  # The thread has ended.


@contextmanager
def fresh(env: dict[str, str]) -> Iterator[tuple[CollectionApi, Callable[[Callable[[], object]], Cost]]]:
    with tempfile.TemporaryDirectory() as folder, ServerProcess(Path(folder), ON_LOOPBACK | env) as server:

        def cost(work: Callable[[], object]) -> Cost:
            before = processor_seconds(server.process.pid)
            return Cost(timed(work), processor_seconds(server.process.pid) - before)

        server.api.collection({"/warm.md": "This loads the models."})
        yield server.api.collection(), cost


def by_command(folder: Path) -> Cost:
    with fresh({}) as (collection, cost):
        env = environment({"CITEWELL_URL": collection.url, "CITEWELL_API_KEY": collection.key})
        command = [sys.executable, "-m", "citewell", "sync", str(folder), collection.full_name, "--no-wait"]

        def sync() -> None:
            subprocess.run(command, env=env, check=True, capture_output=True)
            collection.settle(3600)

        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        spent = cost(sync)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return spent._replace(processor=spent.processor + sum(after[:2]) - sum(before[:2]))


def by_connector(kind: str, url: str, files: int, command: Cost, source: Server | None, **env: str) -> None:
    with fresh(env) as (collection, cost):

        def synced(start: Callable[[], object], outcome: str) -> None:
            start()
            connector = until(
                lambda: not (one := ok(collection.get("/connectors"))["items"][0])["job_id"] and one, 3600
            )
            assert counts(connector["last_sync"]) == {outcome: files}, connector["last_sync"]
            assert collection.settle(3600)["ready"] == files

        body = {"type": kind, "url": url} | ({"max_pages": files} if kind == "web" else {})
        first = cost(lambda: synced(lambda: ok(collection.post("/connectors", json=body)), "added"))
        row(
            f"{kind}: first sync of {files:,} files",
            str(first),
            f"`citewell sync`, {command}",
            first.beside(command),
        )
        # Merging segments goes on for a moment after the last file is ready.
        until(lambda: cost(lambda: subprocess.run(["sleep", "1"], check=True)).processor < 0.05, 600)
        route = f"/connectors/{ok(collection.get('/connectors'))['items'][0]['id']}:sync"
        # A deleted file takes the connector's short cut away, so that it has to compare every file.
        other = collection.add({"/other.md": "Not the connector's."})["/other.md"]
        for case, prepare in (
            ("unchanged, after a delete here", lambda: collection.delete(f"/files/{other['id']}")),
            ("unchanged", lambda: None),
        ):
            prepare()
            asked = len(source.asked) if source else 0
            again = cost(lambda: synced(lambda: ok(collection.post(route)), "unchanged"))
            requests = f", requests: {len(source.asked) - asked}" if source else ""
            row(f"{kind}: {case}", f"{again}{requests}", "the first sync", again.beside(first))


def main(files: int = 10_000, *kinds: str) -> None:
    texts = {f"{number % 100}{file['path']}": file["text"] for number, file in enumerate(corpus(files))}
    kinds = kinds or ("git", "web", "s3")
    heading()
    with tempfile.TemporaryDirectory() as folder, Repository(Path(folder), texts) as repository:
        command = by_command(repository.folder)
        if "git" in kinds:
            by_connector("git", repository.url, files, command, repository)
    if "web" in kinds:
        with Site({f"/{name}": text for name, text in texts.items()}) as site:
            pages = "".join(
                f"<url><loc>{site.origin}{path}</loc><lastmod>2026-01-01T00:00:00Z</lastmod></url>"
                for path in site.pages
            )
            site.pages["/sitemap.xml"] = f"<urlset>{pages}</urlset>"
            by_connector("web", f"{site.origin}/sitemap.xml", files, command, site)
    if "s3" in kinds:
        s3 = clients_for(moto_url())("s3")
        s3.create_bucket(Bucket=BUCKET)
        for name, text in texts.items():
            s3.put_object(Bucket=BUCKET, Key=name, Body=text.encode())
        keys = dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "test")
        aws = keys | {
            "AWS_ENDPOINT_URL": moto_url(),
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        by_connector("s3", f"s3://{BUCKET}", files, command, None, CITEWELL_CONNECTOR_BUCKETS=BUCKET, **aws)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]), *sys.argv[2:])
