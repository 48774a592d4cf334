"""Runs generated inputs on everyone, and shrinks those on which they differ.

A cell costs far more than a call, so each step of shrinking tries many simpler inputs at once.
What is found here is only a lead: an observing criterion then has to show it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from forge.criteria import Machine
from forge.differences.looks import Look, Unshared, outcomes_of, sightings
from forge.observing.attributes import unshared_among
from forge.observing.criteria import call_criterion
from forge.observing.jobs import observing_job
from forge.seams import CellRunner, Place, together
from forge.search.caches import after, after_earlier, cache_trials
from forge.search.calls import Names, expression
from forge.search.drawing import simpler
from forge.search.large import PROBES, with_large_integers, within_limits
from forge.search.plan import RECEIVER, Arguments, Function
from forge.search.subclasses import subclass_trials
from forge.search.trials import Trial
from forge.search.turns import in_turns
from forge.search.varying import size
from sandbox.jobs import Outcome, Program

SECONDS_A_CALL = 2
_SECONDS_IF_LARGE = 0.5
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
    strict: bool = False
    """Old behaviour is to be kept, so a defaultdict and an exception's data count."""
    old: str | None = None
    """The code that was there before."""
    lines_run: dict[str, set[tuple[str, int]]] = field(default_factory=dict)
    unshared: Unshared = ()

    def trial(self, function: Function, arguments: Arguments) -> Trial:
        return Trial(function, arguments, expression(function, arguments, self.names))

    def differs(self, trial: Trial) -> bool:
        return len(trial.groups(self.compared)) > 1 and self.matters(trial)

    async def explore(self, each: Sequence[Sequence[Trial]], trace: Sequence[str]) -> list[Trial]:
        """The functions take turns, so that a slow one cannot use up the time of the rest."""
        trials = list(in_turns(each))
        runs = await self._run("explore", trials, list(self.subjects), trace)
        # An added attribute, such as a cache, would make every call on its object differ.
        self.unshared = unshared_among({a: [runs[a]] for a in self.compared if a in runs}, self.old)
        if self.unshared:
            for one in trials:
                one.outcomes.clear()
            await self._run("explore-again", trials, list(self.subjects), ())
        # One in whom nothing runs must not keep the others from being compared.
        heard = [name for name in self.compared if any(name in one.outcomes for one in trials)]
        self.compared = heard if len(heard) > 1 else self.compared
        return trials

    async def try_large(
        self, each: Sequence[tuple[Function, Sequence[Arguments]]]
    ) -> tuple[list[Trial], list[str]]:
        """Inputs with large integers that met no limit, and the parameters that act as sizes.

        They have cells of their own, so that a hang takes no time from the other inputs.
        """
        groups = {
            (function.name, names): [self.trial(function, one) for one in own]
            for function, drawn in each
            for names, own in with_large_integers(function, drawn).items()
        }
        probes = [own[n] for n in range(PROBES) for own in groups.values()]
        # Ordinary inputs go first, to load what is loaded late and to show in whom anything runs.
        usual = [self.trial(function, one) for function, drawn in each for one in drawn[:1]]
        if probes:
            await self._run("sizes", usual + probes, list(self.subjects), (), _SECONDS_IF_LARGE)
        heard = {name for one in usual + probes for name in one.outcomes} & {*self.compared}

        def ended(one: Trial) -> bool:
            return bool(heard) and within_limits(one, heard, self.old)

        sizes = [key for key, own in groups.items() if not all(map(ended, own[:PROBES]))]
        rows = zip(*(own[PROBES:] for key, own in groups.items() if key not in sizes), strict=True)
        trials = [one for row in rows for one in row]
        await self._run("large", trials, list(self.subjects), (), _SECONDS_IF_LARGE)
        said = [
            f"{'self' if names[0] == RECEIVER else names[0]} of {function}"
            for function, names in sizes
            if len(names) == 1
        ]
        return list(filter(ended, trials)), said

    async def try_probes(
        self, each: Sequence[Sequence[Trial]], valid: Callable[[Trial], bool]
    ) -> list[Trial]:
        """In new processes, where nothing is cached yet. They try caches and subclasses."""

        def agreed(one: Trial) -> bool:
            return len(one.groups(self.compared)) == 1 and one.shown_by(self.compared)

        trials, twice = [], []
        for own in each:
            small = sorted(filter(agreed, own), key=lambda one: size(one.text))
            returning = (one for one in small if one.groups(self.compared)[0][0] == "returns")
            plain = [*islice(filter(valid, returning), _MOST_PROBED)]
            trials += cache_trials(plain, self.names) + subclass_trials(plain, self.names)
            twice.append([after(one, one) for one in small])
        trials += in_turns(twice)
        await self._run("caches", trials, list(self.subjects), ())
        return trials

    async def try_histories(self, each: Sequence[Sequence[Trial]]) -> list[Trial]:
        """Pairs of calls, for the inputs that differed only because of an earlier one.

        There is one for a function at most, since it could fill a cache that hides the next.
        """
        firsts = [
            one
            for own in each
            for one in {
                one.groups(self.compared): one for one in reversed(own) if self.differs(one)
            }.values()
        ][:_MOST_SHRUNK]
        alone = [replace(one, outcomes={}) for one in firsts]
        await self._run("alone", alone, self.compared, (), apart=True)
        drawn = {own[0].function.key: own for own in each if own}
        pairs = [
            pair
            for one, fresh in zip(firsts, alone, strict=True)
            if len(fresh.groups(self.compared)) == 1
            for pair in after_earlier(one, fresh, drawn[one.function.key])
        ]
        await self._run("pairs", pairs, list(self.subjects), (), apart=True)
        largest_first = sorted(pairs, key=lambda one: size(one.text), reverse=True)
        return [*{one.function.key: one for one in largest_first if self.differs(one)}.values()]

    async def shrink(self, explored: Sequence[Trial]) -> list[Trial]:
        """The smallest input that was found for each kind of difference."""
        smallest: dict[object, Trial] = {}
        tried = {one.text for one in explored}
        # Of those who agreed on all of these, one runs for all.
        alike: dict[object, str] = {}
        stand_in = {
            name: alike.setdefault(tuple(one.outcomes.get(name) for one in explored), name)
            for name in self.subjects
        }

        def keep(trials: Sequence[Trial], only_known: bool) -> list[Trial]:
            better = {}
            for one in sorted(filter(self.differs, trials), key=lambda one: size(one.text)):
                key = one.function.key, one.groups(self.compared)
                known = smallest.get(key)
                if size(one.text) < size(known.text) if known else not only_known:
                    smallest[key] = better[key] = one
            return list(better.values())[:_MOST_SHRUNK]

        moving = keep(explored, only_known=False)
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
            await self._run(f"shrink-{step}", list(fresh.values()), list(alike.values()), ())
            for one in fresh.values():
                known = one.outcomes
                one.outcomes = {a: known[b] for a, b in stand_in.items() if b in known}
            moving = keep(list(fresh.values()), only_known=True)
        return list(smallest.values())

    async def _run(
        self,
        step: str,
        trials: Sequence[Trial],
        on: Sequence[str],
        trace: Sequence[str],
        seconds: float = SECONDS_A_CALL / 2,
        apart: bool = False,
    ) -> dict[str, Outcome]:
        """Gives the trials their outcomes. With `apart`, each has a process of its own."""
        inputs = [one.text for one in trials]
        check = call_criterion(
            step,
            None,
            inputs,
            prelude=self.setup + self.names.setup(inputs, guarded=True),
            trace=trace,
            seconds=seconds,
            budget=self.budget,
            missing_keys=self.strict,
            error_data=self.strict,
        ).check
        assert check is not None
        observing = check.observing

        look = Look(apart=len(inputs) * apart, texts=True, unshared=self.unshared)

        async def run(name: str) -> Outcome:
            assert observing is not None
            job = observing_job(*self.subjects[name], observing, look)
            outcome = await self.runner.run((*self.place, step, name), job)
            for trial, text in zip(trials, outcomes_of(outcome), strict=False):
                if text and self.names.not_imported(text):
                    trial.unimported.add(name)
                elif text:
                    trial.outcomes[name] = text
            lines = (line for one in sightings(outcome) for line in one.lines)
            self.lines_run.setdefault(name, set()).update(lines)
            return outcome

        return dict(zip(on, await together(map(run, on)), strict=True)) if inputs else {}


def _length(trial: Trial) -> int:
    return sum(map(len, trial.arguments.values()))
