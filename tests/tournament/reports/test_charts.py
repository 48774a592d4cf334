"""The arithmetic behind the pictures."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import tournament
from tournament.domain.display import percent
from tournament.reports.bracket import final
from tournament.reports.charts import axis, weight_ranges


def judged(weights, **rows):
    def cells(scores):
        return {c: {"status": "EXECUTED", "score": s} for c, s in zip(weights, scores, strict=True)}

    return tournament.judge(
        {
            "criteria": [{"id": name, "weight": weight} for name, weight in weights.items()],
            "candidates": [{"id": name, "scores": cells(row)} for name, row in rows.items()],
        }
    )


@settings(deadline=None)
@example([1.0, 1.7976931348621712e308], "memory")
@given(
    st.lists(st.floats(min_value=0, allow_infinity=False), min_size=1, max_size=5),
    st.sampled_from(["time", "memory", "value"]),
)
def test_an_axis_holds_any_readings_in_order(values, measure):
    scale = axis(values, measure)
    places = [scale.place(value) for value in sorted([0, *values, *scale.ticks])]
    assert places == sorted(places) and places[0] >= 0 and places[-1] <= 100
    assert 1 <= len(scale.ticks) <= 6


def test_the_leader_changes_just_outside_a_weights_band():
    rows = {"a": (1, 0.2), "b": (0.4, 1)}
    first, second = weight_ranges(judged({"x": 3, "y": 1}, **rows))
    assert (first.criterion, first.above, second.below) == ("x", None, None)
    for step, leader in ((0.01, "a"), (-0.01, first.below.leader)):
        share = first.below.to + step
        assert judged({"x": share, "y": 1 - share}, **rows).ranking[0] == leader
    assert second.above.to == pytest.approx(1 - first.below.to)


@pytest.mark.parametrize("size", [2, 3, 6, 9])
def test_the_tree_holds_every_match_once(size):
    ruling = judged({"x": 1}, **{f"c{n}": (n / 10,) for n in range(size)})

    def losers(node):
        return [node.match.loser, *(name for one in node.earlier for name in losers(one))]

    assert sorted(losers(final(ruling.bracket))) == sorted(ruling.ranking[1:])


def test_a_share_is_never_rounded_to_all_or_none():
    assert list(map(percent, (0, 0.001, 0.5, 0.999, 1))) == ["0%", "<1%", "50%", ">99%", "100%"]
