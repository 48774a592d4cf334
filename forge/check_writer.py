"""A model writes a check and its controls; the sandbox says whether it may be used."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, Field

from forge.admission import admit
from forge.context import Context
from forge.criteria import Admission, Check, Criterion, Goal, Machine
from forge.drafts import ProgramDraft
from forge.hardening import harden
from forge.prompting import render
from forge.seams import Ask, CellRunner, NoAnswer
from sandbox.jobs import File, Measure, Script

REPAIR_ROUNDS = 2
_LEAST_MEMORY = 1_000_000
Equip = Callable[[Machine, Sequence[Check]], Awaitable[tuple[Machine, Sequence[str]]]]
"""Installs the offered packages that checks import, and says why any could not be."""


class CheckDraft(BaseModel):
    check: str | None = Field(description="Python source; null if no honest check exists.")
    reason: str = Field(description="One or two sentences: why this decides the claim, or cannot.")
    must_pass: list[ProgramDraft] = Field([], max_length=3)
    must_fail: list[ProgramDraft] = Field([], max_length=3)
    reads: list[str] = Field([], description="The asker's files that the check opens, if any.")
    measure: Measure | None = None
    goal: Goal | None = Field(None, description="Only for the measure `value`.")
    good_enough: float | None = Field(None, gt=0, allow_inf_nan=False)
    simulated: bool = False
    missing_fact: str | None = None


@dataclass(frozen=True)
class Brief:
    """What every check of one decision is written against."""

    question: str
    context: Context
    interface: str
    criteria: Sequence[Criterion]
    assumptions: Sequence[str]
    imitation: str | None
    """Outside systems that candidates can only imitate, which makes every check a simulation."""
    machine: Machine


async def write_check(
    ask: Ask,
    runner: CellRunner,
    brief: Brief,
    criterion: Criterion,
    missing_fact: str | None,
    equip: Equip,
) -> tuple[Criterion, Admission]:
    """`criterion` with an admitted check, or as it was, with the reason.

    With a `missing_fact` the check is a simulation, whatever its writer says: one model's doubt is
    enough to withhold `EXECUTED`. A check that is admitted but misses real faults gets one repair,
    and stays if that brings nothing better.
    """
    draft: CheckDraft | None = None
    admission: Admission | None = None
    kept: tuple[Criterion, Admission] | None = None
    unnamed = [one for one in brief.criteria if not (one.check and one.check.author)]
    values = {**vars(brief), "criteria": unnamed, "criterion": criterion}
    for attempt in range(1 + REPAIR_ROUNDS):
        place = ("forge", criterion.id, str(attempt))
        prompt = render("forge", "check", **values, draft=draft, admission=admission)
        try:
            draft = await ask(
                place, prompt, CheckDraft, lambda one: _complaint(brief, criterion, one)
            )
        except NoAnswer as loss:
            reason = f"No check was written: {loss}"
            return kept or (criterion, Admission(admitted=False, reason=reason))
        if not draft.check:
            reason = f"No check exists: {draft.reason}"
            return kept or (criterion, Admission(admitted=False, reason=reason))
        check = _check(brief, draft, draft.check, missing_fact)
        checked = criterion.model_copy(update={"check": check})
        machine, lacking = await equip(brief.machine, [check])
        if lacking:
            admission = Admission(admitted=False, reason=" ".join([*lacking, "Do without it."]))
        elif (admission := await admit(runner, place, checked, machine)).admitted:
            admission = await harden(runner, place, check, machine, admission)
        if kept:
            return (checked, admission) if admission.admitted else kept
        if admission.admitted:
            if not admission.missed or attempt == REPAIR_ROUNDS:
                return checked, admission
            kept = checked, admission
    assert admission is not None
    reason = f"Refused after {REPAIR_ROUNDS} repairs. {admission.reason}"
    return criterion, admission.model_copy(update={"reason": reason})


def _complaint(brief: Brief, criterion: Criterion, draft: CheckDraft) -> str | None:
    if not draft.check:
        return None
    if not draft.must_pass or not draft.must_fail:
        return "A check needs at least one must_pass and one must_fail control."
    if strangers := sorted({*draft.reads} - {*brief.context.files}):
        return f"`reads` may name only files that the asker gave, not {strangers}"
    if draft.measure and criterion.required and draft.good_enough is None:
        return "A measure on a required criterion needs good_enough."
    if draft.measure == "memory" and (draft.good_enough or _LEAST_MEMORY) < _LEAST_MEMORY:
        return f"The meter cannot show less memory than {_LEAST_MEMORY} bytes. Raise good_enough."
    if draft.measure == "value" and not draft.goal:
        return "The measure `value` needs a goal."
    return _times_a_stand_in(brief, draft.check) if draft.measure == "time" else None


def _times_a_stand_in(brief: Brief, source: str) -> str | None:
    """A fast `parse_many` says nothing of the `parse` that the asker's code calls."""
    code = "\n".join(one.text for path, one in brief.context.files.items() if path.endswith(".py"))
    theirs, asked = {*re.findall(r"def (\w+)", code)}, {*re.findall(r"\w+", brief.question)}
    used = {*re.findall(r"\.(\w+)", source)}
    declared = {*re.findall(r"(\w+)\(", brief.interface)}
    for name in sorted(asked & theirs & declared - used):
        for variant in sorted(used & declared - theirs - asked):
            if f"_{name}_" in f"_{variant}_":
                return (
                    f"The asker calls {name}(), so time that and not {variant}(). "
                    f"box.map(candidate.{name}, inputs) costs the proxy only one call."
                )
    return None


def _check(brief: Brief, draft: CheckDraft, source: str, missing_fact: str | None) -> Check:
    simulated = draft.simulated or bool(brief.imitation or missing_fact)
    real_thing = f"How the real thing behaves: {brief.imitation}" if brief.imitation else None
    return Check(
        test=Script(source=File.of(source), files={p: brief.context.files[p] for p in draft.reads}),
        must_pass=tuple(control.program() for control in draft.must_pass),
        must_fail=tuple(control.program() for control in draft.must_fail),
        measure=draft.measure,
        goal=draft.goal if draft.measure == "value" and draft.goal else "min",
        good_enough=draft.good_enough if draft.measure else None,
        simulated=simulated,
        missing_fact=(missing_fact or draft.missing_fact or real_thing) if simulated else None,
        forged=True,
    )
