"""What an evaluation found, in one small file that needs no prompt, model or sandbox to be read.

Recordings are shipped, so these types only gain fields.
"""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Literal, get_args

from gate import Scorecard, judge
from gate.frozen import Frozen
from gate.ruling import Mode
from gate.scorecard import Policy
from sandbox.jobs import Program
from tournament.common.journal import key_of, write_whole
from tournament.common.user_files import read_json, validate
from tournament.errors import InputError, RecordError

Arm = Literal["one", "majority", "synthesis", "elite", "strict", "classic", "independent"]
Method = Literal["one", "majority", "synthesis", "elite", "tournament", "independent"]
ARMS: tuple[Arm, ...] = get_args(Arm)
METHODS: tuple[Method, ...] = get_args(Method)
POLICIES: tuple[Policy, ...] = get_args(Policy)

FORMAT = 1
RESULTS = "results.json"
SHIPPED = Path(__file__).parent / "recordings"


def method_of(arm: str) -> Method:
    """One tournament serves both policies."""
    return next((method for method in METHODS if method == arm), "tournament")


class Pick(Frozen):
    mode: Mode
    shortlist: tuple[str, ...] = ()
    """Under SINGLE, the winner is the first."""


def pick_under(policy: Policy, card: Scorecard) -> Pick:
    ruling = judge(
        card.model_copy(update={"gate": card.gate.model_copy(update={"policy": policy})})
    )
    return Pick(mode=ruling.mode, shortlist=tuple(ruling.shortlist))


class Choice(Frozen):
    """The one solution that a tournament would have its user take."""

    name: str
    by: Literal["winner", "preference"]


class Answer(Frozen):
    """What one method made of one question. Nothing in it comes from the oracle."""

    picks: dict[Arm, Pick] = {}
    """Empty if a paid call was interrupted, since no such call is made twice."""
    solutions: dict[str, Program] = {}
    reason: str = ""
    scorecard: Scorecard | None = None
    calls: int = 0
    cost: float | None = None
    waves: int | None = None
    """How often a tournament gave its host new requests."""
    written: int = 0
    """A tournament's candidates and challengers, kept or not; or the independent answers asked."""
    choice: Choice | None = None
    first_choice: Choice | None = None
    """After the first round alone."""


class OracleResult(Frozen):
    """The oracle's word on one solution."""

    passed: bool
    detail: str = ""


class Attempt(Answer):
    task: str
    method: Method
    answerable: bool
    findings: dict[str, OracleResult] = {}
    timed: bool = False
    """The task is a speed task."""

    @property
    def right(self) -> set[str]:
        """The solutions that could be named winner without error."""
        return {name for name, finding in self.findings.items() if finding.passed}

    @property
    def graded(self) -> dict[Arm, Pick]:
        """The oracle itself picks among independent answers, so they get no grade."""
        return {} if self.method == "independent" else self.picks


class Timing(Frozen):
    """One sitting of the oracle's clock on one task. Solutions go by a digest of their code."""

    key: str
    """Of who was to be timed, and on what."""
    heats: dict[str, list[float]] = {}
    """Seconds of the right independent answers, by which the fastest is chosen."""
    seconds: dict[str, list[float]] = {}
    """Of each finalist, turn by turn. In one turn all have the same input."""
    failed: dict[str, str] = {}
    """Why one that the oracle had passed did not finish a timed call."""


class Recording(Frozen):
    format: int = FORMAT
    note: str = ""
    council: tuple[str, ...]
    electors: int
    candidates: int
    voters: int
    rounds: int = 1
    prices_sha256: str | None = None
    spent: float | None = None
    """By a paid run, with each interrupted call at its bound."""
    attempts: tuple[Attempt, ...]
    pending: tuple[tuple[str, Method], ...] = ()
    timings: dict[str, Timing] = {}
    """By task."""

    def only(self, tasks: Collection[str], methods: Collection[Method]) -> "Recording":
        """An empty choice keeps all."""

        def wanted(task: str, method: Method) -> bool:
            return (not tasks or task in tasks) and (not methods or method in methods)

        attempts = tuple(one for one in self.attempts if wanted(one.task, one.method))
        pending = tuple(pair for pair in self.pending if wanted(*pair))
        timings = {task: one for task, one in self.timings.items() if not tasks or task in tasks}
        kept = {"attempts": attempts, "pending": pending, "timings": timings}
        return self.model_copy(update=kept)

    def save(self, path: Path) -> None:
        body = self.model_dump(mode="json", exclude_defaults=True) | {"format": FORMAT}
        text = json.dumps({"digest": key_of(body), **body}, separators=(",", ":"))
        try:
            write_whole(path, text.encode() + b"\n")
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}. Name another.") from None


def load(path: Path) -> Recording:
    """From a recording's file, or from the folder of a run."""
    file = path / RESULTS if path.is_dir() else path
    body = read_json(file) if file.exists() or file == path else None
    if not isinstance(body, dict) or not isinstance(body.get("format"), int):
        raise InputError(f"{path} is no evaluation. Name a folder or a file that `eval` wrote.")
    if body["format"] > FORMAT:
        raise InputError(f"{file} was written by a later release. Upgrade tournament.")
    if body.pop("digest", None) != key_of(body):
        raise RecordError(
            f"{file} does not match its hash: it was changed. Restore it from a copy."
        )
    return validate(Recording, body, file)


def load_all(paths: Collection[Path]) -> dict[str, Recording]:
    """By name. With no paths, those that the package ships."""
    if paths:
        return {str(path): load(path) for path in paths}
    # By length first, so that run-10 comes after run-9.
    shipped = sorted(SHIPPED.glob("*.json"), key=lambda path: (len(path.name), path.name))
    return {path.stem: load(path) for path in shipped}
