"""Gemini's generateContent."""

from urllib.parse import quote

from tournament.council.wires.base import Json, Received, RequestSpec, tokens
from tournament.council.wires.errors import Failure, broken_off, failure_from, refused, truncated


def headers(key: str | None) -> dict[str, str]:
    return {"x-goog-api-key": key} if key else {}


def request(spec: RequestSpec) -> tuple[str, Json]:
    generation: Json = {"maxOutputTokens": spec.settings.max_tokens}
    if spec.structured != "prompt":
        generation["responseMimeType"] = "application/json"
    if spec.structured == "schema" and spec.strict:
        generation["responseJsonSchema"] = spec.schema
    model = quote(spec.settings.model.removeprefix("models/"), safe="")
    method = "streamGenerateContent?alt=sse" if spec.stream else "generateContent"
    contents = [{"role": "user", "parts": [{"text": spec.prompt}]}]
    return f"/models/{model}:{method}", {"contents": contents, "generationConfig": generation}


def read(body: Json, received: Received) -> None:
    if not body.keys() & {"candidates", "promptFeedback", "usageMetadata", "error"}:
        raise KeyError("candidates")
    read_event(body, received)


def read_event(event: Json, received: Received) -> None:
    if event.get("error"):
        raise failure_from(event)
    usage = event.get("usageMetadata")
    if (sent := tokens(usage, "promptTokenCount")) is not None:
        received.input_tokens = sent
        received.output_tokens = tokens(usage, "candidatesTokenCount", "thoughtsTokenCount")
        if tokens(usage, "totalTokenCount") == sent:
            received.output_tokens = received.output_tokens or 0
    feedback = event.get("promptFeedback") or {}
    if blocked := feedback.get("blockReason"):
        received.ended = True
        received.failure = refused(blocked, feedback.get("blockReasonMessage"))
    candidate = (event.get("candidates") or [{}])[0]
    parts = (candidate.get("content") or {}).get("parts") or []
    received.text += "".join(part.get("text") or "" for part in parts if not part.get("thought"))
    if reason := candidate.get("finishReason"):
        received.ended = True
        received.failure = received.failure or _stop(reason, candidate.get("finishMessage"))


def _stop(reason: str, detail: object) -> Failure | None:
    if reason in ("MAX_TOKENS", "CONTINUATION"):
        return truncated(reason)
    if reason.startswith("MALFORMED"):
        return broken_off(reason)
    return None if reason == "STOP" else refused(reason, detail)
