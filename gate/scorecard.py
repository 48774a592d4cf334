"""What the gate is given."""

import difflib
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, model_validator

from gate.frozen import Frozen, omitted

MAX_CRITERIA = 200
"""Of those that are weighed. A run adds any number of others: observations and rulings."""
MAX_CANDIDATES = 200

Status = Literal["EXECUTED", "ESTIMATED", "SIMULATED", "ERROR"]
Policy = Literal["strict", "classic"]
Measure = Literal["time", "memory", "value"]
Id = Annotated[str, Field(min_length=1, max_length=200)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]
Share = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False, strict=True)]
Slack = Annotated[float, Field(ge=1, allow_inf_nan=False, strict=True)]


class Thresholds(Frozen):
    policy: Policy = "strict"
    eps: Share = 0.04
    weight_slack: Slack = 1
    tau_g: Share = 0.6
    tau_n: Weight = 3


class Column(Frozen):
    """A criterion, as far as the gate knows it."""

    id: Id
    claim: str = ""
    weight: Weight = 1
    required: StrictBool = False
    measure: Measure | None = None
    called: str | None = omitted(None)
    """What a sentence on failures calls it, in place of its id. Several may share that."""

    @property
    def deciding(self) -> bool:
        return self.required or self.weight > 0


class Cell(Frozen):
    status: Status
    score: Share | None = None
    low: Share | None = None
    high: Share | None = None
    evidence: str = ""
    value: Weight | None = omitted(None)
    """A measure's reading. It decides nothing, and gives the factor in a verdict's words."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.score is None:
            if self.status != "ERROR":
                raise ValueError(f"a cell that is {self.status} needs a 'score' from 0 to 1.")
        elif (self.low or 0) > self.score or (self.high is not None and self.high < self.score):
            raise ValueError("the score lies outside low..high. Make low <= score <= high.")
        return self


class Row(Frozen):
    """A candidate, as far as the gate knows it."""

    id: Id
    approach: str | None = None
    digest: str | None = None
    """Equal digests mean equal bytes, and so one approach."""
    probes: tuple[StrictBool, ...] = ()
    scores: dict[str, Cell] = {}
    reference: StrictBool = omitted(False)
    """It can beat and be beaten, but is never the winner, a twin or on the shortlist."""
    differs_from: tuple[str, ...] = omitted(())
    """Those from which it behaves differently, with no ruling on which is right."""
    lead_in_doubt: tuple[str, ...] = omitted(())
    """Those over which its lead may come from a change of behaviour that nobody has allowed."""


class Scorecard(Frozen):
    criteria: tuple[Column, ...]
    candidates: tuple[Row, ...] = Field(max_length=MAX_CANDIDATES)
    gate: Thresholds = Thresholds()
    families: tuple[str, ...] = ()
    """The model families that answered."""
    electors: tuple[tuple[StrictBool, ...], ...] = ()
    """For each elector, whether it supported each criterion that anyone drafted."""
    ties_by_id: StrictBool = omitted(False)
    """For records of format 1, in which the first id led a tie even where that changed the mode."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        refuse_too_many(sum(bool(one.weight) and not one.required for one in self.criteria))
        refuse_repeats("criteria", (column.id for column in self.criteria))
        known = dict.fromkeys(column.id for column in self.criteria)
        refuse_repeats("candidates", (row.id for row in self.candidates))
        ids = {row.id for row in self.candidates}
        for row in self.candidates:
            refuse_strangers(f"candidates[{row.id}].scores", row.scores, known)
            for key in ("differs_from", "lead_in_doubt"):
                if unknown := sorted({*getattr(row, key)} - (ids - {row.id})):
                    raise ValueError(
                        f"candidates[{row.id}].{key}: {unknown[0]!r} is not another candidate. "
                        "Correct the id, or add that candidate."
                    )
        if len({len(row.probes) for row in self.candidates if row.probes}) > 1:
            raise ValueError("candidates: 'probes' differ in length. Answer the same probes.")
        if len({len(answers) for answers in self.electors}) > 1:
            raise ValueError("electors: the lists differ in length. Give one entry a criterion.")
        return self


def refuse_too_many(weighed: int) -> None:
    if weighed > MAX_CRITERIA:
        raise ValueError(
            f"criteria: {weighed} have a weight, which is over the limit of {MAX_CRITERIA}. "
            "Remove or merge some."
        )


def refuse_repeats(where: str, ids: Iterable[str]) -> None:
    for name, count in Counter(ids).items():
        if count > 1:
            raise ValueError(f"{where}: duplicate id {name!r}. Give each its own.")


def refuse_strangers(where: str, names: Iterable[str], criteria: Collection[str]) -> None:
    for name in names:
        if name not in criteria:
            close = difflib.get_close_matches(name, criteria, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else "Add it to the criteria."
            raise ValueError(f"{where}: unknown criterion {name!r}. {hint}")
