"""Prompts are the text files in a package's `prompts` folder."""

import hashlib
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from forge.definitions import rank
from sandbox.jobs import Program

if TYPE_CHECKING:
    from jinja2 import Environment

MAX_LISTING = 30_000
"""Characters of one candidate in a prompt."""


@dataclass(frozen=True)
class Prompt:
    text: str
    version: str


def render(package: str, name: str, /, *, end: str = "\n", **values: object) -> Prompt:
    templates, edition = _templates(package)
    text = templates.get_template(f"{name}.txt").render(**values)
    return Prompt(text.strip() + end, f"{name}@{edition}")


def listing(program: Program) -> str:
    """A program's files as a model reads them, the module first."""
    paths = sorted(program.files, key=lambda path: (path != program.module, rank(path), path))
    parts = [f"Built with: {program.setup}"] if program.setup else []
    room = MAX_LISTING
    for count, path in enumerate(paths):
        if room <= 0:
            parts.append(f"[{len(paths) - count} more files are not shown]")
            break
        file = program.files[path]
        text = "[binary]" if b"\0" in file.data else file.text.rstrip()
        cut = "\n[the rest is not shown]" if len(text) > room else ""
        parts.append(f"--- {path}\n{text[:room]}{cut}")
        room -= len(parts[-1])
    return "\n".join(parts)


@cache
def _templates(package: str) -> tuple["Environment", str]:
    """The package's templates, which can include the forge's, and a digest of their wording."""
    from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

    loader = ChoiceLoader([PackageLoader(name, "prompts") for name in (package, "forge")])
    templates = Environment(
        loader=loader, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    templates.filters["listing"] = listing
    wording = "".join(loader.get_source(templates, name)[0] for name in loader.list_templates())
    return templates, hashlib.sha256(wording.encode()).hexdigest()[:8]
