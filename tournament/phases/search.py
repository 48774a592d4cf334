"""The search for differences that needs no model."""

from collections.abc import Sequence

from forge.observing.criteria import OBSERVING, call_criterion
from forge.search import notes
from forge.search.calls import Names
from forge.search.drawing import NoInputs, draw
from forge.search.exploring import SECONDS_A_CALL, Explorer, Trial
from tournament.domain.lineup import Additions, Amendment
from tournament.evidence.round import run_round
from tournament.evidence.scorecard import Evidence
from tournament.phases.run import Run
from tournament.phases.search_scope import Scope, scope_of

CRITERION = "search"
DEFAULT_INPUTS = 300
_LEAST_SECONDS = 10
"""For the inputs of one cell. It grows with `--search`."""


async def search(run: Run, evidence: Evidence) -> Additions:
    count = DEFAULT_INPUTS if run.options.search is None else run.options.search
    if not count or not (scope := scope_of(run, evidence)):
        return Additions()
    plan, names, among = scope.plan, Names(), scope.compared
    budget = _LEAST_SECONDS * max(1, count / DEFAULT_INPUTS)
    explorer = Explorer(run.runner, scope.subjects, among, names, plan.setup, budget, scope.matters)
    seen, skipped, drawn = await scope.seen(run, names), dict(plan.skipped), []
    for one in plan.functions:
        try:
            given = seen.get(one.key, []), plan.types[one.module], names, count
            every = draw(one, *given, other_types=bool(scope.old))
            drawn.append([explorer.trial(one, arguments) for arguments in every])
        except NoInputs as reason:
            skipped[one.name] = str(reason)
    trials = await explorer.explore(drawn, sorted({p for own in plan.lines.values() for p in own}))
    counts = {}
    for own in drawn:
        if why := notes.why_unsearched(own, among):
            skipped[own[0].function.name] = why
        else:
            counts[own[0].function.name] = sum(notes.compared(one, among) for one in own)

    amendment, found = None, False
    if differing := list(filter(explorer.differs, trials)):
        shown = [*await explorer.shrink(differing), *differing]
        amendment = _amendment(evidence, scope, explorer, shown)
        # The journal keeps these cells, so the round that follows runs none of them again.
        after = await run_round(run.runner, evidence.lineup.amended(amendment), evidence)
        found = bool(after.columns[amendment.criteria[0].id].differences)
    said = notes.summary(counts, found) + notes.never_ran(plan.lines, explorer.lines_run)
    return Additions(
        amendment=amendment, notes=(*[said] * bool(counts), *notes.not_searched(skipped))
    )


def _amendment(
    evidence: Evidence, scope: Scope, explorer: Explorer, trials: Sequence[Trial]
) -> Amendment:
    labels = {one.text: one.function.name for one in trials}
    name = CRITERION
    while any(one.id == name for one in evidence.lineup.criteria):
        name += "-more"
    criterion = call_criterion(
        name,
        None,
        list(labels),
        prelude=scope.plan.setup + explorer.names.setup(labels),
        labels=list(labels.values()),
        among=() if evidence.field.reference else scope.compared,
        claim="What each gives for generated inputs.",
        seconds=SECONDS_A_CALL,
        budget=explorer.budget * 2,
    )
    reason = "Generated inputs gave different outcomes."
    return evidence.lineup.sealed(
        reason=reason, criteria=(criterion,), admissions={name: OBSERVING}
    )
