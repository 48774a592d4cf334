"""What tox installs before it runs the tests."""

import re
from collections.abc import Iterator
from typing import Any

from tournament.repositories.manifests.sources import Sources, strings, table

_CONDITION = re.compile(r"([\w{},.!\s-]+?)\s*:\s+(.+)")


def _holds(condition: str, python: str) -> bool:
    """For a plain run on this Python. A factor such as `postgres` is never chosen."""
    if braces := re.search(r"\{([^{}]*)\}", condition):
        before, after = condition[: braces.start()], condition[braces.end() :]
        return any(_holds(before + each.strip() + after, python) for each in braces[1].split(","))
    ours = {"py", "py3", f"py{python}", f"py{python.replace('.', '')}", python, "test", "tests"}
    return any(
        all((factor.lstrip("!") in ours) != factor.startswith("!") for factor in each.split("-"))
        for each in condition.replace(" ", "").split(",")
    )


def _ini_lines(config: dict[str, dict[str, str]], value: str, python: str) -> Iterator[str]:
    for line in strings(value):
        if conditional := _CONDITION.fullmatch(line):
            if not _holds(conditional[1], python):
                continue
            line = conditional[2]
        if reference := re.fullmatch(r"\{\[(.+)\](\w+)\}", line):
            others = {name: section for name, section in config.items() if name != reference[1]}
            yield from _ini_lines(
                others, config.get(reference[1], {}).get(reference[2], ""), python
            )
        else:
            yield re.sub(r"\{(toxinidir|tox_root)\}", ".", line).replace("{/}", "/")


def read_tox(sources: Sources, python: str) -> tuple[list[str], list[str]]:
    """Requirement lines, with extras as `.[name]`, and the names of dependency groups."""
    tool = sources.toml("tox.toml") or table(sources.toml("pyproject.toml"), "tool", "tox")
    settings: dict[str, Any] = table(tool, "env_run_base")
    config = sources.ini("tox.ini") or sources.ini("setup.cfg")
    if "legacy_tox_ini" in tool:
        config = sources.parse_ini(str(tool["legacy_tox_ini"]), "pyproject.toml")
    for key, value in config.get("testenv", {}).items():
        settings.setdefault(key, list(_ini_lines(config, value, python)))

    def names(key: str) -> list[str]:
        return re.findall(r"[\w.-]+", " ".join(strings(settings.get(key))))

    lines = [line for line in strings(settings.get("deps")) if "{" not in line]
    return lines + [f".[{extra}]" for extra in names("extras")], names("dependency_groups")
