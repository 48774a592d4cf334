"""Rounds of challengers, as a record stores them and as a verdict reports them."""

from typing import Literal

from forge.measures import Reading
from gate.frozen import Frozen, omitted
from gate.ruling import Mode

Brief = Literal["improve", "mend", "rethink"]
"""Better a leader; put right one that failed; or use a method that no leader uses."""
Fate = Literal["kept", "invalid", "failed", "differs", "overfits", "untested", "no-gain"]


class ChallengerReport(Frozen):
    id: str
    brief: Brief
    parent: str | None = None
    summary: str = ""
    lines: int = 0
    fate: Fate
    """Only those that are `kept` join the field. The rest are known by this report alone."""
    reason: str = ""
    """Why it was not kept: a sentence, and on further lines what a failure showed."""
    caveat: str = omitted("")
    """What its measures leave out, such as a slow import."""
    measures: dict[str, Reading] = {}
    """By criterion, when it was last measured."""
    rival: str | None = omitted(None)
    """Whom it had to beat."""
    rival_measures: dict[str, Reading] = omitted({})
    """The rival's readings from the same turns as `measures`."""


class Round(Frozen):
    number: int
    """The first, blind round is 1."""
    mode: Mode
    best: str | None
    """At its end: the verdict's preference, or its winner, or the first of its shortlist."""
    shortlist: tuple[str, ...] = ()
    preferred: str | None = None
    lines: int | None = None
    """The size of `best`: its lines of code, or those that its patch adds."""
    measures: dict[str, Reading] = {}
    """Of `best`, by criterion. A verdict has its latest readings, taken beside later bests'."""
    gained: bool = False
    """A challenger beat a leader, or survived where nobody had."""
    challengers: tuple[ChallengerReport, ...] = ()
