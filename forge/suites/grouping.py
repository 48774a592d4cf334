"""Which tests make one difference. A ruling covers no test that its difference does not name."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping

from forge.differences.types import Difference, OutcomeGroup
from forge.suites.names import function_of
from forge.suites.results import VOLATILE, ByTest, Result


def differences(by_test: ByTest, source: str, *, bundled: bool = False) -> list[Difference]:
    """One for the cases of a test function that split the candidates in the same way.

    `bundled` is how older records were judged: one for all tests with the same passes and failures.
    """
    alike = defaultdict[object, list[str]](list)
    for test, results in sorted(by_test.items()):
        statuses = tuple(sorted((name, each.status) for name, each in results.items()))
        alike[statuses if bundled else (statuses, _question(results))].append(test)
    found = []
    for tests in alike.values():
        groups: dict[str, list[str]] = defaultdict(list)
        for name, result in sorted(by_test[tests[0]].items()):
            groups[result.words].append(name)
        found.append(
            Difference(
                id="test-" + hashlib.sha256(f"{source}\0{tests[0]}".encode()).hexdigest()[:6],
                input=tests[0],
                count=len(tests),
                tests=[] if bundled else tests,
                groups=[OutcomeGroup(outcome=words, candidates=n) for words, n in groups.items()],
            )
        )
    return found


def _question(results: Mapping[str, Result]) -> object:
    """Where the failures are, and who shares one. A file that does not load is one failure."""
    sides = defaultdict[tuple[str, str], set[str]](set)
    for name, result in results.items():
        if result.status != "passed":
            sides[function_of(result.test), VOLATILE.sub("", result.words)].add(name)
    return frozenset((place, frozenset(names)) for (place, _), names in sides.items())
