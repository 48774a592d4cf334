"""`--context`: the user's own repository in the decision."""

import pytest

import tournament
from forge.context import Context
from sandbox import File
from tests.tournament.decisions import run
from tests.tournament.scripted import NAIVE, ScriptedCouncil, program
from tournament.decision.context import gather

pytestmark = pytest.mark.usefixtures("few_repeats")

FILES = {
    ".gitignore": "build/\n*.log\n",
    "app/.gitignore": "!keep.log\nlocal.py\n",
    "app/money.py": NAIVE.replace("total", "add_up"),
    "app/keep.log": "kept",
    "app/local.py": "ignored",
    "app/run.log": "ignored",
    "app/build/out.py": "ignored",
    "app/.env": "A=1",
    "app/server.pem": "x",
    "app/settings.py": "DB_PASSWORD = 'hunter2hunter2'",
    "app/auth.py": "def login(password, api_key=None):\n    token = make_token(password)\n",
    "data/ledger.csv": "1e16\n1\n-1e16\n",
}


@pytest.fixture
def repository(tmp_path, monkeypatch):
    root = tmp_path / "repository"
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    (root / ".git").mkdir()
    (root / "app" / "elsewhere").symlink_to(tmp_path)
    monkeypatch.chdir(root)
    return root


def test_what_git_ignores_and_what_looks_secret_is_left_out_and_listed(repository):
    context, _ = gather(["app"])
    assert list(context.files) == ["app/.gitignore", "app/auth.py", "app/keep.log", "app/money.py"]
    assert {
        name.removeprefix("app/"): why.split()[-1] for name, why in context.withheld.items()
    } == {
        **dict.fromkeys([".env", "server.pem", "settings.py"], "secret"),
        **dict.fromkeys(["build", "local.py", "run.log"], "it"),
        "elsewhere": "link",
    }
    with pytest.raises(tournament.InputError, match="git ignores it"):
        gather(["app/build/out.py"])


@pytest.mark.parametrize(
    "text",
    [
        "-----BEGIN OPENSSH " + "PRIVATE KEY-----",
        "id = AKIA" + "A" * 16,
        "postgres://app:s3cretpw@db/x",
        "token: a1b2c3d4e5f6a7b8c9d0",
        '{"api_key": "abcd1234efgh"}',
    ],
)
def test_secrets_are_known_by_their_shape(repository, text):
    (repository / "data" / "notes.txt").write_text(text)
    assert list(gather(["data"])[0].withheld) == ["data/notes.txt"]


def test_an_old_record_reports_what_it_sent():
    files = {f"{n}.csv": File.of("x" * 100_000) for n in range(5)} | {"small.py": File.of("y = 1")}
    fates = Context.model_validate({"files": files, "withheld": {}}).inventory()
    assert fates["small.py"] == "sent whole (5 bytes)"
    assert fates["0.csv"] == "sent its first 39,999 characters (100,000 bytes)"


def test_a_large_project_is_listed_briefly(repository):
    for number in range(900):
        (repository / "app" / f"a_module_with_a_long_name_{number}.py").write_text("def f(): ...")
    done = run("decide", "Is `add_up` exact?", "--council", "host", "--dry-run", "--context", ".")
    assert "app/money.py: would be sent whole" in done.stdout
    assert "files: would be left out: other files bear more" in done.stdout
    assert len(done.stdout.splitlines()) < 60


def test_a_dry_run_lists_several_paths(repository):
    done = run("decide", "Which?", "--council", "host", "--dry-run", "--context", "app", "data")
    assert "data/ledger.csv: would be sent whole" in done.stdout
    assert "app/.env: would be left out" in done.stdout


def test_existing_code_is_a_candidate_and_checks_read_real_data(repository, convened, decide):
    class Council(ScriptedCouncil):
        blueprint = {"existing": {"what": "add_up", "files": ["app/money.py"]}, "textbook": None}
        check = (
            "def check(candidate, box):\n"
            "    assert box.run(['cat', 'data/ledger.csv']).returncode\n"
            "    assert candidate.total([float(x) for x in open('data/ledger.csv')]) == 1\n"
        )

        def on_checkdraft(self, prompt):
            return super().on_checkdraft(prompt) | {"reads": ["data/ledger.csv"]}

        def on_proposal(self, prompt):
            if "the asker's existing code" not in prompt:
                return super().on_proposal(prompt)
            files = program("from app.money import add_up as total")["files"]
            files.append({"path": "app/money.py", "content": "from math import fsum as add_up"})
            return {"name": "x", "summary": "", "files": files}

    verdict, server = convened(Council(), context=["app", "data"], candidates=2)
    assert (verdict.winner, verdict.eliminated) == ("fsum", ["existing"])
    assert "def add_up" in server.requests[0].prompt
    assert not any("hunter2" in request.prompt for request in server.requests)
    assert b"hunter2" not in (verdict.record / "journal.jsonl").read_bytes()
    assert verdict.context["app/money.py"].startswith("sent whole")
    assert decide(verdict.record).eliminated == ["existing"]
