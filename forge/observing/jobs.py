"""The cell that observes one candidate."""

import json
from collections.abc import Sequence
from functools import cache
from importlib import resources

from forge.criteria import Machine
from forge.differences.looks import Look
from forge.differences.observing import SETTINGS, Observing, pack
from forge.observing.comparison import FEW
from forge.observing.repeats import tag_of
from forge.results import Repeats
from sandbox.jobs import Command, File, Job, Limits, Program

FOLDER = ".observing"
_START = (
    f"import sys; sys.path[0] = '{FOLDER}'; from _observing.driver import main; "
    f"main('{FOLDER}', '/tmp/.report')"
)
_REPEAT = (
    f"import sys; sys.path[0] = '{FOLDER}'; from _observing.repeating import main; "
    f"main('{FOLDER}', '/tmp/.report', $seed - 1)"
)
_HASH_SEEDS = 4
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


def repeating_job(
    machine: Machine, program: Program, checks: Sequence[Observing], allowed: Repeats
) -> Job:
    """For one `same_as`, or for rulings. Those that are called alike share their imports."""
    groups: dict[str, dict[str, Observing]] = {}
    for one in checks:
        groups.setdefault(one.model_dump_json(include=SETTINGS), {})[tag_of(one)] = one
    turns, files = min(_HASH_SEEDS, allowed.most), dict(_code())
    for number, group in enumerate(groups.values()):
        first = next(iter(group.values()))
        look = Look(texts=first.count <= FEW)
        if not first.same_as:
            first = first.model_copy(update=pack([one.inputs[0] for one in group.values()]))
            look = Look(tuple(range(first.count)), first.count)
        order = _order(first, look, program.module, machine.limits, closely=True)
        files |= {f"{number}/{name}": file for name, file in order.items()}
    tags = [list(group) for group in groups.values()]
    plan = {"most": allowed.most, "seconds": float(allowed.seconds), "turns": turns, "tags": tags}
    files["plan.json"] = File.of(json.dumps(plan))
    seeds = " ".join(map(str, range(1, turns + 1)))
    command = Command(
        command=f'for seed in {seeds}; do PYTHONHASHSEED=$seed python -c "{_REPEAT}" || exit; done',
        files={f"{FOLDER}/{name}": file for name, file in files.items()},
        after_setup=True,
        reports=True,
    )
    timeout = allowed.seconds + (max(one.budget for one in checks) + _TO_SPARE) * len(groups)
    limits = machine.limits.model_copy(update={"timeout": timeout})
    return machine.job(program, command).model_copy(update={"limits": limits})


def driver_files(
    observing: Observing, look: Look, module: str | None, limits: Limits
) -> dict[str, File]:
    files = _order(observing, look, module, limits, closely=look.indexes is not None)
    return {f"{FOLDER}/{name}": file for name, file in (files | _code()).items()}


def _order(
    observing: Observing, look: Look, module: str | None, limits: Limits, *, closely: bool
) -> dict[str, File]:
    order = observing.model_dump(include=SETTINGS) | {
        "module": module,
        "memory": limits.memory,
        "budget": float(observing.budget),
        "seconds": float(observing.seconds or min(limits.timeout, _LONGEST_CALL)),
        "trace": observing.trace if look.indexes is None else (),
        "indexes": look.indexes,
        "closely": closely,
        "apart": look.apart,
        "texts": look.texts,
    }
    if observing.same_as:
        order["missing_keys"] = True
    if look.unshared:
        order["unshared"] = look.unshared
    return {"order.json": File.of(json.dumps(order, sort_keys=True)), "inputs": observing.packed}


@cache
def _code() -> dict[str, File]:
    found = sorted(resources.files("forge.differences.inside").iterdir(), key=lambda f: f.name)
    return {
        f"_observing/{f.name}": File(data=f.read_bytes()) for f in found if f.name[-3:] == ".py"
    }
