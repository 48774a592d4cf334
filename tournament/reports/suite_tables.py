"""The tests by candidate, for each command that reported its tests one by one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from forge.criteria import Check
from forge.suites.names import matches
from forge.suites.results import Result, Run
from tournament.reports.data import ReportData

MOST_TESTS = 50
_WORDS = {"passed": "pass", "failed": "fail", "skipped": "skipped", "gone": "not run"}


@dataclass(frozen=True)
class Entry:
    word: str
    message: str


@dataclass(frozen=True)
class Table:
    criterion: str
    totals: dict[str, str]
    """By candidate, in the order of the columns."""
    rows: dict[str, list[Entry]]
    """By test: those on which the candidates differ, then those that all fail."""
    omitted: int


def tables(data: ReportData) -> list[Table]:
    found = []
    for criterion in data.columns:
        results = data.evidence.results_of(criterion.id)
        outcomes = {
            one.id: [*results.of(0, one.id), *results.of(0, one.id, "alone")] for one in data.scored
        }
        runs = {name: [Run(one) for one in own if one.suite] for name, own in outcomes.items()}
        if criterion.check and any(runs.values()):
            found.append(_table(criterion.id, criterion.check, runs, data.verdict.references))
    return [table for table in found if table]


def _table(
    criterion: str, check: Check, runs: dict[str, list[Run]], references: Sequence[str]
) -> Table | None:
    # The tests are those of their author, else of the base, else of anyone.
    owners = [name for name in (check.author, *references) if name and runs.get(name)][:1] or runs
    known = {test for name in owners for run in runs[name] for test in run.statuses}
    tests = sorted(test for test in known if matches(test, check.new_tests or (".",)))
    columns = {
        name: _entries([run.results(tests, known) for run in own], tests)
        for name, own in runs.items()
    }
    words = {test: {column[test].word for column in columns.values()} for test in tests}
    notable = [test for test in tests if words[test] not in ({"pass"}, {"skipped"})]
    notable.sort(key=lambda test: (len(words[test]) == 1, "fail" not in words[test]))
    rows = {test: [column[test] for column in columns.values()] for test in notable[:MOST_TESTS]}
    totals = {name: _totals(column) for name, column in columns.items()}
    return Table(criterion, totals, rows, len(notable) - len(rows)) if tests else None


def _entries(runs: Sequence[dict[str, Result]], tests: Sequence[str]) -> dict[str, Entry]:
    entries = {}
    for test in tests:
        statuses = {run[test].status for run in runs} or {"gone"}
        word = _WORDS[statuses.pop()] if len(statuses) == 1 else "unsteady"
        entries[test] = Entry(word, next((r[test].message for r in runs if r[test].message), ""))
    return entries


def _totals(column: dict[str, Entry]) -> str:
    counts = Counter(entry.word for entry in column.values())
    return ", ".join(f"{counts[w]:,} {w}" for w in (*_WORDS.values(), "unsteady") if counts[w])
