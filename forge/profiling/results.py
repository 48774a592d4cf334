"""What a benchmark's own calls return. A shortcut may go wrong only at a benchmark's sizes."""

import posixpath
import shlex
from collections.abc import Iterator, Mapping
from importlib.resources import files

from forge.criteria import Criterion
from forge.observing.criteria import program_criterion
from forge.profiling.replayer import NO_CALLS
from forge.results import Scored

RESULTS = "-results"
"""The criterion's id is the measure's, and then this."""
_SECONDS = 120


def results_criterion(id: str, command: str, scripts: Mapping[str, str]) -> Criterion | None:
    """None unless the command is Python running one of `scripts`, which has their text by path."""
    try:
        python, path, *arguments = shlex.split(command)
    except ValueError:
        return None
    source = scripts.get(posixpath.normpath(path))
    if python not in ("python", "python3") or not source or {*command} & {*";&|<>$`*"}:
        return None
    replayer = files("forge.profiling").joinpath("replayer.py").read_text(encoding="utf-8")
    program = f"{replayer}\n\nreplay({source!r}, {[path, *arguments]!r})\n"
    claim = "What the benchmark's calls to the project return."
    return program_criterion(id, {"the benchmark's calls": program}, claim=claim, seconds=_SECONDS)


def uncompared_notes(columns: Mapping[str, Scored]) -> Iterator[str]:
    for name, column in columns.items():
        outcomes = (one.groups[0].outcome for one in column.agreements)
        if name.endswith(RESULTS) and any(NO_CALLS in one for one in outcomes):
            yield (
                f"The results of {name.removesuffix(RESULTS)} were not compared, since its script "
                "was not seen to call the project. Call it there directly."
            )
