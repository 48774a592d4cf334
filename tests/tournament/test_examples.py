"""The examples, and the model-written records. tests/test_docs.py runs streaming-variance."""

import glob
import os
import shutil
import subprocess
import sys

import pytest

import tournament
from forge.measuring import sampling
from tests.tournament.decisions import EXAMPLES, write_decision
from tournament.decision.loading import load

pytestmark = pytest.mark.usefixtures("few_repeats")


@pytest.fixture
def example(decide):
    return lambda name: decide(EXAMPLES / name)


@pytest.fixture
def repository(tmp_path):
    script = EXAMPLES / "branches" / "make_repository.py"
    subprocess.run([sys.executable, script, tmp_path / "repository"], check=True)
    return tmp_path / "repository"


def test_json_libraries(tmp_path, decide, monkeypatch):
    # The two fast libraries are so close that telling them apart could take 200 turns.
    monkeypatch.setattr(sampling, "LOOKS", [turns for turns in sampling.LOOKS if turns <= 15])
    verdict = decide(smaller("json-libraries", tmp_path / "example", "20_000", "2_000"))
    assert {*verdict.measures["fast"]} == {"json", "orjson", "msgspec"}
    assert verdict.eliminated == []
    assert verdict.measures["compact"]["json"].value > verdict.measures["compact"]["orjson"].value
    assert {row["lean"].score for row in verdict.scores.values()} == {1}


def test_c_or_python(example):
    verdict = example("c-or-python")
    assert (verdict.eliminated, {*verdict.measures["fast"]}) == ([], {"c", "python"})
    assert "c" in verdict.shortlist


def test_durable_queue(example):
    verdict = example("durable-queue")
    assert (verdict.shortlist, verdict.eliminated) == (["redis", "sqlite"], ["buffered-file"])
    assert any("not a power cut" in note for note in verdict.notes)


def test_async_cache(example):
    verdict = example("async-cache")
    assert (verdict.winner, verdict.scores["stores-values"]["fills"].score) == ("stores-tasks", 1)


def needs(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def smaller(name, folder, old, new):
    """A copy of an example, with one figure cut down."""
    shutil.copytree(EXAMPLES / name, folder, ignore=shutil.ignore_patterns("data"))
    [file] = [one for one in folder.rglob("*.*") if old.encode() in one.read_bytes()]
    file.write_text(file.read_text().replace(old, new))
    return folder


def test_rust_crate(tmp_path, quickest_backend):
    needs(shutil.which("cargo"), "cargo")
    folder = smaller("rust-crate", tmp_path / "example", "2_000_000", "2_000")
    trials = tournament.check(folder, candidate="memchr", sandbox=quickest_backend).trials
    assert [trial.kind for trial in trials] == ["passed", "passed"]


def test_postgres_indexes(tmp_path, quickest_backend):
    needs(glob.glob("/usr/lib/postgresql/*/bin/initdb"), "Debian's postgresql")
    folder = smaller("postgres-indexes", tmp_path / "example", "1000000", "20000")
    fast, small = tournament.check(folder, candidate="btree", sandbox=quickest_backend).trials
    assert (fast.kind, small.kind) == ("passed", "passed")
    assert small.value > 20_000


def test_large_data(tmp_path, decide):
    folder = smaller("large-data", tmp_path / "example", 'measure = "time"', "")
    subprocess.run([sys.executable, folder / "make_data.py", "2"], check=True)
    (folder / "candidates/whole.py").write_text("def count_errors(path):\n    return 0\n")
    verdict = decide(folder)
    assert verdict.eliminated == ["whole"]
    assert sum(one.stat().st_size for one in verdict.record.rglob("*")) < 500_000
    assert load(verdict.record).machine == load(folder).machine
    (folder / "data/events.log").write_text("changed")
    with pytest.raises(tournament.InputError, match="needs the data data/events"):
        tournament.replay(verdict.record, rerun=True)


@pytest.mark.parametrize("backend", ["docker"], indirect=True)
def test_branches(repository, decide, backend):
    verdict = decide(repository, sandbox=backend)
    assert (verdict.winner, verdict.eliminated) == ("main", ["refactor"])
    assert "test_ten_follows_nine" in verdict.scores["refactor"]["suite"].evidence
    assert any("shares its process" in note for note in verdict.notes)
    assert load(verdict.record).criteria == load(repository).criteria


def test_a_revision_that_is_not_there_gets_the_remedy(repository, tmp_path):
    for name, depth, remedy in [("shallow", ["--depth=1"], "--unshallow"), ("full", [], "origin/")]:
        clone = ["git", "clone", "-q", *depth, repository.as_uri(), tmp_path / name]
        subprocess.run(clone, check=True)
        with pytest.raises(tournament.InputError, match=remedy):
            load(tmp_path / name)
    file = repository / "decision.toml"
    file.write_text(file.read_text().replace('git = "refactor"', 'git = "--help"'))
    with pytest.raises(tournament.InputError, match="knows no revision '--help'"):
        load(repository)


def test_the_model_written_variance_record_shortlists_only_stable_methods(decide, tmp_path):
    record = EXAMPLES / "records" / "streaming-variance"
    verdict = tournament.replay(record)
    assert (verdict.mode, verdict.reason) == ("PARETO", "all_fine")
    assert verdict.eliminated == ["sum-of-squares"]
    readings = [1e9 + number % 2 for number in range(1000)]
    oracle = (
        "def check(candidate):\n"
        "    stream = candidate.RunningVariance()\n"
        f"    stream.extend({readings})\n"
        "    assert abs(stream.variance() - 0.25) < 1e-5\n"
    )
    candidates = [
        {"id": one.id, "path": str(record / "candidates" / one.id)} for one in verdict.candidates
    ]
    criteria = [{"id": "stable", "required": True, "check": "check.py"}]
    folder = write_decision(
        tmp_path / "d", {"check.py": oracle}, criteria=criteria, candidates=candidates
    )
    assert decide(folder).shortlist == verdict.shortlist


def test_the_model_written_webhook_record_abstains_and_names_its_assumptions():
    verdict = tournament.replay(EXAMPLES / "records" / "webhook-queue")
    assert (verdict.mode, verdict.grounding_ratio) == ("PARETO", 0)
    assert {"kafka", "redis-streams", "managed-queue-sqs"} < set(verdict.shortlist)
    assert any("list prices" in line for line in verdict.assumptions)
    assert any(step.startswith("Supply this fact") for step in verdict.next_steps)
