"""Scores a ruling's check: one input, and the outcomes that are right. Pure."""

from collections.abc import Collection, Mapping, Sequence

from forge.differences.inside.comparing import ANY_ORDER, LIMIT
from forge.differences.looks import Look
from forge.differences.observing import Observing
from forge.field import Field
from forge.missing import own_names, remedy
from forge.observing.repeats import Repeated, ask_again, of_a_pass, repeated, unsteady_cell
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
    views: dict[str, View] = {}
    for name, program in field.programs.items():
        alone = earlier.of(0, name, "alone") if observing.hangs else ()
        witness = Witness(observing, earlier.of(0, name), alone, program, own)
        view, runs = witness.view(index), results.of(0, name)
        if view.state == "hangs":
            column.cells[name] = _cell(view, observing, witness)
            continue
        if runs or view.state not in ("steady", "any order") or not view.text:
            witness = Witness(observing, runs, (), program, own)
            view = witness.view(0)
            if len(runs) < _MOST_RUNS and _in_doubt(view, observing, len(runs)):
                if name in survivors or runs:
                    seeds = tuple(range(3, _SEEDS + 1)) if view.seen else (1, 2)
                    column.looks[name] = Look((0,), 1, seeds)
                    column.wishes.append(Wish(0, name, "usual", len(runs) + 1))
                continue
        column.cells[name], views[name] = _cell(view, observing, witness), view
        if witness.lacking and column.cells[name].score is None:
            column.lacking[name] = witness.lacking
    _confirm(column, observing, views, field, survivors)
    return column


def _confirm(
    column: Scored,
    observing: Observing,
    views: Mapping[str, View],
    field: Field,
    survivors: Collection[str],
) -> None:
    """A right outcome may have been chance. A steady rival shows that the input is not to blame."""
    every = [field.results[criterion] for criterion in sorted(field.results)]
    done = {
        name: repeated(observing, (run for one in every for run in one.of(0, name, "repeats")))
        for name in views
    }
    texts = {name: _texts(one) for name, one in done.items()}
    steady = [
        name
        for name in field.order
        if name in views and views[name].state in ("steady", "any order") and views[name].text
        if all(_among(text, [views[name].text or ""], observing) for text in texts[name])
    ]
    for name, view in views.items():
        passes, right = column.cells[name].score, observing.right or ()
        if not right or not (passes or view.state == "varies"):
            continue
        own = [one.text for one in view.seen if one.text] * (not passes) + texts[name]
        total = column.times_run[name] = len(own) + len(view.seen) * bool(passes)
        if not (odd := [text for text in own if not _among(text, right, observing)]):
            if passes and not done[name].cells:
                column.repeats_if_named[name] = of_a_pass()
            continue
        call, wanted = observing.name(0)[:200], "\nor ".join(right)
        if not (wrong := [text for text in odd if not text.startswith(LIMIT)]):
            column.cells[name] = Cell(status="ERROR", evidence=f"In one repeat, {call} {odd[0]}.")
            continue
        rival = max((a for a in steady if a != name), key=lambda a: len(texts[a]), default=None)
        story = f"{call} went wrong\nIt {min(wrong)}\nA right one {wanted}"
        clean = len(texts[rival]) if rival else 0
        cell = column.cells[name] = unsteady_cell(story, len(wrong), total, rival, clean)
        if cell.score is None and rival and name in survivors:
            ask_again(column, name, done[name])
            ask_again(column, rival, done[rival])


def _texts(done: Repeated) -> list[str]:
    return [seen.text for run, at in done.runs if (seen := run.of(at)) and seen.text]


def _among(text: str, outcomes: Sequence[str], observing: Observing) -> bool:
    return any(observing.alike(text + ANY_ORDER * a.endswith(ANY_ORDER), a) for a in outcomes)


def _in_doubt(view: View, observing: Observing, runs: int) -> bool:
    """Two hash seeds may give one order by chance."""
    ruled = (*(observing.right or ()), *observing.wrong)
    return not (runs and view.seen) or any(one.endswith(ANY_ORDER) for one in ruled)


def _cell(view: View, observing: Observing, witness: Witness) -> Cell:
    name, right, text = observing.name(0)[:200], observing.right or (), view.text
    if view.state not in ("steady", "any order", "hangs") or text is None:
        why = f"{name} {view.doubt}."
        if witness.unloaded or not witness.sightings:
            why = witness.why_silent()
        elif witness.lacking:
            why += f" {remedy(witness.lacking)}"
        return Cell(status="ERROR", evidence=f"It could not be observed. {why}")
    runs = f"The same in {len(view.seen)} runs." if view.seen else "It also ran alone."
    if any(observing.alike(text, one) for one in right):
        return Cell(status="EXECUTED", score=1, evidence=f"{name} {text}\n{runs}")
    if not right and not any(observing.alike(text, one) for one in observing.wrong):
        return Cell(status="ERROR", evidence=f"{name} {text}\nNobody has ruled on this outcome.")
    wanted = "\nor ".join(right)
    verdict = f"A right one {wanted}" if right else "That was ruled wrong."
    return Cell(status="EXECUTED", score=0, evidence=f"{name} {text}\n{runs} {verdict}")
