"""Ordinary decisions that once crowned the wrong winner. `verdicts.jsonl` is model-labelled."""

import json
import re
from pathlib import Path

import pytest

import tournament
from tests.tournament.decisions import EXACTNESS, write_decision

CASES = list(map(json.loads, Path(__file__).with_name("verdicts.jsonl").read_text().splitlines()))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_an_ordinary_decision_gets_the_right_verdict(tmp_path, decide, few_repeats, case):
    for name, text in case["files"].items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_text(text)
    verdict, want = decide(tmp_path / "in"), case["expect"]
    assert verdict.mode == want.get("mode", verdict.mode), want["why"]
    assert verdict.winner == want.get("winner", verdict.winner), want["why"]
    assert verdict.winner not in want.get("never", []), want["why"]
    for key, allowed in {"pass": [1], "fail": [0], "not_fail": [1, None]}.items():
        for name, criterion in want.get(key, []):
            assert verdict.scores[name][criterion].score in allowed, want["why"]
    assert re.search(want.get("says", ""), verdict.model_dump_json(), re.IGNORECASE)
    assert tournament.replay(verdict.record).scores == verdict.scores


def test_the_verdict_says_what_was_confirmed(tmp_path, decide):
    assert decide(write_decision(tmp_path / "in")).confirmation == [
        "fsum passed exact in 20 of 20 runs, and once in one plain process.",
        "loop failed exact in 3 of 3 runs, and once in one plain process.",
    ]


def test_a_failure_that_is_not_the_claims_says_so(tmp_path, decide):
    files = {"naive.py": "def total(values):\n    raise KeyError\n"}
    verdict = decide(write_decision(tmp_path / "in", files))
    assert "No assertion of this claim failed" in verdict.scores["loop"]["exact"].evidence


def test_a_candidate_that_lacks_a_package_is_beaten_by_nobody(tmp_path, decide):
    files = {
        "naive.py": "import absent_package\n",
        "size.py": "def check(candidate):\n    return len(candidate.total.__name__)\n",
        "no_size.py": "",
    }
    size = {"id": "size", "check": "size.py", "measure": "value", "goal": "min"}
    size["must_fail"] = ["no_size.py"]
    verdict = decide(write_decision(tmp_path / "in", files, criteria=[EXACTNESS, size]))
    assert (verdict.mode, verdict.invalid, verdict.eliminated) == ("PARETO", [], [])
    assert "does not have absent_package" in verdict.next_steps[0]


def test_a_control_that_only_one_process_catches_admits_its_check(tmp_path, decide):
    store = "class Store:\n    items = []\n    def all(self):\n        return {}\n"
    files = {
        "exact.py": store.format("list(self.items)"),
        "naive.py": store.format("self.items"),
        "check.py": (
            "def check(candidate):\n    store = candidate.Store()\n"
            "    store.all().append(1)\n    assert store.all() == []\n"
        ),
    }
    criterion = EXACTNESS | {"must_pass": ["exact.py"], "must_fail": ["naive.py"]}
    assert decide(write_decision(tmp_path / "in", files, criteria=[criterion])).winner == "fsum"


def test_a_missing_dependency_is_no_loss_however_it_shows(tmp_path, decide):
    bodies = {
        "pipe": "return subprocess.getoutput('echo 1 | absent-tool')",
        "which": "assert shutil.which('absent-tool')",
        "child": "subprocess.check_output([sys.executable, '-c', 'import absent_package'])",
        "caught": "try: import absent_package\n    except ImportError: raise OSError from None",
        "wrong": "return subprocess.getoutput('echo \"a | b\" | sort')",
    }
    head = "import shutil, subprocess, sys\ndef total(values):\n    "
    files = {f"{name}/solution.py": f"{head}{body}\n" for name, body in bodies.items()}
    files["ignored/solution.py"] = f"{head}return float(open('table.txt').read())\n"
    files |= {"ignored/table.txt": "1", ".gitignore": "table.txt\n"}
    candidates = [{"id": name, "path": name} for name in (*bodies, "ignored")]
    candidates.append({"id": "fsum", "path": "exact.py"})
    verdict = decide(write_decision(tmp_path / "in", files, candidates=candidates))
    assert (verdict.mode, verdict.eliminated) == ("PARETO", ["wrong"])
    assert "absent-tool, absent_package, table.txt" in verdict.next_steps[0]


def test_an_exact_result_beats_a_tiny_error(tmp_path, decide):
    files = {
        "error.py": "def check(candidate):\n    return abs(candidate.total([0.1] * 10) - 1)\n",
    }
    criteria = [{"id": "error", "check": "error.py", "measure": "value", "goal": "min"}]
    assert decide(write_decision(tmp_path / "in", files, criteria=criteria)).winner == "fsum"
