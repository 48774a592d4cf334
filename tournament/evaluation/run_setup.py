"""What a live evaluation fixes at its start, and the calls that it will make."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from forge.criteria import Machine
from gate.frozen import Frozen, omitted
from tournament.council.budget import Plan
from tournament.council.providers.roster import Roster
from tournament.decision.project import project_of
from tournament.domain.decision import Decision
from tournament.domain.options import (
    DEFAULT_CANDIDATES,
    MOST_ROUNDS,
    Headcount,
    Options,
    SandboxKind,
)
from tournament.evaluation import baselines
from tournament.evaluation.recording import Method
from tournament.evaluation.suite import Task, suite
from tournament.library.planning import plan_of
from tournament.phases.challenging.briefing import WRITERS
from tournament.record.start import Start


class RunSetup(Frozen):
    """The same for every task of a run, or their results could not be added up."""

    council: tuple[str, ...]
    electors: Headcount = Options().electors
    candidates: Headcount = DEFAULT_CANDIDATES
    voters: Headcount = 3
    prices_sha256: str | None = None
    rounds: Annotated[int, Field(ge=1, le=MOST_ROUNDS)] = omitted(1)

    @property
    def writers(self) -> int:
        """Of candidates and challengers, if every round is held."""
        return self.candidates + (self.rounds - 1) * WRITERS

    def start(self, task: Task, roster: Roster, sandbox: SandboxKind = "auto") -> Start:
        options = Options(
            electors=self.electors,
            candidates=self.candidates,
            rounds=self.rounds,
            sandbox=sandbox,
            cache=False,
        )
        return Start(decision=decision_of(task), options=options, roster=roster)


def decision_of(task: Task) -> Decision:
    """The question, with its packages installed, and its files as `--context` would give them."""
    decision = Decision(question=task.question, machine=Machine(environment=task.environment))
    if not task.files:
        return decision
    context, places = task.context, {path: path for path in task.files if path.endswith(".py")}
    code = {path: context.files[path] for path in places}
    project = project_of(code, None).model_copy(update={"places": places})
    return decision.model_copy(update={"context": context.model_copy(update={"project": project})})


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
    for task in (suite()[name] for name in dict.fromkeys(name for name, _ in pairs)):
        methods = [method for name, method in pairs if name == task.id]
        asked = baselines.intents(task, methods, roster, setup.voters, setup.writers)
        plans.append(Plan.of(asked, roster))
        if "tournament" in methods:
            plans.append(plan_of(setup.start(task, roster)))
    return Plan.of_steps((step for plan in plans for step in plan.steps), roster)
