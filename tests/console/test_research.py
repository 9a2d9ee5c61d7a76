import csv
import io
import re

import pytest
from playwright.sync_api import expect

from tests.console.browser import page_of
from tests.model_endpoint import Failure, Held
from tests.reports import CHECKOUT, REPORTS, WHY
from tests.servers import cited, ok

HTML = "<img src=x onerror=alert(1)><b>bold"
CHAIN = "Which team made the change that led to Sunday deliveries being promised?"
POOLS = "Which incidents were caused by an exhausted connection pool?"


def first_cited(collection, console):
    return next(source for source in collection.run(console.run_id)["sources"].values() if source["is_cited"])


def test_from_sign_in_through_upload_to_the_exact_quote_after_emoji(server, open_console):
    text = "# Notes 🔥👩‍👩‍👧\r\n\r\nCafe\u0301 𝒳 🎉🎉🎉 opened.\r\n\r\n" + CHECKOUT
    console = open_console(server)
    console.button("New collection").click()
    console.field("Namespace").fill("journey")
    console.field("Name").fill("notes")
    console.confirm("Create")
    expect(console.get_by_text("journey/notes", exact=True).last).to_be_visible()
    console.add({"notes.md": text.encode(), "broken.pdf": b"%PDF-1.7 cut off"})

    collection = server.at("journey/notes")
    expect(console.row("notes.md")).to_contain_text("Ready")
    expect(console.row("broken.pdf")).to_contain_text("Failed")
    [failed] = ok(collection.get("/files?status=failed"))["items"]
    expect(console.row("broken.pdf")).to_contain_text(failed["error"]["message"])

    console.go("Ask")
    console.ask(WHY)
    console.citation.click()
    evidence = first_cited(collection, console)["evidence"]
    before, quote = console.highlight()
    assert (before, quote) == (text[: evidence["location"]["char_start"]], evidence["text"])
    assert "🎉" in before

    console.reload()
    expect(console.run).to_contain_text(WHY)
    expect(console.citation).to_be_visible()


@pytest.mark.slow
def test_a_long_text_is_shown_around_its_quote_and_more_comes_on_request(server, open_console):
    filler = "".join(f"Menu {day} 🍜:{' ' * 900}soup.\n\n" for day in range(30))
    text = f"{filler}{CHECKOUT}\n\n# Menus\n\n{filler}"
    collection = server.collection({"/long.md": text})
    console = open_console(server, page_of(collection, "ask"))
    console.ask(WHY)
    console.citation.click()
    start = first_cited(collection, console)["evidence"]["location"]["char_start"]
    assert console.highlight()[0] == text[start - 20_000 : start]

    console.button("Show earlier text").click()
    console.button("Show later text").click()
    assert "".join(console.locator(".document > :not(button)").all_text_contents()) == text
    expect(console.button("Show earlier text")).to_be_hidden()


def test_html_in_a_name_a_document_a_question_or_an_answer_stays_text(server, open_console):
    collection = server.collection({f"/{HTML}.txt": f"Checkout stalled because {HTML} exhausted the connection pool."})
    console = open_console(server, page_of(collection, "files"))
    expect(console.row(HTML)).to_be_visible()
    expect(console.locator("main img, main b")).to_have_count(0)
    console.go("Ask")
    console.ask(f"{WHY} <b>")
    expect(console.locator(".answer")).to_contain_text(f"because {HTML}")
    console.citation.click()
    assert HTML in console.highlight()[1]
    expect(console.locator("main img, main b")).to_have_count(0)


@pytest.mark.slow
def test_the_quote_of_a_deleted_file_is_still_shown(server, open_console):
    collection = server.collection(REPORTS)
    run = collection.research(WHY)
    source = run["sources"]["[SRC:0001]"]
    ok(collection.delete(f"/files/{source['file_id']}"))
    console = open_console(server, page_of(collection, "ask"))
    console.get_by_role("link", name=WHY).click()
    console.citation.click()
    expect(console.get_by_role("dialog")).to_contain_text("has been deleted")
    assert console.highlight()[1] == source["evidence"]["text"]


@pytest.mark.slow
def test_recall_has_a_list_with_coverage_and_a_csv_and_ultra_has_a_chain(incidents, open_console):
    console = open_console(incidents, page_of(incidents, "ask"))
    console.ask(POOLS, "Recall")
    matches = console.get_by_role("list", name="Matches").get_by_role("button")
    expect(matches.first).to_be_visible()
    run = incidents.run(console.run_id)
    expect(matches).to_have_text([path[1:] for path in cited(run)])
    expect(console.locator(".figures")).to_contain_text("{0} of {0}".format(ok(incidents.get())["files"]["ready"]))
    assert run["report"]["coverage"]["method"] in ("similarity", "read")
    expect(console.locator(".figures")).to_contain_text("May miss files")
    uncertain = console.get_by_role("list", name="Uncertain files").get_by_role("listitem")
    expect(uncertain).to_have_count(run["report"]["coverage"]["files_uncertain"])
    rows = csv.DictReader(io.StringIO(console.downloaded("Download CSV").decode("utf-8-sig")))
    assert [row["path"] for row in rows if row["is_cited"] == "true"] == cited(run)

    console.ask('Which files mention "Almanac"?', "Recall")
    expect(console.locator(".figures dd")).to_contain_text(["Exact words", "Complete"])

    console.ask(CHAIN, "Ultra")
    links = console.get_by_role("list", name="Trail").get_by_role("listitem")
    expect(links.nth(1)).to_be_visible()
    expect(links).to_contain_text([step["query"] for step in incidents.run(console.run_id)["report"]["steps"]])
    links.get_by_role("button", name="almanac").last.click()
    assert "CHG-7412" in console.highlight()[1]


@pytest.mark.slow
def test_a_run_shows_its_stage_can_be_canceled_and_shows_a_failure_or_a_warning(serve, endpoint, open_console):
    collection = serve(endpoint.env() | {"CITEWELL_BUDGET_DEEP_SECONDS": 0.001}).collection(REPORTS)
    endpoint.default = held = Held()
    console = open_console(collection, page_of(collection, "ask"))
    console.ask(WHY)
    assert held.reached.wait(30)
    expect(console.locator("[aria-current=step]")).to_have_text("Writing")
    expect(console.get_by_role("status")).to_have_text("Synthesizing answer")
    console.button("Cancel").click()
    expect(console.run).to_contain_text("Canceled.")
    assert collection.run(console.run_id)["status"] == "canceled"

    console.ask("Why did the printer stop?", "Ultra")
    expect(console.run.get_by_role("alert")).to_be_visible()
    expect(console.run.get_by_role("alert")).to_contain_text(collection.run(console.run_id)["error"]["message"])

    pool = "Checkout stalled because the service exhausted its `database` connection pool. [[SRC:0001]]"
    endpoint.default = f"## Cause\n\n- {pool.replace('stalled', '**stalled**')}"
    console.ask(f"{WHY} Say why.")
    expect(console.locator(".answer li strong")).to_have_text("stalled")
    expect(console.locator(".answer")).not_to_contain_text(re.compile("[*`#]"))

    endpoint.default = Failure(401)
    console.ask(WHY)
    expect(console.locator(".answer")).to_be_visible()
    warnings = collection.run(console.run_id)["report"]["warnings"]
    assert warnings
    expect(console.run.locator(".notice.warn")).to_have_text(warnings)


@pytest.mark.slow
def test_a_keyboard_alone_gets_to_the_quote_and_back(incidents, open_console):
    console = open_console(incidents, signed_in=False)
    console.goto(f"{incidents.url}/console/{page_of(incidents, 'ask')}")
    for label, text in [("API key", incidents.key), ("Question", WHY)]:
        expect(console.field(label)).to_be_focused()
        console.keyboard.insert_text(text)
        console.keyboard.press("Enter")
    expect(console.get_by_role("status")).to_have_text("The answer is ready.")
    for _past_the_mode_the_button_and_the_options in range(4):
        console.keyboard.press("Tab")
    citation = console.run.locator(".cite").first
    expect(citation).to_be_focused()
    console.keyboard.press("Enter")
    assert console.highlight()[1] == first_cited(incidents, console)["evidence"]["text"]
    expect(console.get_by_role("region", name="Text")).to_be_focused()
    console.keyboard.press("Escape")
    expect(console.get_by_role("dialog")).to_be_hidden()
    expect(citation).to_be_focused()
