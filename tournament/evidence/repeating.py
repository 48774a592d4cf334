"""Repeats observing checks. All of a candidate's rulings share one cell and its allowance."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from forge.confirmation import OF_A_TWINS_PASS
from forge.observing.jobs import repeating_job
from forge.results import CheckResults, Repeats, run_place
from forge.seams import CellRunner, together
from tournament.evidence.scorecard import Evidence


class Repeat(NamedTuple):
    criterion: str
    candidate: str
    allowed: Repeats


def repeats_wanted(evidence: Evidence, named: Collection[str] = ()) -> Iterator[Repeat]:
    """Those that would settle a doubt, and those that must come before `named` are named."""
    for one in evidence.lineup.criteria:
        if not (one.check and one.check.observing and (one.required or one.weight)):
            continue
        column = evidence.columns[one.id]
        for name in evidence.field.order:
            if allowed := column.repeats.get(name):
                yield Repeat(one.id, name, allowed)
            elif name in named and (allowed := column.repeats_if_named.get(name)):
                if name in evidence.ruling.twins:
                    allowed = allowed._replace(seconds=OF_A_TWINS_PASS.seconds)
                yield Repeat(one.id, name, allowed)


async def repeat(runner: CellRunner, evidence: Evidence, wanted: Collection[Repeat]) -> Evidence:
    lineup, results = evidence.lineup, dict(evidence.results)
    checks = {c.id: c.check.observing for c in lineup.criteria if c.check and c.check.observing}
    checks = {name: evidence.columns[name].observing or own for name, own in checks.items()}
    cells: dict[tuple[str, str], list[Repeat]] = {}
    for one in wanted:
        shared = checks[one.criterion].same_as is None
        cells.setdefault((one.candidate, "" if shared else one.criterion), []).append(one)

    async def run(name: str, own: list[Repeat]) -> None:
        candidate, observed = lineup.runnable[name], [checks[one.criterion] for one in own]
        assert candidate.program is not None
        allowed = max(one.allowed for one in own)
        job = repeating_job(candidate.machine(lineup.machine), candidate.program, observed, allowed)
        # A later ruling may remove a ruling's check, but not the one that showed the difference.
        source = (observed[0].seen_in or ("",))[0]
        home = source if source in checks else own[0].criterion
        attempt = len(results.get(home, CheckResults()).of(0, name, "repeats"))
        outcome = await runner.run(run_place(home, 0, name, "repeats"), job, attempt)
        old = results.get(home, CheckResults())
        runs = dict(old.runs)
        runs[0, name, "repeats"] = [*old.of(0, name, "repeats"), outcome]
        results[home] = replace(old, runs=runs)

    async def run_all(name: str) -> None:
        for (candidate, _), own in cells.items():
            if candidate == name:
                await run(name, own)

    await together(map(run_all, dict.fromkeys(name for name, _ in cells)))
    return replace(evidence, results=results)
