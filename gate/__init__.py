"""The verdict, as a pure function of a scorecard: no I/O, clock or chance."""

from gate.bracket import Match
from gate.ruling import Ruling, judge
from gate.scorecard import Cell, Column, Row, Scorecard, Thresholds
from gate.sensitivity import Shift

__all__ = ["Cell", "Column", "Match", "Row", "Ruling", "Scorecard", "Shift", "Thresholds", "judge"]
