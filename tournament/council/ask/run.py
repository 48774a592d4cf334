"""One run of `ask`: it puts calls to members, and keeps all that they say and cost."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from forge.prompting import Prompt
from tournament.common.concurrency import wave
from tournament.council.ask.answer_format import AnswerFormat
from tournament.council.ask.cache import ReplyCache
from tournament.council.ask.question import Question
from tournament.council.ask.results import (
    CouncilResult,
    CouncilVerdict,
    MemberAnswer,
    Readiness,
    Round,
    StreamEvent,
)
from tournament.council.providers.roster import Roster
from tournament.council.receipts import manifest_of
from tournament.council.replies.structured import Answer, ask_for_json
from tournament.domain.calls import Call, Caller, Member, Reply
from tournament.domain.manifest import Receipt
from tournament.errors import BudgetError

T = TypeVar("T")
Emit = Callable[[StreamEvent], None]


class RunStopped(Exception):
    """The run cannot go on, for the reason given."""


class AskRun:
    def __init__(
        self,
        asked: Question,
        roster: Roster,
        caller: Caller,
        cache: ReplyCache | None,
        emit: Emit | None,
    ) -> None:
        self.asked, self.roster = asked, roster
        self._caller, self._cache, self._emit = caller, cache, emit
        self._ids = {member.id: f"A{n}" for n, member in enumerate(roster.members, 1)}
        self._log: dict[tuple[str, int], tuple[Call, Reply, bool] | None] = {}
        self._unusable: set[str] = set()
        self.answers: dict[str, MemberAnswer] = {}
        self.rounds: list[Round] = []
        self.synthesis: str | None = None
        self.synthesizer: str | None = None
        self.verdict: CouncilVerdict | None = None
        self.readiness: Readiness | None = None
        self.notes: list[str] = []
        self.over_budget: str | None = None

    def members_of(self, answers: Sequence[MemberAnswer]) -> list[Member]:
        return [m for m in self.roster.members if any(a.model == m.id for a in answers)]

    def id_of(self, member: Member) -> str:
        return self._ids.get(member.id, "S")

    async def round(
        self,
        phase: str,
        members: Sequence[Member],
        prompt: Callable[[Member], Prompt],
        answer_format: AnswerFormat | None = None,
        *,
        final: bool = True,
    ) -> list[MemberAnswer]:
        """Ask `members` at once, and return the answers of those who gave one.

        With `final`, each replaces its member's earlier answer.
        """
        said = await wave(self.ask(phase, "member", m, prompt(m), answer_format) for m in members)
        self.rounds.append(Round(phase=phase, answers=tuple(said)))
        if final:
            self.answers |= {answer.model: answer for answer in said}
        if self.over_budget:
            raise RunStopped(self.over_budget)
        return [answer for answer in said if answer.error is None]

    async def ask(
        self,
        phase: str,
        role: str,
        member: Member,
        prompt: Prompt,
        form: AnswerFormat | None = None,
    ) -> MemberAnswer:
        call = Call.of(f"{phase}/{self.id_of(member)}", phase, role, member, prompt)
        call = call.model_copy(update={"stream": self._emit is not None})
        if form is None:
            reply = await self(call)
            said: dict[str, Any] = reply.model_dump(include={"text", "error", "partial"})
        else:
            answer = self.checked(call, await ask_for_json(self, call, form.schema, form.convert))
            field = "partial" if answer.error else "text"
            said = {field: answer.text, "data": answer.value, "error": answer.error}
        self.emit(call, "end", error=said["error"])
        return MemberAnswer(id=self.id_of(member), model=member.id, family=member.family, **said)

    def checked(self, call: Call, answer: Answer[T]) -> Answer[T]:
        """Replies that came to nothing leave the cache, or they would fail every later run too."""
        if answer.error and not answer.unreachable:
            self._unusable.add(call.place)
            for made, _, _ in filter(None, self._log.values()):
                if self._cache and made.place == call.place:
                    self._cache.forget(made)
        return answer

    async def __call__(self, call: Call) -> Reply:
        if call.attempt:
            self.emit(call, "restart")
        # The slot is taken now, so that receipts are in the order of asking, not of finishing.
        self._log[call.place, call.attempt] = None
        if self._cache and (reply := self._cache.get(call)):
            self._log[call.place, call.attempt] = (call, reply, True)
            self.emit(call, "delta", text=reply.text)
            return reply
        try:
            reply = await self._caller(call)
        except BudgetError as error:
            self.over_budget = self.over_budget or str(error)
            return Reply(error="Not asked, so as to keep the budget.")
        self._log[call.place, call.attempt] = (call, reply, False)
        if self._cache:
            self._store(self._cache, call, reply)
        return reply

    def keep(self, cache: ReplyCache) -> int:
        """Store the replies so far, and say how many are in the cache."""
        usable = [entry for entry in self._log.values() if entry]
        return sum(self._store(cache, c, r) for c, r, _ in usable if c.place not in self._unusable)

    def _store(self, cache: ReplyCache, call: Call, reply: Reply) -> bool:
        if reply.text is None:
            return False
        try:
            cache.put(call, reply)
        except OSError as error:
            self.notes.append(f"The cache in {cache.folder} cannot be written: {error.strerror}.")
            return False
        return True

    def emit(self, call: Call, type: Any, **fields: Any) -> None:
        if self._emit and call.stream:
            self._emit(StreamEvent(type=type, phase=call.phase, model=call.member.id, **fields))

    def result(self, error: str | None) -> CouncilResult:
        log = filter(None, self._log.values())
        receipts = [Receipt.of(call, reply, cached=cached) for call, reply, cached in log]
        return CouncilResult(
            question=self.asked.text,
            mode=self.asked.mode,
            answers=tuple(self.answers[id] for id in self._ids if id in self.answers),
            rounds=tuple(self.rounds) if len(self.rounds) > 1 else (),
            synthesis=self.synthesis,
            synthesizer=self.synthesizer,
            verdict=self.verdict,
            readiness=self.readiness,
            notes=tuple(dict.fromkeys(self.notes)),
            degraded=bool(error or self._unusable) or any(receipt.error for receipt in receipts),
            error=error,
            manifest=manifest_of(receipts, self.roster),
        )
