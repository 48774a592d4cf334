"""The Responses API, as OpenAI and Perplexity speak it."""

from tournament.council.wires import openai
from tournament.council.wires.base import (
    Asking,
    Failure,
    Json,
    Reading,
    Request,
    refused,
    tokens,
    truncated,
)
from tournament.council.wires.faults import fault

headers = openai.headers


def request(asking: Asking) -> Request:
    body: Json = {
        "model": asking.seat.model,
        "input": asking.prompt,
        "max_output_tokens": asking.seat.max_tokens,
    }
    named = {"name": "answer", "strict": asking.strict, "schema": asking.schema}
    if asking.seat.provider == "perplexity":
        # It kept the field from chat completions, and has no plain JSON mode.
        if asking.structured == "schema":
            body["response_format"] = {"type": "json_schema", "json_schema": named}
    elif asking.structured == "schema":
        body["text"] = {"format": {"type": "json_schema", **named}}
    elif asking.structured == "object":
        body["text"] = {"format": {"type": "json_object"}}
    if asking.stream:
        body["stream"] = True
    return Request("/responses", body)


def read(body: Json, reading: Reading) -> None:
    reading.input_tokens = tokens(body.get("usage"), "input_tokens")
    reading.output_tokens = tokens(body.get("usage"), "output_tokens")
    if body.get("error"):
        raise fault(body)
    if not body.keys() & {"output", "status"}:
        raise KeyError("output")
    messages = [item for item in body.get("output") or [] if item.get("type") == "message"]
    parts = [part for message in messages for part in message.get("content") or []]
    text = "".join(part["text"] for part in parts if part.get("type") == "output_text")
    reading.text = text or reading.text
    status = body.get("status") or "completed"
    if refusal := "".join(part["refusal"] for part in parts if part.get("type") == "refusal"):
        reading.failure = refused("refusal", refusal)
    elif status == "incomplete":
        reason = (body.get("incomplete_details") or {}).get("reason") or status
        reading.failure = refused(reason) if reason == "content_filter" else truncated(reason)
    elif status != "completed":
        reading.failure = Failure(f"The provider broke off the reply ({status}).", retry=True)


def read_event(event: Json, reading: Reading) -> None:
    kind = event.get("type")
    if kind == "error" or event.get("error"):
        raise fault(event.get("error") or {key: event.get(key) for key in ("code", "message")})
    if kind == "response.output_text.delta":
        reading.text += event["delta"]
    elif kind in ("response.completed", "response.incomplete", "response.failed"):
        reading.ended = reading.closed = True
        read({"status": kind.removeprefix("response.")} | (event.get("response") or {}), reading)
