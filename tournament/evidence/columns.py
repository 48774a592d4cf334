"""Scores every criterion, each among those whom the earlier ones left in. Pure."""

from collections.abc import Callable, Mapping

from forge import format1
from forge.criteria import Criterion
from forge.missing import remedy
from forge.results import CheckResults, Scored
from forge.scoring import Field, score
from gate import Cell
from tournament.domain.lineup import Lineup
from tournament.evidence.ruled_tests import RuledSuite, excuse_note
from tournament.evidence.speed_task import speed_column, speed_task
from tournament.evidence.task import task_column

ResultsOf = Callable[[str], CheckResults]
"""Given a criterion."""


def observes(criterion: Criterion) -> bool:
    """Whether it only looks for differences."""
    observing = criterion.check.observing if criterion.check else None
    return bool(observing and observing.only_observes)


def columns_of(
    lineup: Lineup, field: Field, results_of: ResultsOf, *, old: bool
) -> dict[str, Scored]:
    """`old` scores as record format 1 did."""
    survivors, columns = set(field.programs), dict[str, Scored]()
    suites = _ruled_suites(lineup, field, results_of)
    ruled = {name: one for suite in suites.values() for name, one in suite.columns().items()}
    survivors -= {name for column in ruled.values() for name in failing(column)}
    imitations = {name for name, one in lineup.runnable.items() if one.simulated}

    def order(one: Criterion) -> tuple[bool, bool]:
        return not one.required, not old and bool(one.check and one.check.measure)

    for criterion in sorted(lineup.criteria, key=order):
        if not criterion.check:
            continue
        given = criterion, lineup.admissions[criterion.id], results_of(criterion.id)
        simulated = set(field.programs) if criterion.check.simulated else imitations
        # An imitation's figure must not lower the scores of those that really ran.
        standard = survivors - simulated or survivors
        if old:
            column = format1.score(*given, list(field.programs), standard)
        else:
            watched = disputed_among(lineup, columns, ruled) if observes(criterion) else set()
            column = score(*given, field, survivors | watched, standard)
        if suite := suites.get(criterion.id):
            if excused := suite.excused():
                before = column
                column = score(*given[:2], suite.without(), field, survivors, standard)
                column.differences, column.disputed = before.differences, before.disputed
                column.excused = excused
                column.notes += [excuse_note(name, excused[name]) for name in sorted(excused)]
            column.wishes += suite.wishes()
            column.cells.update(suite.losses(column))
        for name, cell in column.cells.items():
            if name in simulated and cell.status == "EXECUTED":
                column.cells[name] = Cell(
                    status="SIMULATED", score=cell.score, evidence=cell.evidence
                )
        columns[criterion.id] = column
        survivors = survivors - failing(column) if criterion.required else survivors
    _spare_the_unequipped(lineup, columns, survivors)
    columns |= ruled
    if task := speed_task(lineup.criteria):
        return columns | {task.id: speed_column(task, lineup, columns, field.reference)}
    return columns | task_column(
        lineup.criteria, [*lineup.ruled.values()], columns, field.reference
    )


def _ruled_suites(lineup: Lineup, field: Field, results_of: ResultsOf) -> dict[str, RuledSuite]:
    """By criterion, those that have a test which was ruled on."""
    suites = {}
    rulings = lineup.ruled.values()
    tests = [d for d in rulings if d.kind == "test" and d.ruling and d.ruling.finding != "open"]
    for criterion in lineup.criteria:
        if criterion.check and (ruled := [one for one in tests if one.criterion == criterion.id]):
            results = results_of(criterion.id)
            suites[criterion.id] = RuledSuite(criterion.check, results, field, ruled)
    return suites


def disputed_among(
    lineup: Lineup, columns: Mapping[str, Scored], ruled: Mapping[str, Scored]
) -> set[str]:
    required = [columns[one.id] for one in lineup.criteria if one.required and one.id in columns]
    few = {name for one in required for name in failing(one) if name in one.disputed}
    return few.difference(*(failing(one) - {*one.disputed} for one in (*required, *ruled.values())))


def failing(column: Scored) -> set[str]:
    return {a for a, cell in column.cells.items() if cell.status == "EXECUTED" and not cell.score}


def _spare_the_unequipped(
    lineup: Lineup, columns: Mapping[str, Scored], survivors: set[str]
) -> None:
    """Nobody beats a candidate that the user asked for while the sandbox lacks what it needs."""
    deciding = [one for one in lineup.criteria if one.check and (one.required or one.weight)]
    for name in survivors:
        candidate = lineup.runnable[name]
        lacking = sorted({x for one in deciding for x in columns[one.id].lacking.get(name, ())})
        if lacking and (candidate.origin == "user" or candidate.named):
            for column in (columns[one.id] for one in deciding if not one.required):
                if name not in column.lacking:
                    column.cells[name] = Cell(status="ERROR", evidence=remedy(lacking))
