import json

import pytest

import tournament
from tests.tournament.decisions import EXACTNESS, run, write_decision
from tournament.authoring.display import describe

locally = pytest.mark.parametrize("backend", ["local"], indirect=True)
pytestmark = pytest.mark.usefixtures("auto_is_quickest", "no_cached_cells")


@locally
def test_it_reports_every_checks_controls_and_keeps_no_record(tmp_path, backend):
    criteria = [
        {"id": "lax", "check": "lax.py", "must_fail": ["zero.py"]},
        {"id": "bare", "check": "check.py"},
        {"id": "open", "check": "lax.py"},
        {"id": "readable", "required": True},
    ]
    files = {"lax.py": "def check(candidate):\n    pass\n"}
    before = set(write_decision(tmp_path, files, criteria=criteria).iterdir())
    done = run("check", "--sandbox", backend, cwd=tmp_path)
    assert done.returncode == 2
    assert "lax: NOT ADMITTED. The must_fail control zero.py passed." in done.stdout
    assert "bare: admitted. Weak" in done.stdout and "open: undecided" in done.stdout
    assert "readable is required but has no check" in done.stdout
    assert "no estimate for fsum, loop" in done.stdout
    assert set(tmp_path.iterdir()) == before


def test_one_cell_comes_with_more_than_a_verdicts_evidence(tmp_path):
    noisy = "def total(values):\n    print('\\x1b[2Jfirst', 'x' * 2000)\n    return 0.0\n"
    criteria = [EXACTNESS, EXACTNESS | {"id": "other"}]
    write_decision(tmp_path, {"naive.py": noisy}, criteria=criteria)
    done = run("check", tmp_path, "--criterion", "exact", "--candidate", "loop", "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, found.pop("ok"), found["checks"]) == (1, False, {})
    (trial,) = found["trials"]
    assert (trial["kind"], trial["calls"]) == ("failed", ["total([1.0, 2.0]) -> 0.0"])
    text = describe(tournament.Checkup(**found))
    assert text.startswith("loop on exact: FAILED (assertion)")
    assert f"first {'x' * 2000}" in text and "\x1b" not in text


@locally
def test_a_candidate_alone_meets_every_check(tmp_path, backend):
    files = {"size.py": "def check(candidate):\n    return candidate.total([7.0])\n"}
    size = {"id": "size", "check": "size.py", "measure": "value", "goal": "min", "good_enough": 5}
    write_decision(tmp_path, files, criteria=[EXACTNESS, size])
    found = tournament.check(tmp_path, candidate="fsum", sandbox=backend)
    assert found.ok
    assert describe(found).splitlines() == [
        "fsum on exact: passed",
        "fsum on size: passed, one sample: 7 (good_enough is 5)",
    ]


def test_a_file_for_a_council_is_valid_with_no_council(tmp_path):
    found = tournament.check(write_decision(tmp_path, criteria=[], candidates=[]))
    assert found.ok
    assert found.notes == ["decide will need a council, to write criteria and candidates."]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"criterion": "exat"}, "no criterion 'exat'. Did you mean 'exact'"),
        ({"candidate": "zzz"}, "It has: fsum, hosted"),
        ({"criterion": "readable"}, "Give it a 'check'"),
        ({"candidate": "hosted"}, "has no code"),
        ({"sandbox": "none"}, "sandbox: should be"),
    ],
)
def test_what_cannot_be_run_is_bad_input(tmp_path, options, message):
    candidates = [{"id": "fsum", "path": "exact.py"}, {"id": "hosted", "untried": "No code."}]
    write_decision(tmp_path, criteria=[EXACTNESS, {"id": "readable"}], candidates=candidates)
    with pytest.raises(tournament.InputError, match=message):
        tournament.check(tmp_path, **options)


def test_a_path_is_never_taken_for_a_question():
    with pytest.raises(tournament.InputError, match="does not exist"):
        tournament.check("Which one should we ship?")
