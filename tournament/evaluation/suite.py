"""The known-answer tasks. A council is shown a task's `question`, and nothing else of it."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from forge.drafts import MODULE
from gate.frozen import Frozen
from sandbox.jobs import File, Job, Limits, Program, Script
from tournament.common.user_files import did_you_mean, read_toml, validate
from tournament.errors import InputError

Subject = Literal["numerics", "concurrency", "text", "time", "storage", "parsing", "cost"]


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

    @model_validator(mode="after")
    def _shows_its_label(self) -> Self:
        if bool(self.right and self.wrong) == (len(self.worlds) > 1):
            raise ValueError("give either `right` and `wrong`, or two `worlds`.")
        return self

    @property
    def answerable(self) -> bool:
        return not self.worlds

    def job(self, program: Program, world: World | None = None) -> Job:
        source = f"{world.given}\n{self.oracle}" if world else self.oracle
        test = Script(source=File.of(source))
        return Job(program=program, test=test, limits=Limits(timeout=self.timeout))


def program_of(source: str) -> Program:
    return Program(files={MODULE: File.of(source)}, module=MODULE)


@cache
def suite() -> dict[str, Task]:
    paths = sorted((Path(__file__).parent / "tasks").glob("*.toml"))
    return {p.stem: validate(Task, {"id": p.stem, **read_toml(p)}, p) for p in paths}


def choose(flag: str, names: Sequence[str], known: Iterable[str]) -> list[str]:
    """`names`, checked and in the order of `known`. The name `all` stands for every one."""
    known = list(known)
    for name in names:
        if name != "all" and name not in known:
            hint = did_you_mean(name, known) or f" Choose from: {', '.join(known)}."
            raise InputError(f"{flag}: there is no {name!r}.{hint}")
    return [name for name in known if name in names or "all" in names]
