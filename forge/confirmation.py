"""What the runs of one test show of each candidate, and which runs would settle a doubt. Pure.

A failure may be the proxy's doing, chance, the machine's load or something that is not installed,
and a pass may be the proxy's doing or chance. docs/confirmation.md gives the rules in a table.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from forge.missing import remedy
from forge.results import KNOWN_GOOD, Repeats, Way, Wish, explain
from sandbox.jobs import Outcome

OF_A_PASS = Repeats(1, 20, 10)
OF_A_TWINS_PASS = Repeats(1, 20, 2)
OF_A_FAILURE = Repeats(2, 3, 10)
OF_A_DISPUTE = Repeats(4, 160, 30)
_BY_CHANCE = 0.002
"""A candidate is the unsteady one only if chance would give it all the failures more rarely."""
_WITNESSES = 3
# In one process the check's own data and time count against these limits too.
_SHARED_LIMITS = ("timeout", "memory", "disk", "processes", "output", "measure")
_MOST_OF_THE_TIME = 2 / 3
_SLOW_CHECK = (
    "It ran out of time, but a known-good program needs most of that time too, so the result is "
    "unknown. Raise `timeout` under [sandbox], or run again when the machine is less busy."
)
_ONLY_IN_ONE_PROCESS = (
    "It passes in one plain process and fails through the sandbox's proxy, so the result is "
    "unknown. If the candidates do not cheat, set `trusted = true` under [sandbox], or use "
    "--trusted. Otherwise have the check compare plain data."
)


@dataclass
class Judgement:
    result: Literal["pass", "fail", "unknown"]
    evidence: str = "passed"
    lacking: list[str] = field(default_factory=list)
    cause: str = ""
    """Of a failure that every run showed."""
    blames_check: bool = False
    """The test is unsteady, whatever it is run on."""


def lost(runs: Sequence[Outcome]) -> list[Outcome]:
    return [run for run in runs if run.kind in ("failed", "invalid")]


def passed(runs: Sequence[Outcome]) -> list[Outcome]:
    return [run for run in runs if run.kind == "passed"]


def beyond_chance(failures: int, total: int, clean: int) -> bool:
    """Fisher's exact test, beside a witness with `clean` runs and no failure."""
    return math.comb(total, failures) / math.comb(total + clean, failures) <= _BY_CHANCE


@dataclass
class Confirmer:
    """Judges one test. Its methods add to `wishes` whatever they would like to see run."""

    test: int
    runs: Mapping[tuple[str, Way], Sequence[Outcome]]
    samples: Mapping[str, Sequence[Outcome]]
    witnesses: Sequence[str]
    """Those who can show that the test is steady: a known-good program, or else the candidates."""
    through_proxy: bool
    missing: Callable[[str, Outcome], list[str]]
    wishes: list[Wish] = field(default_factory=list)

    def judge(self, name: str) -> Judgement:
        if self._timed_out(name):
            self._wish(name, "alone", 1)
        runs = self._counted(name, "usual")
        failures = lost(runs)
        if failures and all(lacking := [self.missing(name, run) for run in failures]):
            return Judgement("unknown", f"{remedy(lacking[0])}\n{explain(failures[0])}", lacking[0])
        if cheats := [run for run in failures if run.cheat]:
            return Judgement("fail", explain(cheats[0]))
        if failures and passed(runs):
            return self._dispute(name, "alone" if self._timed_out(name) else "usual")
        if failures:
            return self._failure(name, failures[0])
        if passed(runs):
            return self._pass(name)
        return Judgement("unknown", explain((runs or self._of(name, "usual"))[0]))

    def before_naming(self, name: str) -> list[Wish]:
        """A measure's samples are its repeats."""
        totals: dict[Way, int] = {"one-process": int(self.through_proxy)}
        if self._timed_out(name):
            totals["alone"] = OF_A_PASS.total(self._of(name, "alone"))
        elif not self.samples.get(name):
            totals["usual"] = OF_A_PASS.total(self._of(name, "usual"))
        wanted = (Wish(self.test, name, way, total) for way, total in totals.items())
        return [wish for wish in wanted if wish.total > len(self._of(name, wish.way))]

    def _failure(self, name: str, first: Outcome) -> Judgement:
        # One that timed out has run twice already: beside others, and alone.
        if first.cause != "timeout":
            self._wish(name, "usual", OF_A_FAILURE.total(self._of(name, "usual")))
        elif self._check_is_slow(first):
            return Judgement("unknown", f"{_SLOW_CHECK}\n{explain(first)}")
        if self.through_proxy:
            self._wish(name, "one-process", 1)
        if passed(plain := self._of(name, "one-process")):
            self._wish(name, "one-process", OF_A_FAILURE.total(plain))
            if not lost(self._counted(name, "one-process")):
                return Judgement("unknown", f"{_ONLY_IN_ONE_PROCESS}\n{explain(first)}")
        return Judgement("fail", explain(first), cause=first.cause)

    def _check_is_slow(self, timeout: Outcome) -> bool:
        """Whether the check, or other work on this machine, leaves a candidate too little time."""
        if KNOWN_GOOD not in self.witnesses:
            return False
        self._wish(KNOWN_GOOD, "alone", 1)
        runs = self._of(KNOWN_GOOD, "alone")
        return bool(runs) and min(run.seconds for run in runs) > _MOST_OF_THE_TIME * timeout.seconds

    def _pass(self, name: str) -> Judgement:
        plain = self._counted(name, "one-process")
        if not (failures := [run for run in lost(plain) if not self.missing(name, run)]):
            return Judgement("pass")
        self._wish(name, "one-process", OF_A_FAILURE.total(plain))
        if KNOWN_GOOD in self.witnesses:
            self._wish(KNOWN_GOOD, "one-process", 1)
            control = self._of(KNOWN_GOOD, "one-process")
            if control and not passed(control):
                return Judgement("pass")  # The check was written for two processes.
        if passed(plain):
            return self._dispute(name, "one-process")
        return Judgement("fail", f"{explain(failures[0])}\nIt fails in one plain process.")

    def _dispute(self, name: str, way: Way) -> Judgement:
        """It both passed and failed: either it is unsteady, or the test is."""
        runs = self._counted(name, way)
        failures, total = lost(runs), len(lost(runs)) + len(passed(runs))
        story = f"{explain(failures[0])}\nIt failed {len(failures)} of {total} runs"
        steady = [
            other
            for other in self.witnesses
            if other != name and not lost(self._counted(other, way))
            if other == KNOWN_GOOD or passed(self._counted(other, "usual"))
        ][:_WITNESSES]
        if not steady:
            return Judgement("unknown", f"{story}.", blames_check=True)
        clean = max(len(passed(self._counted(other, way))) for other in steady)
        story += (
            f", and {'a known-good program' if KNOWN_GOOD in steady else 'a rival'} 0 of {clean}."
        )
        if beyond_chance(len(failures), total, clean):
            return Judgement("fail", story)
        step = max(2 * len(self._of(name, way)), OF_A_PASS.most)
        most = min(step, OF_A_DISPUTE.total(self._of(name, way)))
        for each in (name, *steady):
            self._wish(each, way, min(most, OF_A_DISPUTE.total(self._of(each, way))))
        return Judgement("unknown", f"{story} That could be the check's own unsteadiness.")

    def _counted(self, name: str, way: Way) -> list[Outcome]:
        """The runs that say something of the program. A timeout does so only if it ran alone."""
        if way == "one-process":
            plain = self._of(name, way)
            return [r for r in plain if r.kind != "invalid" and r.cause not in _SHARED_LIMITS]
        crowded = [*self._of(name, "usual"), *self.samples.get(name, ())]
        return [run for run in crowded if run.cause != "timeout"] + [*self._of(name, "alone")]

    def _timed_out(self, name: str) -> bool:
        runs = [*self._of(name, "usual"), *self.samples.get(name, ())]
        return any(run.cause == "timeout" for run in runs)

    def _of(self, name: str, way: Way) -> Sequence[Outcome]:
        return self.runs.get((name, way), ())

    def _wish(self, name: str, way: Way, total: int) -> None:
        if total > len(self._of(name, way)):
            self.wishes.append(Wish(self.test, name, way, total))
