"""What different endpoints take, and which of their errors will repeat."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from extractors.llm.endpoint import Endpoint, NoAnswer
from extractors.llm.question import ModelQuestion
from index_store.search.embedder import API_KEY_VARIABLE, EndpointEmbedder
from tests.support.notes import matter

QUESTION = ModelQuestion(
    [{"role": "user", "content": "They keep 12% back. Answer in JSON."}],
    {"type": "object", "properties": {"escrowPct": {}, "counterparty": {}}},
)
FOUND = '{"escrowPct": {"quote": "keep {12%} back", "value": "12%"}}'


def saying(content, finish="stop"):
    return 200, {"choices": [{"finish_reason": finish, "message": {"role": "assistant", "content": content}}]}


ANSWER = saying(FOUND)


def ask(endpoint):
    return Endpoint(endpoint.url, "m", None, 30, 99).ask(QUESTION)


def error(message, status=400):
    return status, {"error": {"message": message}}


def reasoning_model(request):
    if "max_tokens" in request:
        return error("Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    if "temperature" in request:
        return error("Unsupported value: 'temperature' does not support 0 with this model.")
    return ANSWER


def limits(request):
    return {key: request[key] for key in ("temperature", "max_tokens", "max_completion_tokens") if key in request}


@pytest.mark.parametrize(
    ("reply", "refused", "taken"),
    [
        (reasoning_model, 2, {"max_completion_tokens": 99}),
        (lambda request: ANSWER, 0, {"temperature": 0, "max_tokens": 99}),
    ],
)
def test_the_parameters_are_learned_once(endpoint, reply, refused, taken):
    endpoint.reply = reply
    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(Endpoint(endpoint.url, "m", None, 30, 99).ask, [QUESTION] * 12)) == [FOUND] * 12
    assert list(map(limits, endpoint.requests[refused:])) == [taken] * 12


@pytest.mark.parametrize(
    ("reply", "repeats"),
    [
        (error("max_tokens is too large: 99. This model supports at most 50 completion tokens."), True),
        (error("Unsupported parameter: 'max_tokens'"), True),
        (error("invalid model ID"), True),
        (error("Incorrect API key", 401), True),
        (error("'max_tokens' or 'max_completion_tokens' is too large: the maximum context length is 512"), False),
        (error("the request exceeds the available context size"), False),
        (error("The response was filtered due to the content management policy."), False),
        (error("Your input was flagged", 403), False),
        (error("", 413), False),
    ],
)
def test_an_error_says_whether_it_will_repeat(endpoint, reply, repeats):
    endpoint.reply = lambda request: reply
    with pytest.raises(NoAnswer) as failure:
        ask(endpoint)
    assert failure.value.endpoint_down == repeats
    assert len(endpoint.requests) <= 2


def test_a_refused_form_ends_the_asking_early(vault, endpoint):
    endpoint.reply = lambda request: error("Unknown parameter: 'messages'.")
    vault.write({f"{number}.md": matter(number, f"Text {number}.") for number in range(30)})
    assert vault.publish(llm=True, llm_url=endpoint.url, llm_model="m").report["llm"]["deferred"] > 20


@pytest.mark.parametrize(
    ("reply", "too_long"),
    [
        (saying('{"escrowPct": {"quo', "length"), True),
        (error("the request exceeds the available context size"), True),
        (error("prompt is too long: 210000 tokens > 200000 maximum"), True),
        (error("", 413), True),
        (error("The response was filtered due to the content management policy."), False),
        (error("max_tokens is too large: 99. This model supports at most 50 completion tokens."), False),
        (saying("I cannot help."), False),
    ],
)
def test_an_error_says_whether_a_smaller_question_may_do(endpoint, reply, too_long):
    endpoint.reply = lambda request: reply
    with pytest.raises(NoAnswer) as failure:
        ask(endpoint)
    assert failure.value.too_long == too_long


@pytest.mark.parametrize(
    "content",
    [
        f"```json\n{FOUND}\n```",
        f"Here is what I found {{as asked}}:\n\n```JSON\n{FOUND}\n```\nThe rest is not stated.",
        f'In the form {{"escrowPct": ...}}, it is {FOUND}. I left out {{"other": 1}}.',
        f'At first {{"escrowPct": null}}, but on a second reading {FOUND}',
        f'<think>Perhaps {{"escrowPct": "</think>{FOUND}',
    ],
)
def test_json_is_found_inside_prose(endpoint, content):
    endpoint.reply = lambda request: saying(content)
    assert ask(endpoint) == FOUND


@pytest.mark.parametrize(
    "content",
    [
        "{}",
        "```json\n{}\n```",
        "",
        None,
        '{"other": 1}',
        FOUND[:-1],
        json.dumps(QUESTION.schema),
        f"<think>{FOUND}</think>",
    ],
)
def test_a_reply_without_an_asked_key_is_no_answer(endpoint, content):
    endpoint.reply = lambda request: saying(content)
    with pytest.raises(NoAnswer, match="not the JSON"):
        ask(endpoint)


@pytest.mark.parametrize(
    ("refusal", "refused", "taken"),
    [
        ("'response_format' of type 'json_schema' is not supported with this model.", ["json_schema"], "json_object"),
        ("Unknown parameter: 'response_format'.", ["json_schema", "json_object"], None),
    ],
)
def test_a_refused_response_format_gives_way_to_a_plainer_one(endpoint, refusal, refused, taken):
    def format_of(request):
        return request.get("response_format", {}).get("type")

    endpoint.reply = lambda request: error(refusal) if format_of(request) in refused else ANSWER
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(Endpoint(endpoint.url, "m", None, 30, 99).ask, [QUESTION] * 4)) == [FOUND] * 4
    assert list(map(format_of, endpoint.requests)) == refused + [taken] * 4


@pytest.fixture
def heard(endpoint):
    """The path and headers of each request to an endpoint that both chats and embeds."""
    requests = []

    class Listening(endpoint.RequestHandlerClass):
        def do_POST(self):
            requests.append((self.path, self.headers))
            super().do_POST()

    endpoint.RequestHandlerClass = Listening
    endpoint.reply = lambda request: (200, {"data": [{"embedding": [1, 0]}]}) if "input" in request else ANSWER
    return requests


@pytest.mark.parametrize(("chat", "embeddings"), [("", ""), ("/", "/"), ("/chat/completions", "/embeddings")])
def test_azure_gets_its_version_and_its_header(endpoint, heard, monkeypatch, chat, embeddings):
    monkeypatch.setenv(API_KEY_VARIABLE, "sesame")
    deployment = endpoint.url.replace("/v1", "/openai/deployments/embeddings")
    Endpoint(f"{deployment}{chat}?api-version=2024-10-21", "m", "sesame", 30, 99).ask(QUESTION)
    EndpointEmbedder("m", f"{deployment}{embeddings}?api-version=2024-10-21").query("kiln")
    assert [(path, headers["api-key"]) for path, headers in heard] == [
        ("/openai/deployments/embeddings/chat/completions?api-version=2024-10-21", "sesame"),
        ("/openai/deployments/embeddings/embeddings?api-version=2024-10-21", "sesame"),
    ]


@pytest.mark.parametrize("key", [None, "sesame"])
def test_nothing_meant_for_openai_reaches_an_endpoint(endpoint, heard, monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "WEBHOOK_SECRET"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private\nAuthorization: Bearer private\napi-key: private")
    monkeypatch.setenv(API_KEY_VARIABLE, key or "")
    Endpoint(endpoint.url, "m", key, 30, 99).ask(QUESTION)
    EndpointEmbedder("m", endpoint.url).query("kiln")
    assert [(headers["Authorization"], headers["api-key"]) for _, headers in heard] == [
        (f"Bearer {key or 'none'}", None)
    ] * 2
    assert not any("private" in str(headers) for _, headers in heard)
