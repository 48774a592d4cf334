"""From an observing check's runs to its differences, and to cells if it demands something. Pure."""

import dataclasses
import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from forge.criteria import Admission, digest
from forge.differences.inside.comparing import LIMIT, compared
from forge.differences.observing import Observing
from forge.differences.types import Difference, DifferenceRuling, OutcomeGroup
from forge.field import Field
from forge.missing import own_names
from forge.observing.attributes import tell_of_left_out, unshared_among
from forge.observing.comparison import Comparison, Parts
from forge.observing.programs import program_for
from forge.observing.ruled import score_ruled
from forge.observing.sameness import judge_sameness
from forge.observing.steadiness import confirm_sameness
from forge.observing.witness import Witness
from forge.results import CheckResults, Scored, Way, Wish
from sandbox.jobs import Outcome, Program

_LONGEST_INPUT = 2000


@dataclass(frozen=True)
class _Observed:
    name: str
    usual: tuple[Outcome, ...]
    alone: tuple[Outcome, ...]
    repeats: tuple[Outcome, ...]
    digest: str
    program: Program = dataclasses.field(compare=False)


@lru_cache(maxsize=32)
def _comparison(
    observing: Observing, observed: tuple[_Observed, ...], own: frozenset[str]
) -> Comparison:
    """Every later round scores the same runs again."""
    witnesses = {
        a.name: Witness(observing, a.usual, a.alone, a.program, own, a.repeats) for a in observed
    }
    return Comparison(observing, witnesses)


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
    observed = tuple(
        _Observed(
            name,
            (*results.of(0, name),),
            (*results.of(0, name, "alone"),),
            (*results.of(0, name, "repeats"),) if observing.same_as else (),
            digest(program),
            program,
        )
        for name, program in sorted(field.programs.items())
        if observing.count and (name in wanted or results.of(0, name))
    )
    standard = observing.same_as or field.reference
    if unshared := unshared_among({one.name: one.usual for one in observed}, standard):
        observing = column.observing = observing.model_copy(update={"unshared": unshared})
    comparison = _comparison(observing, observed, frozenset(own))
    way: Way = "usual"
    column.looks = comparison.next_looks
    if not column.looks:
        way, column.looks = "alone", dict(comparison.hanging())
    column.looks = {a: look._replace(unshared=unshared) for a, look in column.looks.items()}
    column.wishes = [Wish(0, a, way, len(results.of(0, a, way)) + 1) for a in column.looks]
    if column.wishes:
        return column
    _report(column, criterion, comparison, field)
    if observing.same_as:
        judge_sameness(column, comparison, observing.same_as, field)
        confirm_sameness(column, comparison, observing.same_as)
    tell_of_left_out(column, criterion, comparison.witnesses, observing.same_as)
    return column


def _report(column: Scored, criterion: str, comparison: Comparison, field: Field) -> None:
    observing, witnesses = comparison.observing, comparison.witnesses

    def texts(index: int, part: Sequence[str]) -> list[str]:
        return [witnesses[name].view(index).words for name in part]

    def words(index: int, part: Sequence[str]) -> str:
        """Nobody may be ruled on by the wording of another's exception."""
        first, *others = texts(index, part)
        shared = observing.same_as or all(other == first for other in others)
        return first if shared else compared(first, observing.messages)

    def difference(index: int, count: int, parts: Parts) -> Difference:
        groups = [OutcomeGroup(outcome=words(index, one), candidates=sorted(one)) for one in parts]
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
        difference(split.indexes[0], comparison.total(split.indexes), split.parts)
        for split in comparison.listed
    ]
    for one, split in zip(column.differences, comparison.listed, strict=True):
        every = (each for index in split.indexes for each in comparison.stands_for[index])
        others = () if observing.same_as else {*every} - {one.index}
        column.alike[one.id] = sorted(others, key=observing.size)
    if unlisted := len(comparison.splits) - len(comparison.listed):
        column.notes.append(f"{criterion}: {unlisted:,} rarer kinds of difference are not listed.")
    silent = {a: one.why_silent() for a, one in comparison.everyone.items() if not one.wholes}
    if not observing.same_as:
        column.notes += [f"{criterion} could not observe {a}. {why}" for a, why in silent.items()]
    blank = {i for i, parts in comparison.parts.items() if sum(map(len, parts)) < 2}
    column.tried = observing.count - comparison.total(blank) if len(witnesses) > 1 else 0
    for name, witness in witnesses.items():
        for path, line in sorted({*witness.wholes[0].lines}):
            column.lines_run.setdefault(name, {}).setdefault(path, []).append(line)
    if observing.form != "programs":
        column.notes += [] if observing.same_as else _left_out(criterion, comparison)
        return
    for index, label in enumerate(observing.labels):
        parts = comparison.parts.get(index, (tuple(witnesses),))
        shown = {name for part in parts for name in part}
        views = {name: one.view(index) for name, one in witnesses.items() if name not in shown}
        reasons = [f"On {name} it {view.doubt}." for name, view in views.items()]
        if reasons := reasons + [f"On {name}: {why}" for name, why in silent.items()]:
            column.unobserved[label] = " ".join(reasons)
            column.silent[label] = [*views, *silent]
        # Nor by another's rounding.
        if len(parts) == 1 < len(shown) and len({*map(compared, texts(index, parts[0]))}) == 1:
            column.agreements.append(difference(index, 1, parts))


def _left_out(criterion: str, comparison: Comparison) -> Iterator[str]:
    """A hang where the others give an outcome is nobody's loss, but a reader would want to know."""
    for name in comparison.witnesses:
        own = [
            index
            for index, views in comparison.views.items()
            if comparison.parts[index] and views[name].why.startswith(LIMIT)
        ]
        if own:
            index = min(own, key=comparison.observing.size)
            yield (
                f"{criterion}: in {name}, {comparison.observing.name(index)[:200]} "
                f"{comparison.views[index][name].why}. That counts against nobody."
            )


def _by_decision(criterion: str, standard: str | None, right: str) -> DifferenceRuling | None:
    if standard is None:
        return None
    reason = f"The decision demands the same outcomes as {standard}."
    return DifferenceRuling(
        by="decision", finding="required", right=[right], reason=reason, criterion=criterion
    )


def _module(field: Field) -> str:
    """The name by which a person would import the candidates' module."""
    paths: Iterable[str | None] = {program.module for program in field.programs.values()}
    path, *others = [*paths] or [None]
    if others or not path or not path.endswith(".py"):
        return "solution"
    return path.removesuffix(".py").removesuffix("/__init__").removeprefix("src/").replace("/", ".")
