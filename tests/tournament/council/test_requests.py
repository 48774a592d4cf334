"""What goes to providers: their dialects, structured output and the bound on concurrency."""

import json
import threading
import time

import pytest

from tests.loopback import error
from tournament.council.providers.config import catalog
from tournament.council.replies.schemas import portable, without_absent

SCHEMA = {
    "type": "object",
    "properties": {"n": {"type": "integer", "minimum": 3}},
    "required": ["n"],
}
CHAT = "/v1/chat/completions"


@pytest.mark.parametrize(
    ("provider", "path", "limit", "structured"),
    [
        ("openai", CHAT, "max_completion_tokens", "json_schema"),
        ("anthropic", "/v1/messages", "max_tokens", "output_config"),
        ("gemini", "/v1/models/m:generateContent", "generationConfig", "responseJsonSchema"),
        ("xai", CHAT, "max_tokens", "json_schema"),
        ("perplexity", "/v1/responses", "max_output_tokens", "response_format"),
        ("groq", CHAT, "max_completion_tokens", "json_schema"),
        ("deepseek", CHAT, "max_tokens", "json_object"),
        ("mistral", CHAT, "max_tokens", "json_schema"),
        ("together", CHAT, "max_tokens", "json_schema"),
        ("openrouter", CHAT, "max_tokens", "require_parameters"),
        ("ollama", CHAT, "max_tokens", "json_schema"),
        ("llamacpp", CHAT, "max_tokens", "json_schema"),
        ("vllm", CHAT, "max_tokens", "json_schema"),
    ],
)
def test_each_provider_is_spoken_to_in_its_dialect(
    provider, path, limit, structured, lab, monkeypatch
):
    site = redirected(lab, provider, monkeypatch)
    assert site.call(member=f"{provider}/m", answer_schema=SCHEMA).text == '{"n": 3}'
    (request,) = site.requests
    assert request.path == path
    assert [key for key in request.body if "max_" in key or key == "generationConfig"] == [limit]
    assert f'"{structured}"' in json.dumps(request.body)
    assert request.schema == SCHEMA
    native = json.dumps(request.body.get("response_format"))
    assert ("minimum" in native) == (provider in ("ollama", "llamacpp", "vllm"))
    assert "temperature" not in json.dumps(request.body)
    assert sum("key-of-the-test" in value for value in request.headers.values()) == 1


def redirected(lab, provider, monkeypatch):
    """A built-in provider, with nothing changed but its address."""
    site = lab([{"n": 3}])
    site.config.write_text(f'[endpoints.{provider}]\nurl = "{site.server.url}"\n')
    monkeypatch.setenv(catalog()["endpoints"][provider]["key_env"][0], "key-of-the-test")
    return site


def test_mistral_gets_no_stream_options(lab, monkeypatch):
    site = redirected(lab, "mistral", monkeypatch)
    site.call(member="mistral/m", stream=True)
    assert site.requests[0].stream and "stream_options" not in site.requests[0].body


def test_groq_is_not_asked_to_stream_under_a_schema(lab, monkeypatch):
    site, heard = redirected(lab, "groq", monkeypatch), []
    site.call(
        member="groq/m", stream=True, answer_schema=SCHEMA, listener=lambda _, t: heard.append(t)
    )
    assert (site.requests[0].stream, heard) == (False, ['{"n": 3}'])


def test_a_refused_schema_goes_by_prompt_from_then_on(lab):
    def script(request):
        if "response_format" in request.body:
            return error(400, "response_format is not supported")
        return {"n": len(site.requests)}

    site = lab(script)
    result = site.council("m").ask("Q?", schema=SCHEMA)
    # The first object is below the minimum, so a repair follows.
    assert ["response_format" in request.body for request in site.requests] == [True, False, False]
    assert result.answers[0].data == {"n": 3}


def test_another_bad_request_is_not_taken_for_a_refused_schema(lab):
    site = lab([error(400, "The prompt is too long")])
    assert "too long" in site.call(answer_schema=SCHEMA).error
    assert len(site.requests) == 1


def test_extra_fields_are_sent_beside_ours(lab):
    extra = {"generationConfig": {"temperature": 0.5}}
    site = lab(["Hi"], wire="gemini", max_tokens=50, extra=extra)
    site.call()
    assert site.requests[0].body["generationConfig"] == {"temperature": 0.5, "maxOutputTokens": 50}


def test_calls_run_together_up_to_the_endpoints_bound(lab):
    three, lock, inside, peaks = threading.Barrier(3), threading.Lock(), set(), []

    def script(request):
        with lock:
            inside.add(request.model)
            peaks.append(len(inside))
        three.wait(timeout=30)
        time.sleep(0.02)
        inside.remove(request.model)
        return "Hi"

    result = lab(script, concurrency=3).council("a,b,c,d,e,f").ask("Q?", mode="raw")
    assert (max(peaks), result.degraded) == (3, False)


def test_a_proxy_is_not_used_for_this_machine(lab, monkeypatch):
    proxy = lab(["From the proxy"])
    monkeypatch.setenv("HTTP_PROXY", proxy.server.url.removesuffix("/v1"))
    assert lab(["Direct"]).call().text == "Direct"


def test_the_portable_form_is_inlined_closed_and_unbounded():
    schema = {
        "$defs": {"Tag": {"type": "string", "maxLength": 5, "title": "Tag"}},
        "properties": {
            "title": {"$ref": "#/$defs/Tag", "description": "Short"},
            "kind": {"const": "bug"},
            "count": {"type": "integer", "default": 0, "minimum": 0},
            "tags": {"type": "array", "items": {"$ref": "#/$defs/Tag"}, "maxItems": 3},
        },
        "required": ["title", "kind"],
    }
    assert portable(schema) == {
        "type": "object",
        "properties": {
            "title": {"description": "Short", "type": "string"},
            "kind": {"type": "string", "enum": ["bug"]},
            "count": {"type": "integer"},
            "tags": {"anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "null"}]},
        },
        "required": ["title", "kind", "count", "tags"],
        "additionalProperties": False,
    }
    assert without_absent({"title": None, "tags": None}, schema) == {"title": None}


@pytest.mark.parametrize(
    "part",
    [
        {"$ref": "#"},
        {"type": "object", "additionalProperties": {"type": "string"}},
        {"type": "array"},
        {"allOf": [{"type": "string"}]},
        {},
        True,
    ],
)
def test_what_strict_modes_cannot_say_is_not_sent_as_strict(part, lab):
    schema = {"type": "object", "properties": {"x": part}}
    site = lab(["{}"])
    site.call(answer_schema=schema)
    named = site.requests[0].body["response_format"]["json_schema"]
    assert (named["strict"], named["schema"]) == (False, schema)
