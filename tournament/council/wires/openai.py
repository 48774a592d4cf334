"""Chat completions, as OpenAI and most other servers speak it."""

from typing import Any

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


def headers(key: str | None) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}


def request(asking: Asking) -> Request:
    body: Json = {
        "model": asking.seat.model,
        "messages": [{"role": "user", "content": asking.prompt}],
        asking.endpoint.token_parameter: asking.seat.max_tokens,
    }
    if asking.structured == "schema":
        named = {"name": "answer", "strict": asking.strict, "schema": asking.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": named}
    elif asking.structured == "object":
        body["response_format"] = {"type": "json_object"}
    if asking.stream:
        body["stream"] = True
        if asking.endpoint.stream_usage:
            body["stream_options"] = {"include_usage": True}
    return Request("/chat/completions", body)


def read(body: Json, reading: Reading) -> None:
    if "choices" not in body and not body.get("error"):
        raise KeyError("choices")
    _read(body, "message", reading)


def read_event(event: Json, reading: Reading) -> None:
    _read(event, "delta", reading)


def _read(body: Json, part: str, reading: Reading) -> None:
    groq = body.get("x_groq") or {}
    _count(body.get("usage") or groq.get("usage"), reading)
    choice = (body.get("choices") or [{}])[0]
    for holder in (body, groq, choice):
        if holder.get("error"):
            raise fault(holder)
    message = choice.get(part) or {}
    reading.text += _text(message.get("content"))
    if refusal := message.get("refusal"):
        earlier = str(reading.failure or "").partition(": ")[2]
        reading.failure = refused("refusal", earlier + refusal)
    if reason := choice.get("finish_reason"):
        reading.ended = True
        reading.failure = reading.failure or _stop(reason)


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(chunk["text"] for chunk in content if chunk.get("type") == "text")
    return content or ""


def _stop(reason: str) -> Failure | None:
    if reason in ("length", "model_length"):
        return truncated(reason)
    if reason == "content_filter":
        return refused(reason)
    if reason in ("error", "insufficient_system_resource", "aborted", "abort"):
        return Failure(f"The provider broke off the reply ({reason}).", retry=True)
    return None


def _count(usage: Any, reading: Reading) -> None:
    sent, written = tokens(usage, "prompt_tokens"), tokens(usage, "completion_tokens")
    if sent is not None and written is not None:
        # xAI counts reasoning on top of the completion, which shows in the total.
        written = max(written, (tokens(usage, "total_tokens") or 0) - sent)
        reading.input_tokens, reading.output_tokens = sent, written
