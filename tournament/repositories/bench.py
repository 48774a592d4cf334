"""`--bench`: a command as a time measure."""

import os
from collections.abc import Mapping
from pathlib import Path

from forge.criteria import Check, Criterion
from sandbox.jobs import Command, File, Program
from tournament.decision.ignoring import IgnoreRules
from tournament.decision.sources import read_file
from tournament.errors import InputError
from tournament.repositories.own_code import named_files

_SCRIPTS = (".py", ".sh")


def bench_criterion(
    command: str, base: Path, checkout: Path, programs: Mapping[str, Program], has_setup: bool
) -> tuple[Criterion, list[str]]:
    """A benchmark is often newer than the base. Then all of them are given the same copy."""
    files: dict[str, File] = {}
    notes = []
    builds = has_setup or "&&" in command or ";" in command
    for name in named_files(command):
        if name.startswith(("/", "../")):
            continue
        own = {id_: one.files[name] for id_, one in programs.items() if name in one.files}
        if os.path.lexists(base / name):
            if own:
                notes.append(f"{', '.join(own)} changed {name}, which the benchmark runs.")
        elif len({file.data for file in own.values()}) > 1:
            raise InputError(
                f"--bench: {', '.join(own)} each add their own {name}, so their times could not "
                "be compared. Save one under another name, and run that."
            )
        elif own:
            files[name] = next(iter(own.values()))
        elif os.path.isfile(path := checkout / name):
            rules = IgnoreRules.above(path, checkout)
            # What git ignores is mostly built, and then each candidate builds its own.
            script = name.endswith(_SCRIPTS) and not builds
            if script or not any(map(rules.ignore, (path, *path.parents))):
                files[name] = read_file(path)
    scripts = all(name.endswith(_SCRIPTS) for name in files)
    check = Check(test=Command(command=command, files=files, after_setup=scripts), measure="time")
    return Criterion(id="bench", claim=f"`{command}` takes the least time.", check=check), notes
