"""Writes jobs briefly, and runs them on a sandbox from synchronous tests."""

import asyncio
from textwrap import dedent

from sandbox import Environment, File, Job, Limits, Outcome, Program, Script

MIB = 2**20
WHEELS = Environment(packages=("numpy", "pytest"), wheels_only=True)


def files(texts: dict[str, str]) -> dict[str, File]:
    return {name: File.of(dedent(text)) for name, text in texts.items()}


def job(candidate: str | Program, check: str | None, measure=None, environment=None, **limits):
    if isinstance(candidate, str):
        candidate = Program(files=files({"solution.py": candidate}), module="solution.py")
    return Job(
        program=candidate,
        test=None if check is None else Script(source=File.of(dedent(check).lstrip("\n"))),
        measure=measure,
        environment=environment or Environment(),
        limits=Limits(**{"timeout": 60, **limits}),
    )


class Cells:
    def __init__(self, sandbox, runner: asyncio.Runner) -> None:
        self.sandbox, self.wait = sandbox, runner.run

    def run(self, *arguments, **options) -> Outcome:
        one = arguments[0] if isinstance(arguments[0], Job) else job(*arguments, **options)
        return self.wait(self.sandbox.run(one))

    def passes(self, *arguments, **options) -> Outcome:
        outcome = self.run(*arguments, **options)
        assert outcome.kind == "passed", "\n".join([outcome.detail, *outcome.calls, outcome.output])
        return outcome

    def stays_under(self, seconds: float, one: Job) -> Outcome:
        """A busy machine only ever adds time, so one run in five is proof enough."""
        for _ in range(5):
            if (outcome := self.passes(one)).value < seconds:
                break
        assert outcome.value < seconds
        return outcome

    def fails(self, cause: str, *arguments, **options) -> Outcome:
        outcome = self.run(*arguments, **options)
        assert (outcome.kind, outcome.cause) == ("failed", cause), outcome
        return outcome
