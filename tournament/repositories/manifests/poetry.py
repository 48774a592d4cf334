"""Poetry's and Pipenv's ways of writing a dependency, turned into pip's."""

import re
from collections.abc import Iterator
from typing import Any

from tournament.repositories.manifests.sources import strings


def specifier(constraint: str) -> str:
    """Of alternatives, which pip cannot express, the last is taken: it is usually the newest."""
    clauses = []
    last = re.split(r"\|+", constraint)[-1]
    for operator, version in re.findall(r"([\^~<>=!]*)\s*v?(\d[\w.*+!-]*)", last):
        numbers = [int(number) for number in re.findall(r"\d+", re.split(r"[^\d.]", version)[0])]
        if operator in ("^", "~"):
            first = next((n for n, number in enumerate(numbers) if number), len(numbers) - 1)
            place = first if operator == "^" else min(1, len(numbers) - 1)
            limit = ".".join(map(str, [*numbers[:place], numbers[place] + 1]))
            clauses += [f">={version.removesuffix('.*')}", f"<{limit}"]
        else:
            clauses.append(f"{'==' if operator in ('', '=') else operator}{version}")
    return ",".join(clauses)


def _marker(entry: dict[str, Any]) -> str:
    conditions = [f"({entry['markers']})"] if "markers" in entry else []
    if "platform" in entry:
        conditions.append(f"sys_platform == '{entry['platform']}'")
    choices = [
        " and ".join(
            f"python{'_full' * (version.count('.') > 1)}_version {operator} '{version}'"
            for operator, version in re.findall(r"([~<>=!]+)([^,]+)", specifier(choice))
        )
        for choice in re.split(r"\|+", str(entry.get("python", "")))
    ]
    if all(choices):
        conditions.append(f"({' or '.join(choices)})")
    return f" ; {' and '.join(conditions)}" if conditions else ""


def lines(dependencies: dict[str, Any], optional: bool = False) -> Iterator[str]:
    """Those that are marked optional are left out, unless `optional` is set."""
    for name, value in dependencies.items():
        for each in value if isinstance(value, list) else [value]:
            entry = each if isinstance(each, dict) else {"version": each}
            if name == "python" or (entry.get("optional") and not optional):
                continue
            extras = f"[{','.join(strings(entry['extras']))}]" if entry.get("extras") else ""
            if "path" in entry:
                yield f"./{entry['path']}{extras}"
                continue
            source = specifier(str(entry.get("version", "")))
            if "git" in entry:
                at = [f"@{entry[key]}" for key in ("rev", "tag", "branch", "ref") if key in entry]
                inner = f"#subdirectory={entry['subdirectory']}" if "subdirectory" in entry else ""
                source = f" @ git+{entry['git']}{''.join(at[:1])}{inner}"
            elif "url" in entry:
                source = f" @ {entry['url']}"
            yield f"{name}{extras}{source}{_marker(entry)}"
