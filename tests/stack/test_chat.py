"""Chat, events and MCP through the gateway."""

import anyio
import pytest

from tests.api.test_chat import chat, client_of
from tests.api.test_events import events_until_the_end
from tests.api.test_mcp import called, connected
from tests.reports import REPORTS, WHY

pytestmark = pytest.mark.stack


@pytest.fixture(scope="module")
def reports(api):
    return api.collection(REPORTS)


def test_a_chat_is_answered_whole_and_its_run_has_events(reports):
    assert reports.full_name in [model.id for model in client_of(reports).models.list()]
    chunks = list(chat(reports, WHY, stream=True))
    assert "**Sources**" in "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    *_, delta, end = events_until_the_end(reports, chunks[-1].citewell)
    assert (delta["event"], end["data"]["data"]["status"]) == ("answer.delta", "succeeded")


def test_the_mcp_function_reaches_each_of_the_others(reports):
    async def session():
        async with connected(reports) as client:
            where = {"collection": reports.full_name}
            assert len((await called(client, "list_files", **where))["files"]) == len(REPORTS)
            assert (await called(client, "search", query=WHY, **where))["results"]
            run = await called(client, "research", question=WHY, **where)
            while run["status"] != "succeeded":
                run = await called(client, "read_run", run_id=run["run_id"], **where)
            assert run["cited_sources"]

    anyio.run(session)
