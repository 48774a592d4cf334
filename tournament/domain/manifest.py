"""What was asked of whom, and what it cost. Every result carries one."""

import math
from collections.abc import Iterable
from typing import Literal, Protocol

from gate.frozen import Frozen
from tournament.domain.calls import Call, Member, Reply


class _Roster(Protocol):
    @property
    def members(self) -> tuple[Member, ...]: ...
    @property
    def catalog_date(self) -> str | None: ...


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
    def of(cls, receipts: Iterable[Receipt], roster: _Roster | None) -> "Manifest":
        receipts = tuple(receipts)
        made = [receipt for receipt in receipts if not receipt.cached]
        unpriced = tuple(sorted({receipt.model for receipt in made if receipt.cost is None}))
        known_cost = math.fsum(receipt.cost or 0 for receipt in made)
        return cls(
            members=tuple(dict.fromkeys(m.id for m in roster.members)) if roster else (),
            families=tuple(sorted({r.family for r in receipts if r.error is None})),
            receipts=receipts,
            calls=len(made),
            failures=sum(receipt.error is not None for receipt in made),
            cache_hits=len(receipts) - len(made),
            input_tokens=sum(receipt.input_tokens or 0 for receipt in made),
            output_tokens=sum(receipt.output_tokens or 0 for receipt in made),
            cost=None if unpriced else known_cost,
            known_cost=known_cost,
            unpriced=unpriced,
            catalog_date=roster.catalog_date if roster else None,
        )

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
