"""Which of a speed task's solutions are held against one answer."""

import statistics
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, get_args

from forge.criteria import digest
from sandbox.jobs import Program
from tournament.evaluation.recording import Attempt, Method, Recording, Timing

SpeedArm = Literal["pick", "first_round", "independent"]
SPEED_ARMS: tuple[SpeedArm, ...] = get_args(SpeedArm)


@dataclass(frozen=True)
class Entrant:
    name: str
    program: Program
    right: bool
    by: Literal["winner", "preference"] | None = None

    @property
    def key(self) -> str:
        """Equal code is timed once."""
        return digest(self.program)[:12]


class Entrants:
    """Of one task. Those whose keys are in `failed` broke down on the clock, so are not right."""

    def __init__(self, recording: Recording, task: str, failed: Collection[str] = ()) -> None:
        own = (one for one in recording.attempts if one.task == task and one.picks)
        self.attempts: dict[Method, Attempt] = {one.method: one for one in own}
        self._failed = failed
        self.one = next(iter(self._all("one")), None)
        self.independent = [one for one in self._all("independent") if one.right]
        self.picks: dict[SpeedArm, Entrant | None] = {}
        if run := self.attempts.get("tournament"):
            pick, first = (
                self._entrant(run, choice.name, choice.by) if choice else None
                for choice in (run.choice, run.first_choice)
            )
            self.picks = {"pick": pick, "first_round": first}

    @property
    def yardstick(self) -> Entrant | None:
        """One answer, or if that is not right, the first independent answer that is."""
        if "one" not in self.attempts:
            return None
        return next((one for one in (self.one, *self.independent) if one and one.right), None)

    def arms(self, timing: Timing) -> dict[SpeedArm, Entrant | None]:
        """Of the arms that ran, each one's solution, or None if it has none."""
        if "independent" not in self.attempts:
            return self.picks
        fastest = min(
            self.independent,
            key=lambda one: statistics.median(timing.heats.get(one.key, [0])),
            default=None,
        )
        return self.picks | {"independent": fastest}

    def finalists(self, timing: Timing) -> list[Entrant]:
        return [one for one in (self.yardstick, *self.arms(timing).values()) if one and one.right]

    def _all(self, method: Method) -> list[Entrant]:
        attempt = self.attempts.get(method)
        return [self._entrant(attempt, name) for name in attempt.solutions] if attempt else []

    def _entrant(
        self, attempt: Attempt, name: str, by: Literal["winner", "preference"] | None = None
    ) -> Entrant:
        program = attempt.solutions[name]
        right = name in attempt.right and digest(program)[:12] not in self._failed
        return Entrant(name, program, right, by)
