"""Files, citations, keys and webhooks through the client."""

import hashlib

import pytest

import citewell
from citewell import Client, answer_parts, render_citations, verify_webhook
from citewell.shapes import Answer
from tests.client.clients import LOSE_REPLY, Gateway, client_of, new_name
from tests.waiting import until
from tests.webhooks.receiver import Receiver


def test_a_quote_is_exactly_the_slice_of_the_text_that_it_names(logs):
    stages = []
    run = logs.research("Why did checkout stall?").wait(on_progress=stages.append)
    source = next(part for part in answer_parts(run) if not isinstance(part, str))
    place = source.evidence.location
    assert logs.text(source.file_id)[place.char_start : place.char_end] == source.evidence.text
    assert "connection pool" in source.evidence.text
    assert stages[-1].stage == "synthesizing"
    assert len(stages) == len({stage.step for stage in stages})
    assert "[^1]: /checkout.md" in logs.run(run.id).export()


def test_citations_are_numbered_in_reading_order():
    def source(path, text, **place):
        evidence = {"kind": "text", "text": text, "location": {"char_start": 0, "char_end": 1, **place}}
        return {"file_id": "fil_1", "path": path, "score": 1, "is_cited": True, "evidence": evidence}

    answer = Answer(
        answer="B [[SRC:0002]], A [[SRC:0001]] (SRC:0009), B [[SRC:0002]].",
        sources={"[SRC:0001]": source("/a.pdf", "one\ntwo", page=2), "[SRC:0002]": source("/b.md", "bee")},
        **dict.fromkeys(["image_description", "usage", "report"]),
    )
    assert (
        render_citations(answer) == "B [1], A [2] (SRC:0009), B [1].\n\n[1] /b.md: “bee”\n[2] /a.pdf, page 2: “one two”"
    )


def test_the_kind_of_upload_follows_the_servers_limits(serve, tmp_path):
    api = serve({"CITEWELL_MAX_REQUEST_BYTES": 6000})
    large = tmp_path / "large é.txt"
    large.write_text("The disk filled up." + " " * 9000)
    texts = {f"/{number}.txt": f"Note {number}." + " " * (7000 if number == 2 else 1500) for number in range(5)}
    with Gateway(api) as gateway:
        collection = Client(gateway.url, api.key).collection("acme/logs").create()
        small = collection.upload(b"a,b\n1,2\n", '/t/"small".csv', metadata={"team": "ops"})
        assert (small.path, small.metadata) == ('/t/"small".csv', {"team": "ops"})
        assert not gateway.sent("POST", "/uploads")

        gateway.once(":finish", LOSE_REPLY)
        sent = collection.upload(large, metadata={"big": True})
        assert (sent.path, sent.metadata) == ("/large é.txt", {"big": True})
        assert sent.sha256 == hashlib.sha256(large.read_bytes()).hexdigest()

        assert [file.path for file in collection.add_texts(texts)] == list(texts)
        assert len(gateway.sent("POST", "files:batch")) == 2
        assert collection.wait().ready == 7
        assert {path: collection.text(path) for path in texts} == texts

        with large.open("wb") as file:
            file.truncate(201 * 2**20)
        with pytest.raises(citewell.TooLarge, match="Split it"):
            collection.upload(large)


def test_lists_go_on_past_the_first_page(gateway, staged, logs):
    real = staged._connection.pages
    staged._connection.pages = lambda *arguments, **query: real(*arguments, **query | {"size": 1})
    assert [file.path for file in staged.collection(logs.name).files()] == ["/checkout.md", "/images.md"]
    assert len(gateway.sent("GET", "cursor=")) >= 1


def test_a_file_is_found_by_its_whole_path_only(logs):
    assert logs.file("checkout.md").id == logs.file(logs.file("/checkout.md").id).id
    with pytest.raises(citewell.NotFound, match="has no file /check"):
        logs.file("/check")


def test_principals_reach_every_route_that_needs_them(api, client):
    name = new_name()
    secret = client.collection(name).create(access_control="principals")
    secret.add_texts([{"path": "/pay.md", "text": "Salaries rise in May.", "principals": ["hr"]}])
    secret.wait()
    reader = client_of(api.with_new_key("read", any_principal=True)).collection(name)
    assert reader.text("/pay.md", principals=["sales", "hr"]) == "Salaries rise in May."
    assert not list(reader.files(principals=["sales"]))
    secret.update_file("/pay.md", principals=["sales"])
    assert [found.path for found in reader.search("salaries", principals=["sales"]).results] == ["/pay.md"]


def test_a_keys_limits_are_set_and_lifted(api, client, logs):
    made = client.keys.create("bot", allowed_collections=["other/*"], rate_limit_per_minute=500)
    bot = client_of(api.using(made.key))
    assert not list(bot.collections())
    changed = client.keys.update(made.id, allowed_collections=None, rate_limit_per_minute=None)
    assert (changed.name, changed.rate_limit_per_minute) == ("bot", None)
    assert bot.collection(logs.name).info().files.ready == 2


def test_a_real_delivery_verifies_and_a_changed_one_does_not(client, logs):
    namespace, name = logs.name.split("/")
    with Receiver() as receiver:
        hook = client.webhooks.create(receiver.url, ["research.updated"], namespace=namespace, collection=name)
        run = logs.research("Why were photos missing?")
        until(lambda: receiver.events(research_id=run.id))
        client.webhooks.test(hook.id)
        client.webhooks.delete(hook.id)
    events = [event for got in receiver.requests for event in verify_webhook(hook.secret, got.body, got.headers)]
    assert run.id in [event.research_id for event in events]
    assert "webhook.test" in [event.type for event in events]
    got = receiver.requests[0]
    for body, headers in ((got.body + b" ", got.headers), (got.body, {})):
        with pytest.raises(citewell.Unauthorized):
            verify_webhook(hook.secret, body, headers)
