"""Putting one motion to the council: its debate, then a ballot from each voter."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from forge.prompting import Prompt, render
from tournament.common.concurrency import wave
from tournament.errors import ProviderError, WaitingForAnswers
from tournament.votes.counting.ballots import Ballot, Vote
from tournament.votes.counting.parsing import parse
from tournament.votes.sessions.input_files import MAX_TEXT, MotionText
from tournament.votes.sessions.model_calls import ModelCalls
from tournament.votes.sessions.settings import SessionStart
from tournament.votes.sessions.validation_queue import ValidationQueue
from tournament.votes.sessions.vote_log import VoteLog, poll_scope
from tournament.votes.validation.model_reader import fence

T = TypeVar("T")

# Every voter reads every speech of the round before.
MAX_SPEECH = 1200


def chunks(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


@dataclass(frozen=True)
class Poll:
    motion: MotionText
    start: SessionStart
    models: ModelCalls
    log: VoteLog
    queue: ValidationQueue

    async def run(self) -> None:
        """Returns once every ballot is captured and queued. Validation goes on behind it."""
        motion, log = self.motion, self.log
        debate = {} if motion.id in log.polled else await self._debate()
        errors: dict[int, str] = {}

        async def cast(index: int) -> None:
            name = self._ballot_id(index)
            if name in log.votes or name in log.pending:
                return
            place = ("vote", name)
            prompt = self._prompt("voter", index, debate)
            reply = await self.models.ask_voter(poll_scope(motion.id), index, place, prompt)
            if reply.text is None:
                errors[index] = f"{self.models.member('elector', index).id}: {reply.error}"
            else:
                text = reply.text[:MAX_TEXT]
                log.cast(Ballot(name, motion.motion, text, parse(text), motion.id, _voter(index)))

        async def collect(indexes: Sequence[int]) -> None:
            await wave(map(cast, indexes))
            ids = map(self._ballot_id, indexes)
            if ballots := [log.pending[name] for name in ids if name in log.pending]:
                await self.queue.submit(ballots)

        await self._each(chunks(self._indexes, self.start.batch), collect)
        if not log.captured[motion.id]:
            lines = [f"No voter answered on {motion.id}:", *dict.fromkeys(errors.values())]
            log.halt(reason := "\n  ".join(lines))
            raise ProviderError(reason)
        log.close_poll(motion, [self._absent(index, errors[index]) for index in sorted(errors)])

    @property
    def _indexes(self) -> range:
        return range(self.start.agenda.voters or 0)

    def _ballot_id(self, index: int) -> str:
        return f"{self.motion.id}/{_voter(index)}"

    def _prompt(self, name: str, index: int, speeches: Mapping[str, str]) -> Prompt:
        return render(
            "tournament.votes",
            name,
            voter=_voter(index),
            motion=self.motion.motion,
            speeches=speeches,
            tag=fence([self.motion.motion, *speeches.values()]),
        )

    async def _debate(self) -> Mapping[str, str]:
        """The last round's speeches."""
        rounds: list[Mapping[str, str]] = []
        heard: Mapping[str, str] = {}
        for number in range(1, self.start.agenda.rounds + 1):
            rounds.append(await self._round(number, heard))
            heard = rounds[-1] or heard
        if heard:
            self.log.note_debate(self.motion, rounds)
        return heard

    async def _round(self, number: int, before: Mapping[str, str]) -> dict[str, str]:
        said: dict[int, str] = {}

        async def speak(index: int) -> None:
            place = ("debate", str(number), self._ballot_id(index))
            prompt = self._prompt("speech", index, before)
            reply = await self.models.ask_voter(poll_scope(self.motion.id), index, place, prompt)
            if reply.text is not None:
                said[index] = reply.text[:MAX_SPEECH]

        await self._each(iter(self._indexes), speak)
        return {_voter(index): said[index] for index in sorted(said)}

    async def _each(self, items: Iterator[T], work: Callable[[T], Awaitable[None]]) -> None:
        """A few at a time, so that a full queue holds the voters back."""
        requests: list[Path] = []

        async def worker() -> None:
            for item in items:
                try:
                    await work(item)
                except WaitingForAnswers as waiting:
                    requests.extend(waiting.requests)

        await wave(worker() for _ in range(self.start.procedure.voting_concurrency))
        if requests:
            raise WaitingForAnswers(requests)

    def _absent(self, index: int, error: str) -> Vote:
        return Vote(
            id=self._ballot_id(index),
            motion_id=self.motion.id,
            voter=_voter(index),
            optimistic="ABSTAIN",
            final="ABSTAIN",
            ruling="RETORT",
            statement=f"The voter cast no ballot. {error}",
            validated=False,
            flags=("no_ballot",),
        )


def _voter(index: int) -> str:
    return f"voter-{index + 1}"
