"""Who reads a session's ballots: the council's models, or the caller's own readers."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, cast, get_args

from forge.seams import NoAnswer
from tournament.common.user_files import did_you_mean
from tournament.errors import InputError
from tournament.votes.counting.ballots import Ballot, BallotReading, Choice, Dispute
from tournament.votes.sessions.limiter import Limiter
from tournament.votes.sessions.model_calls import ModelCalls
from tournament.votes.sessions.settings import ATTEMPTS, TASK_TIMEOUT, SessionSettings
from tournament.votes.sessions.vote_log import ballot_scope
from tournament.votes.validation.agreement import RULES, Rule
from tournament.votes.validation.model_reader import MAX_REASON, ModelReader
from tournament.votes.validation.panel import Panel, Reader, Witness
from tournament.votes.validation.ruling import WITNESS

Lens = Literal["text", "structure"]
"""Stands for a model of the council, reading in that way."""

USUAL_READERS: Mapping[str, Reader | Lens] = {"text": "text", "structure": "structure"}


@dataclass(frozen=True)
class ReaderSetup:
    readers: Mapping[str, Reader | Lens]
    witness: Witness | None
    consensus: str | Rule

    def __post_init__(self) -> None:
        if isinstance(self.consensus, str) and self.consensus not in RULES:
            hint = did_you_mean(self.consensus, RULES) or f" The rules are: {', '.join(RULES)}."
            raise InputError(f"consensus: there is no rule {self.consensus!r}.{hint}")
        if not isinstance(self.readers, Mapping) or not self.readers or WITNESS in self.readers:
            raise InputError("readers: give a dict of one or more, none of them named 'witness'.")
        for name, reader in self.readers.items():
            if reader not in get_args(Lens) and not hasattr(reader, "read"):
                raise InputError(
                    f"readers: {name!r} should be 'text', 'structure' or an object with read()."
                )
        if self.witness and not all(hasattr(self.witness, name) for name in ("read", "review")):
            raise InputError("witness: should be an object with read() and review().")

    @property
    def rule(self) -> Rule:
        return RULES[self.consensus] if isinstance(self.consensus, str) else self.consensus

    @property
    def rule_name(self) -> str:
        return next((name for name, rule in RULES.items() if rule is self.rule), "own")

    @property
    def own(self) -> tuple[str, ...]:
        """The parts that a record cannot bring back."""
        usual = self.readers == USUAL_READERS
        given = {
            "readers": not usual,
            "witness": self.witness,
            "consensus": self.rule_name == "own",
        }
        return tuple(name for name, value in given.items() if value)

    @property
    def needs_council(self) -> bool:
        return not self.witness or any(isinstance(one, str) for one in self.readers.values())

    def panel(
        self, first_id: str, models: ModelCalls | None, limiter: Limiter, procedure: SessionSettings
    ) -> Panel:
        """For the batch that begins with this ballot. Its models differ in family if they can."""

        def reader_for(name: str, reader: Reader | str, role: str, index: int) -> Witness:
            if not isinstance(reader, str):
                return _Supervised(cast(Witness, reader), limiter, procedure)
            assert models is not None
            scope = ballot_scope(first_id)
            place = (scope,) if name == reader else (scope, name)
            return ModelReader(reader, models.asker(scope, role, index), place)

        readers = {
            name: reader_for(name, reader, "reader", index)
            for index, (name, reader) in enumerate(self.readers.items())
        }
        witness = reader_for(WITNESS, self.witness or WITNESS, "witness", len(readers))
        return Panel(readers, witness, self.rule)


@dataclass(frozen=True)
class _Supervised:
    """A caller's own reader, under the same bound, timeout and attempts as a model."""

    reader: Witness
    limiter: Limiter
    procedure: SessionSettings

    async def read(self, ballots: Sequence[Ballot]) -> Sequence[BallotReading]:
        return await self._with_retries(lambda: self.reader.read(ballots), len(ballots))

    async def review(self, disputes: Sequence[Dispute]) -> Sequence[BallotReading]:
        return await self._with_retries(lambda: self.reader.review(disputes), len(disputes))

    async def _with_retries(
        self, work: Callable[[], Awaitable[Sequence[BallotReading]]], count: int
    ) -> Sequence[BallotReading]:
        seconds = self.procedure.task_timeout or TASK_TIMEOUT
        for _ in range(self.procedure.attempts or ATTEMPTS):
            try:
                async with self.limiter.one(), asyncio.timeout(seconds):
                    readings = list(await work())
                if len(readings) == count and all(map(_is_valid, readings)):
                    return readings
                problem = (
                    f"It should return {count} BallotReading(s), with a confidence from 0 to 1."
                )
            except TimeoutError:
                problem = f"Timed out after {seconds:g} s."
            except Exception as error:
                problem = repr(error)[:MAX_REASON]
        raise NoAnswer(problem)


def _is_valid(reading: object) -> bool:
    return (
        isinstance(reading, BallotReading)
        and reading.choice in (*get_args(Choice), None)
        and isinstance(reading.reason, str)
        and 0 <= reading.confidence <= 1
    )
