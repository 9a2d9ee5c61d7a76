"""MCP over HTTP, through the official client."""

from contextlib import asynccontextmanager

import anyio
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.api.test_chat import chat
from tests.model_endpoint import Held
from tests.reports import BY_AIR, CHECKOUT, DISK, ORDERS, WHY
from tests.servers import ok, refused
from tests.waiting import until

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
ACCEPT = {"Accept": "application/json, text/event-stream"}


@asynccontextmanager
async def connected(api, principals=None, **options):
    headers = {"Authorization": f"Bearer {api.key}"} | ({"Host": api.host} if api.host else {})
    headers |= {"Citewell-Principals": principals} if principals else {}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(f"{api.url}/mcp", http_client=http), **options) as client,
    ):
        yield client


async def called(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


@pytest.fixture(scope="module")
def secret(api):
    collection = api.collection(access_control="principals")
    collection.add(
        [
            {"path": "/a.md", "text": CHECKOUT, "principals": ["ops"]},
            {"path": "/b.md", "text": DISK, "principals": ["hr"]},
        ]
    )
    return collection


@pytest.mark.parametrize("handshake", ["auto", "legacy"])
def test_the_tools_see_only_what_the_key_and_the_header_allow(secret, handshake):
    name = secret.full_name
    reader = secret.with_new_key(allowed_collections=[name], allowed_principals=["ops", "hr"])

    async def session():
        async with connected(reader, mode=handshake) as client:
            assert len((await called(client, "list_files", collection=name))["files"]) == 2
            run = await called(client, "research", collection=name, question=WHY)
            while run["status"] != "succeeded":
                run = await called(client, "read_run", collection=name, run_id=run["run_id"])
            assert [source["path"] for source in run["cited_sources"].values()][:1] == ["/a.md"]
        async with connected(reader, "hr", mode=handshake) as client:
            listed = (await called(client, "list_collections"))["collections"]
            assert [(one["collection"], one["ready_files"]) for one in listed] == [(name, 1)]
            found = await called(client, "search", collection=name, query=WHY)
            assert {passage["path"] for passage in found["results"]} == {"/b.md"}
            assert (await called(client, "read_file", collection=name, file="/b.md"))["text"] == DISK
            for tool, arguments in [
                ("read_file", {"file": "/a.md"}),
                ("read_run", {"run_id": run["run_id"]}),
                ("research", {"question": WHY, "mode": "recall"}),
                ("list_files", {"collection": "default/default"}),
            ]:
                assert (await client.call_tool(tool, {"collection": name} | arguments)).is_error

    anyio.run(session)


def test_a_call_is_one_request_to_the_keys_limit_and_usage(secret):
    key = secret.new_key(allowed_principals=["ops"], rate_limit_per_minute=1)
    asker = secret.root.using(key["key"])
    params = {"name": "research", "arguments": {"collection": secret.full_name, "question": WHY}}
    assert (
        '"succeeded"' in asker.post("/mcp", json=LIST | {"method": "tools/call", "params": params}, headers=ACCEPT).text
    )
    stats = ok(secret.root.get(f"/api/admin/api-keys/{key['id']}/stats"))
    assert (stats["total_requests"], stats["credits"]) == (1, 1)
    refused(asker.post("/mcp", json=LIST, headers=ACCEPT), 429)


def test_mcp_and_chat_ask_in_auto_mode_and_tell_unable_from_not_found(api):
    orders = api.collection()
    ok(orders.upload("/orders.csv", ORDERS.encode()))
    orders.settle()

    async def research(question):
        async with connected(api) as client:
            return await called(client, "research", collection=orders.full_name, question=question)

    for question, outcome in {BY_AIR: "unable", "Who painted the Mona Lisa?": "not_found"}.items():
        told, reply = anyio.run(research, question), chat(orders, question)
        assert told["outcome"] == reply.citewell["report"]["outcome"] == outcome
        assert orders.run(told["run_id"])["request"]["mode"] == reply.citewell["request"]["mode"] == "auto"
        assert ("do not answer" in reply.choices[0].message.content) == (outcome == "not_found")


def test_what_is_refused_before_any_tool(api):
    refused(api.using(None).post("/mcp", json=LIST, headers=ACCEPT), 401)
    refused(api.with_new_key().post("/mcp", json=LIST, headers=ACCEPT | {"Citewell-Principals": "ops"}), 403)
    refused(api.post("/mcp", json=LIST, headers=ACCEPT | {"Origin": "https://other.example.com"}), 403)
    refused(api.get("/mcp", headers=ACCEPT), 405)
    assert api.post("/mcp", content=b"{", headers=ACCEPT | {"Content-Type": "application/json"}).status_code == 400


@pytest.mark.parametrize("handshake", ["auto", pytest.param("legacy", marks=pytest.mark.slow)])
def test_progress_is_streamed_and_a_caller_who_leaves_cancels_the_run(serve, endpoint, handshake):
    logs = serve(endpoint.env()).collection({"/a.md": CHECKOUT})
    endpoint.script(Held())

    async def session():
        async with connected(logs, mode=handshake) as client:
            with anyio.CancelScope() as call:

                async def on_progress(*_):
                    call.cancel()

                arguments = {"collection": logs.full_name, "question": WHY}
                await client.call_tool("research", arguments, progress_callback=on_progress)

    anyio.run(session)
    until(lambda: ok(logs.get("/research?status=canceled"))["items"], 15)
