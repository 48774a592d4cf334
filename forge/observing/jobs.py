"""The cell that observes one candidate."""

import json
from functools import cache
from importlib import resources

from forge.criteria import Machine
from forge.differences.looks import Look
from forge.differences.observing import Observing
from sandbox.jobs import Command, File, Job, Program

_FOLDER = ".observing"
_START = (
    f"import sys; sys.path[0] = '{_FOLDER}'; from _observing.driver import main; "
    f"main('{_FOLDER}', '/tmp/.report')"
)
_TO_SPARE = 60
_LONGEST_CALL = 60


def observing_job(machine: Machine, program: Program, observing: Observing, look: Look) -> Job:
    limits = machine.limits
    order = observing.model_dump(
        include={"form", "call", "unpack", "prelude", "budget", "messages"}
    )
    order |= {
        "module": program.module,
        "memory": limits.memory,
        "seconds": observing.seconds or min(limits.timeout, _LONGEST_CALL),
        "trace": observing.trace if look.indexes is None else (),
        "indexes": look.indexes,
        "closely": look.indexes is not None,
        "apart": look.apart,
        "texts": look.texts,
    }
    files = {"order.json": File.of(json.dumps(order, sort_keys=True)), "inputs": observing.packed}
    files |= {f"_observing/{name}": file for name, file in inside_files().items()}
    seeds = " ".join(map(str, look.seeds))
    command = Command(
        command=f'for seed in {seeds}; do PYTHONHASHSEED=$seed python -c "{_START}" || code=$?; '
        "done; exit ${code:-0}",
        files={f"{_FOLDER}/{name}": file for name, file in files.items()},
        after_setup=True,
        reports=True,
    )
    # The driver keeps the time itself, so that one input's hang does not end the cell.
    timeout = (observing.budget + _TO_SPARE) * len(look.seeds)
    job = machine.job(program, command)
    return job.model_copy(update={"limits": limits.model_copy(update={"timeout": timeout})})


@cache
def inside_files() -> dict[str, File]:
    found = resources.files("forge.differences.inside").iterdir()
    return {one.name: File(data=one.read_bytes()) for one in found if one.name.endswith(".py")}
