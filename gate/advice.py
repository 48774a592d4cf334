"""Why there is no single winner, and what would get one."""

from itertools import combinations
from typing import Literal

from gate import wording
from gate.standing import Standing
from gate.table import Table
from gate.wording import listed

Reason = Literal[
    "all_fine",
    "trade_off",
    "evidence_missing",
    "open_difference",
    "failed_checks",
    "behind_reference",
    "nothing_deciding",
    "no_survivor",
    "no_candidate",
]
Advice = tuple[Reason, str, list[str]]
"""The reason, a sentence that explains it, and the next steps."""
WHICH_IS_RIGHT = "Decide which behaviour is right"
ALL_FINE = "All are fine"
TAKE = "Take {}, or add a check for what else matters to you."
TAKE_ANY = TAKE.format("any of them")
READ_WHY = "Read why a result of {} is unknown. If the sandbox failed, run again into a new record."
_NEAR = "no check separates them by more than noise or a near-tie."


def for_abstention(table: Table) -> Advice:
    if not table.deciding:
        return (
            "nothing_deciding",
            "No criterion is required or has weight.",
            ["State what must hold or what matters most, in terms that can be checked."],
        )
    if not (eliminated := [name for name in table.eliminated if name not in table.references]):
        step = "Add a candidate, or fix one so that it loads."
        return "no_candidate", "No candidate could be run.", [step]
    failed = listed(sorted({name for a in eliminated for name in table.failures(a)}))
    why = "Every candidate failed a requirement."
    if kept := sorted(table.references & table.qualified):
        why += f" {listed(kept)} passed them all."
    return "no_survivor", why, [f"Add a candidate that meets {failed}, or relax the requirement."]


def for_shortlist(table: Table, standing: Standing) -> Advice:
    leader = standing.order[0]
    unbeaten = [name for name in standing.order if name not in standing.beaten[leader]]
    contenders = [name for name in unbeaten if name not in table.references]
    if len(contenders) == 1 + len(standing.twins):
        contenders = unbeaten  # One approach is left, so the choice is between it and the base.
    reason, why, steps = _cause(table, standing, contenders)
    if differences := table.differences(contenders):
        (a, b), more = differences[0], len(differences) > 1
        steps = [f"{WHICH_IS_RIGHT}: that of {a}, or that of {b}.", *steps]
        if reason != "open_difference":
            why += f" {a} and {b}{', among others,' if more else ''} also behave differently."
    lines = [why, *([] if reason == "behind_reference" else wording.outdone(table, standing))]
    return reason, " ".join(lines + wording.failures(table, standing.shortlist)), steps


def missing_evidence(required: list[str]) -> str:
    return f"Evidence is missing: {listed(required)} must hold, but no run shows that for all."


def _cause(table: Table, standing: Standing, contenders: list[str]) -> Advice:
    shortlist, leader = standing.shortlist, standing.order[0]
    unproven = [
        name for name in table.deciding if not all(table.settled(a, name) for a in contenders)
    ]
    steps = _gather(table, contenders, unproven) + _picks(table, standing)
    if blocking := [name for name in unproven if name in table.required]:
        return "evidence_missing", missing_evidence(blocking), steps
    for reference in sorted(table.references & table.qualified):
        if standing.beaten[reference] >= set(shortlist):
            return _behind(table, standing, reference)
    if standing.in_doubt:
        others = listed(list(standing.in_doubt))
        why = (
            f"{leader} is ahead of {others}, but it changes what the code does, and nobody has "
            "ruled that it may."
        )
        ask = f"{WHICH_IS_RIGHT}: that of {leader}, or that of {others}."
        return "open_difference", why, [ask, *_gather(table, contenders, unproven)]
    differences = table.differences(contenders)
    alone = contenders == [leader, *standing.twins] and not standing.beaten[leader]
    if alone and not differences:
        return (
            "evidence_missing" if unproven else _fine_or_failed(table, shortlist),
            "Only one approach was tried, so there was nothing to compare it with.",
            ["Add a rival that takes another approach.", *_gather(table, contenders, unproven)],
        )
    references = [name for name in contenders if name in table.references]
    for a, b in combinations(shortlist + references, 2):
        if (mine := table.proven_leads(a, b)) and (theirs := table.proven_leads(b, a)):
            why = f"A real trade-off: {a} leads on {listed(mine)}, {b} on {listed(theirs)}."
            why = " ".join([why, *wording.drawbacks(table, [a, b], [a, b], wording.NOTABLE)])
            return "trade_off", why, [*steps, "Or set weights of your own, which can settle it."]
    if differences:
        a, b = differences[0]
        why = f"{a} and {b} behave differently, and no check says which is right."
        return "open_difference", why, steps
    if unproven:
        why = f"Evidence is missing: the choice turns on {listed(unproven)}, which no run settled."
        return "evidence_missing", why, steps
    if coarse := [name for name in table.weights if _too_coarse(table, contenders, name)]:
        why = f"Evidence is missing: {listed(coarse)} was measured too coarsely to tell them apart."
        step = f"Measure {listed(coarse)} on more work, in fewer calls, on a quiet machine."
        return "evidence_missing", why, [step, *steps]
    for reference in sorted(table.references & table.qualified):
        if standing.beaten[reference] & set(shortlist):
            return _behind(table, standing, reference)
    return _tie(table, standing, references)


def _behind(table: Table, standing: Standing, reference: str) -> Advice:
    beaten = [name for name in standing.shortlist if name in standing.beaten[reference]]
    why = [f"{reference} beats {listed(beaten)}.", *wording.drawbacks(table, beaten, [reference])]
    step = f"Keep {reference}, unless the change is worth that cost."
    if rest := [name for name in standing.shortlist if name not in beaten]:
        step = f"Take {' or '.join(rest)}, which {reference} does not beat."
    return "behind_reference", " ".join(why), [step]


def _tie(table: Table, standing: Standing, references: list[str]) -> Advice:
    """Every deciding check ran, and none sets the shortlist apart."""
    shortlist, reason = standing.shortlist, _fine_or_failed(table, standing.shortlist)
    if references:
        verb = "is" if len(shortlist) == 1 else "are"
        why = f"{listed(shortlist)} {verb} as good as {listed(references)}: {_NEAR}"
        step = "If the change should be better, add a check or a benchmark that would show it."
        return reason, " ".join([why, *wording.drawbacks(table, shortlist, references)]), [step]
    gaps = wording.drawbacks(table, shortlist, standing.order, wording.NOTABLE)
    others = wording.failures(table, [name for name in sorted(table.rows) if name not in shortlist])
    if gaps:
        why = f"{listed(shortlist)} are level under these weights."
    elif others or reason != "all_fine" or len(shortlist) < len(table.contenders):
        why = f"{listed(shortlist)} are level: {_NEAR}"
    else:
        why = f"{ALL_FINE}: {_NEAR}"
    step = TAKE_ANY
    if reason != "all_fine":
        step = "Fix what they failed, or take any of them if that does not matter to you."
    return reason, " ".join([why, *gaps, *others]), [step]


def _fine_or_failed(table: Table, shortlist: list[str]) -> Reason:
    return "failed_checks" if wording.failures(table, shortlist) else "all_fine"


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
        (READ_WHY, having("ERROR")),
        ("Add a check for {}.", [name for name in unchecked if name not in checked]),
        (
            "Get an executed result for every candidate on {}.",
            [name for name in unchecked if name in checked],
        ),
        ("Put the real system or facts in place of the simulation of {}.", having("SIMULATED")),
    ]
    return [step.format(listed(names)) for step, names in steps if names]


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
        picks.setdefault(listed(best[a]), []).append(a)
    return [
        f"Take {' or '.join(who)} if what matters most is {what}." for what, who in picks.items()
    ]
