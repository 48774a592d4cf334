"""A measured check, run once more under cProfile. No score rests on that run."""

import json
import shlex
from collections.abc import Collection
from contextlib import suppress
from importlib.resources import files
from typing import Annotated

from pydantic import Field, TypeAdapter

from forge.check_needs import crashes_candidate
from forge.criteria import Check, Machine
from forge.profiling.profiler import MARK
from forge.seams import CellRunner, Place
from sandbox.jobs import Command, File, Job, Program, SandboxError, Script

_FOLDER = ".profile"
_SLOWDOWN = 4
_MOST_ROWS = 12
_LEAST_SHARE = 0.01
_Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_Row = tuple[str, int, _Seconds, _Seconds]
_REPORT = TypeAdapter(tuple[_Seconds, list[_Row]])
# `PYTHONPATH=src python bench.py` would lose the profiler, so launchers put it back.
_PATH = f"PYTHONPATH=/candidate/{_FOLDER}${{PYTHONPATH:+:$PYTHONPATH}}"
_LAUNCHERS = f"""\
mkdir -p /tmp/{_FOLDER}
for name in python python3 pytest; do
  real=$(command -v $name) || continue
  printf '#!/bin/sh\\n{_PATH} exec %s "$@"\\n' "$real" > /tmp/{_FOLDER}/$name
  chmod +x /tmp/{_FOLDER}/$name
done
export PATH=/tmp/{_FOLDER}:$PATH {_PATH}
"""


async def profile(
    runner: CellRunner,
    place: Place,
    machine: Machine,
    program: Program,
    check: Check,
    harness: Collection[str] = (),
) -> str:
    """A short table of the program's own functions and what they call. Empty if there is none.

    `harness` names the program's files that belong to the check, such as a project's benchmark.
    """
    if check.measure != "time" or not (job := _job(machine, program, check.test, harness)):
        return ""
    try:
        outcome = await runner.run(place, job)
    except SandboxError:
        return ""
    return _table(outcome.report or outcome.output, whole=isinstance(check.test, Command))


def _job(
    machine: Machine, program: Program, test: Script | Command, harness: Collection[str]
) -> Job | None:
    profiler = File(data=files("forge.profiling").joinpath("profiler.py").read_bytes())
    limits = machine.limits.model_copy(update={"timeout": machine.limits.timeout * _SLOWDOWN})
    machine = machine.model_copy(update={"limits": limits, "trusted": True})
    if isinstance(test, Command):
        hidden = sorted({*test.files, *harness})
        hides = f"export PROFILE_HIDES={shlex.quote(json.dumps(hidden))}\n"
        laid = test.files | {f"{_FOLDER}/sitecustomize.py": profiler}
        return machine.job(
            program,
            Command(
                command=hides + _LAUNCHERS + test.command,
                files=laid,
                after_setup=test.after_setup or not test.files,
                reports=True,
            ),
        )
    if not program.module or crashes_candidate(test):
        return None
    wrap = f"\ncheck = __import__('_profiler').around(check, {[*test.files]!r})\n"
    source = File(data=test.source.data + wrap.encode())
    return machine.job(
        program, Script(source=source, files=test.files | {"_profiler.py": profiler})
    )


def _table(report: str, whole: bool) -> str:
    """The program could have written anything in `report`, so it is only parsed."""
    total, sums = 0.0, dict[str, tuple[int, float, float]]()
    for line in report.splitlines():
        if line.startswith(MARK):
            with suppress(ValueError):
                seconds, rows = _REPORT.validate_json(line.removeprefix(MARK))
                total += seconds
                for name, calls, own, inside in rows:
                    before = sums.get(name, (0, 0.0, 0.0))
                    sums[name] = before[0] + calls, before[1] + own, before[2] + inside
    # Much of a check's time is its own work, which is not on the clock.
    if sums and not whole:
        total = max(sum(own for _, own, _ in sums.values()), *(row[2] for row in sums.values()))
    if not total:
        return ""
    ranked = sorted(sums.items(), key=lambda pair: -(pair[1][1] + pair[1][2] / 4))
    lines = [
        f"{own / total:>4.0%} {inside / total:>12.0%} {calls:>11,}  {' '.join(name.split())[:160]}"
        for name, (calls, own, inside) in ranked[:_MOST_ROWS]
        if inside / total >= _LEAST_SHARE
    ]
    return "\n".join([" own with callees       calls  function", *lines]) if lines else ""
