"""What `improve` was asked to do. A record stores it, so it only gains fields."""

from typing import Annotated

from pydantic import Field

from gate.frozen import Frozen
from tournament.council.providers.roster import Roster
from tournament.domain.options import MOST_ROUNDS, SandboxKind
from tournament.record.folder import Record
from tournament.record.start import Start

STAGE = "improve/"


class Improvement(Frozen):
    rounds: Annotated[int, Field(ge=1, le=MOST_ROUNDS)]
    roster: Roster
    budget: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    sandbox: SandboxKind = "auto"
    earlier_calls: int = 0
    """How many the record held before. The budget is for those after them."""


def last_improvement(record: Record) -> Improvement | None:
    names = [name for name in record.stages if name.startswith(STAGE)]
    return record.stage(names[-1], Improvement) if names else None


def revised_start(record: Record) -> Start:
    """The first entry, with the council that the record had last."""
    start, last = record.stage("start", Start), last_improvement(record)
    return start.model_copy(update={"roster": last.roster}) if last else start
