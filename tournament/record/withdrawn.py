"""The error for naming a challenger that a record lists, but that has left the field."""

from collections.abc import Iterable
from pathlib import Path

from tournament.common.names import candidate_folder, patch_file
from tournament.domain.rounds import Round
from tournament.errors import InputError


def refuse_withdrawn(name: str, rounds: Iterable[Round], record: Path) -> None:
    for each in rounds:
        for one in (one for one in each.challengers if one.id == name and one.fate != "kept"):
            places = (record / patch_file(name), record / candidate_folder(name))
            code = next((f" Its code is in {path}." for path in places if path.exists()), "")
            why = one.reason.partition("\n")[0]
            raise InputError(
                f"{name} is a challenger that was withdrawn in round {each.number}. {why}{code} "
                "Name a candidate of the verdict instead."
            )
