"""What `ask` returns. All of it is the opinion of models: none of it is evidence for the gate."""

from typing import Literal

from pydantic import JsonValue

from gate.frozen import Frozen
from tournament.domain.manifest import Manifest

Mode = Literal["synthesize", "raw", "debate", "adversarial", "vote", "elite"]


class MemberAnswer(Frozen):
    """Either `text` or `error`."""

    id: str
    """`A1`, `A2`, ...: all that other models are told of the author."""
    model: str
    family: str
    text: str | None = None
    data: JsonValue = None
    """The validated object, under a schema or in a vote."""
    error: str | None = None
    partial: str | None = None
    """With `error`: what the model had written. It is never an answer."""


class Round(Frozen):
    phase: str
    answers: tuple[MemberAnswer, ...]


class Position(Frozen):
    label: str
    summary: str
    evidence_answer_ids: tuple[str, ...]
    models: tuple[str, ...]
    families: tuple[str, ...]


class Conflict(Frozen):
    topic: str
    positions: tuple[str, ...]


class Vote(Frozen):
    answer_id: str
    model: str
    position: str | None
    """None for an answer that takes no side."""


class CouncilVerdict(Frozen):
    kind: Literal["opinion"] = "opinion"
    leader: str | None
    """The label of the largest position; None in a tie."""
    consensus_score: float
    """The largest position's share of the answers that take one."""
    consensus_label: Literal["unanimous", "majority", "plurality", "tie"]
    positions: tuple[Position, ...]
    """The largest first."""
    conflicts: tuple[Conflict, ...]
    votes: tuple[Vote, ...]
    minority_reports: tuple[Position, ...]
    clustered_by: str | None
    """The model that grouped the answers; None in a vote, which needs no grouping."""


class Readiness(Frozen):
    """An elite run may complete and still give nothing to act on."""

    completed: bool
    state: Literal["ready", "not_ready", "indeterminate"]
    reason: str


class CouncilResult(Frozen):
    kind: Literal["opinion"] = "opinion"
    question: str
    mode: Mode
    answers: tuple[MemberAnswer, ...]
    """Each member's last word, in the council's order."""
    rounds: tuple[Round, ...]
    """The whole exchange, in modes that have more than one round."""
    synthesis: str | None
    """In adversarial mode, the judge's ruling."""
    synthesizer: str | None
    verdict: CouncilVerdict | None
    readiness: Readiness | None
    notes: tuple[str, ...]
    """Why a synthesis or verdict is missing, and what else went amiss without ending the run."""
    degraded: bool
    """A member, the synthesis or the clustering failed."""
    error: str | None
    """Why the run did not reach its end. Whatever it had gathered is still here."""
    manifest: Manifest


class StreamEvent(Frozen):
    """`delta`: more text. `restart`: that speaker's text so far is void. `end`: that speaker has
    finished, maybe with `error`. `done`: the last event, with `result`."""

    type: Literal["delta", "restart", "end", "done"]
    phase: str | None = None
    model: str | None = None
    text: str | None = None
    error: str | None = None
    result: CouncilResult | None = None
