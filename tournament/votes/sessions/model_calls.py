"""A session's way to its models: journalled, bounded and budgeted."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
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
from tournament.votes.sessions.limiter import Slots
from tournament.votes.sessions.settings import Opening
from tournament.votes.sessions.vote_log import Book

M = TypeVar("M", bound=BaseModel)


class Chamber:
    """`scope` names the work that a call is part of. Its reply is forgotten once that is done."""

    def __init__(self, caller: Caller, roster: Roster, book: Book, slots: Slots) -> None:
        self._caller, self._roster, self._book, self._slots = caller, roster, book, slots
        self._members = {role: roster.for_role(role) for role in ("elector", "reader", "witness")}
        self.reached = 0
        """How many calls to readers have got through in this process, if only to be refused."""

    def member(self, role: str, seat: int) -> Member:
        return self._members[role][seat % len(self._members[role])]

    async def hear(self, scope: str, seat: int, place: Place, prompt: Prompt) -> Reply:
        """A voter's prose."""
        return await self._once(scope, self._call("voting", "elector", seat, place, prompt))

    def asker(self, scope: str, role: str, seat: int) -> Ask:
        async def caller(call: Call) -> Reply:
            return await self._once(scope, call)

        async def ask(
            place: Place,
            prompt: Prompt,
            shape: type[M],
            verify: Callable[[M], str | None] | None = None,
        ) -> M:
            call = self._call("validation", role, seat, place, prompt)
            answer = await ask_for(caller, call, shape, verify)
            if answer.value is None:
                raise NoAnswer(f"{call.member.id}: {answer.error}", answer.unreachable)
            return answer.value

        return ask

    def _call(self, phase: str, role: str, seat: int, place: Place, prompt: Prompt) -> Call:
        return Call(
            place="/".join(place),
            phase=phase,
            role=role,
            member=self.member(role, seat),
            prompt=prompt.text,
            prompt_version=prompt.version,
        )

    async def _once(self, scope: str, call: Call) -> Reply:
        key = key_of(call.place, call.attempt, call.member.id, call.prompt)
        if (reply := self._book.reply_to(scope, key)) is None:
            async with self._slots.one():
                reply = await self._caller(call)
            if call.role != "elector" and (reply.text is not None or reply.input_tokens):
                self.reached += 1
            self._book.note_reply(scope, key, call, reply, charge(call, reply, self._roster))
        return reply


@asynccontextmanager
async def open_chamber(
    folder: Path, opening: Opening, book: Book, slots: Slots
) -> AsyncIterator[Chamber | None]:
    if (roster := opening.roster) is None:
        yield None
        return
    host = Host(folder)
    async with AsyncExitStack() as stack:
        source = host if roster.is_host else await stack.enter_async_context(connect(roster))
        caller = Budgeted(source, roster, opening.procedure.budget, book.spent)
        try:
            yield Chamber(caller, roster, book, slots)
        except WaitingForAnswers as waiting:
            host.tidy(waiting.requests)
            raise
        host.tidy(())
