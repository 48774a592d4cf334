"""A check is trusted only after it has told its own controls apart."""

from collections.abc import Iterable, Mapping, Sequence

from forge.check_needs import crashes_candidate, imports_candidate
from forge.criteria import Admission, Check, Criterion, Machine, digest
from forge.measures import show
from forge.missing import missing, own_names, remedy
from forge.results import explain
from forge.seams import CellRunner, Place, Results, run_patiently, together
from sandbox.jobs import Command, File, Limits, Outcome, Program, SandboxError, Script

RUNS = 3
_ROOM = 5
"""A candidate may take this many times as long as a positive control."""
_QUICK = 0.5
BLANK = Program(
    files={"solution.py": File.of("def __getattr__(name):\n    return lambda *a, **k: None\n")},
    module="solution.py",
)


class _Refused(Exception):
    pass


async def admit(
    runner: CellRunner,
    place: Place,
    criterion: Criterion,
    machine: Machine,
    names: Mapping[str, str] = {},
    has_reference: bool = False,
) -> Admission:
    """Run the controls of `criterion`. `names` gives what to call a control, by its digest."""
    check = criterion.check
    assert check is not None
    if check.observing:
        return Admission(admitted=True, reason="It compares outcomes, and has no code of its own.")
    if has_reference and isinstance(check.test, Command) and not controls(check):
        return Admission(admitted=True, reason="It is held against the base.")
    try:
        first, *_ = await together(
            _ControlRuns(
                runner, (*place, str(number)), criterion, check, test, machine, names
            ).run()
            for number, test in enumerate(check.tests)
        )
    except _Refused as refusal:
        return Admission(admitted=False, reason=str(refusal))
    return first


def with_time_for(machine: Machine, admissions: Iterable[Admission]) -> Machine:
    """Lengthens the default time limit, so that a slow check does not spend a candidate's time."""
    needed = _ROOM * max((one.seconds for one in admissions if one.admitted), default=0)
    if machine.limits.timeout != Limits().timeout or needed <= machine.limits.timeout:
        return machine
    return machine.model_copy(
        update={"limits": machine.limits.model_copy(update={"timeout": needed})}
    )


class _ControlRuns:
    """One test against the controls."""

    def __init__(
        self,
        runner: CellRunner,
        place: Place,
        criterion: Criterion,
        check: Check,
        test: Script | Command,
        machine: Machine,
        names: Mapping[str, str],
    ) -> None:
        self.runner, self.place, self.check, self.test = runner, place, check, test
        self.machine, self.names = machine, names
        self.bar = check.good_enough if criterion.required else None

    async def run(self) -> Admission:
        check = self.check
        seconds = await together(self._control(*control) for control in controls(check))
        if check.must_fail:
            counts = f"{len(check.must_pass)} positive and {len(check.must_fail)} negative"
            reason = f"Its {counts} controls behaved."
            return Admission(admitted=True, reason=reason, seconds=max(seconds))
        if (await self._run(("blank",), BLANK, 0)).kind != "passed":
            return Admission(
                admitted=True, weak=True, reason="Weak: only a blank has shown it fail."
            )
        if check.measure in ("time", "memory"):
            raise _Refused(
                "It passes a blank whose functions return None, so a fast wrong answer would win. "
                "Assert the result."
            )
        reason = "Weak: only a candidate has shown it fail."
        return Admission(admitted=True, weak=True, provisional=True, reason=reason)

    async def _control(self, side: str, number: int, program: Program) -> int:
        """The seconds that a positive control needs, or 0 for a negative one."""
        name = f"{side} control {self.names.get(digest(program), number)}"
        place = (side, str(number))
        runs = [await self._run(place, program, 0, patient=side == "must_pass")]
        if lacking := missing(runs[0], program, own_names([program])):
            raise _Refused(f"The {name} shows nothing. {remedy(lacking)}\n{explain(runs[0])}")
        if runs[0].kind == "invalid":
            raise _Refused(f"The {name} does not load, so it shows nothing: {explain(runs[0])}")
        # A slow check that is unsteady is caught later, when the verdict is confirmed.
        if runs[0].cause != "timeout" and runs[0].seconds < _QUICK:
            runs += await together(
                self._run(place, program, again, patient=True) for again in range(1, RUNS)
            )
        failures = [run for run in runs if run.kind != "passed"]
        if 0 < len(failures) < len(runs):
            raise _Refused(
                f"It both passed and failed the {name}. Seed its randomness and do not let it "
                f"depend on timing. The failure: {explain(failures[0])}"
            )
        fault = explain(failures[0]) if failures else self._miss(runs)
        plain = (
            None if fault and not failures else await self._in_one_process(place, program, runs[0])
        )
        if failures and plain and plain.kind == "passed":
            raise _Refused(
                f"The {name} fails through the sandbox's proxy, and passes in one plain process. "
                "Have the check compare plain data or, if the candidates do not cheat, set "
                f"`trusted = true` under [sandbox]. The failure: {fault}"
            )
        if side == "must_fail" and plain and plain.cause in ("assertion", "exception"):
            return 0
        if side == "must_pass" and fault:
            raise _Refused(f"The {name} failed, so the check or the control is wrong: {fault}")
        if side == "must_fail" and not fault:
            raise _Refused(f"The {name} passed. Make the check catch what is wrong with it.")
        return int(min(run.seconds for run in runs)) if side == "must_pass" else 0

    def _miss(self, runs: Sequence[Outcome]) -> str | None:
        """How the best of `runs` misses the bar of a required measure, if it does."""
        if self.bar is None or self.check.measure is None:
            return None
        sign = 1 if self.check.goal == "min" else -1
        best = sign * min(sign * ((run.value or 0) - run.overhead) for run in runs)
        if sign * best <= sign * self.bar:
            return None
        got, wanted = (show(value, self.check.measure) for value in (best, self.bar))
        return f"it measured {got}, and good_enough is {wanted}."

    async def _in_one_process(
        self, place: Place, program: Program, first: Outcome
    ) -> Outcome | None:
        """A second opinion, unless the proxy plainly had no part in the first."""
        job = self.machine.job(program, self.test, self.check.measure)
        proxied = imports_candidate(self.test) and not (
            job.one_process or crashes_candidate(self.test)
        )
        expected = place[0] == "must_pass" and first.kind == "passed"
        if not proxied or expected or first.cheat or first.cause == "timeout":
            return None
        plain = job.model_copy(update={"one_process": True})
        return await self.runner.run(("plain", *self.place, *place), plain)

    async def _run(
        self, place: Place, program: Program, attempt: int, patient: bool = False
    ) -> Outcome:
        job = self.machine.job(program, self.test, self.check.measure)
        at = (*self.place, *place)
        outcome = await (
            run_patiently(self.runner, at, job, attempt)
            if patient
            else self.runner.run(at, job, attempt)
        )
        if outcome.kind == "broken":
            raise _Refused(f"The check does not load, or has a typo: {explain(outcome)}")
        if outcome.kind == "error":
            raise SandboxError(f"The sandbox failed while running a control: {outcome.detail}")
        return outcome


def control_outcomes(criterion: Criterion, results: Results) -> list[Outcome | None]:
    """How each control ran, `must_pass` first, in the trial that admitted the check."""
    # A forged check is tried anew after each repair, so the last trial is the one.
    last = {
        place[-2:]: runs[0]
        for place, runs in results.items()
        if place[0] in ("admit", "forge") and place[1] == criterion.id and place[-3] == "0"
    }
    return [last.get((side, str(number))) for side, number, _ in controls(criterion.check)]


def controls(check: Check | None) -> list[tuple[str, int, Program]]:
    sides = {"must_pass": check.must_pass, "must_fail": check.must_fail} if check else {}
    return [(side, n, one) for side in sides for n, one in enumerate(sides[side], 1)]
