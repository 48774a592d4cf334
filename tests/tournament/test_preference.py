"""Among candidates that are all fine, one is recommended, and the outcome stays as it is."""

import json

import pytest

import tournament
from tests.tournament.decisions import EXACTNESS, run, write_decision
from tests.tournament.scripted import EXACT, ZERO, ScriptedCouncil, program

pytestmark = pytest.mark.usefixtures("few_repeats")

WORDY = EXACT.replace("return math.fsum(values)", "found = math.fsum(values)\n    return found")
FIELD = [{"id": "a-wordy", "path": "wordy.py"}, {"id": "fsum", "path": "exact.py"}]
LOOP = {"id": "loop", "path": "naive.py"}
SENTENCE = "Take fsum, the shortest of a-wordy and fsum (3 lines). That is a preference, not a win."


def test_the_shortest_is_preferred_everywhere_and_can_be_applied(decide, tmp_path):
    verdict = decide(write_decision(tmp_path / "d", {"wordy.py": WORDY}, candidates=[*FIELD, LOOP]))
    assert (verdict.mode, verdict.winner, verdict.preferred) == ("PARETO", None, "fsum")
    assert verdict.next_steps == ["Take fsum, or add a check for what else matters to you."]
    assert verdict.unmet(single=True)
    assert "textbook" not in verdict.summary
    assert json.loads((verdict.record / "verdict.json").read_text())["preference"] == SENTENCE
    assert SENTENCE in run("replay", verdict.record).stdout
    for format in ("html", "markdown", "adr"):
        assert SENTENCE in tournament.report(verdict.record, format).replace("\\", "")

    with pytest.raises(tournament.InputError, match="Or give --preferred for fsum"):
        tournament.apply(verdict.record, to=tmp_path / "out")
    with pytest.raises(tournament.InputError, match="Leave one out"):
        tournament.apply(verdict.record, "loop", to=tmp_path / "out", preferred=True)
    assert run("apply", verdict.record, "--preferred", "--to", tmp_path / "t.py").returncode == 0
    assert (tmp_path / "t.py").read_text() == EXACT
    assert "fsum passes" in tournament.export(verdict.record, tests=tmp_path / "t").notes[0]


def test_a_shorter_twin_is_preferred_and_the_winner_stays(decide, tmp_path):
    field = [*(one | {"approach": "fsum"} for one in FIELD), LOOP]
    source = write_decision(tmp_path / "d", {"wordy.py": WORDY}, candidates=field)
    verdict = decide(source, search=0)
    assert (verdict.mode, verdict.winner, verdict.preferred) == ("SINGLE", "a-wordy", "fsum")
    done = tournament.apply(verdict.record, to=tmp_path / "a")
    assert done.candidate == "a-wordy" and "prefers its twin fsum" in done.notes[-1]
    assert tournament.apply(verdict.record, to=tmp_path / "b", preferred=True).candidate == "fsum"


def test_an_open_difference_leaves_no_preference(decide, tmp_path):
    field = [*(one | {"approach": "fsum"} for one in FIELD), LOOP]
    odd = WORDY.replace("return found", "return found if values else -1.0")
    verdict = decide(write_decision(tmp_path / "d", {"wordy.py": odd}, candidates=field))
    assert (verdict.reason, verdict.preferred, verdict.preference) == ("open_difference", None, "")


@pytest.mark.parametrize(
    ("costs", "preferred"),
    [
        pytest.param({"long": (10, 1), "short": (10, 1), "s": (30, 1)}, "short", id="level"),
        pytest.param({"long": (100, 1), "short": (102, 1)}, "long", id="a small proven lead"),
        pytest.param({"long": (10, 3), "short": (30, 1)}, None, id="a trade-off"),
        pytest.param({"long": (10, 1), "short": (10, 1), "s": None}, "short", id="one unknown"),
        pytest.param({"long": (10, 1), "short": None}, None, id="only one known"),
    ],
)
def test_the_preference_follows_the_runs_before_the_size(decide, tmp_path, costs, preferred):
    files = {
        f"{n}.py": f"def check(candidate):\n    return candidate.cost()[{n}]\n" for n in (0, 1)
    }
    criteria = [
        {"id": f"cost{n}", "check": f"{n}.py", "measure": "value", "goal": "min"} for n in (0, 1)
    ]
    field = []
    for name, cost in costs.items():
        files[f"{name}.py"] = f"{EXACT}cost = lambda: {cost}\n" + "pass\n" * (name == "long")
        field.append({"id": name} | ({"path": f"{name}.py"} if cost else {"untried": "No code."}))
    source = write_decision(
        tmp_path / "d", files, criteria=[EXACTNESS, *criteria], candidates=field
    )
    verdict = decide(source)
    assert (verdict.mode, verdict.preferred) == ("PARETO", preferred)


@pytest.mark.parametrize("others_fail", [False, True])
def test_a_verdict_says_when_only_the_textbook_entry_was_beaten(convened, others_fail):
    script, left = ScriptedCouncil(), [ZERO] * others_fail
    usual = script.on_proposal

    def on_proposal(prompt):
        answer = usual(prompt)
        return answer | program(left.pop()) if left and answer["name"] != "loop" else answer

    script.on_proposal = on_proposal
    verdict, _ = convened(script, electors=1, search=0)
    assert verdict.mode == "SINGLE"
    said = "The only rival beaten was loop, the textbook entry" in verdict.summary
    assert said != others_fail
