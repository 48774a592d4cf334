"""Anthropic's Messages API."""

from typing import Any

from tournament.council.wires.base import Json, Received, RequestSpec, tokens
from tournament.council.wires.errors import Failure, broken_off, failure_from, refused, truncated

VERSION = "2026-10-21"
_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def headers(key: str | None) -> dict[str, str]:
    return {"anthropic-version": VERSION} | ({"x-api-key": key} if key else {})


def request(spec: RequestSpec) -> tuple[str, Json]:
    body: Json = {
        "model": spec.settings.model,
        "max_tokens": spec.settings.max_tokens,
        "messages": [{"role": "user", "content": spec.prompt}],
    }
    # Not a forced tool, which the newer models refuse.
    if spec.structured == "schema" and spec.strict:
        body["output_config"] = {"format": {"type": "json_schema", "schema": spec.schema}}
    if spec.stream:
        body["stream"] = True
    return "/messages", body


def read(body: Json, received: Received) -> None:
    if body.get("error"):
        raise failure_from(body)
    _count(body.get("usage"), received)
    blocks = body["content"] or []
    received.text = "".join(block["text"] for block in blocks if block.get("type") == "text")
    _stop(body, received)


def read_event(event: Json, received: Received) -> None:
    if event.get("error"):
        raise failure_from(event)
    match event.get("type"):
        case "message_start":
            # Its output count is a placeholder, and would make a broken stream look cheap.
            received.input_tokens = tokens(event["message"].get("usage"), *_INPUT)
        case "content_block_start" if event["content_block"].get("type") == "text":
            received.text += event["content_block"].get("text") or ""
        case "content_block_delta" if event["delta"].get("type") == "text_delta":
            received.text += event["delta"]["text"]
        case "message_delta":
            _count(event.get("usage"), received)
            _stop(event["delta"], received)
        case "message_stop":
            received.ended = received.closed = True


def _count(usage: Any, received: Received) -> None:
    if (sent := tokens(usage, *_INPUT)) is not None:
        received.input_tokens = max(sent, received.input_tokens or 0)
    received.output_tokens = tokens(usage, "output_tokens")


def _stop(message: Json, received: Received) -> None:
    reason = message.get("stop_reason")
    received.ended = received.ended or bool(reason)
    if reason in ("max_tokens", "model_context_window_exceeded"):
        received.failure = truncated(reason)
    elif reason == "refusal":
        details = message.get("stop_details") or {}
        received.failure = refused(reason, details.get("explanation") or details.get("category"))
    elif reason == "schema_enforcement_failed":
        # Given the status of a refused schema, so that the call goes on with the prompt alone.
        received.failure = Failure(
            f"The reply could not be kept to the schema ({reason}).", status=422
        )
    elif reason == "pause_turn":
        received.failure = broken_off(reason)
