"""What was asked of whom, and what it cost. Every result carries one."""

from typing import Any, Literal

from gate.frozen import Frozen
from tournament.domain.calls import Call, Reply


class Receipt(Frozen):
    """One call. It holds neither the prompt nor the reply."""

    place: str
    attempt: int
    phase: str
    role: str
    model: str
    family: str
    tier: str | None
    prompt_version: str
    latency: float | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    tries: int
    error: str | None
    cached: bool = False
    """The reply came from the cache: its figures are those of the call that was stored."""

    @classmethod
    def of(cls, call: Call, reply: Reply, *, cached: bool = False) -> "Receipt":
        return cls(
            **call.model_dump(include={"place", "attempt", "phase", "role", "prompt_version"}),
            **reply.model_dump(exclude={"text", "partial"}),
            model=call.member.id,
            family=call.member.family,
            tier=call.member.tier,
            cached=cached,
        )


class Manifest(Frozen):
    """The totals leave out cached replies, which cost this run nothing."""

    members: tuple[str, ...]
    families: tuple[str, ...]
    """Those that really answered."""
    receipts: tuple[Receipt, ...]
    calls: int
    failures: int
    cache_hits: int
    input_tokens: int
    output_tokens: int
    """As far as the providers reported them."""
    cost: float | None
    """In US dollars; None when any call's is unknown."""
    known_cost: float
    unpriced: tuple[str, ...]
    """The models with a call of unknown cost."""
    catalog_date: str | None
    secret_safety: Literal["verified_no_secrets", "unverified"] = "unverified"

    @classmethod
    def of(cls, receipts: Any, roster: Any) -> "Manifest":
        from tournament.council.receipts import manifest_of

        return manifest_of(receipts, roster)

    def summary(self) -> str:
        """One line for a person."""
        parts = [f"{self.calls} call{'' if self.calls == 1 else 's'}"]
        parts += [f"{self.failures} failed"] if self.failures else []
        parts += [f"{self.cache_hits} from the cache"] if self.cache_hits else []
        if self.input_tokens or self.output_tokens:
            parts.append(f"{self.input_tokens:,} tokens in, {self.output_tokens:,} out")
        if self.known_cost or not self.unpriced:
            tiny = 0 < self.known_cost < 0.0001
            parts.append("under $0.0001" if tiny else f"${self.known_cost:.4f}")
        if self.unpriced:
            parts.append(f"cost unknown for {', '.join(self.unpriced)}")
        return "; ".join(parts)
