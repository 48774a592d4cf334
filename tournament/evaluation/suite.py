"""The known-answer tasks. A council is shown a task's `question`, `files` and `packages` only."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import model_validator

from forge.context import Context
from forge.drafts import MODULE
from forge.excerpts import choose as excerpts
from gate.frozen import Frozen
from sandbox.jobs import Environment, File, Job, Limits, Program, Script
from tournament.common.user_files import did_you_mean, read_toml, validate
from tournament.errors import InputError

Subject = Literal["numerics", "concurrency", "text", "time", "storage", "parsing", "cost"]

SPEED = "speed"
"""In `--tasks`, all the speed tasks."""
# The oracle's own work shares these, and a busy machine must not make a right answer wrong.
_ROOMY = Limits(timeout=300, memory=2 * 2**30)


class World(Frozen):
    """One way to fill in the fact that a question leaves out, and what wins there."""

    fact: str
    given: str
    """Python that sets the oracle's constants."""
    solution: str


class Task(Frozen):
    id: str
    field: Subject
    question: str
    tempting: str
    oracle: str
    timeout: float = 20
    right: str | None = None
    wrong: str | None = None
    worlds: tuple[World, ...] = ()
    """Two or more, with different winners, show that the question has no winner."""
    function: str | None = None
    """Makes it a speed task, whose oracle defines `expected`, `cases` and `workload`."""
    packages: tuple[str, ...] = ()
    files: dict[str, str] = {}
    """The asker's project, which every arm sees and every solution can import."""

    @model_validator(mode="before")
    @classmethod
    def _makes_the_mistake(cls, given: dict[str, Any]) -> dict[str, Any]:
        """In place of `wrong`, a file may give as `mistake` the texts to replace in `right`."""
        given = dict(given)
        for old, new in given.pop("mistake", {}).items():
            given["wrong"] = given.get("wrong", given["right"]).replace(old, new)
        return given

    @model_validator(mode="after")
    def _shows_its_label(self) -> Self:
        if bool(self.right and self.wrong) == (len(self.worlds) > 1):
            raise ValueError("give either `right` and `wrong`, or two `worlds`.")
        return self

    @property
    def answerable(self) -> bool:
        return not self.worlds

    @property
    def environment(self) -> Environment:
        return Environment(packages=self.packages, wheels_only=bool(self.packages))

    @property
    def context(self) -> Context:
        files = {path: File.of(text) for path, text in sorted(self.files.items())}
        return Context(files=files, shown=excerpts(files, self.question))

    def job(self, program: Program, world: World | None = None) -> Job:
        if self.function:
            return self._speed_job(program, _template("speed_check"))
        source = f"{world.given}\n{self.oracle}" if world else self.oracle
        test = Script(source=File.of(source))
        return Job(program=program, test=test, limits=Limits(timeout=self.timeout))

    def timing_job(self, program: Program, turn: str) -> Job:
        """Its value is the seconds of one call, on an input that `turn` seeds."""
        job = self._speed_job(program, f"TURN = {turn!r}\n{_template('speed_timing')}")
        return job.model_copy(update={"measure": "value"})

    def _speed_job(self, program: Program, driver: str) -> Job:
        project = {path: File.of(text) for path, text in self.files.items()}
        return Job(
            program=program.model_copy(update={"files": project | program.files}),
            test=Script(source=File.of(f"{self.oracle}\nFUNCTION = {self.function!r}\n{driver}")),
            environment=self.environment,
            limits=_ROOMY,
            one_process=True,
        )


@cache
def _template(name: str) -> str:
    return (Path(__file__).parent / "templates" / f"{name}.txt").read_text(encoding="utf-8")


def program_of(source: str) -> Program:
    return Program(files={MODULE: File.of(source)}, module=MODULE)


@cache
def suite() -> dict[str, Task]:
    paths = sorted((Path(__file__).parent / "tasks").glob("*.toml"))
    return {p.stem: validate(Task, {"id": p.stem, **read_toml(p)}, p) for p in paths}


def choose_tasks(names: Sequence[str], known: Iterable[str]) -> list[str]:
    timed = [task.id for task in suite().values() if task.function]
    spelt = [one for name in names for one in (timed if name == SPEED else [name])]
    return choose("--tasks", spelt, known)


def choose(flag: str, names: Sequence[str], known: Iterable[str]) -> list[str]:
    """`names`, checked and in the order of `known`. The name `all` stands for every one."""
    known = list(known)
    for name in names:
        if name != "all" and name not in known:
            hint = did_you_mean(name, known) or f" Choose from: {', '.join(known)}."
            raise InputError(f"{flag}: there is no {name!r}.{hint}")
    return [name for name in known if name in names or "all" in names]
