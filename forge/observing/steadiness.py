"""Confirms the cells of a `same_as` criterion: a pass may have been chance. Pure."""

from collections import Counter
from collections.abc import Iterator

from forge.differences.inside.comparing import LIMIT
from forge.differences.looks import Seen, Sighting
from forge.observing.comparison import Comparison
from forge.observing.repeats import ask_again, of_a_pass, unsteady_cell
from forge.observing.witness import Witness, same
from forge.results import Scored
from gate import Cell

_LONGEST_INPUT = 500


def confirm_sameness(column: Scored, comparison: Comparison, standard: str) -> None:
    count, model = comparison.observing.count, comparison.witnesses.get(standard)
    if model is None or column.cells[standard].score is None:
        return
    for name, witness in comparison.witnesses.items():
        if name == standard:
            continue
        doubted = any(
            views[name].state in ("varies", "after others")
            and views[standard].state in ("once", "steady")
            for views in comparison.views.values()
        )
        done, allowed = witness.repeated, of_a_pass(count)
        if doubted and (not done.cells or column.cells[name].score is None):
            ask_again(column, name, done, count)
        elif not done.cells and allowed.most and witness.usual[0].seconds < allowed.seconds:
            column.repeats_if_named[name] = allowed
        column.times_run[name] = 1 + len(done.runs)
        cell = _judged(comparison, witness, model, standard)
        if cell and (cell.score == 0 or column.cells[name].score != 0):
            column.cells[name] = cell
        if cell and cell.score == 0:
            column.repeats.pop(name, None)
        elif cell:
            ask_again(column, name, done, count)
            ask_again(column, standard, model.repeated, count)


def _judged(comparison: Comparison, witness: Witness, model: Witness, standard: str) -> Cell | None:
    """None if it is steady wherever the standard is."""
    if not witness.repeated.runs:
        return None
    observing, runs = comparison.observing, _runs(witness)
    loose = {*_changing(comparison, model)} | {
        each
        for index, views in comparison.views.items()
        if views[standard].state not in ("once", "steady")
        for each in comparison.stands_for[index]
    }
    odd: dict[int, dict[int, Seen]] = {}
    for index in {*_changing(comparison, witness)} - loose:
        right = _first(model, index)
        for number, run in enumerate(runs):
            seen = _outcome(run, index)
            if not (right and seen) or same(seen, right, observing):
                continue
            # A standard whose order changes elsewhere may have kept it here by chance.
            if not (loose and seen.loose and seen.loose == right.loose):
                odd.setdefault(index, {})[number] = seen
    if not odd:
        return _cut_short(comparison, witness, loose)
    index = min(odd, key=lambda one: (-len(odd[one]), observing.size(one)))
    call = observing.name(index)[:_LONGEST_INPUT]
    story, wrong = f"{call} differed from {standard}", len(odd[index])
    # A standard that is unsteady elsewhere might have been so on any of these by chance.
    if len(odd) > 1 and not loose:
        story = f"one or more of {len(odd):,} inputs differed from {standard}"
        wrong = len({number for found in odd.values() for number in found})
    texts = Counter(seen.text for seen in odd[index].values() if seen.text)
    usual = model.view(index).text
    story += f"\nFor {call} it " + (texts.most_common(1)[0][0] if texts else "changes its outcome")
    story += f"\n{standard} {usual}" if usual else ""
    clean = sum(bool(_outcome(run, index)) for run in _runs(model))
    return unsteady_cell(story, wrong, len(runs), standard, clean if model.repeated.runs else 0)


def _runs(witness: Witness) -> list[Sighting]:
    return [witness.wholes[0], *(run for run, _ in witness.repeated.runs)]


def _outcome(run: Sighting, index: int) -> Seen | None:
    seen = run.of(index)
    return None if seen is None or seen.kind.startswith(LIMIT) else seen


def _first(witness: Witness, index: int) -> Seen | None:
    """The first outcome, from a run that kept its numbers if there is one."""
    every = [seen for run in _runs(witness) if (seen := _outcome(run, index))]
    alike = [seen for seen in every if seen.digest == every[0].digest]
    return max(alike, key=lambda seen: bool(seen.loose), default=None)


def _changed(witness: Witness) -> Iterator[tuple[Sighting, int]]:
    first = witness.wholes[0]
    for run in dict.fromkeys(_runs(witness)):
        if run.digests != first.digests:
            pairs = enumerate(zip(run.digests, first.digests, strict=False))
            yield from ((run, index) for index, (a, b) in pairs if a != b)


def _changing(comparison: Comparison, witness: Witness) -> Iterator[int]:
    firsts: dict[int, Seen | None] = {}
    for run, index in _changed(witness):
        if index not in firsts:
            firsts[index] = _first(witness, index)
        seen, first = _outcome(run, index), firsts[index]
        if seen and first and not same(seen, first, comparison.observing):
            yield index


def _cut_short(comparison: Comparison, witness: Witness, loose: set[int]) -> Cell | None:
    """A limit is nobody's loss, but one who meets it now and then is not shown to pass."""
    for run, index in _changed(witness):
        seen = run.of(index)
        if run.unloaded:
            return Cell(status="ERROR", evidence=f"In one repeat, loading it {run.unloaded}")
        if seen and seen.kind.startswith(LIMIT) and index not in loose:
            call = comparison.observing.name(index)[:_LONGEST_INPUT]
            return Cell(status="ERROR", evidence=f"In one repeat, {call} {seen.text or seen.kind}.")
    return None
