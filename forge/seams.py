"""The two things that the forge is handed: a way to run cells and a way to ask a model."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Protocol, TypeVar

from pydantic import BaseModel

from forge.prompting import Prompt
from sandbox.jobs import Job, Outcome

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

Place = tuple[str, ...]
"""Where in a run a call or a cell stands."""
Results = Mapping[Place, Sequence[Outcome]]
"""Every outcome at each place, by attempt."""
Planned = tuple[Place, Job, int]
"""A cell and its attempt."""
WARMING: Place = ("warming",)
"""The place of cells that only start workers."""


class CellRunner(Protocol):
    async def run(self, place: Place, job: Job, attempt: int = 0) -> Outcome: ...

    async def run_alone(self, cells: Sequence[tuple[Place, Job]], attempt: int) -> list[Outcome]:
        """One after another, with nothing else running."""

    def stored(self, place: Place) -> int:
        """How many outcomes the record holds there."""

    def tell(self, message: str) -> None:
        """Say how the work is going."""


async def run_patiently(runner: CellRunner, place: Place, job: Job, attempt: int = 0) -> Outcome:
    """A timeout may be the machine's load, so the cell then runs again, alone."""
    outcome = await runner.run(place, job, attempt)
    if outcome.cause == "timeout":
        (outcome,) = await runner.run_alone([(("again", *place), job)], attempt)
    return outcome


class NoAnswer(Exception):
    """A model gave no usable reply, even after a repair."""

    def __init__(self, reason: str, unreachable: bool = False) -> None:
        super().__init__(reason)
        self.unreachable = unreachable


class Ask(Protocol):
    async def __call__(
        self,
        place: Place,
        prompt: Prompt,
        shape: type[M],
        verify: Callable[[M], str | None] | None = None,
    ) -> M:
        """`verify` returns a complaint, if it has one. Raises `NoAnswer`."""


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Like `gather`, but nothing is still running when it raises."""
    return [task.result() for task in await to_the_end(work)]


async def to_the_end(work: Iterable[Awaitable[T]]) -> Sequence[asyncio.Future[T]]:
    """Each part of `work`, once all have returned or raised."""
    tasks = [asyncio.ensure_future(part) for part in work]
    await asyncio.gather(*tasks, return_exceptions=True)
    return tasks
