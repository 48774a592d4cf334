"""The file of rulings that a record's decision.toml names, so that a rerun keeps them."""

from collections.abc import Sequence
from pathlib import Path

from forge.criteria import Criterion
from forge.differences.types import Difference
from gate.frozen import Frozen
from tournament.common.user_files import read_json, validate


class Rulings(Frozen):
    differences: tuple[Difference, ...]


def read_rulings(path: Path, criteria: Sequence[Criterion]) -> tuple[Difference, ...]:
    """To take a criterion out of the decision file takes out the rulings that rest on it."""
    known = {one.id for one in criteria}

    def stands(one: Difference) -> bool:
        check = one.ruling and one.ruling.criterion
        return (check if check and one.kind != "test" else one.criterion) in known

    found = validate(Rulings, read_json(path), path).differences
    return tuple(one for one in found if one.ruling and stands(one))
