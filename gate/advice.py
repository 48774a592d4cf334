"""Why there is no single winner, and what would get one."""

from collections.abc import Iterable
from itertools import combinations
from typing import Literal

from gate.standing import Standing
from gate.table import Table

Reason = Literal[
    "all_fine", "trade_off", "evidence_missing", "nothing_deciding", "no_survivor", "no_candidate"
]
Advice = tuple[Reason, str, list[str]]
"""The reason, a sentence that explains it, and the next steps."""


def for_abstention(table: Table) -> Advice:
    if not table.deciding:
        return (
            "nothing_deciding",
            "No criterion is required or has weight.",
            ["State what must hold or what matters most, in terms that can be checked."],
        )
    if not table.eliminated:
        return (
            "no_candidate",
            "No candidate could be run.",
            ["Add a candidate, or fix one so that it loads."],
        )
    failed = _names(sorted({name for a in table.eliminated for name in table.failures(a)}))
    return (
        "no_survivor",
        "Every candidate failed a requirement.",
        [f"Add a candidate that meets {failed}, or relax the requirement."],
    )


def for_shortlist(table: Table, standing: Standing) -> Advice:
    leader = standing.order[0]
    contenders = [name for name in standing.order if name not in standing.beaten[leader]]
    unproven = [
        name for name in table.deciding if not all(table.settled(a, name) for a in contenders)
    ]
    if blocking := [name for name in unproven if name in table.required]:
        why = f"Evidence is missing: {_names(blocking)} must hold, but no run shows that for all."
        return (
            "evidence_missing",
            why,
            _gather(table, contenders, unproven) + _picks(table, standing),
        )
    if not standing.beaten[leader] and len(contenders) == 1 + len(standing.twins):
        return (
            "evidence_missing" if unproven else "all_fine",
            "Only one approach was tried, so there was nothing to compare it with.",
            ["Add a rival that takes another approach.", *_gather(table, contenders, unproven)],
        )
    steps = _gather(table, contenders, unproven) + _picks(table, standing)
    for a, b in combinations(standing.shortlist, 2):
        if (mine := table.proven_leads(a, b)) and (theirs := table.proven_leads(b, a)):
            why = f"A real trade-off: {a} leads on {_names(mine)}, {b} on {_names(theirs)}."
            return "trade_off", why, [*steps, "Or set weights of your own, which can settle it."]
    if unproven and (unproven == table.deciding or _could_matter(table, contenders, unproven)):
        why = f"Evidence is missing: the choice turns on {_names(unproven)}, which no run settled."
        return "evidence_missing", why, steps
    if coarse := [name for name in table.weights if _too_coarse(table, contenders, name)]:
        why = f"Evidence is missing: {_names(coarse)} was measured too coarsely to tell them apart."
        step = f"Measure {_names(coarse)} on more work, in fewer calls, on a quiet machine."
        return "evidence_missing", why, [step, *steps]
    return (
        "all_fine",
        "All are fine: no check separates them by more than noise or a near-tie.",
        ["Take any of them, or add a check for what else matters to you."],
    )


def assumptions(table: Table, standing: Standing) -> list[str]:
    """The scores on the shortlist that stand on someone's word."""
    lines = []
    for name in table.deciding:
        for status in ("ESTIMATED", "SIMULATED"):
            spans = {a: table.spans[a][name] for a in standing.shortlist}
            held = {a: f"{float(s.score):.2g}" for a, s in spans.items() if s.status == status}
            scores = [f"{a} {score}" for a, score in held.items()]
            if len(held) == len(spans) > 2 and len(values := set(held.values())) == 1:
                scores = [f"all {values.pop()}"]
            if scores:
                lines.append(
                    f"The {status.lower()} scores on {name} are right: {', '.join(scores)}."
                )
    return lines


def _could_matter(table: Table, contenders: list[str], unproven: list[str]) -> bool:
    for name in unproven:
        spans = [table.spans[a][name] for a in contenders]
        if any(span.unknown for span in spans) or len({span.score for span in spans}) > 1:
            return True
    return any(table.weigh(table.gaps(contenders[0], b)) > table.eps for b in contenders)


def _too_coarse(table: Table, contenders: list[str], criterion: str) -> bool:
    """Whether an interval is wide enough to hide a factor of one and a half."""
    spans = [table.spans[name][criterion] for name in contenders]
    return any(span.executed and 2 * span.high > 3 * span.low for span in spans)


def _gather(table: Table, contenders: list[str], unproven: list[str]) -> list[str]:
    def having(*statuses: str | None) -> list[str]:
        return [
            c for c in unproven if any(table.spans[a][c].status in statuses for a in contenders)
        ]

    unchecked, checked = having("ESTIMATED", None), having("EXECUTED")
    steps = [
        ("Run again, into a new record: the sandbox or the check failed on {}.", having("ERROR")),
        ("Add a check for {}.", [name for name in unchecked if name not in checked]),
        (
            "Get an executed result for every candidate on {}.",
            [name for name in unchecked if name in checked],
        ),
        ("Put the real system or facts in place of the simulation of {}.", having("SIMULATED")),
    ]
    return [step.format(_names(names)) for step, names in steps if names]


def _picks(table: Table, standing: Standing) -> list[str]:
    """The assumption that selects each on the shortlist, unless another is as good everywhere."""
    shortlist, best = standing.shortlist, dict[str, list[str]]()
    undominated = [
        a for a in shortlist if not any(b != a and table.outscores(b, a) for b in shortlist)
    ]
    for name in table.deciding if len(shortlist) > 1 else ():
        tops = sorted(float(table.spans[b][name].at_best) for b in shortlist)
        for a in undominated:
            mine = table.spans[a][name]
            score, own = float(mine.score), float(mine.at_best)
            most, least = tops[-1 - (own == tops[-1])], tops[own == tops[0]]  # Of the others.
            if score >= most and score > least:
                label = name if mine.executed else f"{name} ({str(mine.status).lower()})"
                best.setdefault(a, []).append(label)
    picks: dict[str, list[str]] = {}
    for a in filter(best.get, shortlist):
        picks.setdefault(_names(best[a]), []).append(a)
    return [
        f"Take {' or '.join(who)} if what matters most is {what}." for what, who in picks.items()
    ]


def _names(names: Iterable[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last
