"""The async client, and a run's events in both clients."""

import asyncio
import copy
import inspect
import threading

import pytest

from citewell import AsyncClient, Client, NotFound, Unavailable, render_citations
from citewell.client.asynchronous import AsyncReply, AsyncResult
from citewell.client.research import Reply, Result
from tests.client.clients import async_client_of, client_of, new_name
from tests.model_endpoint import Held
from tests.reports import CHECKOUT, DISK, WHY
from tests.servers import ok
from tests.waiting import until


def parts_of(client):
    """The client, and each thing with methods that it leads to."""
    collection = client.collection("a/b")
    held = [part for owner in (client, collection) for name, part in vars(owner).items() if name[0] != "_"]
    return [client, collection, collection.run("rsr_1"), *(part for part in held if not isinstance(part, str))]


def methods_of(kind):
    found = inspect.getmembers(kind, inspect.isfunction)
    return {name: list(inspect.signature(method).parameters) for name, method in found if name[0] != "_"}


def test_the_async_client_has_every_method_with_the_same_arguments():
    kinds = [list(map(type, parts_of(client))) for client in (Client(), AsyncClient())]
    for blocking, twin in [*zip(*kinds, strict=True), (Result, AsyncResult), (Reply, AsyncReply)]:
        assert methods_of(twin) == methods_of(blocking), "add it in client/asynchronous.py"


def test_from_an_upload_to_a_follow_up_without_blocking(api, tmp_path):
    (tmp_path / "disk.md").write_text(DISK)

    async def session():
        async with async_client_of(api) as client:
            logs = await client.collection(new_name()).create()
            await asyncio.gather(logs.add_texts({"/a.md": CHECKOUT}), logs.upload(tmp_path / "disk.md"))
            assert (await logs.wait()).ready == len([file async for file in logs.files()]) == 2
            stages, research = [], await logs.research(WHY)
            run, reply = await asyncio.gather(research.wait(on_progress=stages.append), logs.answer(WHY))
            assert [stage.step for stage in stages] == [1, 2, 3]
            assert render_citations(run) == render_citations(reply)
            assert run == copy.deepcopy(run) == await research.get()
            assert WHY in await run.export()
            deltas = [event.data["text"] async for event in research.events() if event.type == "answer.delta"]
            assert "".join(deltas) == run.answer
            assert (await run.follow_up("How long did it last?")).request["history"][0]["query"] == WHY
            assert (await reply.follow_up("How long did it last?")).answer
            with pytest.raises(NotFound):
                await logs.text("/missing.md")

    asyncio.run(session())


def test_many_waits_need_no_thread_and_a_canceled_answer_stops_its_run(serve, endpoint):
    api = serve(endpoint.env())
    name = api.collection({"/a.md": CHECKOUT}).full_name
    endpoint.script(first := Held(), second := Held())

    async def session():
        async with async_client_of(api) as client:
            answer = asyncio.create_task(client.collection(name).answer(WHY))
            await asyncio.to_thread(first.reached.wait, 30)
            answer.cancel()
            await asyncio.to_thread(until, lambda: not ok(api.get("/api/instance/status"))["active_query_count"], 15)

            research, threads = await client.collection(name).research(WHY), []
            with pytest.raises(Unavailable, match="did not end within"):
                await research.wait(0.1)
            waits = [research.wait(on_progress=lambda _: threads.append(threading.get_ident())) for _ in range(20)]
            second.release()
            assert {run.status for run in await asyncio.gather(*waits)} == {"succeeded"}
            assert set(threads) == {threading.get_ident()}

    asyncio.run(session())


def test_waiting_reads_the_events_and_polls_only_when_they_fail(logs, staged, gateway):
    research = staged.collection(logs.name).research(WHY)
    answer = research.wait().answer
    assert len(gateway.sent("GET", research.id)) == len(gateway.sent("GET", "/events")) + 1
    for broken in [(404, {}, b""), (502, {}, b""), (200, {}, b"<p>Sign in</p>")]:
        gateway.interfere = lambda request, broken=broken: broken if "/events" in request.path else None
        assert staged.collection(logs.name).research(WHY).wait(60).answer == answer


def test_events_go_on_after_a_break_with_none_lost_or_repeated(api, logs, staged, gateway):
    run = logs.research(WHY).wait()
    whole = list(client_of(api).collection(logs.name).run(run.id).events())
    text = api.at(logs.name).get(f"/research/{run.id}/events").content
    gateway.once("/events", (200, {}, text[: len(text) // 2]), (503, {}, b""))
    assert list(staged.collection(logs.name).run(run.id).events()) == whole
    assert int(gateway.sent("GET", "/events")[-1].headers["last-event-id"]) > 0
