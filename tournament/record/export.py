"""The record's editable decision file, which reruns the same decision with no model."""

import json
from typing import Any

import tomli_w

from forge.criteria import Check, Criterion, Machine
from forge.differences.observing import Observing
from forge.drafts import MODULE
from forge.project import FOLDER
from sandbox.jobs import Command, File, Limits, Program
from tournament.common.names import candidate_folder, file_name, patch_file
from tournament.domain.base import BASE, Base
from tournament.domain.decision import CHECK_KEYS, Candidate, Decision
from tournament.domain.lineup import Lineup
from tournament.domain.verdict import Verdict

Table = dict[str, Any]

_INSTALLS = {"image", "packages", "apt", "rust"}
_SIZES = ("memory", "disk", "output")
_HEADER = """\
# Reruns this decision with no model: tournament decide THIS_FOLDER
# Edit this file freely. Every other file here is sealed by the journal: to change one, copy it.

"""


def export(lineup: Lineup, verdict: Verdict, decision: Decision) -> tuple[bytes, dict[str, File]]:
    """The decision file, and the checks, controls and patches to which it points."""
    constitution, files = lineup.frozen.constitution, dict[str, File]()
    head = {
        "question": constitution.question,
        "interface": constitution.interface,
        "assumptions": [line for line in lineup.frozen.assumptions if line.strip()],
        "base": decision.base and _base(decision.base, lineup),
        "rulings": _rulings(lineup, files),
        "sandbox": _sandbox(constitution.machine, decision.base),
        "gate": constitution.gate.model_dump(),
    }
    parts = [_toml(head)]
    for criterion in lineup.criteria:
        table = _criterion(criterion, verdict.checks[criterion.id].admitted, files)
        parts.append(f"[[criteria]]\n{_toml(table, 'criteria')}")
    for candidate in lineup.candidates:
        if not (decision.base and candidate.id == BASE):
            table = _candidate(candidate, lineup, files)
            parts.append(f"[[candidates]]\n{_toml(table, 'candidates')}")
    gone = (one for one in lineup.entrants if one.id in lineup.withdrawn)
    files |= {patch_file(one.id): one.patch for one in gone if one.patch}
    return (_HEADER + "\n".join(parts)).encode(), files


def _rulings(lineup: Lineup, files: dict[str, File]) -> str | None:
    """Named by content, since `rule` exports again and a sealed file never changes."""
    if not lineup.ruled:
        return None
    ruled = [one.model_dump(mode="json") for one in lineup.ruled.values()]
    file = File.of(json.dumps({"differences": ruled}, indent=1) + "\n")
    files[path := f"rulings/{file.sha256[:12]}.json"] = file
    return path


def _base(base: Base, lineup: Lineup) -> Table | str:
    program = next(one.program for one in lineup.candidates if one.id == BASE)
    table = _filled({"git": base.commit, "path": base.folder, "module": program and program.module})
    return table if len(table) > 1 else base.commit


def _sandbox(machine: Machine, base: Base | None) -> Table:
    """Without what the base's manifests ask for, since they are read again."""
    environment, usual = machine.environment, dict(Limits())
    table = {
        key: f"{value // 2**20}m" if key in _SIZES and not value % 2**20 else value
        for key, value in machine.limits
        if base or key in ("timeout", "memory") or value != usual[key]
    }
    table |= environment.model_dump(include={*_INSTALLS, "python"})
    # A candidate's own packages may be ones that a model named.
    table["wheels_only"] = environment.wheels_only or bool(machine.offered)
    table |= {"setup": machine.setup, "trusted": machine.trusted}
    if machine.project:
        table |= {"project": FOLDER, "project_version": machine.project.version}
    if base:
        table |= {"setup": base.setup, "install": base.install, "allow_packages": base.allowed}
    return _filled(table | {"data": {one.name: one.source.path for one in environment.data}})


def _criterion(criterion: Criterion, admitted: bool, files: dict[str, File]) -> Table:
    table = criterion.model_dump(exclude={"check"})
    if criterion.check and criterion.check.observing:
        table |= _observing(file_name(criterion.id), criterion.check.observing, files)
    elif criterion.check and admitted:
        table |= _check(file_name(criterion.id), criterion.check, files)
    return table


def _observing(name: str, observing: Observing, files: dict[str, File]) -> Table:
    """Without `seen_in`, which an edit of the other criterion's inputs would make untrue."""
    table = observing.model_dump(exclude={"packed", "count", "seen_in"}, exclude_defaults=True)
    if not (observing.same_as and table.pop("form") == "data"):
        text = json.dumps({"form": observing.form, **table, "inputs": observing.inputs}, indent=1)
        files[path := f"checks/{name}/observe.json"] = File.of(text + "\n")
        return {"observe": path}
    if observing.count:
        lines = "\n".join(map(json.JSONEncoder().encode, observing.inputs))
        files[path := f"checks/{name}/inputs.jsonl"] = File.of(lines + "\n")
        table |= {"inputs": path, "unpack": observing.unpack}
    return table


def _check(name: str, check: Check, files: dict[str, File]) -> Table:
    def put(path: str, file: File) -> str:
        files[path] = file
        return path

    def control(side: str, number: int, program: Program) -> Table | str:
        if program.base:
            return BASE
        folder = f"checks/{name}/{side}-{number}"
        for path, file in program.files.items():
            put(f"{folder}/{path}", file)
        table = _program(folder, program)
        return table if len(table) > 1 else folder

    table: Table = {}
    if isinstance(check.test, Command):
        table |= check.test.model_dump(include={"command", "after_setup"})
    else:
        table["check"] = put(f"checks/{name}/check.py", check.test.source)
    for path, file in check.test.files.items():
        put(f"checks/{name}/files/{path}", file)
        table["files"] = {".": f"checks/{name}/files"}
    table["extra_checks"] = [
        put(f"checks/{name}/check-{number}.py", script.source)
        for number, script in enumerate(check.extra, 2)
    ]
    for side, programs in (("must_pass", check.must_pass), ("must_fail", check.must_fail)):
        table[side] = [control(side, number, one) for number, one in enumerate(programs, 1)]
    table |= check.model_dump(include=CHECK_KEYS)
    return table | {"goal": check.goal if check.measure == "value" else None}


def _candidate(candidate: Candidate, lineup: Lineup, files: dict[str, File]) -> Table:
    table: Table = {"id": candidate.id}
    program = candidate.program
    if candidate.patch:
        table["patch"] = patch_file(candidate.id)
        files[table["patch"]] = candidate.patch
        table |= program.model_dump(include={"module", "setup"}) if program else {}
    elif program:
        table |= _program(candidate_folder(candidate.id), program)
    else:
        table["untried"] = candidate.untried
    table |= candidate.model_dump(include={"approach", "summary", "simulated"})
    table |= candidate.own.model_dump(include=_INSTALLS)
    estimated = lineup.estimates.cells.get(candidate.id, {})
    return table | {"estimates": candidate.estimates | {n: c.score for n, c in estimated.items()}}


def _program(folder: str, program: Program) -> Table:
    module = None if program.module == MODULE else program.module
    return _filled({"path": folder, "module": module, "setup": program.setup})


def _filled(table: Table) -> Table:
    """An `unpack` that is left out is not false, but depends on the function."""
    return {k: v for k, v in table.items() if v or type(v) in (int, float) or k == "unpack"}


def _toml(table: Table, within: str | None = None) -> str:
    """Written table by table, since tomli-w would fold short ones into a line."""
    if within is None:
        return tomli_w.dumps(_filled(table), multiline_strings=True)
    return tomli_w.dumps({within: _filled(table)}).removeprefix(f"[{within}]\n")
