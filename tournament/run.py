"""What every phase is handed: the decision, the two seams, and someone to tell."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import TypeVar

from pydantic import BaseModel

import sandbox
from forge.prompting import Prompt
from forge.seams import Ask, NoAnswer, Place
from tournament.council.budget import Budgeted, charge
from tournament.council.calls import Call, Caller, Member
from tournament.council.host import Host
from tournament.council.structured import ask_for
from tournament.errors import ProviderError, SandboxError, WaitingForAnswers, WaitingForRatification
from tournament.frozen import Frozen
from tournament.options import Options, Phase, Progress, Surroundings
from tournament.record.bench import JournalledBench, open_bench
from tournament.record.folder import Record
from tournament.record.ledger import Ledger
from tournament.record.stages import Start

M = TypeVar("M", bound=BaseModel)
S = TypeVar("S", bound=Frozen)

MAX_STAND_INS = 2


def in_turn(members: Sequence[Member], seat: int) -> list[Member]:
    """Who holds `seat`, and then who would stand in."""
    turns = range(seat, seat + min(len(members), 1 + MAX_STAND_INS))
    return [members[turn % len(members)] for turn in turns]


class Narrator:
    def __init__(self, surroundings: Surroundings) -> None:
        self._listener = surroundings.progress
        self.phase: Phase = "constitution"
        self._calls = self._cells = 0

    def begin(self, phase: Phase) -> None:
        self.phase, self._calls, self._cells = phase, 0, 0
        self.tell(None)

    def call_ended(self) -> None:
        self._calls += 1
        self.tell(None)

    def cell_ended(self) -> None:
        self._cells += 1
        self.tell(None)

    def tell(self, message: str | None) -> None:
        if self._listener:
            self._listener(Progress(self.phase, self._calls, self._cells, message))


class Run:
    def __init__(
        self,
        record: Record,
        start: Start,
        surroundings: Surroundings,
        narrator: Narrator,
        bench: JournalledBench,
        caller: Caller | None,
    ) -> None:
        self.record, self.surroundings, self.narrator = record, surroundings, narrator
        self.decision, self.options, self.roster = start.decision, start.options, start.roster
        self.start, self.bench, self.caller = start, bench, caller
        self._losses: list[str] = []

    async def stage(self, name: str, shape: type[S], settle: Callable[[], Awaitable[S]]) -> S:
        """What the record says of a stage, settling it first if the record says nothing."""
        if self.record.has(name):
            return self.record.stage(name, shape)
        outer, self._losses = self._losses, []
        settled = await settle()
        self.record.commit(name, settled, self._losses)
        self._losses = outer
        return settled

    def members(self, role: str) -> Sequence[Member]:
        return self.roster.for_role(role) if self.roster else ()

    def ask_seat(self, role: str, seat: int) -> Ask:
        """One voice among many: if it is lost, nobody speaks in its place."""
        return self.ask_in_turn(role, in_turn(self.members(role), seat)[:1])

    def ask_any(self, role: str, seat: int = 0) -> Ask:
        """A task that someone must do: if one member fails at it, the next stands in."""
        return self.ask_in_turn(role, in_turn(self.members(role), seat))

    def ask_in_turn(self, role: str, members: Sequence[Member]) -> Ask:
        async def ask(
            place: Place,
            prompt: Prompt,
            shape: type[M],
            verify: Callable[[M], str | None] | None = None,
        ) -> M:
            assert self.caller is not None
            errors, unreachable = [], True
            for member in members:
                call = Call(
                    place="/".join(place),
                    phase=self.narrator.phase,
                    role=role,
                    member=member,
                    prompt=prompt.text,
                    prompt_version=prompt.version,
                )
                answer = await ask_for(self.caller, call, shape, verify)
                self.narrator.call_ended()
                if answer.value is not None:
                    return answer.value
                errors.append(f"{member.id}: {answer.error}")
                unreachable &= answer.unreachable
                self._losses.append(f"Lost {call.place}. {errors[-1]}")
                self.narrator.tell(self._losses[-1])
            raise NoAnswer("; ".join(errors), unreachable)

        return ask

    def halt_if_unreachable(self, what: str, replies: Sequence[object]) -> None:
        """With the providers down, stopping for a resume is better than abstaining."""
        lost = [reply for reply in replies if isinstance(reply, NoAnswer) and reply.unreachable]
        if lost and len(lost) == len(replies):
            reason = "\n  ".join([f"No model answered for {what}:", *dict.fromkeys(map(str, lost))])
            self.record.ledger.halt(reason)
            raise ProviderError(reason)


@asynccontextmanager
async def bench_for(
    ledger: Ledger, options: Options, surroundings: Surroundings, narrator: Narrator
) -> AsyncIterator[JournalledBench]:
    def opener() -> AbstractAsyncContextManager[sandbox.Sandbox]:
        workers, cluster = surroundings.workers, surroundings.cluster
        return sandbox.open_sandbox(
            options.sandbox, workers=workers, cluster=cluster, notify=narrator.tell
        )

    try:
        async with open_bench(ledger, opener, options.cache, narrator.cell_ended) as bench:
            yield bench
    except sandbox.SandboxError as error:
        raise SandboxError(str(error)) from None


@asynccontextmanager
async def open_run(
    record: Record, start: Start, surroundings: Surroundings, source: Caller | None = None
) -> AsyncIterator[Run]:
    """`source` answers the calls in place of the roster's own network or host."""
    narrator, ledger, roster = Narrator(surroundings), record.ledger, start.roster
    host = Host(record.folder)
    async with AsyncExitStack() as stack:
        bench = await stack.enter_async_context(
            bench_for(ledger, start.options, surroundings, narrator)
        )
        caller = None
        if roster:
            source = source or (
                host if roster.is_host else await stack.enter_async_context(roster.connect())
            )
            spent = sum(charge(call, reply, roster) for call, reply in ledger.calls)
            caller = ledger.journalled(Budgeted(source, roster, start.options.budget, spent))
        try:
            yield Run(record, start, surroundings, narrator, bench, caller)
        except (WaitingForAnswers, WaitingForRatification) as waiting:
            host.tidy(waiting.requests if isinstance(waiting, WaitingForAnswers) else ())
            raise
        host.tidy(())
