"""The criteria of a decision file that compare outcomes: `same_as` and `observe`."""

from collections.abc import Sequence
from pathlib import Path

from forge.differences.observing import Observing, pack
from tournament.common.user_files import decode, did_you_mean, parse_json, read_bytes, validate
from tournament.decision.file import CriterionTable
from tournament.decision.inputs import MAX_BYTES, Inputs, read_inputs
from tournament.decision.paths import find
from tournament.decision.signatures import parameters
from tournament.domain.decision import Candidate
from tournament.errors import InputError


def same_as(table: CriterionTable, candidates: Sequence[Candidate], home: Path) -> Observing:
    assert table.same_as and table.call
    field = {one.id: one for one in candidates}
    if table.same_as not in field:
        hint = did_you_mean(table.same_as, field) or f" It has: {', '.join(field) or 'none'}."
        raise InputError(f"same_as: the file has no candidate {table.same_as!r}.{hint}")
    if not (program := field[table.same_as].program):
        raise InputError(f"same_as: {table.same_as} has no code to run. Name another candidate.")
    if ":" not in table.call and not program.module:
        raise InputError(
            f'call: {table.same_as} has no module of its own. Write call = "package.module:'
            f"{table.call.rpartition('.')[2]}\", or give the candidates a 'module'."
        )
    values, unpack = Inputs([])
    if table.inputs:
        wanted = parameters(program, table.call)
        values, unpack = read_inputs(find(home, table.inputs), wanted, table.unpack, table.header)
    settings = {"same_as", "call", "tolerance", "absolute_tolerance", "messages"}
    return Observing(
        form="data",
        unpack=unpack,
        **pack(values),
        **table.model_dump(include=settings, exclude_none=True),
    )


def how_read(table: CriterionTable, observing: Observing) -> str:
    """So that a file that was misread does not go unnoticed."""
    count = f"{observing.count:,} input{'s' * (observing.count > 1)}"
    return f"{table.id} has {count} from {table.inputs}. The first is {observing.name(0)[:200]}"


def stored_observing(path: Path) -> Observing:
    """What a record wrote for a search, the examiners' programs or a ruling."""
    found = parse_json(decode(read_bytes(path, MAX_BYTES), path), path)
    if not isinstance(found, dict) or not isinstance(inputs := found.pop("inputs", None), list):
        raise InputError(f"{path} has no list of 'inputs'. Name a file that a record wrote.")
    observing = validate(Observing, found | pack(inputs), path)
    if (observing.labels or observing.form == "programs") and len(observing.labels) != len(inputs):
        raise InputError(f"{path} has {len(inputs)} inputs. Give it as many 'labels'.")
    if observing.right is not None and len(inputs) != 1:
        raise InputError(f"{path} has 'right' outcomes, which are for one input. Keep one.")
    return observing
