"""Leads in time that the allowance for the link's cost hides, and one process shows. Pure."""

from collections.abc import Collection, Mapping, Sequence
from itertools import permutations
from statistics import median

from forge.confirmation import passed
from forge.criteria import Criterion
from forge.measuring.scores import score_samples
from forge.results import Repeats, Scored, Wish
from gate import Cell
from sandbox.jobs import Outcome

OF_A_LEAD = Repeats(3, 9, 10)
LEVEL = 1.25
"""Runs in one process are few and unpaired, so times within this ratio count as level."""
_LEAST_HIDDEN = 0.02
"""Of a score. Less is not worth the runs."""


def uncover_leads(
    column: Scored,
    criterion: Criterion,
    samples: Mapping[str, Sequence[Outcome]],
    standard: Collection[str],
) -> None:
    """The samples must prove the lead as they stand, so faking a time in one process gains none.

    The runs in one process only show that the lead is not the link's doing.
    """
    bare = {a: [one.model_copy(update={"overhead": 0}) for one in samples[a]] for a in samples}
    allowed = {a: column.cells[a] for a in column.to_measure if a in column.readings}
    scored = score_samples(criterion, bare, standard)
    plain = {a: scored[a][0] for a in allowed if allowed[a].status == "EXECUTED"}
    highs, uncovered = {a: cell.high or 1 for a, cell in plain.items()}, False
    for ahead, behind in permutations(plain, 2):
        shown, whole = (_lead(cells[ahead], cells[behind]) for cells in (allowed, plain))
        if whole - shown > max(shown, _LEAST_HIDDEN) and _shows(column, ahead, behind):
            uncovered = True
        elif whole > shown:
            highs[behind] = max(highs[behind], (plain[ahead].low or 0) - shown)
    for name, cell in plain.items() if uncovered else ():
        update = {"high": round(highs[name], 6) or cell.high, "evidence": allowed[name].evidence}
        column.cells[name] = cell.model_copy(update=update)


def _lead(ahead: Cell, behind: Cell) -> float:
    return max((ahead.low or 0) - (behind.high or 1), 0)


def _shows(column: Scored, ahead: str, behind: str) -> bool:
    """Whether one process shows a clear lead, at best and typically. It asks for the runs."""
    runs = {name: column.judged.of(0, name, "one-process") for name in (ahead, behind)}
    wishes = [Wish(0, name, "one-process", OF_A_LEAD.total(own)) for name, own in runs.items()]
    column.wishes += (wanted := [one for one in wishes if one.total > len(runs[one.candidate])])
    ours, theirs = ([run.value or 0 for run in passed(own)] for own in runs.values())
    if wanted or not (ours and theirs):
        return False
    return min(theirs) > LEVEL * min(ours) and median(theirs) > LEVEL * median(ours)
