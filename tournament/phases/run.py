"""What every phase is handed: the decision, the two seams, and someone to tell."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    AsyncExitStack,
    asynccontextmanager,
    contextmanager,
)
from contextvars import ContextVar
from typing import TypeVar

from pydantic import BaseModel

import sandbox
from forge.prompting import Prompt
from forge.seams import Ask, NoAnswer, Place, Planned
from gate.frozen import Frozen
from tournament.council.budget import Budgeted, charge
from tournament.council.client.network import connect
from tournament.council.host import Host
from tournament.council.replies.structured import ask_for
from tournament.domain.calls import Call, Caller, Member
from tournament.domain.options import Options, Phase, Progress, RuntimeSettings
from tournament.errors import (
    BudgetError,
    ProviderError,
    SandboxError,
    UnpricedError,
    WaitingForAnswers,
    WaitingForRatification,
)
from tournament.record.cell_log import CellLog
from tournament.record.cells import JournalledRunner, open_runner
from tournament.record.folder import Record
from tournament.record.start import Start

M = TypeVar("M", bound=BaseModel)
S = TypeVar("S", bound=Frozen)

MAX_STAND_INS = 2

# Work of several stages and phases goes on at once, so each task knows its own.
_LOSSES = ContextVar[list[str] | None]("losses", default=None)
_PHASE = ContextVar[Phase | None]("phase", default=None)


def in_turn(members: Sequence[Member], seat: int) -> list[Member]:
    """Who holds `seat`, and then who would stand in."""
    turns = range(seat, seat + min(len(members), 1 + MAX_STAND_INS))
    return [members[turn % len(members)] for turn in turns]


class ProgressReporter:
    def __init__(self, runtime: RuntimeSettings) -> None:
        self._listener = runtime.progress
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
        runtime: RuntimeSettings,
        reporter: ProgressReporter,
        runner: JournalledRunner,
        caller: Caller | None,
    ) -> None:
        self.record, self.runtime, self.reporter = record, runtime, reporter
        self.decision, self.options, self.roster = start.decision, start.options, start.roster
        self.start, self.runner, self.caller = start, runner, caller
        self._told: set[str] = set()

    async def stage(self, name: str, shape: type[S], settle: Callable[[], Awaitable[S]]) -> S:
        """What the record says of a stage, settling it first if the record says nothing."""
        if self.record.has(name):
            return self.record.stage(name, shape)
        losses: list[str] = []
        outer = _LOSSES.set(losses)
        try:
            settled = await settle()
        finally:
            _LOSSES.reset(outer)
        self.record.commit(name, settled, losses)
        return settled

    @contextmanager
    def calling_for(self, phase: Phase) -> Iterator[None]:
        """The calls inside belong to `phase`, whichever the run is in."""
        outer = _PHASE.set(phase)
        try:
            yield
        finally:
            _PHASE.reset(outer)

    async def ahead(self, phase: Phase, asking: Awaitable[object]) -> None:
        """Make the calls of a later stage now. Their replies stay in the journal until it asks."""
        outer = _LOSSES.set(None)
        try:
            with self.calling_for(phase):
                await asking
        finally:
            _LOSSES.reset(outer)

    def meanwhile(self, cells: Iterable[Planned]) -> AbstractContextManager[None]:
        """Run `cells` while models are awaited. With the host as council, a run never waits."""
        return self.runner.meanwhile(cells if self.roster and not self.roster.is_host else ())

    def _lose(self, loss: str) -> None:
        if (losses := _LOSSES.get()) is not None:
            losses.append(loss)
        if loss not in self._told:
            self._told.add(loss)
            self.reporter.tell(loss)

    @property
    def families(self) -> Sequence[str]:
        """Of the models that have answered so far."""
        return self.record.manifest(self.roster).families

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
                    phase=_PHASE.get() or self.reporter.phase,
                    role=role,
                    member=member,
                    prompt=prompt.text,
                    prompt_version=prompt.version,
                )
                answer = await ask_for(self.caller, call, shape, verify)
                self.reporter.call_ended()
                if answer.value is not None:
                    return answer.value
                errors.append(f"{member.id}: {answer.error}")
                unreachable &= answer.unreachable
                self._lose(f"Lost {call.place}. {errors[-1]}")
            raise NoAnswer("; ".join(errors), unreachable)

        return ask

    def ask_if_affordable(self, role: str, members: Sequence[Member]) -> Ask:
        """A call that the verdict can do without: if the budget has no room, it is lost."""
        asking = self.ask_in_turn(role, members)

        async def ask(
            place: Place,
            prompt: Prompt,
            shape: type[M],
            verify: Callable[[M], str | None] | None = None,
        ) -> M:
            try:
                return await asking(place, prompt, shape, verify)
            except BudgetError as error:
                # An evaluation's cap is not this run's own, and must not change its result.
                if isinstance(error, UnpricedError) or self.options.budget is None:
                    raise
                self._lose(f"Lost {'/'.join(place)}. {error}")
                raise NoAnswer(str(error)) from None

        return ask

    def halt_if_unreachable(self, what: str, replies: Sequence[object]) -> None:
        """With the providers down, stopping for a resume is better than abstaining."""
        lost = [reply for reply in replies if isinstance(reply, NoAnswer) and reply.unreachable]
        if lost and len(lost) == len(replies):
            reason = "\n  ".join([f"No model answered for {what}:", *dict.fromkeys(map(str, lost))])
            raise ProviderError(reason)


@asynccontextmanager
async def cell_runner(
    log: CellLog, options: Options, runtime: RuntimeSettings, reporter: ProgressReporter
) -> AsyncIterator[JournalledRunner]:
    def opener() -> AbstractAsyncContextManager[sandbox.Sandbox]:
        workers, cluster = runtime.workers, runtime.cluster
        return sandbox.open_sandbox(
            options.sandbox,
            workers=workers,
            cluster=cluster,
            notify=reporter.tell,
            cache=options.cache,
        )

    try:
        async with open_runner(
            log, opener, options.cache, reporter.cell_ended, reporter.tell, runtime.workers
        ) as runner:
            yield runner
    except sandbox.SandboxError as error:
        raise SandboxError(str(error)) from None


@asynccontextmanager
async def open_run(
    record: Record,
    start: Start,
    runtime: RuntimeSettings,
    source: Caller | None = None,
    earlier_calls: int = 0,
) -> AsyncIterator[Run]:
    """`source` answers the calls in place of the roster's own network or host.

    The record's first `earlier_calls` do not count against the budget.
    """
    reporter, roster = ProgressReporter(runtime), start.roster
    host = Host(record.folder)
    async with AsyncExitStack() as stack:
        runner = await stack.enter_async_context(
            cell_runner(record.cells, start.options, runtime, reporter)
        )
        caller = None
        if roster:
            source = source or (
                host if roster.is_host else await stack.enter_async_context(connect(roster))
            )
            made = record.calls.made[earlier_calls:]
            spent = sum(charge(call, reply, roster) for call, reply in made)
            caller = record.calls.journalled(Budgeted(source, roster, start.options.budget, spent))
        try:
            yield Run(record, start, runtime, reporter, runner, caller)
        except (WaitingForAnswers, WaitingForRatification) as waiting:
            host.tidy(waiting.requests if isinstance(waiting, WaitingForAnswers) else ())
            raise
        except ProviderError as outage:
            # Only now, so that the failures of the whole wave are forgotten.
            record.calls.halt(str(outage))
            raise
        host.tidy(())
