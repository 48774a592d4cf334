"""A live evaluation: every chosen method on every chosen task, as far as it can get."""

import asyncio
import itertools
from collections.abc import Iterator, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from forge.criteria import digest
from forge.results import explain
from forge.seams import CellRunner, together
from gate.frozen import Frozen
from sandbox.jobs import Program
from tournament.common.concurrency import wave
from tournament.council.client.network import connect
from tournament.council.host import Host
from tournament.council.providers.roster import Roster
from tournament.domain.calls import Caller
from tournament.domain.options import Options, RuntimeSettings, SandboxKind
from tournament.errors import (
    BudgetError,
    InputError,
    ProviderError,
    SandboxError,
    WaitingForAnswers,
)
from tournament.evaluation.baselines import Baseline
from tournament.evaluation.blinding import write_grading_set
from tournament.evaluation.checkpoint import Checkpoint
from tournament.evaluation.contest import contest
from tournament.evaluation.paid_calls import Interrupted, PaidCaller
from tournament.evaluation.recording import (
    RESULTS,
    Answer,
    Attempt,
    Method,
    OracleResult,
    Recording,
    load,
)
from tournament.evaluation.run_setup import PlannedAttempt, RunSetup
from tournament.evaluation.suite import Task, suite
from tournament.evaluation.timing import current
from tournament.phases.run import ProgressReporter, cell_runner
from tournament.record.cells import JournalledRunner
from tournament.record.folder import Record

Pair = tuple[str, Method]
_MAX_DETAIL = 240


class Wave(Frozen):
    """The requests that a tournament had open, when some of them were new."""

    requests: tuple[str, ...]


def planned_attempts(record: Record) -> list[PlannedAttempt]:
    names = itertools.takewhile(record.has, (f"enrolment/{n}" for n in itertools.count()))
    return [record.stage(name, PlannedAttempt) for name in names]


class LiveRun:
    """Unless `jobs` says otherwise, one task's timings never meet another's work."""

    def __init__(
        self,
        record: Record,
        setup: RunSetup,
        roster: Roster,
        sandbox: SandboxKind,
        runtime: RuntimeSettings,
    ) -> None:
        self._record, self._setup, self._roster = record, setup, roster
        self._sandbox, self._runtime = sandbox, runtime
        self._reporter = ProgressReporter(runtime)

    async def with_host(self, pairs: Sequence[Pair], jobs: int = 1) -> Recording:
        folder = self._record.folder
        host, waiting, slots = Host(folder), set[Path](), asyncio.Semaphore(jobs)
        self._plan(pairs)

        async def advance(task: str) -> None:
            async with slots:
                for pair in self._unanswered([pair for pair in pairs if pair[0] == task]):
                    waiting.update(await self._ask_host(pair, host))

        await wave(map(advance, dict.fromkeys(task for task, _ in pairs)))
        recording = await self._grade(None)
        # The open requests of tasks that were not chosen this time may be in someone's hands.
        others = (
            folder.resolve().glob("requests/*.json") if set(recording.pending) - set(pairs) else ()
        )
        host.tidy(waiting | {r for r in others if not (folder / "answers" / r.name).exists()})
        if waiting:
            raise WaitingForAnswers(list(waiting))
        return recording

    async def _ask_host(self, pair: Pair, host: Host) -> Sequence[Path]:
        """The requests that the attempt waits for."""
        if pair[1] != "tournament":
            try:
                self._commit(pair, await self._answer(pair, self._record.calls.journalled(host)))
            except WaitingForAnswers as waiting:
                return waiting.requests
            return ()
        prefix = f"wave/{pair[0]}/"
        waves = [self._record.stage(n, Wave) for n in self._record.stages if n.startswith(prefix)]
        try:
            # A tournament's own record holds its calls.
            answer = await self._answer(pair, host)
        except WaitingForAnswers as waiting:
            names = sorted(request.name for request in waiting.requests)
            if set(names).difference(*(one.requests for one in waves)):
                self._record.commit(f"{prefix}{len(waves)}", Wave(requests=tuple(names)))
            return waiting.requests
        self._commit(pair, answer.model_copy(update={"waves": len(waves) or None}))
        return ()

    def _commit(self, pair: Pair, answer: Answer) -> None:
        """Independent answers are asked for early, but how many count is the tournament's doing."""
        rival: Pair = (pair[0], "tournament")
        planned = any(one.pair == rival for one in planned_attempts(self._record))
        if pair[1] != "independent" or not planned or self._record.has(_stage(rival)):
            self._record.commit(_stage(pair), answer)

    def _voters(self, pair: Pair) -> int:
        if pair[1] != "independent":
            return self._setup.voters
        rival = _stage((pair[0], "tournament"))
        written = self._record.has(rival) and self._record.stage(rival, Answer).written
        return written or self._setup.writers

    async def paid(self, pairs: Sequence[Pair], checkpoint: Checkpoint, cap: float) -> Recording:
        checkpoint.seal()
        self._plan(pairs)
        # No model is paid for a run whose answers could not be graded.
        await self._probe_sandbox(pairs)
        async with connect(self._roster) as network:
            paid = PaidCaller(self._record, checkpoint, self._roster, network, cap)
            try:
                await self._answer_all_for_pay(pairs, paid)
                return await self._grade(paid.spent)
            except (BudgetError, ProviderError):
                await self._grade(paid.spent)
                raise
            finally:
                checkpoint.seal()

    async def _answer_all_for_pay(self, pairs: Sequence[Pair], paid: PaidCaller) -> None:
        for pair in self._unanswered(pairs):
            paid.begin_attempt()
            try:
                answer = await self._answer(pair, paid)
            except Interrupted:
                answer = Answer()
            except ProviderError as outage:
                self._record.calls.halt(str(outage))
                raise
            self._commit(pair, answer)

    async def _answer(self, pair: Pair, caller: Caller) -> Answer:
        task, method = suite()[pair[0]], pair[1]
        if method != "tournament":
            return await Baseline(task, self._roster, self._voters(pair), caller).answer(method)
        self._reporter.tell(f"{task.id}: the tournament")
        start = self._setup.start(task, self._roster, self._sandbox)
        folder = self._record.folder / "records" / task.id
        return await contest(folder, start, self._runtime, caller)

    def _plan(self, pairs: Sequence[Pair]) -> None:
        earlier = planned_attempts(self._record)
        for one in earlier:
            if one.pair in pairs and one.question != suite()[one.task].question:
                raise InputError(
                    f"The question of {one.task} has changed since {self._record.folder} began it. "
                    "Leave it out with --tasks, or give --out a new folder."
                )
        known = {one.pair for one in earlier}
        for number, (task, method) in enumerate((p for p in pairs if p not in known), len(earlier)):
            planned = PlannedAttempt(task=task, method=method, question=suite()[task].question)
            self._record.commit(f"enrolment/{number}", planned)

    def _unanswered(self, pairs: Sequence[Pair]) -> Iterator[Pair]:
        return (pair for pair in pairs if not self._record.has(_stage(pair)))

    def _runner(self) -> AbstractAsyncContextManager[JournalledRunner]:
        options = Options(sandbox=self._sandbox, cache=False)
        return cell_runner(self._record.cells, options, self._runtime, self._reporter)

    async def _probe_sandbox(self, pairs: Sequence[Pair]) -> None:
        if any(self._unanswered(pairs)):
            async with self._runner() as runner:
                await runner.sandbox()

    async def _grade(self, spent: float | None) -> Recording:
        """The journal keys a cell by its content, so only a new solution or oracle is run."""
        record, attempts = self._record, []
        # What answers an earlier wording cannot be held to today's oracle.
        pairs = [one.pair for one in planned_attempts(record) if one.current]
        pending = tuple(self._unanswered(pairs))
        async with self._runner() as runner:
            for name, method in (pair for pair in pairs if pair not in pending):
                task, answer = suite()[name], record.stage(_stage((name, method)), Answer)
                names = list(answer.solutions) if task.answerable else []
                found = await together(
                    self._run_oracle(runner, task, answer.solutions[a]) for a in names
                )
                attempts.append(
                    Attempt(
                        **dict(answer),
                        task=name,
                        method=method,
                        answerable=task.answerable,
                        timed=bool(task.function),
                        findings=dict(zip(names, found, strict=True)),
                    )
                )
        recording = Recording(
            **dict(self._setup), spent=spent, attempts=tuple(attempts), pending=pending
        )
        if any(one.timed for one in attempts) and (record.folder / RESULTS).exists():
            kept = current(load(record.folder).timings, recording)
            recording = recording.model_copy(update={"timings": kept})
        recording.save(record.folder / RESULTS)
        write_grading_set(recording, record.folder)
        return recording

    async def _run_oracle(self, runner: CellRunner, task: Task, program: Program) -> OracleResult:
        place = ("oracle", task.id, digest(program))
        # The sandbox's own failures are journalled too, so each calls for a new attempt.
        faults = sum(one.kind == "error" for one in self._record.cells.results().get(place, ()))
        outcome = await runner.run(place, task.job(program), faults)
        if outcome.kind in ("error", "broken"):
            raise SandboxError(f"The oracle of {task.id} could not run. {explain(outcome)}")
        passed = outcome.kind == "passed"
        return OracleResult(passed=passed, detail="" if passed else explain(outcome)[:_MAX_DETAIL])


def _stage(pair: Pair) -> str:
    return f"answer/{pair[0]}/{pair[1]}"
