import os
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters

from tests.cli.documents import DISK, POOL, WHY
from tests.client.clients import tools_of
from tests.model_endpoint import Held
from tests.servers import ok
from tests.waiting import until


def test_the_official_client_calls_each_tool_and_sees_only_what_its_principal_may(api, connected):
    text = f"🛒 Report\n\n{POOL}"
    secret = api.collection(access_control="principals", description="Incidents")
    secret.add(
        [{"path": "/a.md", "text": text, "principals": ["ops"]}, {"path": "/b.md", "text": DISK, "principals": ["hr"]}]
    )
    name = secret.full_name
    key = api.new_key(
        "read", collection_scope="restricted", allowed_collections=[name], allowed_principals=["ops"], allow_recall=True
    )
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "citewell", "mcp", "--principal", "ops"],
        env=os.environ | {"CITEWELL_API_KEY": key["key"]},
    )

    async def session():
        async with Client(server) as client:
            called = set()

            async def call(tool, **arguments):
                called.add(tool)
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content
                return result.structured_content

            listed = await call("list_collections")
            assert listed["collections"] == [{"collection": name, "description": "Incidents", "ready_files": 1}]
            found = await call("search", collection=name, query=WHY)
            assert [passage["path"] for passage in found["results"]] == ["/a.md"]

            run = await call("research", collection=name, question=WHY)
            assert (run["status"], list(run["cited_sources"])) == ("succeeded", ["[SRC:0001]"])
            started = await call("research", collection=name, question=WHY, wait_seconds=0)
            assert (await call("read_run", collection=name, run_id=started["run_id"]))["answer"] == run["answer"]

            source = run["cited_sources"]["[SRC:0001]"]
            start = source["evidence"]["location"]["char_start"]
            part = await call("read_file", collection=name, file=source["file_id"], start=start, max_chars=8)
            assert (part["text"], part["next_start"]) == (source["evidence"]["text"][:8], start + 8)

            assert [file["path"] for file in (await call("list_files", collection=name))["files"]] == ["/a.md"]
            columns = [{"name": "what", "question": "What did the service exhaust?"}]
            table = await call("build_table", collection=name, columns=columns)
            [row] = table["rows"]["items"]
            assert row["cells"]["what"]["quotes"][0]["text"] == POOL
            groups = (await call("query_rows", collection=name, run_id=table["run_id"], group_by="what"))["rows"][
                "groups"
            ]
            assert [("connection pool" in group["value"], group["count"]) for group in groups] == [(True, 1)]
            assert "query_rows" in (await call("read_run", collection=name, run_id=table["run_id"]))["answer"]

            hidden = await client.call_tool("read_file", {"collection": name, "file": "/b.md"})
            assert hidden.is_error
            assert "has no file /b.md" in hidden.content[0].text
            no_table = await client.call_tool("query_table", {"collection": name, "file": "/a.md"})
            assert "has no table 1" in no_table.content[0].text
            assert called | {"query_table"} == {tool.name for tool in (await client.list_tools()).tools}

    anyio.run(session)


@pytest.mark.slow
def test_canceling_a_research_call_cancels_its_run(serve, endpoint):
    api, held = serve(endpoint.env()), Held()
    logs = api.collection({"/a.md": POOL})
    endpoint.script(held)

    async def session():
        async with Client(tools_of(api)) as client:
            async with anyio.create_task_group() as calls:
                calls.start_soon(client.call_tool, "research", {"collection": logs.full_name, "question": WHY})
                assert await anyio.to_thread.run_sync(held.reached.wait, 60)
                calls.cancel_scope.cancel()
            await anyio.to_thread.run_sync(until, lambda: ok(logs.get("/research?status=canceled"))["items"], 30)

    anyio.run(session)
