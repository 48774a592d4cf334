"""A record's first entry: what was asked, how, and of whom."""

from gate.frozen import Frozen
from tournament.council.providers.roster import Roster
from tournament.domain.decision import Decision
from tournament.domain.options import Options


class Start(Frozen):
    decision: Decision
    options: Options
    roster: Roster | None
