"""A real HTTP server on loopback that stands in for a provider, on all four wires.

    with Loopback(lambda request: "42") as server:
        config = server.config(tmp_path)        # then: --council lab/any-model --config CONFIG

The script returns the reply's text, an object to send as JSON text, or a `Raw` response.
"""

import json
import re
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import tomli_w

INPUT_TOKENS, OUTPUT_TOKENS = 20, 10
_SCHEMA_FOLLOWS = "and with nothing else:\n"


@dataclass
class Request:
    path: str
    headers: dict[str, str]
    body: dict[str, Any]
    arrived: float = field(default_factory=time.monotonic)

    @property
    def wire(self) -> str:
        if "/models/" in self.path:
            return "gemini"
        routes = {"messages": "anthropic", "responses": "responses"}
        return routes.get(self.path.rpartition("/")[2], "openai")

    @property
    def model(self) -> str:
        return self.body.get("model") or self.path.partition("/models/")[2].rpartition(":")[0]

    @property
    def prompt(self) -> str:
        if self.wire == "gemini":
            return self.body["contents"][-1]["parts"][0]["text"]
        return self.body.get("input") or self.body["messages"][-1]["content"]

    @property
    def stream(self) -> bool:
        return bool(self.body.get("stream")) or "streamGenerateContent" in self.path

    @property
    def schema(self) -> dict[str, Any] | None:
        """The schema as the caller wrote it, with its `title`; None if prose is wanted."""
        _, found, text = self.prompt.rpartition(_SCHEMA_FOLLOWS)
        return json.loads(text) if found else None


@dataclass
class Raw:
    """A response sent as it is. A body that is an iterable of bytes goes chunk by chunk."""

    body: str | bytes | dict[str, Any] | Iterable[bytes]
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


def error(status: int, message: str, headers: dict[str, str] | None = None) -> Raw:
    return Raw({"error": {"message": message}}, status, headers or {})


class Loopback:
    def __init__(self, script: Callable[[Request], Any], latency: float = 0) -> None:
        self.script, self.latency = script, latency
        self.requests: list[Request] = []
        self.crashes: list[Exception] = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.loopback = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self) -> "Loopback":
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        # A bug in the script must fail the test, not pass for a provider's bad day.
        if self.crashes:
            raise self.crashes[0]

    def config(self, folder: Path, more: str = "", **settings: Any) -> Path:
        """Write a config in which this server is the endpoint `lab`, followed by `more` TOML."""
        path = folder / "config.toml"
        endpoints = tomli_w.dumps({"endpoints": {"lab": {"url": self.url, **settings}}})
        path.write_text(f"{endpoints}\n{more}", encoding="utf-8")
        return path

    def respond(self, request: Request) -> Raw:
        self.requests.append(request)
        time.sleep(self.latency)
        try:
            reply = self.script(request)
        except Exception as crash:
            self.crashes.append(crash)
            return error(400, f"The script crashed: {crash!r}")
        if isinstance(reply, Raw):
            return reply
        text = reply if isinstance(reply, str) else json.dumps(reply)
        if not request.stream:
            return Raw(document(request.wire, text))
        pieces = re.findall(r"\s*\S+|\s+", text)
        return Raw(stream(request.wire, pieces), headers={"content-type": "text/event-stream"})


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False
    loopback: Loopback


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self) -> None:
        length = int(self.headers["content-length"])
        sent = self.rfile.read(length)
        if len(sent) < length:
            raise ConnectionError("the client was killed")
        headers = {name.lower(): value for name, value in self.headers.items()}
        raw = self.server.loopback.respond(Request(self.path, headers, json.loads(sent)))
        body = json.dumps(raw.body) if isinstance(raw.body, dict) else raw.body
        body = body.encode() if isinstance(body, str) else body
        self.send_response(raw.status)
        for name, value in ({"content-type": "application/json"} | raw.headers).items():
            self.send_header(name, value)
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for chunk in filter(None, [body] if isinstance(body, bytes) else body):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, format: str, *args: Any) -> None:
        pass


def document(wire: str, text: str) -> dict[str, Any]:
    """A whole, successful reply."""
    total = INPUT_TOKENS + OUTPUT_TOKENS
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    if wire == "anthropic":
        head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m"}
        content = [{"type": "text", "text": text}]
        return head | {"content": content, "stop_reason": "end_turn", "usage": usage}
    if wire == "gemini":
        content = {"role": "model", "parts": [{"text": text}]}
        counts = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
        return {
            "candidates": [{"content": content, "index": 0, "finishReason": "STOP"}],
            "usageMetadata": counts | {"totalTokenCount": total},
        }
    if wire == "responses":
        message = {"id": "msg_1", "type": "message", "role": "assistant", "status": "completed"}
        content = [{"type": "output_text", "text": text, "annotations": []}]
        head = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m"}
        output = [message | {"content": content}]
        return head | {"status": "completed", "output": output, "usage": usage}
    message = {"role": "assistant", "content": text}
    counts = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    return {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "m"} | {
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": counts | {"total_tokens": total},
    }


def stream(wire: str, pieces: list[str]) -> list[bytes]:
    """A whole, successful stream: one event for each piece, between those that open and close."""
    whole = document(wire, "".join(pieces))
    if wire == "anthropic":
        opening = whole | {"content": [], "stop_reason": None}
        block = {"type": "text", "text": ""}
        deltas = [{"type": "text_delta", "text": piece} for piece in pieces]
        events = [
            {"type": "message_start", "message": opening},
            {"type": "content_block_start", "index": 0, "content_block": block},
            *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
            {"type": "content_block_stop", "index": 0},
            {
                "type": "message_delta",
                "delta": {"stop_reason": "end_turn"},
                "usage": whole["usage"],
            },
            {"type": "message_stop"},
        ]
    elif wire == "gemini":
        contents = [{"role": "model", "parts": [{"text": piece}]} for piece in pieces]
        events = [*({"candidates": [{"content": c}]} for c in contents), document(wire, "")]
    elif wire == "responses":
        events = [{"type": "response.output_text.delta", "delta": piece} for piece in pieces]
        events.append({"type": "response.completed", "response": whole})
    else:
        head = whole | {"object": "chat.completion.chunk", "usage": None}
        choices = [{"delta": {"content": piece}, "finish_reason": None} for piece in pieces]
        choices.append({"delta": {}, "finish_reason": "stop"})
        events = [head | {"choices": [{"index": 0} | choice]} for choice in choices]
        events.append(head | {"choices": [], "usage": whole["usage"]})
    names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
    lines = [f"{name}data: {json.dumps(e)}\n\n" for name, e in zip(names, events, strict=True)]
    return [line.encode() for line in lines + ["data: [DONE]\n\n"] * (wire == "openai")]
