"""Anthropic's Messages API."""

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

VERSION = "2026-10-21"
_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def headers(key: str | None) -> dict[str, str]:
    return {"anthropic-version": VERSION} | ({"x-api-key": key} if key else {})


def request(asking: Asking) -> Request:
    body: Json = {
        "model": asking.seat.model,
        "max_tokens": asking.seat.max_tokens,
        "messages": [{"role": "user", "content": asking.prompt}],
    }
    # Not a forced tool, which the newer models refuse.
    if asking.structured == "schema" and asking.strict:
        body["output_config"] = {"format": {"type": "json_schema", "schema": asking.schema}}
    if asking.stream:
        body["stream"] = True
    return Request("/messages", body)


def read(body: Json, reading: Reading) -> None:
    if body.get("error"):
        raise fault(body)
    _count(body.get("usage"), reading)
    blocks = body["content"] or []
    reading.text = "".join(block["text"] for block in blocks if block.get("type") == "text")
    _stop(body, reading)


def read_event(event: Json, reading: Reading) -> None:
    if event.get("error"):
        raise fault(event)
    match event.get("type"):
        case "message_start":
            # Its output count is a placeholder, and would make a broken stream look cheap.
            reading.input_tokens = tokens(event["message"].get("usage"), *_INPUT)
        case "content_block_start" if event["content_block"].get("type") == "text":
            reading.text += event["content_block"].get("text") or ""
        case "content_block_delta" if event["delta"].get("type") == "text_delta":
            reading.text += event["delta"]["text"]
        case "message_delta":
            _count(event.get("usage"), reading)
            _stop(event["delta"], reading)
        case "message_stop":
            reading.ended = reading.closed = True


def _count(usage: Any, reading: Reading) -> None:
    if (sent := tokens(usage, *_INPUT)) is not None:
        reading.input_tokens = max(sent, reading.input_tokens or 0)
    reading.output_tokens = tokens(usage, "output_tokens")


def _stop(message: Json, reading: Reading) -> None:
    reason = message.get("stop_reason")
    reading.ended = reading.ended or bool(reason)
    if reason in ("max_tokens", "model_context_window_exceeded"):
        reading.failure = truncated(reason)
    elif reason == "refusal":
        details = message.get("stop_details") or {}
        reading.failure = refused(reason, details.get("explanation") or details.get("category"))
    elif reason == "schema_enforcement_failed":
        # Given the status of a refused schema, so that the call goes on with the prompt alone.
        reading.failure = Failure(
            f"The reply could not be kept to the schema ({reason}).", status=422
        )
    elif reason == "pause_turn":
        reading.failure = Failure(f"The provider broke off the reply ({reason}).", retry=True)
