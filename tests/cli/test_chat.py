"""Follow-ups from the command line, the client and MCP."""

import io

import anyio
import pytest
from mcp import Client

from tests.api.test_follow_ups import FILES, FIXED, STALL
from tests.client.clients import client_of, tools_of
from tests.servers import cited, ok


@pytest.fixture(scope="module")
def files(api):
    return api.collection(FILES)


def test_follow_continues_a_run_with_its_options_unless_others_are_given(citewell, connected, files):
    condition = '{"field": "path", "op": "ne", "value": "/holidays.md"}'
    first = citewell("research", files.full_name, STALL, "--mode", "ultra", "--filter", condition, "--json").json
    second = citewell("research", files.full_name, FIXED, "--follow", first["id"], "--json").json
    assert cited(second) == ["/checkout.md"]
    assert (second["mode"], second["request"]["filter"]) == ("ultra", first["request"]["filter"])
    third = citewell("research", files.full_name, "Who led?", "--follow", second["id"], "--mode", "standard", "--json")
    assert [turn["query"] for turn in third.json["request"]["history"]] == [STALL, FIXED]
    assert (third.json["mode"], cited(third.json)) == ("standard", ["/checkout.md"])
    assert "rsr_none" in citewell("research", files.full_name, FIXED, "--follow", "rsr_none").err


def test_chat_carries_the_turns_until_told_to_start_afresh(citewell, connected, files, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{STALL}\n\n{FIXED}\n/new\nWho led the response?\n"))
    result = citewell("chat", files.full_name)
    assert (result.code, result.err) == (0, "")
    assert "raised the pool to 200" in result.out
    newest = [files.run(run["id"])["request"] for run in ok(files.get("/research?limit=3"))["items"]]
    assert [len(request.get("history", ())) for request in newest] == [0, 1, 0]


@pytest.mark.slow
def test_chat_over_a_folder_needs_no_server(citewell, write, monkeypatch):
    write({f"notes{path}": text for path, text in FILES.items()})
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{STALL}\n{FIXED}\n"))
    result = citewell("chat", "notes")
    assert "raised the pool to 200" in result.out
    assert "notes/checkout.md" in result.out
    assert "photos" not in result.out


@pytest.mark.parametrize("ask", [lambda logs: logs.answer(STALL), lambda logs: logs.research(STALL).wait()])
def test_a_clients_result_can_be_followed_up(api, files, ask):
    with client_of(api) as client:
        last = ask(client.collection(files.full_name)).follow_up(FIXED).follow_up("Who led the response?")
    assert (last.report.short_answer.text, cited(last.model_dump())) == ("Mina", ["/checkout.md"])


def test_the_research_tool_takes_history(api, files):
    async def session():
        async with Client(tools_of(api)) as client:
            arguments = {"collection": files.full_name, "question": FIXED, "history": [{"query": STALL}]}
            return (await client.call_tool("research", arguments)).structured_content

    assert {source["path"] for source in anyio.run(session)["cited_sources"].values()} == {"/checkout.md"}
