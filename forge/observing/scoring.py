"""From an observing check's runs to its differences, and to cells if it demands something. Pure."""

import hashlib
from collections.abc import Collection, Iterable, Mapping

from forge.criteria import Admission
from forge.differences.inside.comparing import raised
from forge.differences.observing import Observing
from forge.differences.types import Difference, DifferenceRuling, OutcomeGroup
from forge.field import Field
from forge.missing import own_names, remedy
from forge.observing.comparison import Comparison, Parts
from forge.observing.programs import program_for
from forge.observing.ruled import score_ruled
from forge.observing.witness import View, Witness
from forge.results import CheckResults, Scored, Way, Wish
from gate import Cell

_LONGEST_INPUT = 2000


def score_observed(
    criterion: str,
    observing: Observing,
    admission: Admission,
    results: CheckResults,
    field: Field,
    survivors: Collection[str],
) -> Scored:
    column, own = Scored(admission), own_names(field.programs.values())
    if observing.right is not None:
        return score_ruled(column, observing, results, field, survivors)
    wanted = observing.among or {*survivors, field.reference, observing.same_as}
    witnesses = {
        name: Witness(observing, results.of(0, name), results.of(0, name, "alone"), program, own)
        for name, program in sorted(field.programs.items())
        if observing.count and (name in wanted or results.of(0, name))
    }
    comparison = Comparison(observing, witnesses)
    way: Way = "usual"
    column.looks = comparison.next_looks()
    if not column.looks:
        way, column.looks = "alone", dict(comparison.hanging())
    column.wishes = [Wish(0, a, way, len(results.of(0, a, way)) + 1) for a in column.looks]
    if column.wishes:
        return column
    _report(column, criterion, comparison, field)
    if observing.same_as:
        _judge(column, comparison, observing.same_as, field)
    return column


def _report(column: Scored, criterion: str, comparison: Comparison, field: Field) -> None:
    observing, witnesses = comparison.observing, comparison.witnesses

    def difference(index: int, count: int, parts: Parts) -> Difference:
        groups = [
            OutcomeGroup(outcome=_words(witnesses[part[0]].view(index)), candidates=sorted(part))
            for part in parts
        ]
        name, outcomes = observing.name(index), [group.outcome for group in groups]
        return Difference(
            id=hashlib.sha256(f"{criterion}\0{name}".encode(errors="replace")).hexdigest()[:6],
            input=name if len(name) <= _LONGEST_INPUT else f"{name[:_LONGEST_INPUT]} ...",
            count=count,
            groups=groups,
            ruling=_by_decision(criterion, observing.same_as, outcomes[0]),
            kind="program" if observing.form == "programs" else "call",
            criterion=criterion,
            program=program_for(observing, index, outcomes, _module(field)),
            index=index,
        )

    column.differences = [
        difference(split.indexes[0], len(split.indexes), split.parts) for split in comparison.listed
    ]
    if unlisted := len(comparison.splits) - len(comparison.listed):
        column.notes.append(f"{criterion}: {unlisted:,} rarer kinds of difference are not listed.")
    silent = {a: one.why_silent() for a, one in comparison.everyone.items() if not one.wholes}
    if not observing.same_as:
        column.notes += [f"{criterion} could not observe {a}. {why}" for a, why in silent.items()]
    blank = {i for i, parts in comparison.parts.items() if sum(map(len, parts)) < 2}
    column.tried = observing.count - len(blank) if len(witnesses) > 1 else 0
    for name, witness in witnesses.items():
        for path, line in sorted({*witness.wholes[0].lines}):
            column.lines_run.setdefault(name, {}).setdefault(path, []).append(line)
    if observing.form != "programs":
        return
    for index, label in enumerate(observing.labels):
        parts = comparison.parts.get(index, (tuple(witnesses),))
        shown = {name for part in parts for name in part}
        views = {name: one.view(index) for name, one in witnesses.items() if name not in shown}
        reasons = [f"On {name} it {_why(view)}." for name, view in views.items()]
        if reasons := reasons + [f"On {name}: {why}" for name, why in silent.items()]:
            column.unobserved[label] = " ".join(reasons)
        if len(parts) == 1 and len(shown) > 1:
            column.agreements.append(difference(index, 1, parts))


def _by_decision(criterion: str, standard: str | None, right: str) -> DifferenceRuling | None:
    if standard is None:
        return None
    reason = f"The decision demands the same outcomes as {standard}."
    return DifferenceRuling(
        by="decision", finding="required", right=[right], reason=reason, criterion=criterion
    )


def _judge(column: Scored, comparison: Comparison, standard: str, field: Field) -> None:
    """The cells of a `same_as` criterion."""
    count = comparison.observing.count
    if doubt := _no_standard(comparison, standard):
        column.cells = dict.fromkeys(field.programs, Cell(status="ERROR", evidence=doubt))
        column.notes.append(doubt)
        return
    judged = {index: parts for index, parts in comparison.parts.items() if parts}
    if skipped := len(comparison.parts) - len(judged):
        column.notes.append(
            f"{standard} gives no steady outcome on {skipped:,} of {count:,} inputs, so nobody is "
            "held to those."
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
            f"{example}\nCheck that the inputs fit its parameters."
        )
    parts = comparison.parts
    if len(parts) == comparison.observing.count and not any(
        parts[index] and witness.view(index).state != "varies" for index in parts
    ):
        return f"{call} gives no outcome twice in {standard}, so there is nothing to compare with."
    return None


def _compared(
    name: str, standard: str, judged: Mapping[int, Parts], comparison: Comparison, count: int
) -> Cell:
    observing, witness = comparison.observing, comparison.witnesses[name]
    apart = [index for index, parts in judged.items() if name not in parts[0]]
    unseen = {index for index in apart if not any(name in part for part in judged[index])}
    if differing := len(apart) - len(unseen):
        splits = (one for one in comparison.listed if any(name in part for part in one.parts[1:]))
        index = next(splits).indexes[0]
        ours, theirs = witness.view(index), comparison.witnesses[standard].view(index)
        return _failed(
            f"{differing:,} of {count:,} inputs differ from {standard}. For "
            f"{observing.name(index)[:_LONGEST_INPUT]} it {_words(ours)}\n"
            f"{standard} {_words(theirs)}"
        )
    if unseen:
        index = min(unseen)
        return _unknown(
            f"{len(unseen):,} of {count:,} inputs could not be compared. "
            f"{observing.name(index)[:_LONGEST_INPUT]} {_why(witness.view(index))}."
            + (f" {remedy(witness.lacking)}" if witness.lacking else "")
        )
    same = "It is the standard" if name == standard else f"The same as {standard}"
    return Cell(status="EXECUTED", score=1, evidence=f"{same} on all {count:,} inputs.")


def _failed(evidence: str) -> Cell:
    return Cell(status="EXECUTED", score=0, evidence=evidence)


def _unknown(evidence: str) -> Cell:
    return Cell(status="ERROR", evidence=evidence)


def _words(view: View) -> str:
    if view.text:
        return view.text
    if view.state == "after others":
        return "gives another outcome after the inputs before it than it does alone"
    return "gives another outcome in each run" if view.state == "varies" else view.kind


def _why(view: View) -> str:
    return view.why or "does not give one outcome twice"


def _module(field: Field) -> str:
    """The name by which a person would import the candidates' module."""
    paths: Iterable[str | None] = {program.module for program in field.programs.values()}
    path, *others = [*paths] or [None]
    if others or not path or not path.endswith(".py"):
        return "solution"
    return path.removesuffix(".py").removesuffix("/__init__").removeprefix("src/").replace("/", ".")
