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
from tournament.votes.sessions.input_files import MAX_TEXT, Motion
from tournament.votes.sessions.model_calls import Chamber
from tournament.votes.sessions.settings import Opening
from tournament.votes.sessions.validation_queue import Validator
from tournament.votes.sessions.vote_log import Book, poll_scope
from tournament.votes.validation.model_reader import fence

T = TypeVar("T")

# Every voter reads every speech of the round before.
MAX_SPEECH = 1200


def chunks(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


@dataclass(frozen=True)
class Poll:
    motion: Motion
    opening: Opening
    chamber: Chamber
    book: Book
    validator: Validator

    async def hold(self) -> None:
        """Returns once every ballot is captured and queued. Validation goes on behind it."""
        motion, book = self.motion, self.book
        debate = {} if motion.id in book.polled else await self._debate()
        errors: dict[int, str] = {}

        async def cast(seat: int) -> None:
            name = self._ballot_id(seat)
            if name in book.votes or name in book.pending:
                return
            place = ("vote", name)
            prompt = self._prompt("voter", seat, debate)
            reply = await self.chamber.hear(poll_scope(motion.id), seat, place, prompt)
            if reply.text is None:
                errors[seat] = f"{self.chamber.member('elector', seat).id}: {reply.error}"
            else:
                text = reply.text[:MAX_TEXT]
                book.cast(Ballot(name, motion.motion, text, parse(text), motion.id, _voter(seat)))

        async def collect(seats: Sequence[int]) -> None:
            await wave(map(cast, seats))
            ids = map(self._ballot_id, seats)
            if ballots := [book.pending[name] for name in ids if name in book.pending]:
                await self.validator.submit(ballots)

        await self._each(chunks(self._seats, self.opening.batch), collect)
        if not book.captured[motion.id]:
            lines = [f"No voter answered on {motion.id}:", *dict.fromkeys(errors.values())]
            book.halt(reason := "\n  ".join(lines))
            raise ProviderError(reason)
        book.close_poll(motion, [self._absent(seat, errors[seat]) for seat in sorted(errors)])

    @property
    def _seats(self) -> range:
        return range(self.opening.agenda.voters or 0)

    def _ballot_id(self, seat: int) -> str:
        return f"{self.motion.id}/{_voter(seat)}"

    def _prompt(self, name: str, seat: int, speeches: Mapping[str, str]) -> Prompt:
        return render(
            "tournament.votes",
            name,
            voter=_voter(seat),
            motion=self.motion.motion,
            speeches=speeches,
            tag=fence([self.motion.motion, *speeches.values()]),
        )

    async def _debate(self) -> Mapping[str, str]:
        """The last round's speeches."""
        rounds: list[Mapping[str, str]] = []
        heard: Mapping[str, str] = {}
        for number in range(1, self.opening.agenda.rounds + 1):
            rounds.append(await self._round(number, heard))
            heard = rounds[-1] or heard
        if heard:
            self.book.note_debate(self.motion, rounds)
        return heard

    async def _round(self, number: int, before: Mapping[str, str]) -> dict[str, str]:
        said: dict[int, str] = {}

        async def speak(seat: int) -> None:
            place = ("debate", str(number), self._ballot_id(seat))
            prompt = self._prompt("speech", seat, before)
            reply = await self.chamber.hear(poll_scope(self.motion.id), seat, place, prompt)
            if reply.text is not None:
                said[seat] = reply.text[:MAX_SPEECH]

        await self._each(iter(self._seats), speak)
        return {_voter(seat): said[seat] for seat in sorted(said)}

    async def _each(self, items: Iterator[T], work: Callable[[T], Awaitable[None]]) -> None:
        """A few at a time, so that a full queue holds the voters back."""
        requests: list[Path] = []

        async def worker() -> None:
            for item in items:
                try:
                    await work(item)
                except WaitingForAnswers as waiting:
                    requests.extend(waiting.requests)

        await wave(worker() for _ in range(self.opening.procedure.voting_concurrency))
        if requests:
            raise WaitingForAnswers(requests)

    def _absent(self, seat: int, error: str) -> Vote:
        return Vote(
            id=self._ballot_id(seat),
            motion_id=self.motion.id,
            voter=_voter(seat),
            optimistic="ABSTAIN",
            final="ABSTAIN",
            ruling="RETORT",
            statement=f"The voter cast no ballot. {error}",
            validated=False,
            flags=("no_ballot",),
        )


def _voter(seat: int) -> str:
    return f"voter-{seat + 1}"
