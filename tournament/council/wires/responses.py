"""The Responses API, as OpenAI and Perplexity speak it."""

from tournament.council.wires import openai
from tournament.council.wires.base import Json, Received, RequestSpec, tokens
from tournament.council.wires.errors import broken_off, failure_from, refused, truncated

headers = openai.headers


def request(spec: RequestSpec) -> tuple[str, Json]:
    body: Json = {
        "model": spec.settings.model,
        "input": spec.prompt,
        "max_output_tokens": spec.settings.max_tokens,
    }
    named = {"name": "answer", "strict": spec.strict, "schema": spec.schema}
    if spec.settings.provider == "perplexity":
        # It kept the field from chat completions, and has no plain JSON mode.
        if spec.structured == "schema":
            body["response_format"] = {"type": "json_schema", "json_schema": named}
    elif spec.structured == "schema":
        body["text"] = {"format": {"type": "json_schema", **named}}
    elif spec.structured == "object":
        body["text"] = {"format": {"type": "json_object"}}
    if spec.stream:
        body["stream"] = True
    return "/responses", body


def read(body: Json, received: Received) -> None:
    received.input_tokens = tokens(body.get("usage"), "input_tokens")
    received.output_tokens = tokens(body.get("usage"), "output_tokens")
    if body.get("error"):
        raise failure_from(body)
    if not body.keys() & {"output", "status"}:
        raise KeyError("output")
    messages = [item for item in body.get("output") or [] if item.get("type") == "message"]
    parts = [part for message in messages for part in message.get("content") or []]
    text = "".join(part["text"] for part in parts if part.get("type") == "output_text")
    received.text = text or received.text
    status = body.get("status") or "completed"
    if refusal := "".join(part["refusal"] for part in parts if part.get("type") == "refusal"):
        received.failure = refused("refusal", refusal)
    elif status == "incomplete":
        reason = (body.get("incomplete_details") or {}).get("reason") or status
        received.failure = refused(reason) if reason == "content_filter" else truncated(reason)
    elif status != "completed":
        received.failure = broken_off(status)


def read_event(event: Json, received: Received) -> None:
    kind = event.get("type")
    if kind == "error" or event.get("error"):
        raise failure_from(
            event.get("error") or {key: event.get(key) for key in ("code", "message")}
        )
    if kind == "response.output_text.delta":
        received.text += event["delta"]
    elif kind in ("response.completed", "response.incomplete", "response.failed"):
        received.ended = received.closed = True
        read({"status": kind.removeprefix("response.")} | (event.get("response") or {}), received)
