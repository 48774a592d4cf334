"""What a live evaluation fixes at its start, and the calls that it will make."""

from collections.abc import Sequence

from gate.frozen import Frozen
from tournament.council.budget import Plan
from tournament.council.providers.roster import Roster
from tournament.domain.decision import Decision
from tournament.domain.options import DEFAULT_CANDIDATES, Headcount, Options, SandboxKind
from tournament.evaluation import baselines
from tournament.evaluation.recording import Method
from tournament.evaluation.suite import suite
from tournament.library.planning import plan_of
from tournament.record.start import Start


class RunSetup(Frozen):
    """The same for every task of a run, or their results could not be added up."""

    council: tuple[str, ...]
    electors: Headcount = Options().electors
    candidates: Headcount = DEFAULT_CANDIDATES
    voters: Headcount = 3
    prices_sha256: str | None = None

    def start(self, question: str, roster: Roster, sandbox: SandboxKind = "auto") -> Start:
        options = Options(
            electors=self.electors, candidates=self.candidates, sandbox=sandbox, cache=False
        )
        return Start(decision=Decision(question=question), options=options, roster=roster)


class PlannedAttempt(Frozen):
    task: str
    method: Method
    question: str

    @property
    def pair(self) -> tuple[str, Method]:
        return self.task, self.method

    @property
    def current(self) -> bool:
        return self.task in suite() and suite()[self.task].question == self.question


def forecast(setup: RunSetup, roster: Roster, pairs: Sequence[tuple[str, Method]]) -> Plan:
    plans = []
    for task in dict.fromkeys(task for task, _ in pairs):
        question, methods = suite()[task].question, [m for name, m in pairs if name == task]
        plans.append(Plan.of(baselines.intents(question, methods, roster, setup.voters), roster))
        if "tournament" in methods:
            plans.append(plan_of(setup.start(question, roster)))
    return Plan.of_steps((step for plan in plans for step in plan.steps), roster)
