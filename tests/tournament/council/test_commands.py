"""`tournament ask`, `tournament providers` and the package's public face."""

import io
import json
import subprocess
import sys

import pytest

import tournament.council
from tests.loopback import error
from tests.tournament.council.scripted import council
from tournament.council import CouncilResult, StreamEvent
from tournament.council.ask.display import StreamPrinter


@pytest.fixture
def ask(cli):
    def run(site, *flags, question="Q?"):
        return cli(
            "ask", question, "--council", "lab/a,lab/b,lab/c", "--config", site.config, *flags
        )

    return run


def test_the_terminal_shows_answers_verdict_and_cost(ask, lab):
    code, out, _ = ask(lab(council(fail=[("b", "answer")])))
    assert code == 0
    for part in (
        "== A1 lab/a\nyes: my answer",
        "== A2 lab/b\n[failed] HTTP 400: No answer today",
        "== lab/a (synthesis)\nyes: my synthesis",
        "== Verdict (opinion): no leader\nConsensus 0.50 (tie)",
        "5 calls; 1 failed; 80 tokens in, 40 out; cost unknown for lab/a, lab/b, lab/c",
    ):
        assert part in out


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--mode", "vote", "--choices", "yes, no"], "Votes for yes. Because."),
        (
            ["--mode", "vote", *("--choices", "yes", "--choices", "no", "--choices", "a, b")],
            "2 of 3",
        ),
        (["--mode", "debate"], "== A3 lab/c (round-2)"),
        (["--mode", "adversarial"], "== lab/b (ruling)"),
        (["--mode", "elite"], "Elite: completed, ready."),
        (["--dry-run"], "Calls: 5; at most 6"),
    ],
)
def test_each_mode_is_shown(flags, words, ask, lab):
    code, out, _ = ask(lab(council()), *flags)
    assert code == 0 and words in out


def test_json_alone_is_on_stdout_and_the_stream_on_stderr(ask, lab):
    _, out, err = ask(lab(council()), "--json", "--stream")
    assert CouncilResult.model_validate_json(out).verdict.leader == "yes"
    assert "== lab/c\nno: my answer\n" in err and "yes: my synthesis" in err
    assert "answer_ids" not in err


def test_a_failed_run_prints_its_result_and_exits_3(ask, lab):
    code, out, err = ask(lab([error(404, "Retired")]), "--json")
    assert (code, json.loads(out)["manifest"]["failures"]) == (3, 3)
    assert "lab/a: HTTP 404: Retired" in err


@pytest.mark.parametrize("flags", [[], ["--stream"], ["--json"], ["--stream", "--json"]])
def test_a_models_text_stays_text(flags, ask, lab):
    hostile = "[bold]x[/nope] \x1b]0;title\x07\x1b[2J\x9b2J\u202e"
    position = {"label": hostile, "summary": hostile, "answer_ids": ["A1", "A2"]}
    script = council(answer=hostile, synthesis=hostile, clustering={"positions": [position]})
    site = lab(lambda request: error(400, hostile) if request.model == "c" else script(request))
    code, out, err = ask(site, *flags)
    assert code == 0 and "[bold]x[/nope]" in out
    assert not set("\x1b\x07\x9b\u202e") & set(out + err)


def test_the_question_from_stdin(ask, lab, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("Où?\r\n".encode("utf-16"))))
    site = lab(council())
    ask(site, "--mode", "raw", question="-")
    assert site.requests[0].prompt == "Où?"


def test_usage_errors_exit_2_and_no_council_exits_3(ask, lab, cli):
    assert ask(lab(council()), "--stream", "--mode", "elite")[0] == 2
    assert cli("ask", "Q?", "--council", "host")[0] == 2
    assert cli("ask", "Q?")[0] == 3


def test_speakers_are_shown_one_at_a_time():
    out = io.StringIO()
    printer = StreamPrinter(out)
    for model, type, text in [
        ("a", "delta", "One"),
        ("b", "delta", "Never seen"),
        ("b", "restart", None),
        ("b", "delta", "Two"),
        ("b", "end", None),
        ("a", "restart", None),
        ("a", "delta", "Uno"),
        ("a", "end", None),
    ]:
        printer.show(StreamEvent(type=type, phase="answer", model=model, text=text))
    assert (
        out.getvalue() == "== a\nOne\n[starting again: disregard the above]\nUno\n\n== b\nTwo\n\n"
    )


def test_providers_shows_the_name_of_a_key_and_not_its_value(cli, monkeypatch):
    monkeypatch.setenv("XAI_API_KEY", "a-secret-value")
    (code, table, _), (_, data, _) = cli("providers"), cli("providers", "--json")
    assert code == 0 and "a-secret-value" not in table + data
    assert ["xai", "ready", "XAI_API_KEY"] in [line.split()[:3] for line in table.splitlines()]
    assert [id.partition("/")[0] for id in json.loads(data)["default_council"]] == ["xai"]


def test_the_public_names():
    names = "Conflict Council CouncilResult CouncilVerdict Manifest Member MemberAnswer Plan"
    names += " Position ProviderStatus Readiness Receipt Round Setup StreamEvent Vote check_setup"
    assert tournament.council.__all__ == names.split()
    assert [getattr(tournament.council, name).__name__ for name in names.split()] == names.split()
    assert not hasattr(tournament.council, "Sitting")


def test_nothing_heavy_is_imported_before_a_call():
    code = (
        "import sys, tournament.council as c; c.Council('xai').plan('Q?');"
        "print(sorted({'httpx', 'jsonschema', 'openai'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
