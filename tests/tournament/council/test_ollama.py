"""Optional: a real Ollama server and a real, very weak model. docs/councils.md says how to run it.

The test starts a server of its own on a free port, and touches no other.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import time

import pytest

WEIGHTS = os.environ.get("TOURNAMENT_TEST_OLLAMA_MODEL")
pytestmark = pytest.mark.skipif(
    not WEIGHTS, reason="set TOURNAMENT_TEST_OLLAMA_MODEL to a folder with SmolLM2-135M-Instruct"
)

CHAT_TEMPLATE = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}"
    "<|im_start|>assistant\n"
)


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    program, home = shutil.which("ollama"), tmp_path_factory.mktemp("ollama")
    assert program, "ollama is not on PATH"
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    env = {"HOME": str(home), "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
    (home / "Modelfile").write_text(
        f'FROM {os.path.abspath(WEIGHTS)}\nTEMPLATE """{CHAT_TEMPLATE}"""\n'
        "PARAMETER stop <|im_end|>\n"
    )
    (home / "config.toml").write_text(
        f'[endpoints.ollama]\nurl = "http://{address}/v1"\nmax_tokens = 600\n'
    )

    def ollama(*arguments):
        return subprocess.run([program, *arguments], env=env, cwd=home, capture_output=True)

    with (home / "server.log").open("w") as log:
        server = subprocess.Popen([program, "serve"], env=env, stdout=log, stderr=log)
    try:
        while ollama("list").returncode:
            assert server.poll() is None, (home / "server.log").read_text()
            time.sleep(0.2)
        created = ollama("create", "smollm2", "-f", "Modelfile")
        assert created.returncode == 0, created.stderr
        yield home / "config.toml"
    finally:
        server.terminate()
        server.wait()


def tournament(config, *arguments, model="smollm2"):
    command = [sys.executable, "-m", "tournament", *map(str, arguments), "--json"]
    command += ["--council", f"ollama/{model}", "--config", str(config)]
    done = subprocess.run(command, capture_output=True, text=True)
    print(done.stderr, done.stdout)
    assert "Traceback" not in done.stderr
    return done


def test_ask_streams(config):
    done = tournament(config, "ask", "What is the capital of France? Be brief.", "--stream")
    result = json.loads(done.stdout)
    (answer,), (receipt,) = result["answers"], result["manifest"]["receipts"]
    assert (answer["text"] or answer["partial"]) in done.stderr
    assert receipt["output_tokens"] > 0 and receipt["cost"] == 0
    assert done.returncode == 0 or "truncated" in answer["error"]


def test_the_server_enforces_our_schema(config, tmp_path):
    schema = {"properties": {"wet": {"type": "boolean"}}, "required": ["wet"]}
    (tmp_path / "schema.json").write_text(json.dumps(schema))
    done = tournament(config, "ask", "Is water wet?", "--schema", tmp_path / "schema.json")
    assert json.loads(done.stdout)["answers"][0]["data"] in ({"wet": True}, {"wet": False})


def test_a_missing_model_is_reported_in_the_servers_words(config):
    done = tournament(config, "ask", "Hello?", model="absent")
    assert done.returncode == 3 and "not found" in done.stderr


def test_so_weak_a_model_cannot_crown_anything_without_evidence(config, tmp_path):
    question = "How should we compute the variance of a stream that can be read only once?"
    done = tournament(config, "decide", question, "--out", tmp_path / "record")
    if done.returncode == 3:
        assert "ollama/smollm2" in done.stderr
        return
    assert done.returncode == 0
    verdict = json.loads(done.stdout)
    if verdict["mode"] == "SINGLE":
        cells = verdict["scores"][verdict["winner"]].values()
        assert any(cell["status"] == "EXECUTED" and cell["score"] > 0 for cell in cells)
    else:
        assert verdict["winner"] is None
