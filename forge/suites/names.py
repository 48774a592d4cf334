"""Test names have the form `path::Class::test[case]`."""

from collections.abc import Iterable, Iterator


def function_of(test: str) -> str:
    """The name without its case."""
    path, colons, rest = test.partition("::")
    return path + colons + rest.partition("[")[0]


def file_of(test: str) -> str:
    return test.partition("::")[0]


def containers(test: str) -> Iterator[str]:
    """The test's function, class, file and folders, nearest first."""
    if (name := function_of(test)) != test:
        yield name
    for separator in ("::", "/"):
        while separator in name:
            name = name.rpartition(separator)[0]
            yield name
    yield "."


def matches(test: str, patterns: Iterable[str]) -> bool:
    """A pattern is a file or folder, then any names that the test's own must include, in order.

    It also matches a file that failed to load, if it could have matched a test in there.
    """
    path, *names = function_of(test).split("::")
    for pattern in patterns:
        place, *wanted = pattern.split("::")
        if place in (path, ".") or path.startswith(f"{place}/"):
            remaining = iter(names)
            if all(name in remaining for name in wanted) or not names:
                return True
    return False
