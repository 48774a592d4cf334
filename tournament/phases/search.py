"""The search for differences that needs no model."""

import asyncio
from collections.abc import Sequence
from functools import partial

from forge.criteria import Criterion
from forge.observing.criteria import OBSERVING, call_criterion
from forge.search.calls import Names
from forge.search.characters import with_odd_characters, with_pairs_of_marks
from forge.search.drawing import NoInputs, distinct, draw, get_ready
from forge.search.exploring import SECONDS_A_CALL, Explorer
from forge.search.lengths import at_telling_lengths
from forge.search.literals import from_literals
from forge.search.notes import (
    never_ran,
    not_searched,
    set_aside,
    summary,
    taken_as_sizes,
    untried_code,
    why_unsearched,
)
from forge.search.numerals import with_other_numerals
from forge.search.trials import Trial
from tournament.domain.lineup import Additions, Amendment, Coverage, Lineup
from tournament.evidence.round import run_round
from tournament.evidence.scorecard import Evidence
from tournament.phases.run import Run
from tournament.phases.search_benchmarks import notes_on_benchmarks
from tournament.phases.search_same_as import fill_same_as
from tournament.phases.search_scope import Scope, scope_of

CRITERION = "search"
DEFAULT_INPUTS = 300
SAME_AS_INPUTS = 1000
_LEAST_SECONDS = 30
"""For the inputs of one cell, and the imports before them. It grows with `--search`."""


async def search(run: Run, evidence: Evidence) -> Additions:
    """`same_as` criteria get their inputs first, since whoever they put out is not searched."""
    lineup, asked = evidence.lineup, run.options.search
    criteria, said = await fill_same_as(run, evidence, max(asked or 0, SAME_AS_INPUTS))
    held = [one.check.observing for one in criteria if one.check and one.check.observing]
    drawn = {a: sum(one.count for one in held if one.same_as != a) for a in lineup.runnable}
    coverage = {name: Coverage(inputs=count) for name, count in drawn.items() if count}
    if criteria:
        evidence = await _tried(run, evidence, criteria)
    if asked != 0 and (scope := scope_of(run, evidence)):
        more, found = await _search(run, evidence, scope, asked or DEFAULT_INPUTS)
        criteria, said = criteria + more, [*said, *found.notes]
        for name, own in found.coverage.items():
            coverage[name] = Coverage(inputs=own.inputs + drawn[name], untried=own.untried)
    if asked != 0:
        said += await notes_on_benchmarks(run, evidence)
    amendment = _amendment(lineup, criteria) if criteria else None
    return Additions(amendment=amendment, notes=tuple(said), coverage=coverage)


async def search_among(run: Run, evidence: Evidence, names: Sequence[str]) -> Additions:
    """Compares just these, and the base if there is one."""
    asked = run.options.search
    if asked == 0 or not (scope := scope_of(run, evidence, names)):
        return Additions()
    criteria, found = await _search(run, evidence, scope, asked or DEFAULT_INPUTS, True)
    amendment = _amendment(evidence.lineup, criteria) if criteria else None
    return found.model_copy(update={"amendment": amendment})


def _amendment(lineup: Lineup, criteria: Sequence[Criterion]) -> Amendment:
    new = {one.id: OBSERVING for one in criteria if one.id not in lineup.admissions}
    return lineup.sealed(reason="Inputs were generated.", criteria=criteria, admissions=new)


async def _tried(run: Run, evidence: Evidence, criteria: Sequence[Criterion]) -> Evidence:
    """The journal keeps these cells, so the round that follows runs none of them again.

    It takes no samples: this evidence is dropped, and its series would share the next one's number.
    """
    lineup = evidence.lineup.amended(_amendment(evidence.lineup, criteria))
    return await run_round(run.runner, lineup, evidence, measure=False)


async def _search(
    run: Run, evidence: Evidence, scope: Scope, count: int, anew: bool = False
) -> tuple[list[Criterion], Additions]:
    """With how far it went. `anew`: earlier searches had other subjects."""
    plan, names = scope.plan, Names()
    budget = _LEAST_SECONDS * max(1, count / DEFAULT_INPUTS)
    # The host has nothing else to do while a cell records what the tests pass.
    seen, _ = await asyncio.gather(scope.seen(run, names), asyncio.to_thread(get_ready, plan))
    skipped, drawn, plain = dict(plan.skipped), [], []
    matters = partial(scope.matters, seen=seen)
    # Between blind candidates, a dict is as good as a defaultdict. Challengers have a leader.
    strict = bool(scope.old) or anew
    explorer = Explorer(
        run.runner,
        scope.subjects,
        scope.compared,
        names,
        plan.setup,
        budget,
        matters,
        strict=strict,
        old=scope.old,
    )
    for one in plan.functions:
        try:
            given = seen.get(one.key, []), plan.types[one.module], names, count
            every = draw(one, *given, other_types=bool(scope.old))
            plain.append((one, every))
            spelt = from_literals(one, every, count * 2)
            spelt += with_pairs_of_marks(one, every, count * 2)
            spelt += with_other_numerals(every, count) + at_telling_lengths(one, every, count)
            every = [*every, *with_odd_characters(every), *spelt]
            drawn.append([explorer.trial(one, arguments) for arguments in distinct(every)])
        except NoInputs as reason:
            skipped[one.name] = str(reason)
    trials = await explorer.explore(drawn, sorted({p for own in plan.lines.values() for p in own}))
    large, sizes = await explorer.try_large(plain)
    trials += large
    counts, among = {}, explorer.compared
    skipped |= {a: "none of the calls ran in it" for a in scope.compared if a not in among}
    for own in drawn:
        if why := why_unsearched(own, among):
            skipped[own[0].function.name] = why
        else:
            more = [one for one in large if one.function is own[0].function]
            counts[own[0].function.name] = sum(one.shown_by(among) for one in own + more)

    criteria, found = [], False
    differing = list(filter(explorer.differs, trials))
    smallest, probes, pairs = await asyncio.gather(
        explorer.shrink(trials),
        explorer.try_probes(drawn, partial(scope.fits, seen=seen)),
        explorer.try_histories(drawn),
    )
    # The pairs need empty caches. The probes come last, since they fill caches with wrong values.
    if shown := [*pairs, *smallest, *differing, *filter(explorer.differs, probes)]:
        # A record's decision.toml brings the inputs that its own search found.
        checks = (one.check for one in evidence.lineup.criteria if one.id.startswith(CRITERION))
        known = {str(text) for c in checks if c and c.observing for text in c.observing.inputs}
        if fresh := [one for one in shown if anew or one.text not in known]:
            criteria = [_criterion(evidence, scope, explorer, fresh, anew)]
            evidence = await _tried(run, evidence, criteria)
        columns = evidence.columns.items()
        found = any(one.differences for name, one in columns if name.startswith(CRITERION))
    aside = [one for one in trials if len(one.groups(among)) > 1 and not matters(one)]
    said = summary(counts, found) + set_aside(aside) + never_ran(plan.lines, explorer.lines_run)
    said += taken_as_sizes(sizes)
    tried = dict.fromkeys(among, sum(counts.values()))
    coverage = {
        name: Coverage(
            inputs=tried.get(name, 0),
            untried=untried_code(plan, name, skipped, explorer.lines_run.get(name, ())),
        )
        for name in scope.compared
        if run.decision.base and name != scope.old
    }
    notes = [said] * bool(counts) + not_searched(skipped)
    return criteria, Additions(notes=tuple(notes), tried=tried, coverage=coverage)


def _criterion(
    evidence: Evidence, scope: Scope, explorer: Explorer, trials: Sequence[Trial], anew: bool
) -> Criterion:
    labels = {one.text: one.function.name for one in trials}
    guarded = any(one.unimported for one in trials)
    everyone = evidence.field.reference and explorer.compared == scope.compared and not anew
    name = CRITERION
    while any(one.id == name for one in evidence.lineup.criteria):
        name += "-more"
    return call_criterion(
        name,
        None,
        list(labels),
        prelude=scope.plan.setup + explorer.names.setup(labels, guarded),
        labels=list(labels.values()),
        among=() if everyone else explorer.compared,
        claim="What each gives for generated inputs.",
        seconds=SECONDS_A_CALL,
        budget=explorer.budget * 2,
        missing_keys=explorer.strict,
        error_data=explorer.strict,
    )
