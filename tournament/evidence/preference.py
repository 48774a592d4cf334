"""Which to take when several are fine. It is advice, and no part of the gate's ruling."""

from collections.abc import Sequence

from gate.table import Table
from gate.wording import listed
from tournament.domain.decision import EXISTING
from tournament.domain.display import size_text
from tournament.evidence.scorecard import Evidence
from tournament.evidence.untried import untried_on_shortlist

_NEAR = 0.9
"""Of the best score. Wide intervals prove no lead, but a slower typical run still counts."""


def preferred(evidence: Evidence) -> str | None:
    return preference(evidence)[0]


def preference(evidence: Evidence) -> tuple[str | None, str]:
    """The candidate, and a sentence that says why. None unless at least two are fine."""
    ruling = evidence.ruling
    if len(ruling.shortlist) < 2 or ruling.reason not in (None, "all_fine", "evidence_missing"):
        return None, ""
    table = Table(evidence.scorecard)
    fine = [name for name in ruling.shortlist if _is_fine(evidence, table, name)]
    untried = untried_on_shortlist(evidence)
    tried = [name for name in fine if name not in untried]
    level = _best_in_runs(table, tried)
    # Estimates that point both ways are a trade-off, unless there are measurements to go by.
    best = _best_by_estimate(table, level) or (level if table.measures else [])
    if len(fine) < 2 or not best:
        return None, ""
    lines = {name: evidence.lineup.runnable[name].lines for name in best}
    # Of two as short, the gate's order decides, so a winner stays before its twin.
    name = EXISTING if EXISTING in best else min(best, key=lines.__getitem__)
    if len(tried) == 1:
        why = f"the only one of {listed(fine)} with no changed code that the search missed"
    elif len(level) == 1:
        why = f"which did best of {listed(tried)} when run"
    elif len(best) == 1:
        why = f"which the estimates favour among {listed(level)}"
    elif name == EXISTING:
        why = "since it needs no change"
    else:
        shortest = "the shortest" if sorted(lines.values())[1] > lines[name] else "as short as any"
        size = size_text(lines[name]) or "it adds no code"
        why = f"{shortest} of {listed(best)} ({size})"
    return name, f"Take {name}, {why}. That is a preference, not a win.{_no_proof(evidence, name)}"


def _no_proof(evidence: Evidence, name: str) -> str:
    coverage = evidence.lineup.coverage.get(name)
    if not (coverage and coverage.inputs):
        return ""
    inputs = f"{coverage.inputs:,} generated input{'s' * (coverage.inputs != 1)}"
    return f" The search found nothing against it in {inputs}, which is no proof that it is right."


def _is_fine(evidence: Evidence, table: Table, name: str) -> bool:
    """It ran, passed everything that it was tried on, and nothing about it is left open."""
    spans = table.spans[name].values()
    cells = table.rows[name].scores.values()
    return (
        name in table.qualified
        and name in evidence.lineup.runnable
        and any(span.executed for span in spans)
        # A simulation stands for a fact of the user's, on which the choice may turn.
        and not any(span.status in ("ERROR", "SIMULATED") for span in spans)
        and not any(cell.status == "EXECUTED" and not cell.score for cell in cells)
        and not any(name in beaten for beaten in evidence.ruling.beats.values())
        and {*table.rows[name].differs_from} <= evidence.eliminated - {evidence.baseline}
    )


def _best_in_runs(table: Table, fine: Sequence[str]) -> list[str]:
    """Those that no run puts behind another. Empty if each is behind on something."""
    best = [a for a in fine if not any(table.proven_leads(b, a) for b in fine)]
    for criterion in sorted(table.weights, key=lambda one: -table.weights[one]):
        if best and all(table.spans[a][criterion].executed for a in best):
            scores = {a: float(table.spans[a][criterion].score) for a in best}
            best = [a for a in best if scores[a] >= _NEAR * max(scores.values())]
    return best


def _best_by_estimate(table: Table, best: Sequence[str]) -> list[str]:
    def is_rated_below(a: str, b: str) -> bool:
        return any(table.spans[a][c].high < table.spans[b][c].low for c in table.weights)

    return [a for a in best if not any(is_rated_below(a, b) for b in best)]
