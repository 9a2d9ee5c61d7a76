import json
import re

from standardwebhooks import Webhook

from citewell.webhooks import slack
from tests.connectors.sources import Connected, Site
from tests.servers import ok
from tests.waiting import until
from tests.watches.watching import Watching, printer

LIVE = (
    "<!channel> <@U123> @here #general <https://evil.test|click> https://evil.test/x www.evil.test evil.com a@b.co &lt;"
)


def digest(added, removed=(), name="Printers", answer="2 files match.\n\n- More [[SRC:0001]]"):
    data = {"watch_id": "wch_1", "name": name, "answer": answer, "added": added, "removed": list(removed)}
    return json.loads(slack.message([{"type": "watch.changed", "namespace": "a", "collection": "b", "data": data}]))[
        "text"
    ]


def test_a_digest_names_the_watch_and_quotes_and_links_what_is_new(api, receiver):
    with Site({"/sitemap.txt": ""}) as site:
        collection = api.collection(printer("alpha"))
        watch = Watching(collection, receiver, "slack")
        site.pages = printer("beta") | {"/sitemap.txt": f"{site.origin}/beta.md"}
        Connected(collection, "web", f"{site.origin}/sitemap.txt", prefix="web", every_seconds=None)
    [request] = until(lambda: receiver.requests)
    message = Webhook(watch.webhook["secret"]).verify(request.body, request.headers)
    head, summary, link, quote = message["text"].split("\n")
    assert (head, summary[:14]) == (f"*Printers* in {collection.full_name}: 1 new", "2 files match.")
    assert link == f"• <{site.origin}/beta.md|/web/beta.md>"
    assert re.fullmatch(r"> .*printer beta jammed.*", quote)
    [delivery] = ok(api.get(f"/webhooks/{watch.webhook['id']}/deliveries"))["items"]
    assert len(delivery["event_ids"]) == 1


def test_each_event_is_one_message_and_they_come_a_second_apart(api, receiver, monkeypatch):
    monkeypatch.setattr(slack, "PAUSE_SECONDS", 0.1)
    collection = api.collection()
    scope = dict(zip(("namespace", "collection"), collection.full_name.split("/"), strict=True))
    hook = ok(api.post("/webhooks", json={"url": receiver.url, "events": ["file.updated"], "format": "slack"} | scope))
    receiver.replies = [(429, {"retry-after": "1"})]
    collection.add({"/a.md": "First.", "/b.md": "Second."})
    until(lambda: len(receiver.requests) == 7)
    texts = [json.loads(request.body)["text"] for request in receiver.requests[1:]]
    statuses = [text.rpartition(" ")[2] for text in texts if "/a.md" in text]
    assert statuses == ["pending", "processing", "ready"]
    times = [request.at for request in receiver.requests]
    assert times[1] - times[0] >= 1
    assert all(later - earlier >= 0.1 for earlier, later in zip(times, times[1:], strict=False))  # noqa: RUF007
    assert ok(api.post(f"/webhooks/{hook['id']}:test"))["status"] == "succeeded"
    assert "works" in json.loads(receiver.requests[-1].body)["text"]


def test_a_documents_words_mention_no_one_and_form_no_link():
    file = {"file_id": "fil_1", "path": "/<!here> @all|x>.md", "quote": f"{LIVE}\n• /forged.md"}
    text = digest([file, file | {"source_url": "javascript:alert(1)"}], [file["path"]], name="<!everyone>", answer=LIVE)
    assert "<" not in text
    assert not re.search(r"@\w|#[a-z]|://|evil\.\w|b\.co|\n• /forged", text)
    assert "&amp;lt;" in text
    linked = digest([file | {"source_url": "https://a.test/x?a=1&b=>|<!here>"}])
    assert re.findall(r"<[^<>]*>", linked) == [
        "<https://a.test/x?a=1&amp;b=%3E%7C%3C!here%3E|/&lt;!here&gt; @\u200ball|x&gt;.md>"
    ]


def test_a_long_digest_names_every_path_that_fits_before_it_quotes_any():
    def files(count):
        return [{"file_id": "fil_1", "path": f"/reports/{n}.md", "quote": "Word & word " * 120} for n in range(count)]

    text = digest(files(1000), ["/gone.md"])
    assert len(text) <= 40_000
    assert all(file["path"] in text for file in [*files(1000), {"path": "/gone.md"}])
    assert "/reports/0.md\n> Word &amp; word" in text
    text = digest(files(5000))
    assert len(text) <= 40_000
    assert text.count("•") + int(re.search(r"and ([\d,]+) more\.$", text)[1].replace(",", "")) == 5000
    assert "nothing new" in digest([])
