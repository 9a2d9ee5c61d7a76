"""`kill -9` at random moments. `make test-slow` does a few; `make test-soak` does 240."""

import hashlib
import random
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from itertools import count

import httpx
import pytest

from tests.archives import export, fill, library_of, restore
from tests.connectors.sources import Connected, Repository, ended, files_of, needs_git
from tests.reports import REPORTS, WHY
from tests.servers import ON_LOOPBACK, ServerProcess, ok, serving
from tests.waiting import until
from tests.watches.watching import Watching, printer
from tests.webhooks.receiver import Receiver

ENV = {"CITEWELL_WEBHOOK_ALLOW_PRIVATE": "true"}
LIFE = ["queued", "running", "planning", "exploring", "synthesizing", "succeeded"]


def insist(request):
    """What a careful client does: sends the same request until the server is there to answer it."""

    def once():
        with suppress(httpx.TransportError):
            return request()

    return ok(until(once, what="the server to come back"))


@contextmanager
def meanwhile(*chores):
    stop, errors = threading.Event(), []

    def repeat(chore):
        try:
            for number in count():
                chore(number)
                if stop.wait(0.25):
                    return
        except BaseException as error:
            errors.append(error)

    threads = [threading.Thread(target=repeat, args=(chore,)) for chore in chores]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()
    assert not errors


@pytest.mark.parametrize("kills", [pytest.param(3, marks=pytest.mark.slow), pytest.param(140, marks=pytest.mark.soak)])
def test_nothing_acknowledged_is_lost_billed_twice_or_delivered_out_of_order(tmp_path, kills):
    dice, texts, deleted, runs = random.Random(kills), {}, set(), []
    with Receiver() as receiver, ServerProcess(tmp_path, ENV) as server:
        api = server.api
        ok(
            api.post(
                "/webhooks",
                json={"url": receiver.url, "events": ["research.updated", "research.progress", "file.updated"]},
            )
        )
        collection = api.collection(REPORTS)

        def upload(number):
            files = [
                {"path": f"/{number}/{n}.md", "text": f"Gauge G{number}x{n} drifted."}
                for n in range(dice.choice([1, 1, 1, 35]))
            ]
            batch = insist(lambda: collection.post("/files:batch", json={"files": files}))
            texts.update({file["id"]: sent["text"] for file, sent in zip(batch["files"], files, strict=True)})
            if number % 3 == 0:
                file_id = batch["files"][0]["id"]
                deleted.add(file_id)

                def delete():
                    reply = collection.delete(f"/files/{file_id}")
                    return httpx.Response(204) if reply.status_code == 404 else reply

                insist(delete)

        def research(number):
            runs.append(insist(lambda: collection.start(WHY, key=f"run-{number}"))["id"])
            # The receiver refuses now and then, so that kills also fall between retries.
            receiver.status = 500 if number % 7 == 6 else 204
            time.sleep(0.3)

        with meanwhile(upload, research):
            for _ in range(kills):
                time.sleep(dice.uniform(0.05, 2))
                server.kill()
                server.start()
        receiver.status = 204
        kept = {file_id: text for file_id, text in texts.items() if file_id not in deleted}
        assert collection.settle(200) == {"pending": 0, "processing": 0, "ready": len(kept) + len(REPORTS), "failed": 0}
        for file_id, text in texts.items():
            found = collection.search("gauge", filter={"field": "file_id", "op": "eq", "value": file_id})
            assert [result["evidence"]["text"] for result in found] == ([text] if file_id in kept else [])
        assert {collection.wait(run_id)["status"] for run_id in runs} == {"succeeded"}
        assert ok(api.get("/api/admin/api-keys/cluster/stats"))["credits"] == len(set(runs)) == len(runs)

        def histories():
            seen = defaultdict(list)
            for event in {event["id"]: event for event in receiver.events()}.values():
                seen[event["research_id"] or event["file_id"]].append(
                    event["data"].get("status") or event["data"]["stage"]
                )
            return seen

        seen = until(
            lambda: (
                (seen := histories())
                and all(seen[one][-1:] in (["succeeded"], ["ready"]) for one in (*runs, *kept))
                and seen
            )
        )
        assert all(seen[run_id] == LIFE for run_id in runs)
        assert all(seen[file_id] == ["pending", "processing", "ready"] for file_id in kept)


@needs_git
@pytest.mark.parametrize("kills", [pytest.param(1, marks=pytest.mark.slow), pytest.param(40, marks=pytest.mark.soak)])
def test_a_sync_goes_on_and_a_watch_neither_loses_nor_repeats_its_news(tmp_path, kills):
    dice, texts = random.Random(kills), {"first.md": printer("first")["/first.md"]}
    with (
        Receiver() as receiver,
        Repository(tmp_path, texts) as repository,
        ServerProcess(tmp_path / "data", ON_LOOPBACK) as server,
    ):
        collection = server.api.collection({"/mine.md": "The lift was serviced."})
        connector = Connected(collection, "git", repository.url)
        Watching(collection, receiver)
        first = ok(
            collection.patch(f"/files/{files_of(collection)['/first.md']['id']}", json={"metadata": {"mine": 1}})
        )
        moving = "first.md"
        for number in range(kills):
            change = {
                path[1:]: text
                for n in range(dice.choice([1, 2, 35]))
                for path, text in printer(f"p{number}x{n}").items()
            }
            change |= dict.fromkeys(dice.sample(sorted(texts.keys() - {moving}), len(texts) // 2))
            change |= {moving: None, (moving := f"first-{number}.md"): printer("first")["/first.md"]}
            texts = {name: text for name, text in (texts | change).items() if text}
            repository.commit(change)
            job = insist(lambda: collection.post(f"{connector.route}:sync"))
            # Half the kills fall in the sync, and the rest in the indexing, the run or the delivery after it.
            time.sleep(dice.uniform(0, 0.3) if number % 2 == 0 else dice.uniform(0.3, 3))
            server.kill()
            server.start()
            assert ended(collection, job)["status"] == "succeeded"
        assert collection.settle() == {"pending": 0, "processing": 0, "ready": len(texts) + 1, "failed": 0}
        files = files_of(collection)
        assert (files[f"/{moving}"]["id"], files[f"/{moving}"]["metadata"]) == (first["id"], {"mine": 1})
        for name, text in texts.items():
            assert files[f"/{name}"]["sha256"] == hashlib.sha256(text.encode()).hexdigest()

        def told():
            """What a receiver knows that applies each event once, in order."""
            known, events = {"/first.md"}, {event["id"]: event for event in receiver.events()}.values()
            assert len({event["research_id"] for event in events}) == len(events)
            for event in events:
                added, removed = {file["path"] for file in event["data"]["added"]}, set(event["data"]["removed"])
                assert added.isdisjoint(known)
                assert removed <= known
                known = known - removed | added
            return known

        until(lambda: told() == {f"/{name}" for name in texts}, what="the watch's news")


@pytest.mark.parametrize("kills", [pytest.param(2, marks=pytest.mark.slow), pytest.param(60, marks=pytest.mark.soak)])
def test_a_crash_during_a_replace_leaves_the_old_library_or_the_new_one_whole(tmp_path, kills):
    dice, versions = random.Random(kills), []
    with serving(tmp_path / "source") as api:
        fill(api)
        versions.append((library_of(api), export(api)))
        api.at("acme/logs").add({f"/{number}.md": f"Gauge {number} drifted." for number in range(5)})
        versions.append((library_of(api), export(api)))
    with ServerProcess(tmp_path / "target") as server:
        api, began = server.api, time.monotonic()
        restore(api, versions[0][1])
        duration = time.monotonic() - began
        for number in range(1, kills + 1):
            (old, _), (new, archive) = versions[(number + 1) % 2], versions[number % 2]
            task_id = ok(api.post("/api/admin/import?mode=replace", files={"file": ("a.zip", archive)}))["task_id"]
            time.sleep(dice.uniform(0, duration) ** 2 / duration / 2)
            server.kill()
            server.start()
            if number % 3 == 0:
                api.delete(f"/api/tasks/{task_id}")
            completed = api.task(task_id)["status"] == "completed"
            assert completed or number % 3 == 0
            assert library_of(api) == (new if completed else old)
            if not completed:
                restore(api, archive, "replace")
