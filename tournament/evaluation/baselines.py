"""The rivals of the tournament: ways of answering that rest on models' words alone.

Four begin with the same voters, whose calls the journal therefore makes only once. Synthesis and
elite use the prompts of `tournament ask`, but end in code, so that an oracle can run them. The
independent answers have the voters' prompt, and calls of their own.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from pydantic import BaseModel, Field

from forge import prompting
from forge.prompting import Prompt
from tournament.common.concurrency import wave
from tournament.council.ask.question import ELITE_QUORUM
from tournament.council.budget import Intent
from tournament.council.prompting import render
from tournament.council.providers.roster import Roster
from tournament.council.replies.structured import ask_for
from tournament.domain.calls import Call, Caller, Member, Reply
from tournament.domain.majority import majority_of
from tournament.errors import ProviderError
from tournament.evaluation.recording import Answer, Method, Pick
from tournament.evaluation.suite import Task, program_of

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")

# Above the bytes of any of these prompts with its schema, sent twice.
_TEMPLATE = 4000

_own_prompt = partial(prompting.render, "tournament.evaluation", end="")


class Solution(BaseModel):
    reason: str = Field(description="Your answer and its grounds, in a few sentences.")
    code: str | None = Field(description="A complete Python module, or null to abstain.")

    def __str__(self) -> str:
        return f"{self.reason}\n\n{self.code or '(It abstains.)'}"


class Audit(BaseModel):
    audit: str

    def __str__(self) -> str:
        return self.audit


class Count(BaseModel):
    groups: list[list[str]] = Field(description="The ids of the answers, grouped by method.")


class Baseline:
    """One baseline on one question."""

    def __init__(self, task: Task, roster: Roster, voters: int, caller: Caller) -> None:
        self._question, self._caller, self._brief = task.question, caller, _brief(task)
        self._voters, self._chair = _seats(roster, voters)
        self._replies: list[Reply] = []

    async def answer(self, method: Method) -> Answer:
        assert method != "tournament"
        if method == "independent":
            return await self._independent()
        ways = {
            "one": self._one,
            "majority": self._majority,
            "synthesis": self._synthesis,
            "elite": self._elite,
        }
        found = await ways[method]()
        code = (found.code or "").strip()
        return self._answer(
            picks={
                method: Pick(mode="SINGLE", shortlist=(method,)) if code else Pick(mode="ABSTAIN")
            },
            solutions={method: program_of(code + "\n")} if code else {},
            reason=found.reason,
        )

    def _answer(self, **found: Any) -> Answer:
        costs = [reply.cost for reply in self._replies]
        cost = None if None in costs else math.fsum(cost or 0 for cost in costs)
        return Answer(**found, calls=len(costs), cost=cost)

    async def _independent(self) -> Answer:
        """Every voter's own answer. The oracle's clock picks among them later."""
        votes = await self._votes(self._voters, "independent")
        codes = {id: (vote.code or "").strip() for id, vote in votes.items()}
        solutions = {id: program_of(code + "\n") for id, code in codes.items() if code}
        pick = Pick(mode="ABSTAIN", shortlist=tuple(solutions))
        return self._answer(
            picks={"independent": pick}, solutions=solutions, written=len(self._voters)
        )

    async def _one(self) -> Solution:
        votes = await self._votes(self._voters[:1])
        return votes.get("A1") or _abstain("The reply was unusable.")

    async def _majority(self) -> Solution:
        votes = {id: vote for id, vote in (await self._votes(self._voters)).items() if vote.code}
        if not majority_of({"answered": len(votes)}, len(self._voters)):
            return _abstain("Most voters gave no answer.")
        groups = [list(votes)]
        if len({vote.code for vote in votes.values()}) > 1:

            def verify(count: Count) -> str | None:
                complete = sorted(id for group in count.groups for id in group) == sorted(votes)
                return None if complete else f"Put each of {list(votes)} in exactly one group."

            prompt = _own_prompt("teller", question=self._question, answers=_quoted(votes))
            counts = await self._round("teller", {"A1": (self._chair, prompt)}, Count, verify)
            groups = counts["A1"].groups if counts else []
        winner = majority_of({min(ids): len(ids) for ids in groups if ids}, len(self._voters))
        return votes[winner] if winner else _abstain("No method has a majority.")

    async def _synthesis(self) -> Solution:
        return await self._merge("synthesizer", await self._votes(self._voters))

    async def _elite(self) -> Solution:
        members, brief = dict(_numbered(self._voters)), self._brief.text
        votes = await self._votes(self._voters)
        if len(votes) < ELITE_QUORUM:
            return _abstain("Too few answered.")
        answers = _quoted(votes)
        prompt = render("audit", question=self._question, answers=answers)
        audits = await self._round("auditor", {id: (members[id], prompt) for id in votes}, Audit)
        if len(audits) < ELITE_QUORUM:
            return _abstain("Too few audited.")
        # Audits bear numbers of their own, so that none can be tied to its author's answer.
        quoted = _quoted(dict(_numbered(sorted(audits.values(), key=str), "R")), "audit")
        asks = {
            id: (
                members[id],
                render("revision", question=brief, own=id, answers=answers, audits=quoted),
            )
            for id in audits
        }
        revised = await self._round("reviser", asks, Solution)
        if len(revised) < ELITE_QUORUM:
            return _abstain("Too few revised.")
        return await self._merge("editor", revised)

    async def _votes(self, voters: Sequence[Member], role: str = "voter") -> dict[str, Solution]:
        asks = {id: (member, self._brief) for id, member in _numbered(voters)}
        return await self._round(role, asks, Solution)

    async def _merge(self, role: str, answers: dict[str, Solution]) -> Solution:
        if len(answers) > 1:
            prompt = render("synthesis", question=self._brief.text, answers=_quoted(answers))
            answers = await self._round(role, {"A1": (self._chair, prompt)}, Solution)
        return next(iter(answers.values()), None) or _abstain("No reply was usable.")

    async def _round(
        self,
        role: str,
        asks: dict[str, tuple[Member, Prompt]],
        shape: type[M],
        verify: Callable[[M], str | None] | None = None,
    ) -> dict[str, M]:
        calls = [
            Call.of(f"{role}/{id}", "baseline", role, member, prompt)
            for id, (member, prompt) in asks.items()
        ]
        said = await wave(ask_for(self._metered, call, shape, verify) for call in calls)
        if all(one.unreachable for one in said):
            # An outage must not be scored as the model's abstention.
            raise ProviderError(f"No model answered as {role}: {said[0].error}")
        return {id: one.value for id, one in zip(asks, said, strict=True) if one.value is not None}

    async def _metered(self, call: Call) -> Reply:
        self._replies.append(reply := await self._caller(call))
        return reply


def intents(
    task: Task, methods: Sequence[Method], roster: Roster, voters: int, independent: int
) -> Iterator[Intent]:
    """The calls that `methods` make between them on one question."""
    members, chair = _seats(roster, voters)
    asked = len((_brief(task).text if task.files else task.question).encode())
    one_round = voters * max((seat.max_tokens for seat in roster.seats.values()), default=0)

    def each(phase: str, who: Sequence[Member], rounds_quoted: int) -> Iterator[Intent]:
        size = asked + _TEMPLATE + rounds_quoted * one_round
        return (Intent(phase=phase, member=m, input_tokens=size, repairable=True) for m in who)

    if "independent" in methods:
        yield from each("independent", _seats(roster, independent)[0], 0)
    if wanted := set(methods) - {"tournament", "independent"}:
        yield from each("voters", members[:1] if wanted == {"one"} else members, 0)
    for method in ("majority", "synthesis", "elite"):
        if method in wanted:
            yield from each(method, [chair], 1)
    if "elite" in wanted:
        yield from each("elite", members, 1)
        yield from each("elite", members, 2)


def _brief(task: Task) -> Prompt:
    return _own_prompt(
        "voter", question=task.question, context=task.context, packages=task.packages
    )


def _seats(roster: Roster, voters: int) -> tuple[list[Member], Member]:
    members = roster.members
    return [members[n % len(members)] for n in range(voters)], roster.for_role("synthesizer")[0]


def _numbered(items: Sequence[T], prefix: str = "A") -> Iterator[tuple[str, T]]:
    return ((f"{prefix}{number}", item) for number, item in enumerate(items, 1))


def _abstain(reason: str) -> Solution:
    return Solution(reason=reason, code=None)


def _quoted(said: dict[str, M], tag: str = "answer") -> str:
    texts = {id: str(one).replace(f"</{tag}", f"&lt;/{tag}") for id, one in said.items()}
    return "\n\n".join(f'<{tag} id="{id}">\n{text}\n</{tag}>' for id, text in texts.items())
