"""Puts a measure's readings into its column, and holds each lead to one plain process. Pure."""

from collections.abc import Callable, Collection, Sequence
from statistics import median

from forge.confirmation import passed
from forge.criteria import Check, Criterion
from forge.measures import Reading, show, typically_meets
from forge.measuring.hidden_leads import LEVEL, OF_A_LEAD, uncover_leads
from forge.measuring.scores import as_a_pair, score_samples
from forge.measuring.series import TINY
from forge.results import Scored, Wish
from gate import Cell
from sandbox.jobs import Outcome

_KEPT = 1 / 3
"""So much of a lead must remain in one process, where only a few noisy runs are made."""
_SUMMARIES: Sequence[Callable[[Sequence[float]], float]] = (min, median)
_REMEDY = "If the candidates do not cheat, set `trusted = true` under [sandbox], or use --trusted."


def for_statistics(sample: Outcome) -> Outcome:
    """A timeout may be the machine's load. It is no reading, and no reason to stop sampling."""
    return sample.model_copy(update={"kind": "error"}) if sample.cause == "timeout" else sample


def add_measures(
    column: Scored,
    criterion: Criterion,
    standard: Collection[str],
    through_proxy: bool,
    refined: bool = False,
) -> None:
    """`refined`: one process may uncover a lead in time, or show two times to be level."""
    check, results, survivors = criterion.check, column.judged, column.to_measure
    assert check is not None
    passing = [name for name, cell in column.cells.items() if cell.score]
    samples = _last_samples(column)
    rivals = [a for a in survivors if a in standard]
    scored = score_samples(criterion, samples, rivals) if samples else {}
    for name in passing:
        if name in scored:
            column.cells[name], reading = scored[name]
        elif name in survivors:
            column.cells[name], reading = Cell(status="ERROR", evidence="It was not sampled."), None
        else:
            runs = passed([*results.of(0, name), *results.of(0, name, "alone")])
            best = [found for a, (_, found) in scored.items() if found and a in survivors]
            column.cells[name], reading = _from_one_run(check, runs[0], best)
        if reading:
            column.readings[name] = reading
    # In one process the meter cannot tell the candidate's memory from the check's.
    if through_proxy and check.measure != "memory":
        measured = [a for a in column.to_measure if a in column.readings]
        if refined and criterion.weight and not criterion.required and len(measured) > 1:
            uncover_leads(column, criterion, samples, rivals)
        _hold_to_one_process(column, check, measured, may_be_level=refined)


def pair_with_reference(column: Scored, criterion: Criterion, reference: str) -> None:
    """Close rivals widen each other's intervals, which can hide their leads over the reference."""
    samples = _last_samples(column)
    sampled = [name for name in column.to_measure if name in samples]
    if reference in sampled and len(sampled) > 2:
        for name in (name for name in sampled if name != reference):
            column.beside_reference[name] = as_a_pair(criterion, samples, name, reference)


def _last_samples(column: Scored) -> dict[str, list[Outcome]]:
    last = column.judged.series[-1] if column.judged.series else {}
    return {name: list(map(for_statistics, own)) for name, own in last.items()}


def _from_one_run(check: Check, run: Outcome, rivals: Sequence[Reading]) -> tuple[Cell, Reading]:
    """For a candidate that is eliminated: a figure to look at, with no interval."""
    assert check.measure is not None
    value = run.value or 0
    ratios = [max(rival.value, TINY) / max(value, TINY) for rival in rivals]
    ratio = min([1, *(one if check.goal == "min" else 1 / one for one in ratios)])
    evidence = f"{show(value, check.measure)} in one run: it was eliminated, and so not sampled"
    cell = Cell(
        status="EXECUTED", score=float(f"{max(ratio, TINY):.6g}"), low=0, high=1, evidence=evidence
    )
    return cell, Reading(value=value, low=max(value - run.overhead, 0), high=value, samples=1)


def _hold_to_one_process(
    column: Scored, check: Check, names: Sequence[str], may_be_level: bool
) -> None:
    cells, sign = dict(column.cells), 1 if check.goal == "min" else -1
    runs = {name: column.judged.of(0, name, "one-process") for name in names}
    values = {name: [sign * (run.value or 0) for run in passed(runs[name])] for name in names}

    def doubt(name: str, finding: str) -> None:
        evidence = f"{cells[name].evidence} through the proxy, but {finding} {_REMEDY}"
        column.cells[name] = Cell(status="ERROR", evidence=evidence)

    def lose_lead(ahead: str, behind: str) -> None:
        wishes = (Wish(0, a, "one-process", OF_A_LEAD.total(runs[a])) for a in (ahead, behind))
        column.wishes += [wish for wish in wishes if wish.total > len(runs[wish.candidate])]
        pairs = [(column.readings[ahead].value, column.readings[behind].value)]
        pairs += [(pick(values[ahead]), pick(values[behind])) for pick in _SUMMARIES]
        if not (may_be_level and all(max(pair) <= LEVEL * min(pair) for pair in pairs)):
            doubt(behind, f"in one plain process {ahead} loses its lead.")
        elif (cell := column.cells[behind]).status == "EXECUTED":
            high = max(cell.high or 1, cells[ahead].high or 1)
            evidence = f"{cells[behind].evidence}, and level with {ahead} in one plain process"
            column.cells[behind] = cell.model_copy(update={"high": high, "evidence": evidence})

    for behind in names:
        if cells[behind].score == 0:
            column.wishes += [] if runs[behind] else [Wish(0, behind, "one-process", 1)]
            if values[behind] and typically_meets(check, passed(runs[behind])):
                doubt(behind, "in one plain process it is good enough.")
            continue
        for ahead in (a for a in names if (cells[a].low or 0) > (cells[behind].high or 1)):
            if not runs[behind]:
                column.wishes_if_named[ahead].append(Wish(0, behind, "one-process", 1))
            ours, theirs = column.readings[ahead], column.readings[behind]
            lead = theirs.low - ours.high if sign > 0 else ours.low - theirs.high
            if values[ahead] and values[behind]:
                left = max(pick(values[behind]) - pick(values[ahead]) for pick in _SUMMARIES)
                if left <= max(lead, 0) * _KEPT:
                    lose_lead(ahead, behind)
