"""Before the freeze: whether a comparison's task asks only for speed, and what measures that."""

import re

from pydantic import BaseModel, Field

from forge.criteria import Admission, Check, Criterion, Machine
from forge.observing.criteria import OBSERVING
from forge.profiling.results import RESULTS, results_criterion
from forge.prompting import render
from forge.results import explain
from forge.seams import NoAnswer, Place
from sandbox.jobs import Command, File
from tournament.common.names import fresh
from tournament.domain.constitution import Draft
from tournament.domain.decision import Decision
from tournament.domain.questions import has_task
from tournament.evidence.speed_task import speed_claim, speed_task
from tournament.evidence.task import is_task
from tournament.phases.run import Run
from tournament.repositories.own_code import code_of_base
from tournament.votes.validation.model_reader import fence

_OF_SPEED = re.compile(
    r"(?i)\b(fast(er)?|quicker|speed\w*|slow\w*|optimi[sz]\w+|performance|latency|throughput"
    r"|less time|too long|quadratic)\b"
)
_SCRIPT = "tournament_bench.py"
_SHORTEST, _LONGEST = 0.3, 10
"""Seconds of a written benchmark on the base. A shorter one times mostly Python's start."""
_SAME = "The task asks only for speed, which is measured. Every outcome must stay as on the base."
_UNMEASURED = (
    "The task asks for speed, and nothing measures that. {} Give a command to time, such as "
    '--bench "python bench.py".'
)


class SpeedTask(BaseModel):
    reason: str = Field(description="One sentence.")
    only_speed: bool
    benchmark: str | None = Field(None, description="Python source.")


def may_ask_for_speed(decision: Decision) -> bool:
    """Whether it is worth a call to find out."""
    tasks = [one for one in decision.criteria if is_task(one, bool(decision.base))]
    hinted = _timed(decision) or _OF_SPEED.search(decision.question)
    return bool(tasks and hinted and not tasks[0].improves and decision.frozen_probes is None)


async def with_speed_task(run: Run, draft: Draft) -> Draft:
    """A model says only how the task is to be judged. Runs then judge it."""
    if run.roster and may_ask_for_speed(run.decision):
        draft = await _read_task(run, draft)
    if not run.decision.base:
        return draft
    if task := speed_task(draft.constitution.criteria):
        if _SAME not in draft.assumptions:
            draft = draft.model_copy(update={"assumptions": (_SAME, *draft.assumptions)})
        return _with_results(run, draft, task.improves or "")
    # Any other task may ask for other results, and a digest cannot show whether they are right.
    plain = not has_task(run.decision) and run.decision.frozen_probes is None
    measure = _timed(run.decision) if plain else None
    return _with_results(run, draft, measure) if measure else draft


def _with_results(run: Run, draft: Draft, measure: str) -> Draft:
    """With the comparison of what the benchmark's calls return."""
    criteria = {one.id: one for one in draft.constitution.criteria}
    check, name = criteria[measure].check, measure + RESULTS
    if not (check and isinstance(check.test, Command)) or name in criteria:
        return draft
    if run.options.search == 0:
        return draft
    code = code_of_base(run.decision, run.decision.criteria)
    laid = {path: file.text for path, file in check.test.files.items()}
    scripts = {path: code.tree.text(path) for path in code.harness} | laid
    results = results_criterion(name, check.test.command, scripts)
    return _with(draft, results, OBSERVING) if results else draft


async def _read_task(run: Run, draft: Draft) -> Draft:
    decision, machine = run.decision, draft.constitution.machine
    measure = _timed(decision)
    excerpts = (
        {} if measure else code_of_base(decision, decision.criteria).excerpts(decision.question)
    )
    script, fault = None, ""
    for place in (("speed-task",), ("speed-task", "repair")):
        quoted = [decision.question, fault, *(one.text for one in excerpts.values())]
        prompt = render(
            "tournament",
            "speed_task",
            task=decision.question,
            excerpts=excerpts,
            tag=fence(quoted),
            wanted=not measure,
            broken=script,
            fault=fault,
        )
        try:
            answer = await run.ask_any("forge")(place, prompt, SpeedTask)
        except NoAnswer as loss:
            run.halt_if_unreachable("the task", [loss])
            break
        if not answer.only_speed:
            break
        if measure:
            return _judged_by(draft, measure)
        if not (script := answer.benchmark):
            return _noted(draft, _UNMEASURED.format("It does not say which code is meant."))
        test = Command(
            command=f"python {_SCRIPT}", files={_SCRIPT: File.of(script)}, after_setup=True
        )
        if not (fault := await _fault(run, place, machine, test)):
            return _with_benchmark(draft, test)
    if fault:
        return _noted(draft, _UNMEASURED.format("A model wrote a benchmark that did not work."))
    return draft


async def _fault(run: Run, place: Place, machine: Machine, test: Command) -> str:
    base = next(one.program for one in run.decision.candidates if one.reference)
    assert base is not None
    limits = machine.limits.model_copy(update={"timeout": _LONGEST})
    job = machine.model_copy(update={"limits": limits}).job(base, test, "time")
    (outcome,) = await run.runner.run_alone([(place, job)], 0)
    if outcome.kind != "passed":
        return explain(outcome)
    if (outcome.value or 0) < _SHORTEST:
        return f"It took only {outcome.value:.2f} s, with Python's start. Give it more work."
    return ""


def _with_benchmark(draft: Draft, test: Command) -> Draft:
    name = fresh("bench", {one.id for one in draft.constitution.criteria})
    claim = "A benchmark that a model wrote for the task takes the least time."
    criterion = Criterion(id=name, claim=claim, check=Check(test=test, measure="time"))
    draft = _with(draft, criterion, Admission(admitted=True, reason="It runs on the base."))
    workload = (
        f"The workload that a model wrote, in the record's checks/{name}/files, is like yours. "
        "To time your own, give --bench."
    )
    return _judged_by(draft, name, workload)


def _judged_by(draft: Draft, measure: str, *assumptions: str) -> Draft:
    task = next(one for one in draft.constitution.criteria if is_task(one, True))
    claim = speed_claim(measure)
    draft = _with(draft, task.model_copy(update={"improves": measure, "claim": claim}))
    return draft.model_copy(update={"assumptions": (*draft.assumptions, *assumptions)})


def _with(draft: Draft, criterion: Criterion, admission: Admission | None = None) -> Draft:
    criteria = {one.id: one for one in (*draft.constitution.criteria, criterion)}
    constitution = draft.constitution.model_copy(update={"criteria": (*criteria.values(),)})
    admissions = draft.admissions | ({criterion.id: admission} if admission else {})
    return draft.model_copy(update={"constitution": constitution, "admissions": admissions})


def _noted(draft: Draft, note: str) -> Draft:
    return draft.model_copy(update={"notes": (*draft.notes, note)})


def _timed(decision: Decision) -> str | None:
    timed = (one for one in decision.criteria if one.check and one.check.measure == "time")
    return next((one.id for one in timed), None)
