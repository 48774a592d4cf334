"""The synthetic truth, the sweep and the plot."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

import tournament
from gate.table import Table
from tournament.evaluation.calibration import BASE, single
from tournament.evaluation.recording import Attempt, OracleResult, Recording
from tournament.evaluation.synthetic import Case, cases

DRAWN = list(cases(BASE, 150, seed=1))


@pytest.mark.parametrize(
    "setting",
    [
        ("strict", "eps", 0.16),
        ("strict", "weight_slack", 5),
        ("classic", "tau_g", 1),
        ("classic", "tau_n", 2),
    ],
)
def test_the_sweep_names_the_winners_that_the_gate_names(setting):
    policy, knob, value = setting
    for case in DRAWN[:80]:
        ruling = tournament.judge(case.card, policy=policy, **{knob: value})
        expected = [ruling.winner, *ruling.twins] if ruling.winner else []
        assert single(Table(case.card), setting) == expected


def test_the_scorecards_are_seeded_and_as_described():
    assert list(cases(BASE, 3, seed=1)) == DRAWN[:3] != list(cases(BASE, 3, seed=2))
    rows = [row for case in DRAWN for row in case.card.candidates]
    statuses = [cell.status for row in rows for cell in row.scores.values()]
    assert statuses.count("ESTIMATED") / len(statuses) == pytest.approx(0.4, abs=0.05)
    assert "ERROR" in statuses
    for case in DRAWN:
        assert not case.eligible & set(Table(case.card).eliminated)


def test_a_winner_is_wrong_if_unfit_or_clearly_bettered_by_one_not_its_twin():
    case = Case(DRAWN[0].card, frozenset("abc"), {"a": 0.8, "b": 0.78, "c": 0.5, "d": 1})
    assert [case.is_wrong(name, []) for name in "abcd"] == [False, False, True, True]
    assert not case.is_wrong("c", ["a", "b"])


def test_recorded_runs_are_swept_and_plotted_beside_the_synthetic(command):
    card = next(c.card for c in DRAWN if tournament.judge(c.card).winner)
    findings = {tournament.judge(card).winner: OracleResult(passed=True)}
    attempts = [
        Attempt(task="t", method="tournament", answerable=True, scorecard=card, findings=findings),
        Attempt(task="u", method="tournament", answerable=False, scorecard=card),
    ]
    sizes = {"electors": 1, "candidates": 6, "voters": 1}
    Recording(council=("host",), **sizes, attempts=attempts).save(Path("run.json"))
    code, report, _ = command("calibrate", "run.json", "--cases", 30, "--plot", "p.svg", "--json")

    points = report["recorded"]["points"]
    assert (code, points[0]["wrong"]["count"], points[0]["wrong"]["of"]) == (0, 1, 2)
    assert {point["knob"] for point in points} == {None, "eps", "weight_slack", "tau_g", "tau_n"}
    assert len(ElementTree.parse("p.svg").findall(".//{*}circle")) == 2 * len(points)
    assert "Target for strict" in command("calibrate", "--cases", 1)[1]
