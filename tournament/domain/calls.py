"""A call to a model, and its reply. Records store these, so they only gain fields."""

from typing import Any, Protocol

from forge.prompting import Prompt
from gate.frozen import Frozen


class Member(Frozen):
    id: str
    """`provider/model`, or `host`."""
    family: str
    """Whose model it is, whoever hosts it."""
    tier: str | None = None


class Call(Frozen):
    place: str
    """Where in the run the call stands, such as `elector/3`."""
    attempt: int = 0
    """0, or 1 for the repair of a malformed reply."""
    phase: str
    role: str
    member: Member
    prompt: str
    prompt_version: str
    answer_schema: dict[str, Any] | None = None
    """The JSON Schema of the object wanted, or None for prose."""
    stream: bool = False
    """Whether the network's listener should hear the text as it arrives."""

    @classmethod
    def of(cls, place: str, phase: str, role: str, member: Member, prompt: Prompt) -> "Call":
        wording: dict[str, Any] = {"prompt": prompt.text, "prompt_version": prompt.version}
        return cls(place=place, phase=phase, role=role, member=member, **wording)


class Reply(Frozen):
    """Either `text`, with no reasoning in it, or `error`, which holds the provider's own words."""

    text: str | None = None
    error: str | None = None
    latency: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    """In US dollars; None when unknown."""
    partial: str | None = None
    """With `error`: the text that had arrived. It is never an answer."""
    tries: int = 1
    """How many requests the call took."""


class Caller(Protocol):
    """The network, the host, the journal and the budget are all callers, one wrapping another."""

    async def __call__(self, call: Call) -> Reply:
        """A model's failure is a reply. Only `BudgetError` and `WaitingForAnswers` are raised."""
