"""Runs generated inputs on everyone, and shrinks those on which they differ.

A cell costs far more than a call, so each step of shrinking tries many simpler inputs at once.
What is found here is only a lead: an observing criterion then has to show it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from typing import NamedTuple

from forge.criteria import Machine
from forge.differences.looks import Look, outcomes_of, sightings
from forge.observing.criteria import call_criterion
from forge.observing.jobs import observing_job
from forge.seams import CellRunner, Place, together
from forge.search.caches import cache_trials
from forge.search.calls import Names, expression
from forge.search.drawing import simpler
from forge.search.plan import Arguments, Function
from forge.search.trials import Trial
from forge.search.varying import size
from sandbox.jobs import Program

SECONDS_A_CALL = 2
_SHRINKING_STEPS = 3
_MOST_SHRUNK = 20
_MOST_PROBED = 80
_SIMPLER_A_STEP = 60
_SMALL_ENOUGH = 8
"""Characters of arguments. An input that one step has brought below this takes no second."""


class Subject(NamedTuple):
    machine: Machine
    program: Program


@dataclass
class Explorer:
    runner: CellRunner
    subjects: Mapping[str, Subject]
    compared: Sequence[str]
    names: Names
    setup: str
    budget: float
    """Seconds for one cell's inputs."""
    matters: Callable[[Trial], bool]
    place: Place = ("search",)
    missing_keys: bool = False
    lines_run: dict[str, set[tuple[str, int]]] = field(default_factory=dict)
    _stand_ins: dict[str, str] = field(default_factory=dict)
    """Of those who agreed on every input, one runs for all while inputs are shrunk."""

    def trial(self, function: Function, arguments: Arguments) -> Trial:
        return Trial(function, arguments, expression(function, arguments, self.names))

    def differs(self, trial: Trial) -> bool:
        return len(trial.groups(self.compared)) > 1 and self.matters(trial)

    async def explore(self, each: Sequence[Sequence[Trial]], trace: Sequence[str]) -> list[Trial]:
        """The functions take turns, so that a slow one cannot use up the time of the rest."""
        trials = [one for row in zip_longest(*each) for one in row if one]
        await self._run("explore", trials, list(self.subjects), trace)
        alike_so_far: dict[object, str] = {}
        for name in self.subjects:
            behaviour = tuple(one.outcomes.get(name) for one in trials)
            self._stand_ins[name] = alike_so_far.setdefault(behaviour, name)
        # One in whom nothing runs must not keep the others from being compared.
        heard = [name for name in self.compared if any(name in one.outcomes for one in trials)]
        self.compared = heard if len(heard) > 1 else self.compared
        return trials

    async def try_caches(
        self, each: Sequence[Sequence[Trial]], valid: Callable[[Trial], bool]
    ) -> list[Trial]:
        """In new processes, where nothing is cached yet."""

        def agreed(one: Trial) -> bool:
            kinds = [kind for kind, _ in one.groups(self.compared)]
            return kinds == ["returns"] and one.shown_by(self.compared)

        trials = []
        for own in each:
            small = sorted(filter(agreed, own), key=lambda one: size(one.text))
            trials += cache_trials([*islice(filter(valid, small), _MOST_PROBED)], self.names)
        await self._run("caches", trials, list(self.subjects), ())
        return trials

    async def shrink(self, differing: Sequence[Trial]) -> list[Trial]:
        """The smallest input that was found for each kind of difference."""
        smallest: dict[object, Trial] = {}
        tried = {one.text for one in differing}

        def keep(trials: Sequence[Trial], only_known: bool) -> list[Trial]:
            better = {}
            for one in sorted(filter(self.differs, trials), key=lambda one: size(one.text)):
                key = one.function.key, one.groups(self.compared)
                known = smallest.get(key)
                if size(one.text) < size(known.text) if known else not only_known:
                    smallest[key] = better[key] = one
            return list(better.values())[:_MOST_SHRUNK]

        moving = keep(differing, only_known=False)
        for step in range(_SHRINKING_STEPS):
            large = (one for one in moving if not step or _length(one) > _SMALL_ENOUGH)
            near = (
                self.trial(one.function, arguments)
                for one in large
                for arguments in simpler(one.function, one.arguments, _SIMPLER_A_STEP)
            )
            if not (fresh := {one.text: one for one in near if one.text not in tried}):
                break
            tried |= fresh.keys()
            stand_ins = list(dict.fromkeys(self._stand_ins.values()))
            await self._run(f"shrink-{step}", list(fresh.values()), stand_ins, ())
            for one in fresh.values():
                known = one.outcomes
                one.outcomes = {a: known[b] for a, b in self._stand_ins.items() if b in known}
            moving = keep(list(fresh.values()), only_known=True)
        return list(smallest.values())

    async def _run(
        self, step: str, trials: Sequence[Trial], on: Sequence[str], trace: Sequence[str]
    ) -> None:
        inputs = [one.text for one in trials]
        check = call_criterion(
            step,
            None,
            inputs,
            prelude=self.setup + self.names.setup(inputs, guarded=True),
            trace=trace,
            seconds=SECONDS_A_CALL / 2,
            budget=self.budget,
            missing_keys=self.missing_keys,
        ).check
        assert check is not None
        observing = check.observing

        async def run(name: str) -> None:
            assert observing is not None
            job = observing_job(*self.subjects[name], observing, Look(texts=True))
            outcome = await self.runner.run((*self.place, step, name), job)
            for trial, text in zip(trials, outcomes_of(outcome), strict=False):
                if text and self.names.not_imported(text):
                    trial.unimported.add(name)
                elif text:
                    trial.outcomes[name] = text
            lines = (line for one in sightings(outcome) for line in one.lines)
            self.lines_run.setdefault(name, set()).update(lines)

        if inputs:
            await together(map(run, on))


def _length(trial: Trial) -> int:
    return sum(map(len, trial.arguments.values()))
