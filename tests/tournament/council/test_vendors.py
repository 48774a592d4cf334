"""The vendors' own packages as witnesses: they send what we send, and read what our server says."""

import pytest

from tournament.council.replies.schemas import portable

KEY = "key-of-the-test"
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
STRICT = portable(SCHEMA)
TEXT = "One two three."

pytestmark = [
    pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"]),
    pytest.mark.parametrize("shaped", [False, True], ids=["prose", "schema"]),
]


@pytest.fixture
def ours(lab, monkeypatch, streamed, shaped):
    """Make our call, and give the server's address and the prompt for the vendor to repeat."""
    monkeypatch.setenv("LAB_KEY", KEY)

    def call(wire, **settings):
        site = lab([TEXT], wire=wire, key_env="LAB_KEY", max_tokens=100, **settings)
        assert site.call(stream=streamed, answer_schema=SCHEMA if shaped else None).text == TEXT
        return site, site.requests[0].prompt

    return call


def assert_alike(site, *headers):
    mine, theirs = site.requests
    assert (mine.path, mine.body) == (theirs.path, theirs.body)
    for name in ("content-type", *headers):
        assert mine.headers[name] == theirs.headers[name]


def test_openai_chat(ours, streamed, shaped):
    openai = pytest.importorskip("openai")
    site, prompt = ours("openai", token_parameter="max_completion_tokens")
    asked = {"model": "m", "messages": [{"role": "user", "content": prompt}]}
    asked["max_completion_tokens"] = 100
    if shaped:
        named = {"name": "answer", "strict": True, "schema": STRICT}
        asked["response_format"] = {"type": "json_schema", "json_schema": named}
    with openai.OpenAI(api_key=KEY, base_url=site.server.url) as client:
        if streamed:
            usage = {"include_usage": True}
            with client.chat.completions.stream(**asked, stream_options=usage) as events:
                reply = events.get_final_completion()
        else:
            reply = client.chat.completions.create(**asked)
    assert (reply.choices[0].message.content, reply.usage.completion_tokens) == (TEXT, 10)
    assert_alike(site, "authorization")


def test_openai_responses(ours, streamed, shaped):
    openai = pytest.importorskip("openai")
    site, prompt = ours("responses")
    asked = {"model": "m", "input": prompt, "max_output_tokens": 100}
    if shaped:
        named = {"type": "json_schema", "name": "answer", "strict": True, "schema": STRICT}
        asked["text"] = {"format": named}
    with openai.OpenAI(api_key=KEY, base_url=site.server.url) as client:
        if streamed:
            *deltas, last = client.responses.create(**asked, stream=True)
            assert "".join(event.delta for event in deltas) == TEXT
            reply = last.response
        else:
            reply = client.responses.create(**asked)
    assert (reply.output_text, reply.usage.output_tokens) == (TEXT, 10)
    assert_alike(site, "authorization")


def test_anthropic(ours, streamed, shaped):
    anthropic = pytest.importorskip("anthropic")
    site, prompt = ours("anthropic")
    asked = {"model": "m", "max_tokens": 100, "messages": [{"role": "user", "content": prompt}]}
    if shaped:
        # Their own narrowing of the schema, not ours.
        narrowed = anthropic.transform_schema(SCHEMA)
        asked["output_config"] = {"format": {"type": "json_schema", "schema": narrowed}}
    with anthropic.Anthropic(api_key=KEY, base_url=site.server.url.removesuffix("/v1")) as client:
        if streamed:
            with client.messages.stream(**asked) as events:
                reply = events.get_final_message()
        else:
            reply = client.messages.create(**asked)
    assert (reply.content[0].text, reply.usage.output_tokens) == (TEXT, 10)
    assert_alike(site, "anthropic-version")
    # The API takes the key in either header: its documentation uses one, and its package the other.
    assert site.requests[0].headers["x-api-key"] == KEY


def test_gemini(ours, streamed, shaped):
    genai = pytest.importorskip("google.genai")
    site, prompt = ours("gemini")
    settings = {"max_output_tokens": 100, "automatic_function_calling": {"disable": True}}
    if shaped:
        settings |= {"response_mime_type": "application/json", "response_json_schema": STRICT}
    address = {"base_url": site.server.url.removesuffix("/v1")}
    with genai.Client(api_key=KEY, vertexai=False, http_options=address) as client:
        asked = {"model": "m", "contents": prompt, "config": settings}
        if streamed:
            replies = list(client.models.generate_content_stream(**asked))
        else:
            replies = [client.models.generate_content(**asked)]
    assert "".join(reply.text or "" for reply in replies) == TEXT
    assert replies[-1].usage_metadata.candidates_token_count == 10
    assert_alike(site, "x-goog-api-key")
