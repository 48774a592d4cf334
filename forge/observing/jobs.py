"""The cell that observes one candidate."""

import json
from functools import cache
from importlib import resources

from forge.criteria import Machine
from forge.differences.looks import Look
from forge.differences.observing import Observing
from sandbox.jobs import Command, File, Job, Limits, Program

FOLDER = ".observing"
_START = (
    f"import sys; sys.path[0] = '{FOLDER}'; from _observing.driver import main; "
    f"main('{FOLDER}', '/tmp/.report')"
)
_TO_SPARE = 60
_LONGEST_CALL = 60


def observing_job(machine: Machine, program: Program, observing: Observing, look: Look) -> Job:
    seeds = " ".join(map(str, look.seeds))
    command = Command(
        command=f'for seed in {seeds}; do PYTHONHASHSEED=$seed python -c "{_START}" || code=$?; '
        "done; exit ${code:-0}",
        files=driver_files(observing, look, program.module, machine.limits),
        after_setup=True,
        reports=True,
    )
    # The driver keeps the time itself, so that one input's hang does not end the cell.
    timeout = (observing.budget + _TO_SPARE) * len(look.seeds)
    limits = machine.limits.model_copy(update={"timeout": timeout})
    return machine.job(program, command).model_copy(update={"limits": limits})


def driver_files(
    observing: Observing, look: Look, module: str | None, limits: Limits
) -> dict[str, File]:
    settings = {"form", "call", "unpack", "prelude", "messages"}
    order = observing.model_dump(include=settings) | {
        "module": module,
        "memory": limits.memory,
        "budget": float(observing.budget),
        "seconds": float(observing.seconds or min(limits.timeout, _LONGEST_CALL)),
        "trace": observing.trace if look.indexes is None else (),
        "indexes": look.indexes,
        "closely": look.indexes is not None,
        "apart": look.apart,
        "texts": look.texts,
    }
    files = {"order.json": File.of(json.dumps(order, sort_keys=True)), "inputs": observing.packed}
    return {f"{FOLDER}/{name}": file for name, file in (files | _code()).items()}


@cache
def _code() -> dict[str, File]:
    found = sorted(resources.files("forge.differences.inside").iterdir(), key=lambda f: f.name)
    return {
        f"_observing/{f.name}": File(data=f.read_bytes()) for f in found if f.name[-3:] == ".py"
    }
