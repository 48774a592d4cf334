"""Telling a passing error from a final one, and finding the provider's own words in it."""

import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

_OUT_OF_MONEY = re.compile(
    r"insufficient_quota|credit_balance_exhausted|spend_limit_(?:exceeded|reached)"
    r"|usage_limit_exceeded|billing_hard_limit|billing_error"
)
_PASSING = re.compile(
    r"overloaded|rate_limit|api_error|server_error|timeout|slow_down|unavailable|internal",
    re.IGNORECASE,
)


@dataclass(eq=False)
class Failure(Exception):
    message: str
    retry: bool = False
    wait: float | None = None
    """Seconds, as the provider asks."""
    status: int | None = None
    billed: bool = True
    """False if the request was turned away, or never arrived."""
    truncated: bool = False

    def __str__(self) -> str:
        return self.message


def truncated(reason: str) -> Failure:
    if reason in ("model_length", "model_context_window_exceeded"):
        return Failure(
            f"The reply was truncated at the model's context size ({reason}). Shorten the prompt."
        )
    return Failure(f"The reply was truncated at the token limit ({reason}).", truncated=True)


def refused(reason: str, detail: object = None) -> Failure:
    return Failure(f"The model refused or was blocked ({reason}){f': {detail}' if detail else '.'}")


def broken_off(reason: str) -> Failure:
    return Failure(f"The provider broke off the reply ({reason}).", retry=True)


def failure_from(
    body: Any, status: int | None = None, headers: Mapping[str, str] | None = None
) -> Failure:
    """The failure that `body` reports. `status` is None for an error that came after HTTP 200."""
    headers = headers or {}
    if isinstance(body, list) and body:
        body = body[0]
    error = body.get("error") or body if isinstance(body, dict) else body
    fields = error if isinstance(error, dict) else {}
    code = str(fields.get("code"))
    prefix = f"HTTP {status}" if status else "The provider reported an error"
    status = status or (int(code) if re.fullmatch(r"[45]\d\d", code, re.ASCII) else None)
    labels = " ".join(str(fields.get(key) or "") for key in ("type", "code", "status"))
    details = json.dumps(fields.get("details"))

    wait = _retry_after(headers)
    if wait is None and (delay := re.search(r'"retryDelay": "(\d+(?:\.\d+)?)s"', details)):
        wait = float(delay[1])
    if _OUT_OF_MONEY.search(labels + details) or re.search(r'"quotaId": "[^"]*PerDay', details):
        retry = False
    elif headers.get("x-should-retry") in ("true", "false"):
        retry = headers["x-should-retry"] == "true"
    elif status is None:
        retry = bool(_PASSING.search(labels)) or not labels.strip()
    else:
        busy = status in (408, 409, 429) or (status >= 500 and status != 501)
        retry = busy or (status == 402 and wait is not None)
    return Failure(f"{prefix}: {_message(error)}", retry=retry, wait=wait, status=status)


def _message(error: Any) -> str:
    if isinstance(error, dict):
        metadata = error.get("metadata")
        upstream = metadata.get("raw") if isinstance(metadata, dict) else None
        error = error.get("message") or error.get("detail") or error
        if upstream:
            error = f"{error} ({upstream})"
    text = error if isinstance(error, str) else json.dumps(error, ensure_ascii=False)
    if text.lstrip().startswith("<"):
        text = re.sub(r"<[^<>]*>", " ", text)
    return " ".join(text.split()) or "(no message)"


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            seconds = float(headers.get(name, "")) * unit
        except ValueError:
            continue
        if math.isfinite(seconds):
            return max(seconds, 0)
    try:
        return max(
            parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time(), 0
        )
    except (ValueError, OverflowError):
        return None
