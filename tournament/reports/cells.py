"""How a cell reads, in every format. Only an executed one gets a bare word or number."""

from dataclasses import dataclass
from typing import Literal

from forge.measures import Reading, show
from gate import Cell
from gate.table import Span
from sandbox.jobs import Measure

Kind = Literal["pass", "fail", "measured", "estimated", "simulated", "unknown"]

_PROVENANCE = {
    "estimated": "Estimated, not executed",
    "simulated": "Simulated, which counts as an estimate",
    "unknown": "No result, which never counts against a candidate",
}


@dataclass(frozen=True)
class ShownCell:
    kind: Kind
    text: str
    evidence: str
    score: float
    low: float
    high: float
    """The span that the gate gives the score."""

    @property
    def executed(self) -> bool:
        return self.kind not in _PROVENANCE

    @property
    def provenance(self) -> str:
        return _PROVENANCE.get(self.kind, "Executed in the sandbox")


def shown_cell(cell: Cell | None, reading: Reading | None, measure: Measure | None) -> ShownCell:
    span = Span.of(cell)
    evidence = cell.evidence if cell else "Nothing was run or estimated."
    numbers = float(span.score), float(span.low), float(span.high)
    if span.unknown:
        return ShownCell("unknown", "unknown", evidence, *numbers)
    if span.status == "ESTIMATED":
        return ShownCell("estimated", f"est. {numbers[0]:.2f}", evidence, *numbers)
    kind: Kind = "pass" if span.score else "fail"
    text: str = kind
    if reading and measure:
        text = show(reading.value, measure) + ("" if span.score else ", fail")
        kind = "measured" if span.score else "fail"
    if span.status == "SIMULATED":
        return ShownCell("simulated", f"sim. {text}", evidence, *numbers)
    return ShownCell(kind, text, evidence, *numbers)


def percent(share: float) -> str:
    """Rounding never turns "nearly all" into "all", or "some" into "none"."""
    text = f"{share:.0%}"
    if 0 < share < 1:
        return {"0%": "<1%", "100%": ">99%"}.get(text, text)
    return text
