"""Whether a benchmark script repeats its calls, so that a cache would win it."""

import shlex
from collections.abc import Iterable
from importlib.resources import files

from pydantic import TypeAdapter, ValidationError

from sandbox.jobs import Command, File

_COUNTER = ".search/repeat_counter.py"
_COUNTS = TypeAdapter(dict[str, tuple[int, int]])
_REPEAT = "repeat the arguments of an earlier call"
_LEAST_SHARE = 0.05
"""Fewer are what random inputs give by chance, and win a cache nothing."""
_MOST_NAMED = 3


def counting_command(benchmark: Command) -> Command | None:
    """None unless the benchmark is `python SCRIPT [ARGUMENTS]`."""
    try:
        python, script, *arguments = shlex.split(benchmark.command)
    except ValueError:
        return None
    plain = script.endswith(".py") and not {*benchmark.command} & {*";&|<>$`*"}
    if python not in ("python", "python3") or not plain:
        return None
    counter = File(data=files("forge.search").joinpath("repeat_counter.py").read_bytes())
    return Command(
        command=shlex.join([python, _COUNTER, script, *arguments]),
        files={**benchmark.files, _COUNTER: counter},
        after_setup=benchmark.after_setup,
        reports=True,
    )


def repeat_notes(criterion: str, report: str) -> list[str]:
    try:
        counts = _COUNTS.validate_json(report)
    except ValidationError:
        return []
    return [
        f"{criterion}: {calls - distinct:,} of {calls:,} calls to {name}() {_REPEAT}, so it may "
        "time a cache and not the work. Give each call its own input."
        for name, (calls, distinct) in sorted(counts.items(), key=lambda pair: -pair[1][0])
        if name.isidentifier() and calls - distinct > calls * _LEAST_SHARE
    ][:_MOST_NAMED]


def repeats_calls(criterion: str, notes: Iterable[str]) -> bool:
    return any(note.startswith(f"{criterion}: ") and _REPEAT in note for note in notes)
