"""An answer says how far it can be trusted."""

import re

import pytest
from playwright.sync_api import expect

from tests.console.browser import PHONE, page_of
from tests.model_endpoint import Held
from tests.reports import BY_AIR, CHECKOUT, DISK, ORDERS, REPORTS, WHY
from tests.servers import ok

pytestmark = pytest.mark.slow


def test_a_narrowed_run_says_so_and_its_principals_are_no_uploads_audience(server, open_console):
    collection = server.collection(access_control="principals")
    collection.add(REPORTS, principals=["staff"])
    narrowing = {"field": "path", "op": "prefix", "value": "/incidents"}
    run = collection.research(WHY, filter=narrowing, principals=["staff", "user:ana"])
    console = open_console(server, page_of(collection, f"ask/{run['id']}"))
    expect(console.locator(".scope dd")).to_contain_text(["path starts with “/incidents”", "staff, user:ana"])

    console.field("Principals").fill("board")
    console.go("Files")
    expect(console.field("Who may see new files")).to_have_value("")
    console.add({"new.md": b"A note."})
    expect(console.locator("main").get_by_role("alert")).to_contain_text("Say who may see new files")
    assert len(ok(collection.get("/files"))["items"]) == len(REPORTS)


def test_a_follow_up_carries_the_thread_and_its_narrowing_by_keyboard(server, open_console):
    collection, questions = server.collection(REPORTS), [WHY, "How long did it last?", "Who raised it?"]
    narrowing = {"field": "path", "op": "prefix", "value": "/incidents"}
    first = collection.research(WHY, filter=narrowing)
    console = open_console(server, page_of(collection, f"ask/{first['id']}"))
    for question in questions[1:]:
        console.field("Follow-up").fill(question)
        console.keyboard.press("Enter")
        expect(console.run.get_by_role("heading", name=question)).to_be_focused()
        expect(console.button("Follow up")).to_be_visible()
    request = collection.run(console.run_id)["request"]
    assert (request["filter"], [turn["query"] for turn in request["history"]]) == (narrowing, questions[:2])
    assert request["history"][0]["file_ids"] == [first["sources"]["[SRC:0001]"]["file_id"]]
    console.reload()
    expect(console.get_by_role("list", name="Earlier questions").locator("summary")).to_have_text(questions[:2])


def test_a_double_click_starts_one_run_and_the_list_sees_it_end(server, open_console):
    collection = server.collection(REPORTS)
    console = open_console(server, page_of(collection, "ask"))
    console.field("Question").fill(WHY)
    # The second click comes once the first has been answered, when the button takes clicks again.
    for _ in range(2):
        with console.expect_response(lambda response: response.request.method == "POST"):
            console.button("Ask").click()
        expect(console.button("Ask")).to_be_enabled()
    expect(console.citation).to_be_visible()
    expect(console.locator(".runs li")).to_have_count(1)
    expect(console.locator(".runs .badge")).to_have_count(0)
    assert len(ok(collection.get("/research"))["items"]) == 1


def test_a_file_is_asked_about_before_its_vectors_are_in_and_the_answer_says_so(serve, endpoint, open_console):
    collection = serve(endpoint.env("embedding")).collection(access_control="principals")
    endpoint.embeddings = held = Held()
    files = [{"path": f"/{n}.md", "text": text, "principals": ["staff"]} for n, text in enumerate([CHECKOUT, DISK])]
    ok(collection.post("/files:batch", json={"files": files}))
    console = open_console(collection.with_new_key(allowed_principals=["staff"]), page_of(collection, "files"))
    expect(console.locator("tbody .badge")).to_have_text(["Searchable"] * 2)
    console.go("Ask")
    expect(console.locator("main header").first).to_contain_text("2 still being read")
    console.ask(WHY)
    expect(console.run.locator(".notice.warn")).to_contain_text("their vectors are not in yet: 2")
    console.citation.click()
    assert console.highlight()[1] in CHECKOUT

    held.release()
    expect(console.locator("main header").first).not_to_contain_text("being read")


def test_an_answer_leads_with_the_fact_and_not_found_names_what_no_file_has(server, open_console):
    collection = server.collection({"/pump.md": "# XR-200 pump\n\nThe XR-200 has a warranty of 36 months."})
    console = open_console(server, page_of(collection, "ask"))
    console.ask("How long is the warranty of the XR-200?")
    expect(console.locator(".lead .short")).to_contain_text("36 months")
    confidence = collection.run(console.run_id)["report"]["confidence"]
    expect(console.locator(".lead .badge")).to_contain_text(f"High confidence, {confidence:.0%}")
    console.locator(".lead .cite").click()
    assert "36 months" in console.highlight()[1]

    console.ask("How long is the warranty of the XR-300?")
    expect(console.locator(".lead .short")).to_have_text("Not found")
    expect(console.locator(".lead .term")).to_have_text(["XR-300"])
    console.get_by_role("list", name="Closest passages").get_by_role("button").click()
    assert "XR-200" in console.highlight()[1]


def test_a_follow_up_is_asked_as_the_principals_on_the_page_without_what_others_were_told(server, open_console):
    collection = server.collection(access_control="principals")
    collection.add({"/checkout.md": CHECKOUT}, principals=["board"])
    collection.add({"/disk.md": DISK}, principals=["staff"])
    first = collection.research(WHY, principals=["board"])
    console = open_console(server, page_of(collection, f"ask/{first['id']}"))
    expect(console.field("Principals")).to_have_value("board")
    console.field("Principals").fill("staff")
    console.field("Follow-up").fill("How long did it last?")
    console.keyboard.press("Enter")
    expect(console.locator(".scope")).to_contain_text("staff")
    run = collection.wait(console.run_id)
    assert (run["request"]["principals"], run["request"]["history"]) == (["staff"], [{"query": WHY}])
    assert "/checkout.md" not in str(run["sources"])


def test_a_thread_outlives_a_canceled_follow_up_and_its_earlier_citations_open(serve, endpoint, open_console):
    collection = serve(endpoint.env()).collection(REPORTS)
    first = collection.research(WHY)
    console = open_console(collection, page_of(collection, f"ask/{first['id']}"))
    usual, endpoint.default = endpoint.default, (held := Held())
    console.field("Follow-up").fill("How long did it last?")
    console.keyboard.press("Enter")
    assert held.reached.wait(30)
    console.button("Cancel").click()
    expect(console.field("Follow-up")).to_have_value("How long did it last?")
    endpoint.default = usual
    console.field("Follow-up").fill("Who raised it?")
    console.keyboard.press("Enter")
    expect(console.button("Download JSON")).to_be_visible()
    assert [turn["query"] for turn in collection.run(console.run_id)["request"]["history"]] == [WHY]

    console.reload()
    console.locator(".thread summary").first.click()
    console.locator(".thread .answer button").first.click()
    assert console.highlight()[1] in [source["evidence"]["text"] for source in first["sources"].values()]
    ok(collection.delete(f"/research/{first['id']}"))
    console.reload()
    console.locator(".thread summary").first.click()
    expect(console.locator(".thread")).to_contain_text("Its sources cannot be shown")


def test_a_run_is_followed_by_its_events_or_else_by_polling_and_auto_is_the_default(incidents, open_console):
    console = open_console(incidents, page_of(incidents, "ask"))
    for question in (WHY, "Why did the build fail?"):
        console.field("Question").fill(question)
        with console.expect_response("**/events?*") as events:
            console.button("Ask").click()
        expect(console.button("Download JSON")).to_be_visible()
        assert events.value.status == (200 if question == WHY else 502)
        assert incidents.run(console.run_id)["request"]["mode"] == "auto"
        console.route("**/events?*", lambda route: route.fulfill(status=502, body=""))


def test_yes_or_no_leads_and_unable_is_not_shown_as_not_found(server, open_console):
    collection = server.collection(REPORTS)
    run = collection.research(WHY)
    cause = "The amounts are in two currencies. Ask for one of them."
    uncited = {name: source | {"is_cited": False} for name, source in run["sources"].items()}
    settled = run | {"answer": "No [[SRC:0001]]\n\nIt says so.", "report": run["report"] | {"yes_no": False}}
    unable = run | {
        "mode": "recall",
        "answer": cause,
        "sources": uncited,
        "report": run["report"] | {"outcome": "unable"},
    }
    console = open_console(server)
    console.route(f"**/research/{run['id']}", lambda route: route.fulfill(json=settled))
    console.goto(f"{server.url}/console/{page_of(collection, 'ask/' + run['id'])}")
    expect(console.locator(".lead .short")).to_have_text("No1")
    expect(console.locator(".answer")).to_have_text("It says so.")
    console.route(f"**/research/{run['id']}", lambda route: route.fulfill(json=unable))
    console.reload()
    expect(console.locator(".lead .short")).to_have_text("Could not work it out")
    expect(console.run).to_contain_text(cause)
    expect(console.run).not_to_contain_text(re.compile("not found|do not answer", re.IGNORECASE))


def test_files_are_named_the_hint_has_room_and_back_closes_a_file_on_a_phone(server, open_console):
    collection = server.collection()
    files = collection.add({"/checkout.md": CHECKOUT, "/disk.md": DISK})
    ids = [*(file["id"] for file in files.values()), "fil_gone"]
    run = collection.research(WHY, filter={"field": "file_id", "op": "in", "value": ids})
    console = open_console(server, page_of(collection, f"ask/{run['id']}"))
    expect(console.locator(".scope dd").first).to_have_text("the file is one of “checkout.md”, “disk.md” and 1 other")
    console.citation.click()
    console.highlight()
    hint, composer = (console.locator(part).first.bounding_box() for part in ("#mode-hint", ".composer"))
    assert hint["width"] > 0.9 * composer["width"]

    console = open_console(server, page_of(collection, "files"), viewport=PHONE)
    console.goto(f"{server.url}/console/{page_of(collection, 'ask/' + run['id'])}")
    for leave in (console.go_back, console.button("Close").click):
        console.citation.click()
        console.highlight()
        leave()
        expect(console.locator(".viewer")).to_be_hidden()
        console.wait_for_function("() => !history.state")
        assert console.run_id == run["id"]
    console.go_back()
    expect(console.get_by_role("heading", name="Files", level=1)).to_be_visible()


def test_a_sum_leads_with_its_value_and_one_that_cannot_be_made_says_why(server, open_console):
    collection = server.collection()
    ok(collection.upload("/orders.csv", ORDERS.encode()))
    collection.settle()
    console = open_console(server, page_of(collection, "ask"))
    console.ask("What is the total amount in the North region?", "Auto")
    expect(console.locator(".lead .short")).to_contain_text("60")
    console.ask(BY_AIR, "Auto")
    expect(console.locator(".lead .short")).to_have_text("Could not work it out")
    expect(console.locator(".answer")).to_contain_text("air")


def test_each_sentence_of_a_models_answer_shows_its_status(serve, endpoint, open_console):
    collection = serve(endpoint.env()).collection(REPORTS)
    endpoint.default = lambda r: f"The database connection pool was exhausted {r.marker_of('pool')}. Penguins agree."
    console = open_console(collection, page_of(collection, f"ask/{collection.research(WHY)['id']}"))
    expect(console.locator(".claims summary")).to_contain_text("1 of 2")
    expect(console.locator(".claims .badge")).to_have_text(["Supported", "Not verified"])
    console.locator(".claims .cite").first.click()
    assert console.highlight()[1] in CHECKOUT
