import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from citewell.errors import ModelError, Unavailable
from citewell.work.budget import Budget, Canceled, OutOfTime
from tests.model_endpoint import INPUT_TOKENS, OUTPUT_TOKENS, Drip, Failure, Flood, Held, Message, ModelEndpoint, Raw


def ask(endpoint, budget=None, **settings):
    return endpoint.models(**settings).chat().complete("system", "user", budget or Budget())


def test_a_call_sends_only_the_model_and_messages_and_books_its_tokens(endpoint):
    endpoint.refused_parameters = {"max_tokens", "temperature", "response_format"}
    endpoint.script("Hello.")
    budget = Budget()
    assert ask(endpoint, budget) == "Hello."
    assert set(endpoint.requests[0].body) == {"model", "messages"}
    assert (budget.input_tokens, budget.output_tokens) == (INPUT_TOKENS, OUTPUT_TOKENS)


@pytest.mark.parametrize(
    ("parameter", "value"),
    [("max_tokens", 50), ("max_completion_tokens", 50), ("reasoning_effort", "low"), ("temperature", 0.0)],
)
def test_a_configured_parameter_is_sent_and_its_refusal_names_the_setting(endpoint, parameter, value):
    endpoint.refused_parameters = {parameter}
    with pytest.raises(ModelError, match=f"unset OPENAI_{parameter.upper()}"):
        ask(endpoint, **{f"openai_{parameter}": value})
    assert endpoint.requests[0].body[parameter] == value


def test_a_reasoning_model_is_limited_by_max_completion_tokens(endpoint):
    endpoint.script(Failure(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."))
    with pytest.raises(ModelError, match="take OPENAI_MAX_COMPLETION_TOKENS"):
        ask(endpoint, openai_max_tokens=50)
    endpoint.refused_parameters = {"max_tokens"}
    assert ask(endpoint, openai_max_tokens=50, openai_max_completion_tokens=900)
    assert endpoint.models(openai_max_completion_tokens=900).chat().room() == 16_000 - 900


def test_the_main_key_goes_to_the_main_endpoint_only(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-main")
    with ModelEndpoint() as other:
        models = endpoint.models("openai", "vision", openai_api_key="sk-main", vision_api_base=other.url)
        models.chat().complete("system", "user", Budget())
        models.chat("vision").complete("system", "user", Budget())
    assert endpoint.requests[0].headers["authorization"] == "Bearer sk-main"
    assert "authorization" not in other.requests[0].headers


@pytest.mark.parametrize(
    "reply",
    [
        "<think>secret</think>\nAnswer.",
        "secret\n</think>\n\nAnswer.",
        "<reasoning>secret</reasoning>Answer.",
        "<THINKING>secret</THINKING>Ans<think>secret</think>wer.",
        "[THINK]secret[/THINK]Answer.",
        "Answer.<think>secret",
        "<|channel|>analysis<|message|>secret<|end|><|start|>assistant<|channel|>final<|message|>Answer.",
        Message("Answer.", fields={"reasoning_content": "secret"}),
        Message([{"type": "thinking", "text": "secret"}, {"type": "text", "text": "Answer."}]),
    ],
)
def test_reasoning_never_leaves_the_client(endpoint, reply):
    endpoint.script(reply)
    assert ask(endpoint) == "Answer."


@pytest.mark.parametrize(
    ("reply", "error", "names"),
    [
        ("", ModelError, "no text"),
        (Message(None), ModelError, "no text"),
        ("<think>only reasoning", ModelError, "no text"),
        (Message("First I should", "length"), ModelError, "OPENAI_MAX_COMPLETION_TOKENS"),
        (Message("", "content_filter"), ModelError, "content filter"),
        (Failure(400, "The prompt was filtered: private", code="content_filter"), ModelError, "content filter"),
        (Message(None, fields={"refusal": "I can't help with private things."}), ModelError, "declined"),
        (Message([{"type": "refusal", "refusal": "private"}]), ModelError, "declined"),
        (Failure(404, code="model_not_found"), ModelError, "does not know this model"),
        (Failure(403, "Project has no access", code="model_not_found"), ModelError, "does not know this model"),
        (Failure(404, 'model "private" not found, try pulling it first'), ModelError, "does not know this model"),
        (Failure(429, code="credit_balance_exhausted"), ModelError, "no quota"),
        (Failure(429, code="project_spend_limit_exceeded"), ModelError, "no quota"),
        (Raw(b"<html>Sign in</html>"), ModelError, "OPENAI_BASE_URL"),
        ({"choices": []}, ModelError, "OpenAI format"),
        (Failure(401, "Incorrect key sk-private"), ModelError, "OPENAI_API_KEY"),
        (Failure(404), ModelError, "Check OPENAI_MODEL"),
        (Failure(400, "maximum context length exceeded by: private text"), ModelError, "OPENAI_MAX_CONTEXT"),
        (Failure(429, "insufficient_quota"), ModelError, "no quota"),
        (Failure(429), Unavailable, "rate limit"),
        (Failure(500, "private text"), Unavailable, "HTTP 500"),
    ],
)
def test_a_failure_names_its_cause_and_repeats_nothing_the_endpoint_said(endpoint, reply, error, names):
    endpoint.default = reply
    with pytest.raises(error, match=names) as raised:
        ask(endpoint, openai_api_key="sk-private")
    assert "private" not in str(raised.value)


@pytest.mark.slow
def test_an_endpoint_that_is_down_is_unavailable(endpoint):
    endpoint.close()
    with pytest.raises(Unavailable, match="OPENAI_BASE_URL"):
        ask(endpoint)


def test_a_passing_fault_is_retried(endpoint):
    endpoint.script(Failure(429), Failure(503), "Hello.")
    assert ask(endpoint) == "Hello."


def test_an_exhausted_quota_is_not_tried_again(endpoint):
    endpoint.default = Failure(429, code="insufficient_quota")
    with pytest.raises(ModelError):
        ask(endpoint, Budget(background=True))
    assert len(endpoint.requests) == 1


def test_a_pause_that_would_use_up_a_run_is_not_taken(endpoint):
    endpoint.default = Failure(429, headers={"retry-after": "55"})
    with pytest.raises(Unavailable, match="rate limit"):
        ask(endpoint, Budget(time.time() + 120))
    assert len(endpoint.requests) == 1


def test_a_reply_that_drips_ends_at_the_deadline_of_the_whole_exchange(endpoint, monkeypatch):
    monkeypatch.setattr("citewell.models.chat._REPLY_SECONDS", 0.3)
    endpoint.default = Drip()
    with pytest.raises(Unavailable, match="did not reply in time"):
        ask(endpoint)


def test_background_work_leaves_a_slot_to_queries(endpoint):
    endpoint.script(held := Held("Late."))
    chat = endpoint.models(openai_max_concurrent=2).chat()
    with ThreadPoolExecutor(3) as pool:
        for _ in range(3):
            pool.submit(chat.complete, "system", "ingest", Budget(time.time() + 20, background=True))
        assert held.reached.wait(10)
        assert chat.complete("system", "query", Budget(time.time() + 10))
        assert [request.user for request in endpoint.requests] == ["ingest", "query"]
        held.release()


def test_a_cancel_ends_a_hanging_call_and_closes_its_connection(endpoint):
    endpoint.script(held := Held())
    with pytest.raises(Canceled):
        ask(endpoint, Budget(canceled=held.reached.is_set))
    assert endpoint.requests[0].abandoned.wait(5)


def test_a_call_that_hangs_ends_at_the_deadline(endpoint):
    endpoint.script(Held())
    chat = endpoint.models().chat()
    with pytest.raises(OutOfTime):
        chat.complete("system", "user", Budget(time.time() + 0.3))


def test_calls_past_the_concurrency_limit_wait_their_turn(endpoint):
    first, second = Held("Hello."), Held("Hello.")
    endpoint.script(first, second)
    chat = endpoint.models(openai_max_concurrent=2).chat()
    with ThreadPoolExecutor(6) as pool:
        calls = [pool.submit(chat.complete, "system", "user", Budget()) for _ in range(6)]
        assert second.reached.wait(10)
        time.sleep(0.1)
        assert len(endpoint.requests) == 2
        first.release()
        second.release()
    assert all(call.result() for call in calls)
    assert endpoint.most_at_once == 2


@pytest.mark.parametrize(
    "flood",
    [Flood(), Flood(500), Flood(307, {"location": "/v1/elsewhere"}), Flood(200, {"content-encoding": "gzip"})],
    ids=["a reply", "a refusal", "a redirect", "compressed"],
)
def test_an_endless_reply_is_cut_off_at_the_limit_and_not_asked_for_again(endpoint, flood):
    chat = endpoint.models(openai_max_concurrent=1).chat()
    endpoint.script(flood, "Hello.")
    with pytest.raises(ModelError, match="more than 4,000,000 bytes"):
        chat.complete("system", "user", Budget())
    assert (chat.complete("system", "user", Budget()), len(endpoint.requests)) == ("Hello.", 2)


def test_endless_embeddings_are_cut_off_too(endpoint):
    endpoint.script(Flood(), route="embeddings")
    with pytest.raises(ModelError, match="more than 800,000 bytes"):
        endpoint.models("embedding", embedding_batch_size=2).embedder.embed(["A text."], Budget())


def test_a_text_has_a_limit_that_reasoning_does_not_count_towards(endpoint):
    long = "The disk was full. " * 130_000
    endpoint.script(long, f"<think>{long}</think>Hello.")
    with pytest.raises(ModelError, match="more than 100,000 characters"):
        ask(endpoint)
    assert ask(endpoint) == "Hello."


@pytest.mark.parametrize(
    ("reply", "error", "says"),
    [
        ({"error": {"code": 402, "message": "Insufficient credits"}}, ModelError, "no quota left"),
        ({"error": {"code": 429, "message": "Slow down"}}, Unavailable, "rate limit"),
        ({"error": {"code": 403, "metadata": {"flagged_input": "x"}}}, ModelError, "content filter"),
        ({"choices": [{"message": {"content": "Half a"}, "finish_reason": "error"}]}, Unavailable, "HTTP 502"),
        ({"choices": [{"message": {"content": "Half a"}, "error": {"code": 503}}]}, Unavailable, "HTTP 503"),
        (Failure(400, "Your credit balance is too low to access the Anthropic API."), ModelError, "no quota left"),
    ],
)
def test_a_failure_inside_a_200_or_a_plain_400_is_named(endpoint, reply, error, says):
    endpoint.default = reply
    with pytest.raises(error, match=says):
        ask(endpoint)


def test_a_failure_inside_a_200_is_tried_again_and_an_empty_error_is_none(endpoint):
    endpoint.script({"error": {"code": 502}}, {"error": None, "choices": [{"message": {"content": "error"}}]})
    assert ask(endpoint) == "error"


@pytest.mark.parametrize("route", ["", "/", "/chat/completions"])
def test_an_azure_address_keeps_its_api_version_and_gets_its_header(endpoint, route):
    ask(endpoint, openai_base_url=f"{endpoint.url}{route}?api-version=2024-10-21", openai_api_key="k")
    ask(endpoint, openai_api_key="k")
    sent = [(request.query, request.headers.get("api-key")) for request in endpoint.requests]
    assert sent == [({"api-version": "2024-10-21"}, "k"), ({}, None)]


@pytest.mark.parametrize(("limit", "then"), [(OUTPUT_TOKENS - 1, OUTPUT_TOKENS - 1), (OUTPUT_TOKENS, None)])
def test_a_server_that_ignores_max_completion_tokens_is_sent_max_tokens_too(endpoint, limit, then):
    chat = endpoint.models(openai_max_completion_tokens=limit).chat()
    for _ in range(2):
        chat.complete("system", "user", Budget())
    assert [request.body.get("max_tokens") for request in endpoint.requests] == [None, then]
