"""From a check's results to its column of the scorecard. Pure, so that a replay gets the same."""

from collections.abc import Collection, Mapping

from forge.confirmation import OF_A_FAILURE, Confirmer, Judgement, lost, passed
from forge.criteria import Admission, Check, Criterion
from forge.field import Field as Field
from forge.measured_leads import add_measures, pair_with_reference
from forge.measuring.timeouts import bound_the_slow
from forge.missing import missing, own_names
from forge.observing.scoring import score_observed
from forge.results import KNOWN_GOOD, CheckResults, Scored, Way, Wish
from forge.suites import judge_suite
from gate import Cell
from sandbox.jobs import Command, Outcome

_OFF_CLAIM = {
    "exception": "something raised an exception",
    "died": "a process died",
    "setup": "it did not build",
    "load": "it did not load",
}


def score(
    criterion: Criterion,
    admission: Admission,
    results: CheckResults,
    field: Field,
    survivors: Collection[str],
    standard: Collection[str],
) -> Scored:
    """A measure is taken of `survivors`, and scored against the best of `standard`."""
    check = criterion.check
    assert check is not None
    if check.observing:
        return score_observed(criterion.id, check.observing, admission, results, field, survivors)
    column = Scored(admission, judged=CheckResults(dict(results.runs), results.series))
    judgements: dict[str, list[Judgement]] = {}
    for number in range(len(check.tests)):
        confirmer = _confirmer(check, number, results, field, column)
        for name in field.programs:
            if results.of(number, name):
                judgements.setdefault(name, []).append(confirmer.judge(name))
                column.wishes_if_named.setdefault(name, []).extend(confirmer.before_naming(name))
        column.wishes += confirmer.wishes
    for name, found in judgements.items():
        worst = min(found, key=lambda one: ("fail", "unknown", "pass").index(one.result))
        column.cells[name] = _cell(worst)
        if worst.lacking:
            column.lacking[name] = worst.lacking
    if doubt := _doubt(admission, judgements):
        unknown = Cell(status="ERROR", evidence=doubt)
        refused = Admission(admitted=False, reason=doubt)
        return Scored(refused, dict.fromkeys(judgements, unknown), wishes=column.wishes)
    if check.measure:
        column.to_measure = [a for a, cell in column.cells.items() if cell.score and a in survivors]
        through_proxy = field.through_proxy(check.test)
        bounded = field.bounds_times and check.measure == "time"
        add_measures(column, criterion, standard, through_proxy, refined=bounded)
        if field.reference and not through_proxy:
            pair_with_reference(column, criterion, field.reference)
        if bounded and not criterion.required:
            bound_the_slow(column, check, standard, through_proxy)
    return column


def _confirmer(
    check: Check, number: int, results: CheckResults, field: Field, column: Scored
) -> Confirmer:
    test, own = check.tests[number], own_names([*field.programs.values(), *check.must_pass])
    runs = {(name, way): found for (n, name, way), found in results.runs.items() if n == number}
    if isinstance(test, Command):
        runs |= _by_test(check, runs, field, column)
        column.judged.runs.update({(number, *key): found for key, found in runs.items()})
    # What a rival passes without is not what a candidate failed for.
    passers = [name for name in field.programs if passed(runs.get((name, "usual"), ()))]

    def lacking(name: str, run: Outcome) -> list[str]:
        spare = {need for other in passers if other != name for need in field.lacks.get(other, ())}
        unmet = sorted({*field.lacks.get(name, ())} - spare) if name not in passers else []
        return missing(run, field.programs.get(name), own) or unmet

    return Confirmer(
        number,
        runs,
        samples={} if number else {name: results.samples(name) for name in field.programs},
        witnesses=[KNOWN_GOOD] if check.must_pass else field.order,
        through_proxy=field.through_proxy(test),
        missing=lacking,
    )


def _by_test(
    check: Check, runs: Mapping[tuple[str, Way], list[Outcome]], field: Field, column: Scored
) -> dict[tuple[str, Way], list[Outcome]]:
    """A command's runs as they stand once its tests are compared one by one."""
    usual = {name: runs[name, "usual"] for name in field.programs if (name, "usual") in runs}
    every = {name: usual[name] + runs.get((name, "alone"), []) for name in usual}
    suite = judge_suite(check, every, field.reference, bundled=field.bundles_tests)
    column.differences += suite.differences
    column.notes += suite.notes
    column.disputed += suite.disputed
    column.few_broken |= suite.few_broken
    # A failure or a difference counts only if it shows twice, and only on a steady base.
    if suite.differences:
        column.wishes += [Wish(0, name, "usual", 2) for name in usual if len(usual[name]) < 2]
    if field.reference in usual and any(map(lost, suite.runs.values())):
        base = usual[field.reference]
        if (total := OF_A_FAILURE.total(base)) > len(base):
            column.wishes.append(Wish(0, field.reference, "usual", total))
    judged: dict[tuple[str, Way], list[Outcome]] = {}
    for name, own in suite.runs.items():
        judged[name, "usual"], judged[name, "alone"] = (
            own[: len(usual[name])],
            own[len(usual[name]) :],
        )
    return judged


def _cell(judgement: Judgement) -> Cell:
    evidence = judgement.evidence
    if judgement.result == "unknown":
        return Cell(status="ERROR", evidence=evidence)
    if judgement.result == "fail" and (why := _OFF_CLAIM.get(judgement.cause)):
        evidence += f"\nNo assertion of this claim failed: {why} first."
    return Cell(status="EXECUTED", score=int(judgement.result == "pass"), evidence=evidence)


def _doubt(admission: Admission, judgements: Mapping[str, list[Judgement]]) -> str | None:
    """Why the field has shown that the check should not have been admitted, if it has."""
    every = [(name, one) for name, found in judgements.items() for one in found]
    if unsteady := [(name, one) for name, one in every if one.blames_check]:
        name, judgement = unsteady[0]
        return (
            f"It both passed and failed {name}, and passed nothing steadily. Seed its randomness "
            f"and do not let it depend on timing, or add a must_pass control.\n{judgement.evidence}"
        )
    if admission.provisional and every and all(one.result == "pass" for _, one in every):
        return (
            "It passed every candidate and a blank, so nothing shows that it can fail. "
            "Add a must_fail control."
        )
    return None
