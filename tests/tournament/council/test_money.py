"""The budget, the plan's bound and the cache."""

import math

import pytest

from tests.loopback import Raw, document, error
from tests.tournament.council.scripted import council
from tournament.errors import InputError

# A reply of the test server costs $1, and its bound is $2.
PRICED = {"input_price": 0, "output_price": 100_000, "max_tokens": 20}
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


@pytest.mark.parametrize(("budget", "calls"), [(0, 0), (1.99, 0), (2, 1), (4.5, 3), (5, 4), (6, 5)])
def test_calls_are_made_while_their_bound_fits(budget, calls, lab):
    site = lab(council(), **PRICED)
    result = site.council(budget=budget).ask("Q?")
    assert len(site.requests) == result.manifest.cost == calls
    assert ("Stopped before passing the budget" in (result.error or "")) == (calls < 5)


def test_a_stopped_run_is_taken_up_with_no_call_repeated(lab):
    site = lab(council(), **PRICED)
    assert "With --cache, the 2 finished" in site.council(budget=3).ask("Q?").error
    result = site.council(budget=10, cache=True).ask("Q?")
    assert (result.error, result.manifest.cache_hits, len(site.requests)) == (None, 2, 5)


def test_a_reply_without_usage_is_charged_its_bound(lab):
    site = lab([Raw(document("openai", "Hi") | {"usage": None})], **PRICED)
    site.council(budget=5).ask("Q?", mode="raw")
    assert len(site.requests) == 2


def test_a_billed_retry_needs_room_and_a_refused_request_does_not(lab):
    empty = lab([Raw(document("openai", "")), "Hi"], **PRICED).council("m", budget=2).ask("Q?")
    assert "could have passed the budget" in empty.error
    busy = lab([error(429, "Busy"), "Hi"], **PRICED).council("m", budget=2).ask("Q?")
    assert (busy.synthesis, busy.manifest.cost) == ("Hi", 1)


def test_an_unknown_price_is_never_zero(lab):
    site = lab(council(), '[models."lab/a"]\ninput_price = 1\noutput_price = 1')
    assert "lab/b is unknown" in site.council("a,b", budget=100).ask("Q?").error
    assert site.requests == []
    plan = site.council("a,b").plan("Q?")
    manifest = site.council("a,b").ask("Q?", mode="raw").manifest
    assert (
        (plan.cost_bound, plan.unpriced) == (manifest.cost, manifest.unpriced) == (None, ("lab/b",))
    )
    assert manifest.known_cost > 0 and "cost unknown for lab/b" in manifest.summary()


@pytest.mark.parametrize("budget", [-1, math.nan, math.inf])
def test_a_budget_must_be_an_amount(budget, lab):
    with pytest.raises(InputError, match="--budget"):
        lab(council()).council(budget=budget)


@pytest.mark.parametrize("schema", [None, SCHEMA])
@pytest.mark.parametrize("mode", ["synthesize", "debate", "adversarial", "elite"])
def test_the_plan_bounds_the_dearest_run(mode, schema, lab):
    """A token for every byte, every reply as long as allowed, and every repair."""

    def script(request):
        mended = request.schema == SCHEMA and "earlier reply" in request.prompt
        text = ('{"n": 1}' if mended else "").ljust(3000, ".")
        usage = {"prompt_tokens": len(request.prompt.encode()), "completion_tokens": 3000}
        return Raw(document("openai", text) | {"usage": usage})

    members = lab(script, input_price=5, output_price=1, max_tokens=3000).council()
    plan, result = (run("Q?", mode=mode, schema=schema) for run in (members.plan, members.ask))
    assert result.error is None and result.manifest.calls <= plan.max_calls
    assert plan.cost_bound / 4 < result.manifest.cost <= plan.cost_bound


def test_the_cache_is_off_unless_asked_for(lab, tmp_path):
    lab(council()).council().ask("Q?")
    assert not (tmp_path / "home").exists()


def test_the_cache_tells_calls_apart(lab):
    site, other = lab([{"n": 1}]), lab([{"n": 1}])
    runs = [
        site.council("a", cache=True).ask("Q?"),
        site.council("a", cache=True).ask("Q!"),
        site.council("b", cache=True).ask("Q?"),
        site.council("a", cache=True).ask("Q?", schema=SCHEMA),
        site.council("a", cache=True, max_tokens=9).ask("Q?"),
        other.council("a", cache=True).ask("Q?"),
        site.council("a", cache=True).ask("Q?"),
    ]
    assert [run.manifest.cache_hits for run in runs] == [0, 0, 0, 0, 0, 0, 1]


def test_failures_and_malformed_replies_are_not_kept(lab):
    members = lab([error(400, "No"), "Prose", "Prose", {"n": 1}]).council("m", cache=True)
    assert [members.ask("Q?", schema=SCHEMA).answers[0].data for _ in range(3)] == [
        None,
        None,
        {"n": 1},
    ]


def test_a_damaged_or_unwritable_cache_costs_only_the_call(lab, tmp_path):
    site = lab(["Hi"])
    site.council("m", cache=tmp_path / "kept").ask("Q?")
    (entry,) = (tmp_path / "kept").iterdir()
    assert entry.stat().st_mode & 0o077 == 0
    entry.write_bytes(b'{"text": "\xff')
    assert site.council("m", cache=tmp_path / "kept").ask("Q?").manifest.calls == 1
    result = site.council("m", cache=entry).ask("Q?")
    assert result.synthesis == "Hi" and "cannot be written" in result.notes[0]
