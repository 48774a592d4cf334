"""The error for naming a challenger that a record lists, but that has left the field."""

from collections.abc import Iterable
from pathlib import Path

from tournament.domain.rounds import Round
from tournament.errors import InputError


def refuse_withdrawn(name: str, rounds: Iterable[Round], record: Path) -> None:
    for each in rounds:
        for one in (one for one in each.challengers if one.id == name and one.fate != "kept"):
            folder, why = record / "candidates" / name, one.reason.partition("\n")[0]
            code = f" Its code is in {folder}." if folder.is_dir() else ""
            raise InputError(
                f"{name} is a challenger that was withdrawn in round {each.number}. {why}{code} "
                "Name a candidate of the verdict instead."
            )
