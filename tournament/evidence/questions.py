"""What differences add to a verdict's first lines, and the questions that it leaves to a person."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from forge.differences.types import Difference
from forge.suites.names import matches
from gate.advice import READ_WHY, WHICH_IS_RIGHT, missing_evidence
from tournament.domain.differences import (
    faulted,
    leading,
    mark,
    names,
    one_line,
    rule_command,
    ruled_wrong,
    ruler,
    telling,
)
from tournament.evidence.differences import breakers
from tournament.evidence.scorecard import Evidence
from tournament.evidence.task import TASK

_TASK_NOT_SHOWN = (
    "Nothing that ran shows that the task is done. Rule on a difference from the base, or add a "
    "check for task."
)
_MOST = 3
"""Questions, or sentences on rulings. The differences themselves follow."""


def with_differences(
    evidence: Evidence, summary: str, steps: Sequence[str], record: Path
) -> tuple[str, list[str]]:
    """The verdict's summary and next steps."""
    ruling, every = evidence.ruling, evidence.differences
    first, _ = leading(every, ruling.references)
    steps = [step for step in steps if not step.startswith(WHICH_IS_RIGHT)]
    if evidence.field.reference:
        steps = [_TASK_NOT_SHOWN if step == "Add a check for task." else step for step in steps]
    summary, steps = _awaiting_a_ruling(evidence, summary, steps)
    summary, steps = _with_lesser_faults(evidence, summary, steps)
    grounds = [one for one in first if _put_out(evidence, one)]
    lines = [summary, *_rulings(evidence, grounds), *_unsettled(evidence)]
    if grounds and ruling.reason == "no_survivor":
        ruled = {name for one in grounds for name in _put_out(evidence, one)}
        lines[0] = "None of these is right."
        if others := [a for a in ruling.eliminated if a not in (*ruled, *ruling.references)]:
            lines.append(f"{names(others)} failed a requirement too.")
        steps = [step for step in steps if step not in ruling.next_steps]
        steps.insert(0, "Mend a candidate so that it gives what was ruled right, and run again.")
        if disputable := [one for one in grounds if one.ruling and one.ruling.by != "decision"]:
            command = rule_command(record, disputable[0].id, "--right", "ID")
            steps.insert(1, f"If a ruling is wrong, name who is right, or say --either:\n{command}")
    # A test that only the eliminated break keeps nobody from winning, so it comes last.
    moot = [one for one in every if one.open and _only_keeps_out(evidence, one)]
    asked = [one for one in first if one.open and one not in moot][:_MOST]
    questions = [_question(evidence, one, record) for one in asked]
    if more := sum(one.open for one in every) - len(asked) - len(moot):
        questions.append(
            f"{more:,} more {'is' if more == 1 else 'are'} open, which one answer may settle. "
            f"To be asked in turn:\n{rule_command(record)}"
        )
    if updates := list(_tests_to_update(evidence)):
        lines.append("Tests of the base that pin the old behaviour must be updated.")
    return " ".join(lines), [*questions, *updates, *steps, *_appeals(evidence, record)]


def _only_keeps_out(evidence: Evidence, difference: Difference) -> bool:
    doubted = difference.ruling and difference.ruling.undecided
    return difference.breakage and not doubted and breakers(difference) <= evidence.eliminated


def _tests_to_update(evidence: Evidence) -> Iterator[str]:
    """Those that a candidate on the shortlist is excused from, and has not edited itself."""
    who: dict[tuple[str, ...], list[str]] = {}
    for one in evidence.lineup.criteria:
        if one.check and one.check.disputable:
            excused, edited = evidence.columns[one.id].excused, one.check.edited
            for name in evidence.ruling.shortlist:
                tests = [t for t in excused.get(name, ()) if not matches(t, edited.get(name, ()))]
                if tests:
                    who.setdefault(tuple(sorted(tests)), []).append(name)
    for own, those in who.items():
        yield (
            f"With {' or '.join(those)}, update {names(own)}, whose failure a ruling accepts. "
            "Then run the tests again: what follows a failing line has not run."
        )


def _appeals(evidence: Evidence, record: Path) -> Iterator[str]:
    """How to bring back those whom only a few tests of the base keep out."""
    tests = [one for one in evidence.observed if breakers(one) & evidence.disputed]
    for one in tests[:_MOST]:
        out = sorted(breakers(one) & evidence.disputed)
        yield (
            f"{names(out)} {'is' if len(out) == 1 else 'are'} out for failing "
            f"{one_line(one.input)}. If the task asks for that, name all who are right:\n"
            f"{rule_command(record, one.id, '--right', 'ID')}"
        )


def _awaiting_a_ruling(evidence: Evidence, summary: str, steps: list[str]) -> tuple[str, list[str]]:
    """The gate sees only an unknown cell, where a candidate fails a test that it has edited."""
    waiting: dict[str, set[str]] = {}
    for one in evidence.criteria:
        if not one.check or one.id not in evidence.columns:
            continue
        cells = evidence.columns[one.id].cells
        unknown = {a for a, cell in cells.items() if cell.status == "ERROR"} - evidence.eliminated
        asked_about = {
            name
            for test in evidence.differences
            if test.open and test.kind == "test" and test.criterion == one.id
            for group in test.groups
            if group.outcome != "passes"
            for name in group.candidates
        }
        if unknown and unknown <= asked_about & one.check.edited.keys():
            waiting[one.id] = unknown
    for criterion, who in waiting.items():
        edit, fail = ("edits", "fails") if len(who) == 1 else ("edit", "fail")
        lead = (
            f"A ruling is needed: {names(sorted(who))} {edit} a test, and {fail} the base's "
            "version of it."
        )
        summary = summary.replace(missing_evidence([criterion]), lead)
        steps = [step for step in steps if step != READ_WHY.format(criterion)]
    return summary, steps


def _with_lesser_faults(
    evidence: Evidence, summary: str, steps: list[str]
) -> tuple[str, list[str]]:
    """Names what the referees found wrong with those who are left."""
    inputs: dict[str, list[str]] = {}
    for one in evidence.differences:
        if who := names(sorted({*faulted(one)} & {*evidence.ruling.shortlist})):
            inputs.setdefault(who, []).append(one_line(one.input))
    if not inputs:
        return summary, steps
    faults = "; ".join(f"{who} on {names(own)}" for who, own in [*inputs.items()][:_MOST])
    found = f"No candidate is free of faults. The referees found wrong: {faults}."
    if missing_evidence([TASK]) not in summary:
        return f"{summary} {found}", steps
    steps = [step for step in steps if step != _TASK_NOT_SHOWN]
    return summary.replace(missing_evidence([TASK]), found), steps


def _put_out(evidence: Evidence, difference: Difference) -> list[str]:
    return sorted(ruled_wrong(difference) & evidence.eliminated - {evidence.field.reference})


def _rulings(evidence: Evidence, grounds: Sequence[Difference]) -> Iterator[str]:
    for one in grounds[:_MOST]:
        out, right = _put_out(evidence, one), one.ruling.right if one.ruling else []
        wanted = f", where the right one {one_line(right[0], 60)}" if len(right) == 1 else ""
        test, ruled = one_line(one.input), f"(ruled by {ruler(one)})"
        if one.kind == "test" and right and "passes" not in right:
            passers = {a for g in one.groups if g.outcome == "passes" for a in g.candidates}
            if stale := [name for name in out if name in passers]:
                verb = "is out: it passes" if len(stale) == 1 else "are out: they pass"
                yield f"{names(stale)} {verb} {test}, a test that is out of date {ruled}."
            out, wanted = [a for a in out if a not in passers], ", which should fail in another way"
        if out:
            verb = "is" if len(out) == 1 else "are"
            yield f"{names(out)} {verb} wrong on {test}{wanted} {ruled}."
    if rest := sorted({a for one in grounds[_MOST:] for a in _put_out(evidence, one)}):
        yield f"Other rulings go against {names(rest)}."


def _unsettled(evidence: Evidence) -> Iterator[str]:
    """The gate speaks only of the open differences that keep it from naming a winner."""
    winner, base = evidence.ruling.winner, evidence.baseline
    for one in (one for one in evidence.differences if one.open and winner and not faulted(one)):
        own = next((group for group in one.groups if winner in group.candidates), None)
        others = [a for group in one.groups if group is not own for a in group.candidates]
        if own and (others := [a for a in others if a == base or a not in evidence.eliminated]):
            yield (
                f"But {winner} differs from {names(others)} on {one_line(one.input)}, and nobody "
                "has ruled which is right."
            )
            return


def _question(evidence: Evidence, difference: Difference, record: Path) -> str:
    out = evidence.eliminated - {evidence.baseline}
    sides = [
        f"{names(living)} ({one_line(telling(difference, group, 60), 60)})"
        for group in difference.groups
        if mark(difference, group) != "wrong"
        if (living := [name for name in group.candidates if name not in out])
    ]
    subject = one_line(difference.input)
    if others := difference.tests[1:]:
        subject += f" and the {len(others):,} more that {difference.id} names"
    question = f"Who is right on {subject}: {', or '.join(sides)}? Give that ID, or --either"
    if len(sides) == 1:
        question = f"On {subject}, is this right: {sides[0]}? Give an ID if so, or else --none"
    return f"{question}:\n{rule_command(record, difference.id, '--right', 'ID')}"
