"""Chat completions, as OpenAI and most other servers speak it."""

from typing import Any

from tournament.council.wires.base import Json, Received, RequestSpec, tokens
from tournament.council.wires.errors import Failure, broken_off, failure_from, refused, truncated


def headers(key: str | None) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}


def request(spec: RequestSpec) -> tuple[str, Json]:
    body: Json = {
        "model": spec.settings.model,
        "messages": [{"role": "user", "content": spec.prompt}],
        spec.endpoint.token_parameter: spec.settings.max_tokens,
    }
    if spec.structured == "schema":
        named = {"name": "answer", "strict": spec.strict, "schema": spec.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": named}
    elif spec.structured == "object":
        body["response_format"] = {"type": "json_object"}
    if spec.stream:
        body["stream"] = True
        if spec.endpoint.stream_usage:
            body["stream_options"] = {"include_usage": True}
    return "/chat/completions", body


def read(body: Json, received: Received) -> None:
    if "choices" not in body and not body.get("error"):
        raise KeyError("choices")
    _read(body, "message", received)


def read_event(event: Json, received: Received) -> None:
    _read(event, "delta", received)


def _read(body: Json, part: str, received: Received) -> None:
    groq = body.get("x_groq") or {}
    _count(body.get("usage") or groq.get("usage"), received)
    choice = (body.get("choices") or [{}])[0]
    for holder in (body, groq, choice):
        if holder.get("error"):
            raise failure_from(holder)
    message = choice.get(part) or {}
    received.text += _text(message.get("content"))
    if refusal := message.get("refusal"):
        earlier = str(received.failure or "").partition(": ")[2]
        received.failure = refused("refusal", earlier + refusal)
    if reason := choice.get("finish_reason"):
        received.ended = True
        received.failure = received.failure or _stop(reason)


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
        return broken_off(reason)
    return None


def _count(usage: Any, received: Received) -> None:
    sent, written = tokens(usage, "prompt_tokens"), tokens(usage, "completion_tokens")
    if sent is not None and written is not None:
        # xAI counts reasoning on top of the completion, which shows in the total.
        written = max(written, (tokens(usage, "total_tokens") or 0) - sent)
        received.input_tokens, received.output_tokens = sent, written
