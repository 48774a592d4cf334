"""How a run is made, as opposed to what it decides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from gate.frozen import Frozen, omitted
from tournament.domain.constitution import Draft, Ratification
from tournament.domain.decision import GateSettings
from tournament.errors import InputError


def package_name(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise ValueError(f"{text!r} is empty, or has characters that do not print. Name a package.")
    if text.lstrip().startswith("-"):
        raise ValueError(f"{text!r} is an option. Name a package.")
    return text


Package = Annotated[str, Field(max_length=100_000), AfterValidator(package_name)]
SandboxKind = Literal["auto", "docker", "local"]
Phase = Literal["constitution", "generate", "verify", "bracket", "verdict"]
Headcount = Annotated[int, Field(ge=1, le=100)]

DEFAULT_CANDIDATES = 6
MOST_ROUNDS = 20


class Options(Frozen):
    """Stored in the record, so that a resumed run goes on as it began."""

    electors: Headcount = 6
    candidates: Headcount | None = None
    gate: GateSettings = GateSettings()
    allow_packages: tuple[Package, ...] = ()
    apt: tuple[Package, ...] = ()
    ratify: bool = False
    sandbox: SandboxKind = "auto"
    cache: bool = True
    budget: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    search: Annotated[int, Field(ge=0, le=100_000)] | None = None
    """The inputs to generate for each function. 0 turns the search off."""
    rounds: Annotated[int, Field(ge=1, le=MOST_ROUNDS)] = omitted(1)
    """The first, blind round, and those of challengers after it."""


@dataclass(frozen=True)
class Progress:
    """Sent when a phase starts, when a call or a cell ends, and with each thing worth saying."""

    phase: Phase
    calls: int
    cells: int
    """Both count what has ended in this phase."""
    message: str | None = None


@dataclass(frozen=True)
class RuntimeSettings:
    """What belongs to this process and is not stored."""

    workers: int | None = None
    cluster: str | None = None
    progress: Callable[[Progress], None] | None = None
    consent: Callable[[Sequence[str]], bool] | None = None
    """Asked whether packages that a model named may be installed."""
    ratifier: Callable[[Draft], Ratification | None] | None = None
    """Shown the draft under `ratify`. If it returns None, the run stops to wait."""

    def __post_init__(self) -> None:
        if self.workers is not None and not 1 <= self.workers <= 256:
            raise InputError(f"options: workers: should be from 1 to 256, not {self.workers}.")
