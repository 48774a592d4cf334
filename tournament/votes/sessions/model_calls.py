"""A session's calls to its models: journalled, limited in number and kept within the budget."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from forge.prompting import Prompt
from forge.seams import Ask, NoAnswer, Place
from tournament.common.journal import key_of
from tournament.council.budget import Budgeted, charge
from tournament.council.client.network import connect
from tournament.council.host import Host
from tournament.council.providers.roster import Roster
from tournament.council.replies.structured import ask_for
from tournament.domain.calls import Call, Caller, Member, Reply
from tournament.errors import WaitingForAnswers
from tournament.votes.sessions.limiter import Limiter
from tournament.votes.sessions.settings import SessionStart
from tournament.votes.sessions.vote_log import VoteLog

M = TypeVar("M", bound=BaseModel)


class ModelCalls:
    """`scope` names the work that a call is part of. Its reply is forgotten once that is done."""

    def __init__(self, caller: Caller, roster: Roster, log: VoteLog, limiter: Limiter) -> None:
        self._caller, self._roster, self._log, self._limiter = caller, roster, log, limiter
        self._members = {role: roster.for_role(role) for role in ("elector", "reader", "witness")}
        self.reached = 0
        """How many calls to readers have got through in this process, if only to be refused."""

    def member(self, role: str, index: int) -> Member:
        return self._members[role][index % len(self._members[role])]

    async def ask_voter(self, scope: str, index: int, place: Place, prompt: Prompt) -> Reply:
        """A voter's prose."""
        call = Call.of("/".join(place), "voting", "elector", self.member("elector", index), prompt)
        return await self._once(scope, call)

    def asker(self, scope: str, role: str, index: int) -> Ask:
        async def ask(
            place: Place,
            prompt: Prompt,
            shape: type[M],
            verify: Callable[[M], str | None] | None = None,
        ) -> M:
            call = Call.of("/".join(place), "validation", role, self.member(role, index), prompt)
            answer = await ask_for(partial(self._once, scope), call, shape, verify)
            if answer.value is None:
                raise NoAnswer(f"{call.member.id}: {answer.error}", answer.unreachable)
            return answer.value

        return ask

    async def _once(self, scope: str, call: Call) -> Reply:
        key = key_of(call.place, call.attempt, call.member.id, call.prompt)
        if (reply := self._log.replies.get(key, scope)) is None:
            async with self._limiter.one():
                reply = await self._caller(call)
            if call.role != "elector" and (reply.text is not None or reply.input_tokens):
                self.reached += 1
            self._log.note_reply(scope, key, call, reply, charge(call, reply, self._roster))
        return reply


@asynccontextmanager
async def open_model_calls(
    folder: Path, start: SessionStart, log: VoteLog, limiter: Limiter
) -> AsyncIterator[ModelCalls | None]:
    if (roster := start.roster) is None:
        yield None
        return
    host = Host(folder)
    async with AsyncExitStack() as stack:
        source = host if roster.is_host else await stack.enter_async_context(connect(roster))
        caller = Budgeted(source, roster, start.procedure.budget, log.spent)
        try:
            yield ModelCalls(caller, roster, log, limiter)
        except WaitingForAnswers as waiting:
            host.tidy(waiting.requests)
            raise
        host.tidy(())
