"""Canary keys, which the server does its best to hand back."""

import json
import logging

import pytest

from tests.loopback import Raw, error, stream
from tournament.council import Receipt
from tournament.council.providers.keys import holds_secret, redact, redact_error, safe_to_show
from tournament.council.receipts import manifest_of
from tournament.domain.calls import Call, Member, Reply

CANARY = "canary/7Hq2+Zx9Lm4Rt8Vw1Bn6Kd3"
TELLTALE = "Zx9Lm4Rt"


@pytest.fixture(autouse=True)
def canary(monkeypatch, clean_environment):
    monkeypatch.setenv("LAB_KEY", f" {CANARY}\n")


ECHOES = {
    "error": lambda request: error(401, f"Bad key in {request.headers}"),
    "cut short": lambda request: error(401, f"Bad key {CANARY[:22]}..."),
    "at the cut": lambda request: error(400, "x" * 970 + CANARY),
    "page": lambda request: Raw(f"<p>{request.headers}</p>", 502),
    "not json": lambda request: Raw(f"Key: {CANARY}"),
    "wrong shape": lambda request: Raw({"you sent": request.headers}),
    "redirect": lambda request: Raw("", 302, {"location": f"/login?key={CANARY}"}),
    "answer": lambda request: f"You sent {request.headers}",
    "letter by letter": lambda request: Raw(stream(request.wire, list(f"It is {CANARY}."))),
    "broken off": lambda request: Raw(stream(request.wire, [CANARY[:-2], "", ""])[:3]),
}


@pytest.mark.parametrize("wire", ["openai", "anthropic", "gemini", "responses"])
@pytest.mark.parametrize("echo", ECHOES)
def test_an_echoed_key_goes_nowhere(echo, wire, lab, cli, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    site = lab(ECHOES[echo], wire=wire, key_env="LAB_KEY", retries=0)
    _, out, err = cli(
        *("ask", f"Is {CANARY} safe?", "--council", "lab/a,lab/b", "--config", site.config),
        *("--json", "--stream", "--cache"),
    )
    assert all(CANARY in str(request.headers) for request in site.requests)
    bodies = [request.path + json.dumps(request.body) for request in site.requests]
    files = [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]
    assert TELLTALE not in "".join([out, err, caplog.text, *bodies, *files])
    assert json.loads(out)["manifest"]["secret_safety"] == "verified_no_secrets"


ESCAPED = [
    CANARY.replace("+", "\\u002B").replace("/", "\\/"),
    CANARY.replace("c", "\\u0063").replace("+", "\\\\u002b").replace("/", "\\u005cu002f"),
    "".join(f"\\u{ord(char):04x}" for char in CANARY),
]


@pytest.mark.parametrize("spelling", ESCAPED)
def test_json_escapes_do_not_hide_a_key(spelling, lab, tmp_path):
    site = lab([f'{{"said": "{spelling}", "dash": "\\u002d"}}'], key_env="LAB_KEY")
    result = site.council("a", cache=tmp_path).ask("Q?", mode="raw", schema={"type": "object"})
    assert result.answers[0].data == {"said": "[redacted]", "dash": "-"}
    assert holds_secret(json.dumps(spelling), ["LAB_KEY"])
    assert redact_error(f"Bad {spelling[:-6]}", ["LAB_KEY"]) == "Bad [redacted]"


def test_nor_a_key_that_json_must_escape(monkeypatch):
    monkeypatch.setenv("LAB_KEY", key := 'odd"key\\with/marks')
    assert redact(json.dumps(key), ["LAB_KEY"]) == '"[redacted]"'


@pytest.mark.parametrize("spelling", [CANARY, *ESCAPED])
def test_no_point_in_a_stream_shows_a_piece_of_the_key(spelling):
    text = f"can {spelling} can't"
    shown = [safe_to_show(text[:end], ["LAB_KEY"]) for end in range(len(text) + 1)]
    assert shown[-1] == "can [redacted] can't"
    assert all(shown[-1].startswith(part) for part in shown)


def test_the_key_is_read_at_each_call(lab, monkeypatch):
    site = lab(["Hi"], key_env="LAB_KEY")
    council = site.council("m")
    monkeypatch.setenv("LAB_KEY", "the-rotated-key")
    council.ask("Q?")
    assert site.requests[0].headers["authorization"] == "Bearer the-rotated-key"


@pytest.mark.parametrize("value", ["", f"{CANARY}\nX-Other: 1", f"{CANARY}é"])
def test_an_unusable_key_is_named_and_not_sent(value, lab, monkeypatch):
    monkeypatch.setenv("LAB_KEY", value)
    site = lab(["Hi"], key_env="LAB_KEY")
    reply = site.call()
    assert "LAB_KEY" in reply.error and TELLTALE not in reply.error
    assert site.requests == []


def test_talk_of_keys_is_no_leak(lab):
    words = "Send api_key as an Authorization: Bearer token, or x-api-key? See task-list, sk-learn."
    site = lab(lambda r: words if r.model == "a" else error(400, words), key_env="LAB_KEY")
    result = site.council("a,b").ask(words)
    assert (result.question, result.answers[0].text) == (words, words)
    assert words in result.answers[1].error
    assert result.manifest.secret_safety == "verified_no_secrets"


@pytest.mark.parametrize("secret", [CANARY, "sk-proj-" + "a1B2" * 10])
def test_the_stamp_is_withheld_when_the_scan_finds_a_key(secret, monkeypatch):
    monkeypatch.setenv("XAI_API_KEY", CANARY)
    member = Member(id="host", family="host")
    call = Call(place="p", phase="p", role="r", member=member, prompt="", prompt_version="1")
    manifest = manifest_of([Receipt.of(call, Reply(error=f"Bad {secret}"))], None)
    assert manifest.secret_safety == "unverified"
