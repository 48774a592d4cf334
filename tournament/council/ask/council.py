"""`Council`: several models' opinions on one question."""

import asyncio
import os
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Unpack

from tournament.common.caches import cache_folder
from tournament.common.concurrency import run_sync
from tournament.council.ask.cache import ReplyCache
from tournament.council.ask.modes import MODES
from tournament.council.ask.planning import intents
from tournament.council.ask.question import AskOptions, Question, check_question
from tournament.council.ask.results import CouncilResult, StreamEvent
from tournament.council.ask.run import AskRun, Emit, RunStopped
from tournament.council.budget import Budgeted, Plan, check_budget
from tournament.council.client.network import connect
from tournament.council.providers.roster import load_roster
from tournament.domain.calls import Call
from tournament.domain.calls import Member as Member
from tournament.errors import InputError


class Council:
    """`members` is a council's name in the config, `provider/model` ids, or None for every
    provider whose key is set. `budget` is in US dollars for each question. `cache` may be a folder.

    Wrong arguments raise `InputError`, and having no members `ProviderError`. Nothing that a
    provider does raises, nor does the budget: see the result's `error` and `degraded`.
    """

    def __init__(
        self,
        members: str | Sequence[str] | None = None,
        *,
        config: Path | str | None = None,
        synthesizer: str | None = None,
        tiers: bool = False,
        max_tokens: int | None = None,
        budget: float | None = None,
        cache: bool | Path | str = False,
    ) -> None:
        check_budget(budget)
        if max_tokens is not None and (type(max_tokens) is not int or max_tokens < 1):
            raise InputError(f"--max-tokens should be 1 or more, not {max_tokens!r}.")
        for name, path in (("config", config), ("cache", None if cache is True else cache)):
            if path and not isinstance(path, str | os.PathLike):
                raise InputError(f"{name}: should be a path, not {path!r:.60}.")
        self._roster = load_roster(
            members, config=config, tiers=tiers, synthesizer=synthesizer, max_tokens=max_tokens
        )
        if self._roster.is_host:
            raise InputError("--council host does not serve `ask`. Name models: provider/model,...")
        folder = Path(cache) if cache and cache is not True else cache_folder("ask")
        self._budget, self._use_cache = budget, bool(cache)
        self._cache = ReplyCache(folder, self._roster)

    @property
    def members(self) -> tuple[Member, ...]:
        return self._roster.members

    def plan(self, question: str, **options: Unpack[AskOptions]) -> Plan:
        """The calls that `ask` would make, and a bound on their cost. It calls no model."""
        asked = check_question(question, self._roster, options)
        return Plan.of(intents(asked, self._roster), self._roster)

    def ask(self, question: str, **options: Unpack[AskOptions]) -> CouncilResult:
        return run_sync(self.ask_async(question, **options))

    async def ask_async(self, question: str, **options: Unpack[AskOptions]) -> CouncilResult:
        return await self._run(check_question(question, self._roster, options))

    async def ask_stream(
        self, question: str, **options: Unpack[AskOptions]
    ) -> AsyncGenerator[StreamEvent]:
        """The members' text as it arrives, interleaved, then the synthesis, then the result."""
        asked = check_question(question, self._roster, options, stream=True)
        events: asyncio.Queue[StreamEvent | None] = asyncio.Queue()
        run = asyncio.create_task(self._run(asked, events.put_nowait))
        run.add_done_callback(lambda _: events.put_nowait(None))
        try:
            while event := await events.get():
                yield event
            yield StreamEvent(type="done", result=run.result())
        finally:
            # A reader who leaves early must not go on paying.
            if run.cancel():
                with suppress(asyncio.CancelledError):
                    await run

    async def _run(self, asked: Question, emit: Emit | None = None) -> CouncilResult:
        """Every result is made here, so none can lack its manifest."""

        def on_text(call: Call, text: str | None) -> None:
            run.emit(call, "delta" if text else "restart", text=text)

        error = None
        async with connect(self._roster, on_text) as network:
            caller = Budgeted(network, self._roster, self._budget)
            run = AskRun(
                asked, self._roster, caller, self._cache if self._use_cache else None, emit
            )
            try:
                await MODES[asked.mode](run)
            except RunStopped as reason:
                error = str(reason)
        if run.over_budget:
            error = run.over_budget
            if kept := run.keep(self._cache):
                error += f" With --cache, the {kept} finished call(s) will not be made again."
        return run.result(error)
