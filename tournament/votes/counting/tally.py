"""Counting, in exact fractions."""

from collections import Counter
from collections.abc import Collection
from fractions import Fraction
from typing import Self

from pydantic import computed_field, model_validator

from gate.frozen import Frozen
from tournament.votes.counting.ballots import Choice

SUPERMAJORITY = Fraction(2, 3)


def carries(ayes: int, out_of: int) -> bool:
    return out_of > 0 and Fraction(ayes, out_of) >= SUPERMAJORITY


class Tally(Frozen):
    ayes: int
    nays: int
    abstentions: int
    ballots: int

    @classmethod
    def of(cls, choices: Collection[Choice]) -> Self:
        counts = Counter(choices)
        ayes, nays, abstentions = counts["AYE"], counts["NAY"], counts["ABSTAIN"]
        return cls(ayes=ayes, nays=nays, abstentions=abstentions, ballots=len(choices))

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        if self.ayes + self.nays + self.abstentions != self.ballots:
            raise ValueError(f"{self} does not add up to {self.ballots} ballots.")
        return self

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        """Two thirds of the ayes and nays."""
        return carries(self.ayes, self.ayes + self.nays)

    @property
    def counts(self) -> dict[str, int]:
        return self.model_dump(exclude={"passed"})

    def __str__(self) -> str:
        return f"{self.ayes} for, {self.nays} against, {self.abstentions} abstaining"
