"""Trying a decision file while it is being written: no model is asked and no record is kept."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from forge.admission import admit
from forge.criteria import Admission, Criterion
from forge.measures import show
from forge.observing.criteria import OBSERVING
from forge.seams import CellRunner, together
from gate.frozen import Frozen
from sandbox.jobs import Outcome
from tournament.common.concurrency import blocking
from tournament.common.user_files import did_you_mean, missing, validate
from tournament.domain.decision import Candidate, Decision
from tournament.domain.options import Options, Progress, RuntimeSettings, SandboxKind
from tournament.errors import InputError, SandboxError
from tournament.evidence.caveats import blocker_note
from tournament.evidence.round import lineup_of, run_round
from tournament.phases.run import ProgressReporter, cell_runner
from tournament.record.cell_log import CellLog
from tournament.repositories.projects import load_equipped

N = TypeVar("N", Criterion, Candidate)

_EXIT_CODES = {
    "passed": 0,
    "failed": 1,
    "invalid": 1,
    "broken": InputError.exit_code,
    "error": SandboxError.exit_code,
}


class Trial(Outcome):
    """One run of one test on one candidate, with all that the sandbox kept of it."""

    criterion: str
    candidate: str
    reading: str | None
    """A measure's one sample, in its unit."""
    simulated: bool


class Checkup(Frozen):
    question: str
    criteria: list[str]
    candidates: list[str]
    checks: dict[str, Admission]
    """By criterion, how its controls went. Empty when a candidate was tried instead."""
    trials: list[Trial]
    notes: list[str]

    @property
    def exit_code(self) -> int:
        refusals = [InputError.exit_code for one in self.checks.values() if not one.admitted]
        return max([0, *refusals, *(_EXIT_CODES[trial.kind] for trial in self.trials)])

    @property
    def ok(self) -> bool:
        return not self.exit_code


async def check_async(
    path: str | os.PathLike[str] = ".",
    *,
    criterion: str | None = None,
    candidate: str | None = None,
    sandbox: SandboxKind = "auto",
    cache: bool = True,
    trusted: bool = False,
    progress: Callable[[Progress], None] | None = None,
) -> Checkup:
    """Validate a decision file and run its controls, or, given a `candidate`, run that instead.

    `criterion` keeps either to one check. Raises `InputError` for a file that is not valid; a
    check that is not admitted, or a candidate that fails, is in the result.
    """
    if not os.path.exists(path := Path(os.path.expanduser(path))):
        raise InputError(missing(path))
    decision = load_equipped(path, trusted)
    criteria = [one for one in decision.criteria if one.check]
    if criterion is not None:
        criteria = [_named(criterion, decision.criteria, "criterion", path)]
    subject = None
    if candidate is not None:
        subject = _named(candidate, decision.candidates, "candidate", path)
    _require_something_to_run(criteria, subject, path)

    # A cell that is being debugged is always run afresh.
    options = validate(Options, {"sandbox": sandbox, "cache": cache and not subject}, "options")
    runtime = RuntimeSettings(progress=progress)
    reporter = ProgressReporter(runtime)
    admissions: dict[str, Admission] = {}
    trials: list[Trial] = []
    async with cell_runner(CellLog(None), options, runtime, reporter) as runner:
        if subject:
            trials = [t for one in criteria for t in await _try(runner, decision, one, subject)]
        else:
            machine, names = decision.machine, decision.control_names
            held = await together(
                admit(runner, ("admit", c.id), c, machine, names, bool(decision.base))
                for c in criteria
            )
            admissions = {one.id: result for one, result in zip(criteria, held, strict=True)}
    return Checkup(
        question=decision.question,
        criteria=[one.id for one in decision.criteria],
        candidates=[one.id for one in decision.candidates],
        checks=admissions,
        trials=trials,
        notes=[] if subject or criterion else _notes(decision),
    )


check = blocking(check_async)


def _named(name: str, among: Sequence[N], what: str, path: Path) -> N:
    known = {one.id: one for one in among}
    if name not in known:
        hint = did_you_mean(name, known) or f" It has: {', '.join(known) or 'none'}."
        raise InputError(f"{path} has no {what} {name!r}.{hint}")
    return known[name]


def _require_something_to_run(
    criteria: Sequence[Criterion], subject: Candidate | None, path: Path
) -> None:
    if bare := [one.id for one in criteria if not one.check]:
        raise InputError(f"{path}: criteria[{bare[0]}] has nothing to run. Give it a 'check'.")
    if subject and subject.patch and not subject.program:
        raise InputError(f"{path}: candidates[{subject.id}]: {subject.invalid or subject.untried}")
    if subject and not subject.program:
        raise InputError(f"{path}: candidates[{subject.id}] has no code. Give it a 'path'.")
    if subject and not criteria:
        raise InputError(f"{path} has nothing to run on {subject.id}. Give a criterion a 'check'.")


async def _try(
    runner: CellRunner, decision: Decision, criterion: Criterion, subject: Candidate
) -> list[Trial]:
    rule, trials = criterion.check, []
    assert rule is not None and subject.program is not None
    if rule.observing:
        return await _try_observing(runner, decision, criterion, subject)
    for number, test in enumerate(rule.tests):
        job = subject.machine(decision.machine).job(subject.program, test, rule.measure)
        outcome = await runner.run(("try", criterion.id, str(number)), job)
        reading = None
        if rule.measure and outcome.value is not None:
            reading = show(outcome.value, rule.measure)
            if rule.good_enough is not None:
                reading += f" (good_enough is {show(rule.good_enough, rule.measure)})"
        trials.append(
            Trial(
                **dict(outcome),
                criterion=criterion.id,
                candidate=subject.id,
                reading=reading,
                simulated=rule.simulated or subject.simulated,
            )
        )
    return trials


async def _try_observing(
    runner: CellRunner, decision: Decision, criterion: Criterion, subject: Candidate
) -> list[Trial]:
    """One outcome is judged by others, so this takes a round."""
    observing = criterion.check and criterion.check.observing
    if not observing or observing.only_observes:
        return []
    field = [one for one in decision.candidates if one.id in (subject.id, observing.same_as)]
    lineup = lineup_of(decision.machine, field, [(criterion, OBSERVING)])
    cell = (await run_round(runner, lineup)).columns[criterion.id].cells[subject.id]
    return [
        Trial(
            kind="passed" if cell.score else "failed",
            cause="" if cell.score else "assertion" if cell.score == 0 else "unknown",
            detail=cell.evidence,
            criterion=criterion.id,
            candidate=subject.id,
            reading=None,
            simulated=subject.simulated,
        )
    ]


def _notes(decision: Decision) -> list[str]:
    """What `decide` would make of the file that its author may not expect."""
    own = [one for one in decision.criteria if one.id not in decision.to_forge]
    notes = [*decision.notes, *(note for one in own if (note := blocker_note(one)))]
    notes += [f"{one.id}: {one.invalid}" for one in decision.candidates if one.invalid]
    for criterion in (one for one in own if one.kind == "estimate-only"):
        field = [one for one in decision.candidates if not one.reference]
        if bare := [one.id for one in field if criterion.id not in one.estimates]:
            notes.append(
                f"{criterion.id} has no check, and no estimate for {', '.join(bare)}: without "
                "--council those cells are unknown."
            )
    wanted = {
        "criteria": not decision.criteria,
        "candidates": not decision.candidates,
        f"the checks of {', '.join(decision.to_forge)}": bool(decision.to_forge),
    }
    if lacking := [what for what, needed in wanted.items() if needed]:
        notes.append(f"decide will need a council, to write {' and '.join(lacking)}.")
    return notes
