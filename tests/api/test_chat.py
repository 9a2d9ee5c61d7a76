"""Collections as models, through OpenAI's own client."""

import json

import openai
import pytest
from markdown_it import MarkdownIt

from citewell import shapes
from citewell.api import waiting
from citewell.api.chat.chores import chore_reply
from citewell.api.chat.content import pieces_of, read_back
from citewell.api.chat.messages import ChatRequest
from tests.model_endpoint import Held
from tests.reports import CHECKOUT, DISK, REPORTS, WHY
from tests.servers import cited, ok
from tests.streams import events_in, opened
from tests.waiting import until


def client_of(api, **headers):
    headers |= {"Host": api.host} if api.host else {}
    http = openai.DefaultHttpxClient(trust_env=False)
    return openai.OpenAI(base_url=f"{api.url}/v1", api_key=api.key, default_headers=headers, http_client=http)


def said(*texts):
    return [{"role": ("user", "assistant")[number % 2], "content": text} for number, text in enumerate(texts)]


def chat(collection, *texts, headers=None, **options):
    create = client_of(collection, **headers or {}).chat.completions.create
    return create(**{"model": collection.full_name, "messages": said(*texts)} | options)


def stats_of(api, key):
    return ok(api.root.get(f"/api/admin/api-keys/{key['id']}/stats"))


@pytest.fixture(scope="module")
def reports(api):
    return api.collection(REPORTS)


def test_a_collection_is_a_model_that_answers_whole_or_streamed_and_is_billed_once(reports):
    key = reports.new_key(allowed_collections=[reports.full_name])
    reader = reports.using(key["key"])
    models = client_of(reader).models
    assert [model.id for model in models.list()] == [models.retrieve(reports.full_name).id] == [reports.full_name]

    whole = chat(reader, WHY, temperature=0.2, max_tokens=5, tools=[], user="ana")
    content, run = whole.choices[0].message.content, whole.citewell
    assert run == reader.run(run["id"])
    source = next(source for source in run["sources"].values() if source["is_cited"])
    assert f"[1] **{source['path']}**" in content
    assert " ".join(source["evidence"]["text"].split()) in content.partition("**Sources**")[2]
    assert "SRC" not in content

    *chunks, usage = chat(reader, WHY, stream=True, stream_options={"include_usage": True})
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == content
    assert (chunks[-1].choices[0].finish_reason, chunks[-1].citewell["answer"]) == ("stop", run["answer"])
    assert (usage.choices, usage.usage.total_tokens) == ([], 0)
    stats = stats_of(reports, key)
    assert stats["credits"] == 2 * run["usage"]["credits"]


def test_earlier_messages_are_history_with_the_files_that_they_cited(reports):
    first = chat(reports, WHY)
    parts = [{"type": "text", "text": "How long did it last?"}]
    messages = [{"role": "system", "content": "Be brief."}, *said(WHY, first.choices[0].message.content, parts)]
    request = chat(reports, messages=messages).citewell["request"]
    [turn] = request["history"]
    files = [source["file_id"] for source in first.citewell["sources"].values() if source["is_cited"]]
    assert (request["query"], turn["query"], set(turn["file_ids"])) == (parts[0]["text"], WHY, set(files))
    assert "[1]" not in turn["answer"]
    long = chat(reports, *["What failed?", "Checkout."] * 40, WHY).citewell["request"]
    assert len(long["history"]) == shapes.MAX_TURNS


def test_principals_come_from_the_header_or_else_the_key(api, reports):
    secret = api.collection(access_control="principals")
    secret.add({"/a.md": CHECKOUT}, principals=["board"])
    secret.add({"/b.md": DISK}, principals=["staff"])
    both = secret.with_new_key(allowed_principals=["staff", "board"])
    told = chat(both, WHY)
    assert cited(told.citewell) == ["/a.md"]
    as_staff = chat(both, WHY, told.choices[0].message.content, WHY, headers={"Citewell-Principals": "staff"})
    assert "/a.md" not in as_staff.to_json()
    assert as_staff.citewell["request"]["history"] == [{"query": WHY}]
    with pytest.raises(openai.PermissionDeniedError):
        chat(both, WHY, headers={"Citewell-Principals": "staff, chair"})
    for asker, options in [
        (secret, {}),
        (both, {"headers": {"Citewell-Principals": ""}}),
        (both, {"extra_body": {"citewell": {"principals": ["chair"]}}}),
    ]:
        with pytest.raises(openai.BadRequestError, match="header"):
            chat(asker, WHY, **options)
    assert chat(reports, WHY, headers={"Citewell-Principals": "staff"}).citewell["status"] == "succeeded"
    assert secret.full_name not in [one.id for one in client_of(api.with_new_key(allowed_principals=[])).models.list()]


def test_refusals_are_openais(api, reports):
    elsewhere = reports.with_new_key(allowed_collections=["other/*"])
    image = [{"type": "text", "text": WHY}, {"type": "file", "file": {}}]
    for kind, code, asker, options in [
        (openai.AuthenticationError, "invalid_api_key", reports.using("cw_wrong"), {}),
        (openai.NotFoundError, "model_not_found", reports, {"model": "gpt-4o"}),
        (openai.NotFoundError, "model_not_found", elsewhere, {}),
        (openai.BadRequestError, "invalid_request", reports, {"messages": []}),
        (openai.BadRequestError, "invalid_request", reports, {"messages": said(" ")}),
        (openai.BadRequestError, "invalid_request", reports, {"messages": said(image)}),
        (openai.BadRequestError, "invalid_request", reports, {"extra_body": {"citewell": {"mode": "fast"}}}),
        (openai.BadRequestError, "context_length_exceeded", reports, {"messages": said("why " * 3000)}),
        (
            openai.PermissionDeniedError,
            "forbidden",
            reports.with_new_key(),
            {"extra_body": {"citewell": {"mode": "recall"}}},
        ),
        (openai.ConflictError, "collection_empty", api.collection(), {"stream": True}),
    ]:
        with pytest.raises(kind) as refusal:
            chat(asker, WHY, **options)
        assert (refusal.value.code, refusal.value.type.endswith("_error")) == (code, True)
    limited = client_of(reports.with_new_key(rate_limit_per_minute=1)).with_options(max_retries=0)
    limited.models.list()
    with pytest.raises(openai.RateLimitError):
        limited.chat.completions.create(model=reports.full_name, messages=said(WHY))


def test_a_stream_is_kept_alive_and_leaving_it_cancels_the_run(serve, endpoint, monkeypatch):
    monkeypatch.setattr(waiting, "_SILENT_SECONDS", 0.05)
    collection = serve(endpoint.env()).collection(REPORTS)
    endpoint.default = held = Held()
    body = {"model": collection.full_name, "messages": said(WHY), "stream": True}
    with opened(collection.root, "POST", "/v1/chat/completions", json=body) as reply:
        events = events_in(reply.iter_lines())
        run_id = next(events)["data"]["id"].removeprefix("chatcmpl-")
        assert held.reached.wait(30)
        assert next(events) == {"": "working"}
    assert collection.wait(run_id, seconds=15)["status"] == "canceled"

    with pytest.raises(openai.APITimeoutError):
        client = client_of(collection).with_options(timeout=0.5, max_retries=0)
        client.chat.completions.create(model=collection.full_name, messages=said(WHY))
    until(lambda: len(ok(collection.get("/research?status=canceled"))["items"]) == 2, 15)

    stream = chat(collection, WHY, stream=True)
    ok(collection.post(f"/research/{next(stream).id.removeprefix('chatcmpl-')}:cancel"))
    with pytest.raises(openai.APIError, match="not billed"):
        list(stream)


def test_behind_a_gateway_a_long_chat_is_redirected_until_it_is_whole(serve, endpoint):
    collection = serve(endpoint.env() | {"CITEWELL_ANSWER_WAIT_SECONDS": 0.5}).collection(REPORTS)
    endpoint.script(held := Held())
    statuses = []

    def note(reply):
        statuses.append(reply.status_code)
        if len(statuses) == 2:
            held.release()

    client = client_of(collection).with_options(
        http_client=openai.DefaultHttpxClient(trust_env=False, event_hooks={"response": [note]})
    )
    *_, last = client.chat.completions.create(model=collection.full_name, messages=said(WHY), stream=True)
    assert (statuses[:2], last.citewell["status"]) == ([303, 303], "succeeded")


TRANSCRIPT = f"<chat_history>\nUSER: {WHY}\nASSISTANT: The pool ran out.\n</chat_history>"
TITLE = WHY.rstrip("?")


def test_a_clients_own_requests_start_no_run(reports):
    key = reports.new_key()
    reader = reports.using(key["key"])
    for task, example, wanted in [
        ("Generate a short title for the chat history.", '{ "title": "here" }', {"title": TITLE}),
        ("Erzeuge Schlagworte.", '{ "tags": ["a"] }', {"tags": [reports.full_name]}),
        ("Suggest three follow-up questions in this conversation.", '{ "follow_ups": ["a?"] }', {"follow_ups": []}),
    ]:
        reply = chat(reader, f"### Task:\n{task}\n### Output:\nJSON format: {example}\n{TRANSCRIPT}" + " " * 9000)
        assert (json.loads(reply.choices[0].message.content), reply.citewell) == (wanted, None)
    chunks = chat(reader, WHY, "The pool.", "Please generate a short title summarizing our conversation.", stream=True)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == TITLE
    assert (ok(reader.get("/research"))["items"], stats_of(reports, key)["credits"]) == ([], 0)


@pytest.mark.parametrize(
    ("system", "question", "reply"),
    [
        ("You will generate a short title based on the first message of a user.", WHY, TITLE),
        (None, f"Provide a brief title for the conversation, in title case.\n\nUser: {WHY}\nAI: The pool.", TITLE),
        (None, "What is the title of the chat policy?", None),
        (None, "Give me the job title of everyone in the conversation between Ana and Bo.", None),
        (None, "Suggest follow-up actions from the checkout incident.", None),
        (None, "Summarize the follow-up actions from the chat.", None),
        (None, "Give me the title of the report that is linked in the chat history.", None),
        (None, "Which tags does the chat history export use?", None),
        ("Answer from the files. Suggest follow-up questions at the end of the conversation.", WHY, None),
        ("Answer the user's query, and give the title of each source.", WHY, None),
    ],
)
def test_only_an_order_about_this_chat_is_a_clients_own(system, question, reply):
    messages = [{"role": "system", "content": system}] * bool(system) + said(question)
    assert chore_reply(ChatRequest.model_validate({"model": "a/b", "messages": messages})) == reply


@pytest.mark.parametrize("writer", ["model", "extractive"])
def test_a_documents_words_make_no_link_image_html_or_citation(reports, writer):
    markup = r"See ![x](http://a.example/1) \[y](http://a.example/2) <img src=x> [2]"
    path = "/a*b [c] <d>_.md"
    run = shapes.Run.model_validate(reports.research(WHY))
    run.report.writer, run.report.warnings = writer, [markup]
    run.answer = f"{markup} [[SRC:0001]](http://a.example/3)\n\n [[SRC:0001]]: http://a.example/4"
    run.sources["[SRC:0001]"].path, run.sources["[SRC:0001]"].evidence.text = path, markup
    content = "".join(pieces_of(run))
    assert not [tag for tag in ("<a", "<img") if tag in MarkdownIt().render(content)]
    assert "[2]" not in content
    assert read_back(content)[1] == [path]
