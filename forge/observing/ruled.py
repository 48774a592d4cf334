"""Scores a ruling's check: one input, and the outcomes that are right. Pure."""

from collections.abc import Collection

from forge.differences.inside.comparing import ANY_ORDER
from forge.differences.looks import Look
from forge.differences.observing import Observing
from forge.field import Field
from forge.missing import own_names, remedy
from forge.observing.witness import View, Witness
from forge.results import CheckResults, Scored, Wish
from gate import Cell

_MOST_RUNS = 2
_SEEDS = 8


def score_ruled(
    column: Scored,
    observing: Observing,
    results: CheckResults,
    field: Field,
    survivors: Collection[str],
) -> Scored:
    """Where the runs that showed the difference settle a candidate's outcome, nothing runs."""
    source, index = observing.seen_in or ("", 0)
    earlier, own = field.results.get(source, CheckResults()), own_names(field.programs.values())
    for name, program in field.programs.items():
        witness = Witness(observing, earlier.of(0, name), (), program, own)
        view, runs = witness.view(index), results.of(0, name)
        if runs or view.state not in ("steady", "any order") or not view.text:
            witness = Witness(observing, runs, (), program, own)
            view = witness.view(0)
            if len(runs) < _MOST_RUNS and _in_doubt(view, observing, len(runs)):
                if name in survivors or runs:
                    seeds = tuple(range(3, _SEEDS + 1)) if view.seen else (1, 2)
                    column.looks[name] = Look((0,), 1, seeds)
                    column.wishes.append(Wish(0, name, "usual", len(runs) + 1))
                continue
        column.cells[name] = _cell(view, observing, witness)
        if witness.lacking and column.cells[name].score is None:
            column.lacking[name] = witness.lacking
    return column


def _in_doubt(view: View, observing: Observing, runs: int) -> bool:
    """Two hash seeds may give one order by chance."""
    ruled = (*(observing.right or ()), *observing.wrong)
    return not (runs and view.seen) or any(one.endswith(ANY_ORDER) for one in ruled)


def _cell(view: View, observing: Observing, witness: Witness) -> Cell:
    name, right, text = observing.name(0)[:200], observing.right or (), view.text
    if view.state not in ("steady", "any order") or text is None:
        why = f"{name} {view.doubt}."
        if witness.unloaded or not witness.sightings:
            why = witness.why_silent()
        elif witness.lacking:
            why += f" {remedy(witness.lacking)}"
        return Cell(status="ERROR", evidence=f"It could not be observed. {why}")
    runs = f"The same in {len(view.seen)} runs."
    if any(observing.alike(text, one) for one in right):
        return Cell(status="EXECUTED", score=1, evidence=f"{name} {text}\n{runs}")
    if not right and not any(observing.alike(text, one) for one in observing.wrong):
        return Cell(status="ERROR", evidence=f"{name} {text}\nNobody has ruled on this outcome.")
    wanted = "\nor ".join(right)
    verdict = f"A right one {wanted}" if right else "That was ruled wrong."
    return Cell(status="EXECUTED", score=0, evidence=f"{name} {text}\n{runs} {verdict}")
