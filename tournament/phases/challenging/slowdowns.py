"""Times challengers on the examiner's workloads, which are of other sizes and shapes."""

from collections.abc import Mapping, Sequence

from forge.measures import show
from sandbox.jobs import Command, File, Outcome, Script
from tournament.evidence.challengers import Dismissal
from tournament.evidence.scorecard import Evidence
from tournament.phases.challenging.briefing import Briefing
from tournament.phases.challenging.unseen import Unseen
from tournament.phases.examining.subject import Subject
from tournament.phases.run import Run

_SCRIPT = "other_workload.py"
_RUNS = 3
_WORTH_TELLING, _TOO_SLOW = 1.25, 2
_LEAST_SECONDS = 0.05
"""A smaller gap could be one stall of the machine."""
_PATIENCE = 10
"""A challenger gets so many times the standard's whole run, and at least so many seconds."""


async def find_slowdowns(
    run: Run, briefing: Briefing, now: Evidence, workloads: Mapping[str, str], names: Sequence[str]
) -> Unseen:
    """To make the user's own code much slower is a loss. Against a leader it is a trade-off."""
    own = Subject(run.decision, now).base
    standard = own if own and own not in now.eliminated else briefing.leaders[0].id
    dismissed, caveats = dict[str, Dismissal](), dict[str, str]()
    for number, (what, source) in enumerate(workloads.items()):
        race = _Race(run, now, f"{briefing.label}, workload {number}", source, standard)
        for name in [a for a in names if a not in dismissed]:
            if not (times := await race.times_if_slower(name)):
                continue
            ours, theirs = (show(one, "time") for one in times)
            finding = f"takes at least {ours} on {what}, where {standard} takes {theirs}."
            if standard == own and times[0] > _TOO_SLOW * times[1]:
                dismissed[name] = Dismissal("overfits", f"It {finding}")
            else:
                caveats.setdefault(name, f"{name} {finding}")
    return Unseen(dismissed=dismissed, caveats=caveats)


class _Race:
    def __init__(self, run: Run, now: Evidence, label: str, source: str, standard: str) -> None:
        self._run, self._lineup, self._label, self._standard = run, now.lineup, label, standard
        self._test: Script | Command = Script(source=File.of(source))
        if run.decision.base:
            files = {_SCRIPT: File.of(source)}
            self._test = Command(command=f"python {_SCRIPT}", files=files, after_setup=True)

    async def times_if_slower(self, name: str) -> tuple[float, float] | None:
        """Its best time and the standard's worst, if those are clearly apart in every run."""
        ours, theirs = float("inf"), 0.0
        for attempt in range(_RUNS):
            standard = await self._outcome(self._standard, attempt)
            if standard.kind != "passed":
                return None
            own = await self._outcome(name, attempt, _PATIENCE * max(standard.seconds, 1))
            theirs = max(theirs, standard.value or 0)
            if own.kind == "failed" and own.cause == "timeout":
                ours = min(ours, own.seconds - standard.seconds)
            else:
                ours = min(ours, (own.value or 0) - own.overhead)
            if ours <= max(theirs * _WORTH_TELLING, theirs + _LEAST_SECONDS):
                return None
        return ours, theirs

    async def _outcome(self, name: str, attempt: int, seconds: float | None = None) -> Outcome:
        candidate = self._lineup.runnable[name]
        assert candidate.program is not None
        machine = candidate.machine(self._lineup.machine)
        timeout = min(round(seconds or machine.limits.timeout), machine.limits.timeout)
        limits = machine.limits.model_copy(update={"timeout": timeout})
        job = machine.model_copy(update={"limits": limits}).job(
            candidate.program, self._test, "value" if isinstance(self._test, Command) else "time"
        )
        return (await self._run.runner.run_alone([((self._label, name), job)], attempt))[0]
