"""The cells of a `same_as` criterion. Pure."""

from collections.abc import Mapping

from forge.differences.inside.comparing import raised
from forge.differences.observing import Observing
from forge.field import Field
from forge.missing import remedy
from forge.observing.comparison import Comparison, Parts
from forge.results import Scored
from gate import Cell

_LONGEST_INPUT = 500


def judge_sameness(column: Scored, comparison: Comparison, standard: str, field: Field) -> None:
    count = comparison.observing.count
    if doubt := _no_standard(comparison, standard):
        column.cells = dict.fromkeys(field.programs, Cell(status="ERROR", evidence=doubt))
        column.notes.append(doubt)
        return
    judged = {index: parts for index, parts in comparison.parts.items() if parts}
    skipped = comparison.total(comparison.parts.keys() - judged.keys())
    if loose := _without_standard(comparison, standard):
        index = min(loose, key=comparison.observing.size)
        column.notes.append(
            f"{standard} gives no steady outcome on {comparison.total(loose):,} of {count:,} "
            f"inputs, so nobody is held to its value there. {_about(index, standard, comparison)}"
        )
    for name, witness in comparison.everyone.items():
        if not witness.wholes:
            why = witness.why_silent()
            own_fault = len(witness.unloaded) > 1 and all(map(raised, witness.unloaded))
            cell = _failed(why) if own_fault and not witness.lacking else _unknown(why)
        else:
            cell = _compared(name, standard, judged, comparison, count - skipped)
        column.cells[name] = cell
        if cell.score is None and witness.lacking:
            column.lacking[name] = witness.lacking


def _how_to_fit(observing: Observing) -> str:
    whole = observing.form == "data" and not observing.unpack
    if whole and all(isinstance(one, list | dict) for one in observing.inputs):
        return (
            "Each input was passed as one argument. If it holds the arguments, by name or in "
            "order, give the criterion unpack = true."
        )
    return "Check that the inputs fit its parameters."


def _no_standard(comparison: Comparison, standard: str) -> str | None:
    """Why sameness would show nothing, if it would."""
    witness, call = comparison.everyone.get(standard), comparison.observing.call
    if not comparison.observing.count:
        return (
            f"There are no inputs for {call}. Give it type hints, or give the criterion 'inputs'."
        )
    if witness is None:
        return f"There is nothing to compare with, since {standard} does not run."
    if not witness.wholes:
        return f"There is nothing to compare with in {standard}. {witness.why_silent()}"
    first = witness.wholes[0]
    if not any(kind == "returns" for kind, _ in first.names.values()):
        example = next((text for _, text in first.names.values()), "is not reached")
        return (
            f"{call} returns for none of the inputs in {standard}, so sameness shows nothing: it "
            f"{example}\n{_how_to_fit(comparison.observing)}"
        )
    loose, count = _without_standard(comparison, standard), comparison.observing.count
    if not all(first.kinds) or 2 * comparison.total(loose) > count:
        return (
            f"{standard} gives no steady outcome on {comparison.total(loose):,} of {count:,} "
            "inputs, which leaves too little to compare with. Take out such inputs, or raise the "
            f"limit under [sandbox]. {_about(min(loose), standard, comparison)}"
        )
    return None


def _without_standard(comparison: Comparison, standard: str) -> list[int]:
    return [
        index
        for index, views in comparison.views.items()
        if not comparison.parts[index] or views[standard].state == "varies"
    ]


def _about(index: int, name: str, comparison: Comparison) -> str:
    call = comparison.observing.name(index)[:_LONGEST_INPUT]
    return f"{call} {comparison.views[index][name].doubt}."


def _compared(
    name: str, standard: str, judged: Mapping[int, Parts], comparison: Comparison, count: int
) -> Cell:
    observing, witness = comparison.observing, comparison.witnesses[name]
    apart = [index for index, parts in judged.items() if name not in parts[0]]
    unseen = {index for index in apart if not any(name in part for part in judged[index])}
    if differing := comparison.total(apart) - comparison.total(unseen):
        splits = (one for one in comparison.listed if any(name in part for part in one.parts[1:]))
        index = next(splits).indexes[0]
        ours, theirs = witness.view(index), comparison.witnesses[standard].view(index)
        return _failed(
            f"{differing:,} of {count - comparison.total(unseen):,} inputs differ from {standard}. "
            f"For {observing.name(index)[:_LONGEST_INPUT]} it {ours.words}\n"
            f"{standard} {theirs.words}"
        )
    if unseen:
        return _unknown(
            f"{comparison.total(unseen):,} of {count:,} inputs could not be compared. "
            f"{_about(min(unseen), name, comparison)}"
            + (f" {remedy(witness.lacking)}" if witness.lacking else "")
        )
    same = "It is the standard" if name == standard else f"The same as {standard}"
    return Cell(status="EXECUTED", score=1, evidence=f"{same} on all {count:,} inputs.")


def _failed(evidence: str) -> Cell:
    return Cell(status="EXECUTED", score=0, evidence=evidence)


def _unknown(evidence: str) -> Cell:
    return Cell(status="ERROR", evidence=evidence)
