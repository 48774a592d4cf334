"""What a decision returns. `--json` prints it, and a record stores it, so it only gains fields."""

from pathlib import Path

from forge.criteria import Goal, Kind
from forge.differences.types import Difference
from forge.measures import Reading
from gate import Cell as Cell
from gate import Ruling as Ruling
from gate import Scorecard as Scorecard
from gate.frozen import Frozen, omitted
from sandbox.jobs import Measure
from tournament.domain.constitution import Motion
from tournament.domain.decision import Origin
from tournament.domain.manifest import Manifest
from tournament.domain.rounds import Brief, Round


class CriterionReport(Frozen):
    id: str
    claim: str
    kind: Kind
    required: bool
    weight: float
    measure: Measure | None = None
    goal: Goal | None = None
    good_enough: float | None = None
    simulated: bool = False
    ruling: bool = False
    """It holds the candidates to a ruling on a difference."""
    observes: bool = False
    """It only looks for differences, and scores nobody."""
    improves: str | None = omitted(None)
    """It is met by beating the base on this measure."""


class CheckReport(Frozen):
    admitted: bool
    reason: str
    weak: bool = False
    mutants: int = 0
    killed: int = 0
    survivors: tuple[str, ...] = ()
    suspect: bool = False
    """Every candidate failed it."""
    missed: tuple[str, ...] = ()
    """The survivors that were shown to give wrong results where the claim applies."""


class CandidateReport(Frozen):
    id: str
    origin: Origin = "user"
    approach: str | None
    summary: str
    simulated: bool
    untried: str | None
    invalid: str | None
    """Why it does not load."""
    round: int = 1
    brief: Brief | None = None
    parent: str | None = None
    textbook: bool = False
    lines: int | None = None
    """Its lines of code, or those that its patch adds. None if it has no code of its own."""


class Work(Frozen):
    sandbox: str | None
    cells_run: int
    cells_reused: int
    """From the cache of earlier runs."""


class Verdict(Ruling):
    question: str
    constitution_sha256: str
    amendment_sha256: str | None
    criteria: list[CriterionReport]
    checks: dict[str, CheckReport]
    candidates: list[CandidateReport]
    measures: dict[str, dict[str, Reading]]
    """By criterion, then candidate."""
    excluded: list[Motion]
    """Drafted criteria that lacked the supermajority."""
    lost_electors: list[int]
    losses: list[str]
    """Each model reply that could not be used, and why."""
    notes: list[str]
    context: dict[str, str]
    """For each of the user's files, how much was sent to models, or why none."""
    manifest: Manifest
    work: Work
    confirmation: list[str] = []
    """What was confirmed before the verdict was given, and how often."""
    differences: list[Difference] = []
    rounds: list[Round] = []
    """Empty unless challengers were asked for. Then it begins with the first, blind round."""
    preferred: str | None = None
    """The one to take, where several on the shortlist are fine. It has not beaten them."""
    preference: str = ""
    """That advice as a sentence, with its reason."""
    record: Path | None = None


class Replay(Verdict):
    """A verdict recomputed from a record whose every hash held."""

    rerun: bool = False
    drift: list[str] = []
    """After a rerun: each way in which the new results differ from the recorded ones."""
    reproduced: bool = True
    """False if a rerun changed a pass or fail, an admission or the verdict."""
