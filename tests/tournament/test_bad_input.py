import json
import subprocess
import sys

import pytest

import tournament
from tests.tournament.decisions import EXACTNESS, ROOT, run, write_decision
from tournament.decision import sources
from tournament.decision.loading import load


def criterion(**keys):
    return {"criteria": [EXACTNESS | keys]}


def candidate(**keys):
    return {"candidates": [{"id": "a", "path": "exact.py"} | keys]}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (criterion(wieght=2), ["criteria[exact]", "'wieght'", "Did you mean 'weight'?"]),
        ({"sandbox": {"timout": 1}}, ["sandbox", "Did you mean 'timeout'?"]),
        ({"gate": {"policy": "lax"}}, ["gate.policy", "'strict'"]),
        ({"sandbox": {"memory": "lots"}}, ["sandbox.memory", "512m"]),
        (criterion(weight=-1), ["criteria[exact].weight", "-1"]),
        (criterion(weight=float("nan")), ["criteria[exact].weight", "nan"]),
        (criterion(weight=True), ["criteria[exact].weight", "number"]),
        (criterion(weight="1"), ["criteria[exact].weight", "without quotes"]),
        (criterion(check="chek.py"), ["criteria[exact].check", "Did you mean 'check.py'?"]),
        (criterion(must_fail="zero.py"), ["must_fail", "should be a list"]),
        (criterion(command="true"), ["both 'check' and 'command'"]),
        (criterion(measure="time"), ["needs 'good_enough'"]),
        (criterion(measure="value", required=False), ["needs a goal"]),
        ({"criteria": [EXACTNESS, EXACTNESS]}, ["duplicate id 'exact'"]),
        ({"candidates": [{"id": i, "path": "exact.py"} for i in "aA"]}, ["duplicate id"]),
        ({"candidates": [{"id": "a"}]}, ["candidates[a]", "'path' is missing"]),
        (candidate(path="nowhere"), ["candidates[a].path", "does not exist"]),
        (candidate(path=".", module="exakt.py"), ["Did you mean 'exact.py'?"]),
        (candidate(module="../out.py"), ["outside"]),
        (candidate(estimates={"exakt": 1}), ["Did you mean 'exact'?"]),
        (candidate(estimates={"exact": 2}), ["estimates.exact", "less than or equal to 1"]),
        (candidate(packages=["--pre"]), ["is an option"]),
        ({"candidates": [{"id": f"c{n}", "path": "x"} for n in range(201)]}, ["limit of 200"]),
        ({"criteria": [{"id": f"c{n}"} for n in range(201)]}, ["criteria", "limit of 200"]),
    ],
)
def test_a_fault_is_named_with_its_file_and_key(tmp_path, keys, words):
    with pytest.raises(tournament.InputError) as refusal:
        load(write_decision(tmp_path, **keys))
    for word in ["decision.toml", *words]:
        assert word in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_saved_on_windows_with_accented_names_read_the_same(tmp_path, encoding):
    folder = write_decision(
        tmp_path / "décision", {"é 数.py": "x = 1"}, **candidate(path="é 数.py")
    )
    before, file = load(folder), folder / "decision.toml"
    file.write_bytes(file.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    assert load(str(folder)) == before


@pytest.mark.parametrize(
    "text", ["examples/nope", "decision.tom", "nope", "my decisions/queue", "./a b c d e", "決定"]
)
def test_a_missing_path_is_never_taken_for_a_question(text):
    with pytest.raises(tournament.InputError, match="does not exist"):
        load(text)


@pytest.mark.parametrize(
    "text",
    [
        "TCP/IP or UDP?",
        "Choose between SQS/PubSub and Kafka for our webhooks",
        "Should we use setup.cfg or pyproject.toml",
        "我们应该为这个服务选择哪一种消息队列",
        "Which? " + "very long " * 1000,
    ],
)
def test_a_question_is_never_taken_for_a_path(text):
    assert load(text).question == text.strip()


def test_a_program_over_the_limit_is_refused_before_it_is_read(tmp_path):
    folder = write_decision(tmp_path, {"big/solution.py": ""}, **candidate(path="big"))
    with (folder / "big" / "data").open("wb") as file:
        file.truncate(sources.MAX_BYTES * 100)
    with pytest.raises(tournament.InputError, match="over the limit"):
        load(folder)


def test_a_folder_leaves_out_secrets_and_links_that_lead_away(tmp_path):
    files = {"app/solution.py": "", "app/.env": "KEY=1", "app/__pycache__/x.pyc": ""}
    folder = write_decision(tmp_path / "d", files, **candidate(path="app"))
    assert list(load(folder).candidates[0].program.files) == ["solution.py"]
    (tmp_path / "private").write_text("mine")
    (folder / "app" / "link").symlink_to(tmp_path / "private")
    with pytest.raises(tournament.InputError, match="links outside"):
        load(folder)


def test_a_live_key_never_reaches_a_record(tmp_path, monkeypatch, decide):
    monkeypatch.setenv("OPENAI_API_KEY", "canary-0123456789")
    folder = write_decision(tmp_path / "d", {"naive.py": "KEY = 'canary-0123456789'"})
    with pytest.raises(tournament.InputError, match="loop holds the value of OPENAI_API_KEY"):
        decide(folder)


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["decide", "Which queue should we use?"], 3, "--council host"),
        (["decide", "no/such/folder"], 2, "does not exist"),
        (["decide", "Which", "queue"], 2, "in quotes"),
        (["decide", "Which?", "--council", "host", "--electors", "0"], 2, "electors"),
        (["decide", "Which?", "--council", "host", "--eps", "nan"], 2, "eps"),
        (["resume", "."], 2, "not a record"),
        (["gate", "none.json"], 2, "does not exist"),
    ],
)
def test_the_command_exits_with_the_cause_and_leaves_nothing(tmp_path, arguments, code, words):
    done = run(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (code, "")
    assert words in done.stderr
    assert not list(tmp_path.iterdir())


def test_the_gate_command_reads_a_scorecard_and_names_its_faults(tmp_path):
    card = json.loads((ROOT / "tests/gate/cases.jsonl").read_text().splitlines()[0])["scorecard"]
    file = tmp_path / "card.json"
    file.write_text(json.dumps(card), encoding="utf-8-sig")
    assert json.loads(run("gate", file, "--json").stdout)["winner"] == "A"
    assert "PARETO" in run("gate", file, "--eps", "0.5").stdout
    card["candidates"][0]["scores"]["c1"] = {"status": "EXECUTED", "scor": 1}
    with pytest.raises(tournament.InputError, match="Did you mean 'score'"):
        tournament.judge(card)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "empty"), ("```json\n{}\n```", "fence"), ("// x\n{}", "comments"), ("[1,]", "comma")],
)
def test_a_file_that_does_not_parse_gets_the_likely_cause(tmp_path, text, cause):
    (tmp_path / "card.json").write_text(text)
    with pytest.raises(tournament.InputError, match=cause):
        tournament.judge(tmp_path / "card.json")


@pytest.mark.parametrize("name", ["gate", "forge", "sandbox"])
def test_a_users_module_that_shadows_ours_is_named(tmp_path, name):
    (tmp_path / f"{name}.py").write_text("")
    done = subprocess.run(
        [sys.executable, "-c", "import tournament"], cwd=tmp_path, capture_output=True, text=True
    )
    assert f"{name}.py shadows it" in done.stderr
