"""`--constitution`: a frozen constitution, applied to new candidates."""

import re
from pathlib import Path

from tournament.common.hashing import canonical, sha256
from tournament.common.host_paths import located
from tournament.common.user_files import decode, parse_json, read_bytes, validate
from tournament.decision.places import host_paths
from tournament.domain.constitution import Constitution
from tournament.domain.decision import Decision, GateSettings
from tournament.domain.options import Options
from tournament.errors import InputError

_MAX_BYTES = 512 * 2**20


def under_constitution(
    path: Path, decision: Decision | None, options: Options, trusted: bool = False
) -> Decision:
    """Of `decision`, only the base, candidates and assumptions are kept, so the hash stays."""
    data = parse_json(decode(read_bytes(path, _MAX_BYTES), path), path)
    try:
        frozen = validate(Constitution, data, path)
    except (InputError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{path} is not a constitution. Name a record's constitution.SHA.json."
        ) from None
    named = re.search(r"[0-9a-f]{64}", path.name)
    if named and named[0] != sha256(canonical(data)):
        raise InputError(
            f"{path} does not match the hash in its name: it was changed. To alter a decision, "
            "edit the record's decision.toml instead."
        )
    if (
        options.gate.over(frozen.gate) != frozen.gate
        or options.apt
        or trusted > frozen.machine.trusted
    ):
        raise InputError(
            "--constitution fixes the gate's thresholds and the sandbox. Leave out those flags."
        )
    known = {criterion.id for criterion in frozen.criteria}
    for candidate in decision.candidates if decision else ():
        if strangers := sorted(candidate.estimates.keys() - known):
            raise InputError(
                f"candidates[{candidate.id}].estimates: the constitution has no criterion "
                f"{strangers[0]!r}. Its criteria are: {', '.join(sorted(known))}."
            )
    reused = Decision(
        question=frozen.question,
        interface=frozen.interface,
        machine=frozen.machine,
        gate=GateSettings(**dict(frozen.gate)),
        criteria=frozen.criteria,
        frozen_probes=frozen.probes,
        assumptions=decision.assumptions if decision else (),
        candidates=decision.candidates if decision else (),
        base=decision.base if decision else None,
        notes=decision.notes if decision else (),
    )
    install = frozen.machine.environment.install
    if install and not (reused.base and reused.base.tree.sha256 == install.folder.sha256):
        raise InputError(f"{path} installs from its own base. Name that one in the decision file.")
    return located(reused, host_paths(reused, path.parent))
