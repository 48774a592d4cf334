"""Gemini's generateContent."""

from urllib.parse import quote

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
    return {"x-goog-api-key": key} if key else {}


def request(asking: Asking) -> Request:
    settings: Json = {"maxOutputTokens": asking.seat.max_tokens}
    if asking.structured != "prompt":
        settings["responseMimeType"] = "application/json"
    if asking.structured == "schema" and asking.strict:
        settings["responseJsonSchema"] = asking.schema
    model = quote(asking.seat.model.removeprefix("models/"), safe="")
    method = "streamGenerateContent?alt=sse" if asking.stream else "generateContent"
    contents = [{"role": "user", "parts": [{"text": asking.prompt}]}]
    return Request(
        f"/models/{model}:{method}", {"contents": contents, "generationConfig": settings}
    )


def read(body: Json, reading: Reading) -> None:
    if not body.keys() & {"candidates", "promptFeedback", "usageMetadata", "error"}:
        raise KeyError("candidates")
    read_event(body, reading)


def read_event(event: Json, reading: Reading) -> None:
    if event.get("error"):
        raise fault(event)
    usage = event.get("usageMetadata")
    if (sent := tokens(usage, "promptTokenCount")) is not None:
        reading.input_tokens = sent
        reading.output_tokens = tokens(usage, "candidatesTokenCount", "thoughtsTokenCount")
        if tokens(usage, "totalTokenCount") == sent:
            reading.output_tokens = reading.output_tokens or 0
    feedback = event.get("promptFeedback") or {}
    if blocked := feedback.get("blockReason"):
        reading.ended = True
        reading.failure = refused(blocked, feedback.get("blockReasonMessage"))
    candidate = (event.get("candidates") or [{}])[0]
    parts = (candidate.get("content") or {}).get("parts") or []
    reading.text += "".join(part.get("text") or "" for part in parts if not part.get("thought"))
    if reason := candidate.get("finishReason"):
        reading.ended = True
        reading.failure = reading.failure or _stop(reason, candidate.get("finishMessage"))


def _stop(reason: str, detail: object) -> Failure | None:
    if reason in ("MAX_TOKENS", "CONTINUATION"):
        return truncated(reason)
    if reason.startswith("MALFORMED"):
        return Failure(f"The provider broke off the reply ({reason}).", retry=True)
    return None if reason == "STOP" else refused(reason, detail)
