"""What providers send back, through a real server, and what comes of it."""

import json
import time
from email.utils import formatdate
from pathlib import Path

import pytest

from tests.loopback import Raw, document, error, stream
from tournament.council.client import transport
from tournament.council.replies.extraction import answer_so_far

WIRES = ("openai", "anthropic", "gemini", "responses")
LINES = Path(__file__).with_name("model-replies.jsonl").read_bytes().splitlines()
CASES = [json.loads(line) for line in LINES]
REVIEW = {
    "type": "object",
    "properties": {"title": {"type": "string"}, "score": {"type": "number"}},
    "required": ["title", "score"],
}


@pytest.mark.parametrize("piece", [1 << 20, 1], ids=["whole", "bytewise"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_recorded_case(case, piece, lab, cli, tmp_path, waits):
    body = case["body"].encode()
    chunks = [body[i : i + piece] for i in range(0, len(body), piece)]
    site = lab(
        [Raw(chunks, case["status"], case["headers"]), "Second try."],
        wire=case["wire"],
        max_tokens=10,
    )
    flags = ["--stream"] * case["stream"]
    if case["expect"] == "json":
        (tmp_path / "schema.json").write_text(json.dumps(REVIEW))
        flags += ["--schema", tmp_path / "schema.json"]

    code, out, _ = cli("ask", "Q?", "--council", "lab/m", "--config", site.config, "--json", *flags)

    (answer,) = json.loads(out)["answers"]
    assert site.requests[0].stream == case["stream"]
    assert len(site.requests) == (2 if case["expect"] == "retry" else 1)
    if case["expect"] == "error":
        assert (code, answer["text"]) == (3, None)
        reported = json.loads(body).get("error", {}).get("message")
        assert any(word in answer["error"] for word in [reported or "truncated", "refused"])
    else:
        field = "data" if case["expect"] == "json" else "text"
        assert (code, answer["error"]) == (0, None)
        assert answer[field] == (case["value"] or "Second try.")


def chat(reason="stop", **message):
    return Raw({"choices": [{"message": message, "finish_reason": reason}]})


def claude(reason):
    return Raw(document("anthropic", "Half") | {"stop_reason": reason})


def gemini(reason):
    return Raw({"candidates": [{"content": {"parts": [{"text": "Half"}]}, "finishReason": reason}]})


def failed(status, **fields):
    return Raw({"error": {"message": "Words of theirs", **fields}}, status)


PER_DAY = [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProject"}]}, {"retryDelay": "1s"}]
SPEND = {"error_code": "enforced_spend_limit_reached"}
CUT = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
FINAL = [
    ("openai", failed(400), "HTTP 400: Words of theirs"),
    ("openai", failed(401), "key_env"),
    ("openai", failed(402), "Words of theirs"),
    ("openai", failed(429, code="project_spend_limit_exceeded"), "Words of theirs"),
    ("openai", failed(200, code=402), "Words of theirs"),
    ("openai", error(503, "Gone for good", {"x-should-retry": "false"}), "Gone for good"),
    ("openai", error(429, "Later", {"retry-after": "3600"}), "wait of 3600 s"),
    ("openai", Raw({"message": {"detail": [{"msg": "Extra inputs"}]}}, 422), "Extra inputs"),
    ("openai", Raw({"error": "model 'x' not found"}, 404), "model 'x' not found"),
    ("openai", Raw("", 307, {"location": "/elsewhere"}), "Redirected to /elsewhere"),
    ("openai", chat("length", content="Half"), "truncated"),
    ("openai", chat("model_length", content="Half"), "truncated"),
    ("openai", chat("content_filter", content="Half"), "content_filter"),
    ("openai", chat(content=None, refusal="I cannot help."), "I cannot help."),
    ("openai", chat(content=7), "does not fit the openai wire"),
    ("openai", Raw(document("anthropic", "Hi")), "does not fit the openai wire"),
    ("openai", Raw("[]"), "does not fit the openai wire"),
    ("anthropic", failed(429, type="rate_limit_error", details=SPEND), "Words of theirs"),
    ("anthropic", claude("max_tokens"), "truncated"),
    ("anthropic", claude("model_context_window_exceeded"), "truncated"),
    ("anthropic", claude("schema_enforcement_failed"), "schema"),
    ("gemini", failed(429, details=PER_DAY), "Words of theirs"),
    ("gemini", gemini("SAFETY"), "SAFETY"),
    ("gemini", gemini("A_REASON_OF_NEXT_YEAR"), "A_REASON_OF_NEXT_YEAR"),
    ("gemini", Raw({"promptFeedback": {"blockReason": "BLOCKLIST"}}), "BLOCKLIST"),
    ("responses", Raw(document("responses", "Half") | CUT), "truncated"),
]


@pytest.mark.parametrize(("wire", "raw", "words"), FINAL)
def test_a_final_error_is_reported_and_not_repeated(wire, raw, words, lab):
    site = lab([raw, "Never asked for."], wire=wire, max_tokens=10)
    reply = site.call()
    assert (reply.text, len(site.requests)) == (None, 1)
    assert words in reply.error


BARE_ERROR = b'{\n  "error": {\n    "code": 503,\n    "message": "Busy"\n  }\n}\n'
PASSING = [
    *(("openai", failed(status)) for status in (408, 409, 429, 500, 502, 529)),
    ("openai", error(402, "Credit is being reserved", {"retry-after": "0"})),
    ("openai", Raw("<html><h1>Bad gateway</h1></html>", 502)),
    ("openai", Raw("<html>Sign in</html>")),
    ("openai", Raw('{"choices": [{"mess')),
    ("openai", Raw("")),
    ("openai", Raw({"choices": []})),
    ("openai", chat(content=" \n")),
    ("openai", chat(content="<think>Never closed")),
    ("openai", chat("error", content="Half")),
    ("openai", chat("insufficient_system_resource", content="Half")),
    ("openai", Raw([stream("openai", ["Half"])[0], b'data: {"x_groq": {"error": "Busy"}}\n\n'])),
    ("openai", Raw([stream("openai", ["Half"])[0], b'data: {"choices": [{"del'])),
    ("gemini", Raw([stream("gemini", ["Half"])[0], BARE_ERROR])),
    ("responses", Raw({"status": "failed", "error": {"code": "server_error", "message": "Oh"}})),
    ("responses", Raw({"status": "cancelled", "output": []})),
    *((wire, Raw(stream(wire, ["Half", " of", " it"])[:3])) for wire in WIRES),
]


@pytest.mark.parametrize(("wire", "raw"), PASSING)
def test_a_passing_error_is_tried_again(wire, raw, lab):
    reply = lab([raw, "Whole."], wire=wire).call(stream=True)
    assert (reply.text, reply.tries) == ("Whole.", 2)


def test_retries_end_and_the_partial_text_is_kept_apart(lab):
    site = lab([Raw(stream("openai", ["Safe unless"])[:1])], retries=3)
    reply = site.call(stream=True)
    assert (reply.text, reply.partial, len(site.requests)) == (None, "Safe unless", 4)


@pytest.mark.parametrize(
    ("raw", "seconds"),
    [
        (error(429, "Slow", {"retry-after": "7"}), 7),
        (error(429, "Slow", {"retry-after": "7", "retry-after-ms": "250"}), 0.25),
        (error(503, "Slow", {"retry-after": formatdate(0, usegmt=True)}), 0),
        (failed(429, details=[{"retryDelay": "36.5s"}]), 36.5),
    ],
)
def test_the_wait_is_the_one_asked_for(raw, seconds, lab, waits):
    assert lab([raw, "Now."]).call().text == "Now."
    assert waits == [seconds]


def test_a_date_far_ahead_is_too_long_a_wait(lab):
    tomorrow = formatdate(time.time() + 86_400, usegmt=True)
    assert "asks for a wait" in lab([error(429, "Slow", {"retry-after": tomorrow})]).call().error


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("wire", WIRES)
def test_text_usage_and_cost(wire, streamed, lab):
    heard = []
    site = lab(["Grüße, 世界 🙂"], wire=wire, input_price=1000, output_price=2000)
    reply = site.call(stream=streamed, listener=lambda call, text: heard.append(text))
    assert (reply.text, reply.input_tokens, reply.output_tokens) == ("Grüße, 世界 🙂", 20, 10)
    assert reply.cost == pytest.approx(0.04)
    assert "".join(heard) == (reply.text if streamed else "")


@pytest.mark.parametrize("ending", [b"\r\n", b"\r"])
def test_other_line_endings_in_a_stream(ending, lab):
    body = b"".join(stream("anthropic", ["One", " two"])).replace(b"\n", ending)
    site = lab([Raw([bytes([byte]) for byte in body])], wire="anthropic")
    assert site.call(stream=True).text == "One two"


def test_surrogates_are_joined_across_events_and_never_left_alone(lab):
    reply = lab([Raw(stream("openai", ["a\ud83d", "\ude42 \ud83d"]))]).call(stream=True)
    assert reply.text == "a🙂 \ufffd"


def test_streamed_reasoning_is_not_shown(lab):
    heard, text = [], " <think>No.</think>\nYes."
    site = lab([Raw(stream("openai", list(text)))])
    site.call(stream=True, listener=lambda call, piece: heard.append(piece))
    assert "".join(heard) == "Yes."
    assert all("Yes.".startswith(answer_so_far(text[:end])) for end in range(len(text)))


def test_reasoning_counted_on_top_is_paid_for(lab):
    usage = {"prompt_tokens": 5, "completion_tokens": 2, "total_tokens": 107}
    assert lab([Raw(document("openai", "Hi") | {"usage": usage})]).call().output_tokens == 102


def test_no_usage_means_an_unknown_cost(lab):
    reply = lab([chat(content="Hi")], input_price=1, output_price=1).call()
    assert (reply.text, reply.cost) == ("Hi", None)


def test_an_endless_reply_is_cut_off(lab, monkeypatch):
    monkeypatch.setattr(transport, "MAX_REPLY_BYTES", 2**20)
    assert "over the limit" in lab([Raw(iter(lambda: b":" * 65536, None))]).call().error


def test_a_reply_that_drips_for_ever_times_out(lab):
    drip = iter(lambda: time.sleep(0.01) or b"\n", None)
    assert "Timed out" in lab([Raw(drip)], timeout=0.2, retries=0).call().error


@pytest.mark.parametrize(("events", "text"), [(1, "Again."), (2, "Whole.")])
def test_a_dropped_connection_matters_only_before_the_stop_reason(events, text, lab):
    def dropped():
        yield from stream("openai", ["Whole."])[:events]
        raise ConnectionAbortedError

    assert lab([Raw(dropped()), "Again."]).call(stream=True).text == text


def test_plain_words_under_http_200_reach_the_user(lab):
    assert "error code: 1015" in lab([Raw("error code: 1015")]).call().error


def test_a_server_that_has_gone_is_named(lab):
    site = lab(["Unheard."])
    site.server.__exit__()
    assert f"Cannot reach {site.server.url}" in site.call().error
