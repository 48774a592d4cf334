"""A test that several candidates add is one question. Pure."""

from collections.abc import Iterable

from forge.criteria import Criterion
from forge.definitions import definitions, lines_of
from forge.differences.types import Difference
from forge.suites.names import file_of, function_of


def same_new_test(one: Difference, other: Difference, criteria: Iterable[Criterion]) -> bool:
    """Whether two authors' tests have the same name and code, and give everyone the same result."""
    alike = one.tests and (one.tests, one.groups) == (other.tests, other.groups)
    if not alike or one.criterion == other.criterion:
        return False
    checks = [c.check for c in criteria if c.id in (one.criterion, other.criterion)]
    texts = [
        check.test.files[path].text
        for check in checks
        if check and check.author and (path := file_of(one.input)) in check.test.files
    ]
    functions = {*map(function_of, one.tests)}
    return len(texts) == 2 and all(_code(f, texts[0]) == _code(f, texts[1]) for f in functions)


def _code(function: str, text: str) -> list[str]:
    """The test's own lines, or the whole file if they cannot be found."""
    lines, name = lines_of(text), function.rpartition("::")[2]
    return [lines[n] for one in definitions(text) if one.name == name for n in one.lines] or lines
