"""Money: a bound for each call, a plan of a run's calls, and a limit that is never passed."""

import asyncio
import json
import math
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any

from forge.context import listed
from gate.frozen import Frozen
from sandbox.files import omitted
from tournament.council.providers.roster import Roster
from tournament.council.replies.structured import MAX_COMPLAINT
from tournament.domain.calls import Call, Caller, Member, Reply
from tournament.errors import BudgetError, InputError, UnpricedError

# The chat template, the words around the schema, and what a provider adds to enforce it.
_FRAMING_TOKENS = 512

reserve_again: ContextVar[Callable[[float], bool]] = ContextVar(
    "reserve_again", default=lambda _: True
)
"""The network asks this for another request's bound, when the last may have been billed."""


def input_bound(prompt: str, schema: dict[str, Any] | None) -> int:
    """No tokeniser makes more tokens than bytes. A schema goes natively and in the prompt."""
    schema_bytes = 0 if schema is None else len(json.dumps(schema))
    return len(prompt.encode(errors="replace")) + 2 * schema_bytes + _FRAMING_TOKENS


def cost_bound(call: Call, roster: Roster, max_tokens: int | None = None) -> float | None:
    """The most that one request for `call` can cost, or None if its model has no price."""
    settings = roster.seats.get(call.member.id)
    if settings is None or (settings.input_price is None and settings.long_prompt is None):
        return None
    return settings.cost(
        input_bound(call.prompt, call.answer_schema), max_tokens or settings.max_tokens
    )


def charge(call: Call, reply: Reply, roster: Roster) -> float:
    """What a finished call counts against a budget: its bound, if the provider gave no usage."""
    if reply.cost is not None:
        return reply.cost
    if not reply.tries or not (first := cost_bound(call, roster)):
        return 0.0
    later = cost_bound(call, roster, roster.seats[call.member.id].retry_tokens) or 0.0
    return first + later * (reply.tries - 1)


def check_budget(limit: float | None) -> None:
    if limit is not None and not (isinstance(limit, int | float) and 0 <= limit < math.inf):
        raise InputError(
            f"--budget should be US dollars, zero or more, such as 2.50; not {limit!r}."
        )


class Budgeted:
    """A caller that reserves each call's bound first, and raises `BudgetError` if it cannot.

    A call that fits only once those in flight have settled waits for them.
    """

    def __init__(
        self, caller: Caller, roster: Roster, limit: float | None, spent: float = 0
    ) -> None:
        check_budget(limit)
        self._caller, self._roster, self._limit = caller, roster, limit
        self.spent = spent
        self._reserved: dict[object, float] = {}
        self._settled = asyncio.Event()

    async def __call__(self, call: Call) -> Reply:
        if self._limit is None:
            reply = await self._caller(call)
            self.spent += charge(call, reply, self._roster)
            return reply
        bound = self._bound(call)
        while not self._fits(bound):
            if not self._reserved or self.spent + bound > self._limit:
                raise BudgetError(
                    f"Stopped before passing the budget of ${self._limit:g}: ${self.spent:.4f} is "
                    f"spent, and the next call ({call.place}, {call.member.id}) could cost "
                    f"${bound:.4f}. Raise --budget, or lower max_tokens in the config."
                )
            await self._settled.wait()
        return await self._call_within(call, bound)

    async def _call_within(self, call: Call, bound: float) -> Reply:
        ticket = object()
        self._reserved[ticket] = bound

        def again(more: float) -> bool:
            if fits := self._fits(more):
                self._reserved[ticket] += more
            return fits

        token = reserve_again.set(again)
        try:
            reply = await self._caller(call)
            self.spent += self._reserved[ticket] if reply.cost is None else reply.cost
            return reply
        finally:
            reserve_again.reset(token)
            del self._reserved[ticket]
            self._settled.set()
            self._settled = asyncio.Event()

    def _fits(self, bound: float) -> bool:
        held = math.fsum(self._reserved.values())
        return self._limit is None or self.spent + held + bound <= self._limit

    def _bound(self, call: Call) -> float:
        # Every price is wanted before the first call, so that no money goes on a doomed run.
        roster, bound = self._roster, cost_bound(call, self._roster)
        seats = {id: settings for id, settings in roster.seats.items() if id not in roster.keyless}
        unpriced = [id for id, settings in seats.items() if settings.input_price is None]
        if roster.is_host:
            raise UnpricedError("The price of the host's answers is unknown. Leave out --budget.")
        if unpriced or (bound is None and call.member.id not in roster.keyless):
            unpriced = unpriced or [call.member.id]
            raise UnpricedError(
                f"The price of {', '.join(unpriced)} is unknown, so a budget cannot be kept. "
                f'Under [models."{unpriced[0]}"] in the config, set input_price and output_price '
                "(US dollars for a million tokens), or leave out --budget."
            )
        return bound or 0.0


class Intent(Frozen):
    """Calls that a run means to make to one model in one phase."""

    phase: str
    member: Member
    input_tokens: int
    """A bound for each call, the earlier replies that it quotes included."""
    calls: int = 1
    optional: bool = False
    """Made only if needed."""
    repairable: bool = False
    """Each may be followed by one repair."""
    stand_ins: tuple[Member, ...] = ()
    """Those who may be asked in the member's place. The bound is that of the dearest."""


class Step(Frozen):
    phase: str
    model: str
    calls: int
    max_calls: int
    """With every repair and optional call."""
    cost_bound: float | None
    """For `max_calls`, each with the longest reply allowed."""


class Plan(Frozen):
    """What `--dry-run` prints."""

    steps: tuple[Step, ...]
    calls: int
    max_calls: int
    cost_bound: float | None
    """In US dollars; None when a price is unknown."""
    unpriced: tuple[str, ...]
    catalog_date: str | None
    context: dict[str, str] = omitted({})
    """For each path of `--context`, what would be done with it."""
    waves: int | None = omitted(None)
    """The rounds of calls that must wait for each other, if nothing needs repair or a ruling."""

    @classmethod
    def of(cls, intents: Iterable[Intent], roster: Roster) -> "Plan":
        return cls.of_steps((_step(intent, roster) for intent in intents), roster)

    @classmethod
    def of_steps(cls, given: Iterable[Step], roster: Roster) -> "Plan":
        grouped: dict[tuple[str, str], list[Step]] = {}
        for step in given:
            grouped.setdefault((step.phase, step.model), []).append(step)
        steps = tuple(
            Step(
                phase=phase,
                model=model,
                calls=sum(part.calls for part in parts),
                max_calls=sum(part.max_calls for part in parts),
                cost_bound=_total(parts),
            )
            for (phase, model), parts in grouped.items()
        )
        return cls(
            steps=steps,
            calls=sum(step.calls for step in steps),
            max_calls=sum(step.max_calls for step in steps),
            cost_bound=_total(steps),
            unpriced=tuple(sorted({step.model for step in steps if step.cost_bound is None})),
            catalog_date=roster.catalog_date,
        )

    def render(self) -> str:
        """The plan as plain text."""
        rows = [("phase", "model", "calls", "at most", "cost bound")]
        for s in self.steps:
            rows.append((s.phase, s.model, str(s.calls), str(s.max_calls), _dollars(s.cost_bound)))
        phase, model = (max(len(row[column]) for row in rows) for column in (0, 1))
        lines = [f"{a:{phase}}  {b:{model}}  {c:>5}  {d:>7}  {e:>10}" for a, b, c, d, e in rows]
        lines += ["", f"Calls: {self.calls}; at most {self.max_calls} with every repair."]
        if self.waves:
            lines.append(
                f"Waves: {self.waves}, each of which waits for the one before. A repair adds more, "
                "as does a vote or ruling that is needed only in a dispute."
            )
        if self.unpriced:
            known = _total([step for step in self.steps if step.cost_bound is not None])
            rest = f" The rest costs at most {_dollars(known)}." if known else ""
            lines.append(
                f"Cost bound: unknown, with no price for {', '.join(self.unpriced)}.{rest}"
            )
        else:
            lines.append(
                f"Cost bound: {_dollars(self.cost_bound)}, if every reply is as long as allowed "
                "and none is retried."
            )
        return "\n".join([*listed(self.context, "would be "), *lines, "No model was called."])


def _step(intent: Intent, roster: Roster) -> Step:
    requests = 2 if intent.repairable else 1

    def bound(member: Member) -> float | None:
        if (settings := roster.seats.get(member.id)) is None:
            return None
        # A repair quotes the failed reply and the complaint about it.
        repair = intent.input_tokens + settings.max_tokens + MAX_COMPLAINT + _FRAMING_TOKENS
        costs = [settings.cost(size, settings.max_tokens) for size in (intent.input_tokens, repair)]
        return None if None in costs else sum(filter(None, costs[:requests]))

    bounds = [bound(member) for member in (intent.member, *intent.stand_ins)]
    return Step(
        phase=intent.phase,
        model=intent.member.id,
        calls=0 if intent.optional else intent.calls,
        max_calls=requests * intent.calls,
        cost_bound=None if bounds[0] is None else max(b or 0 for b in bounds) * intent.calls,
    )


def _total(steps: Iterable[Step]) -> float | None:
    bounds = [step.cost_bound for step in steps]
    return None if None in bounds else math.fsum(bound or 0 for bound in bounds)


def _dollars(amount: float | None) -> str:
    return "unknown" if amount is None else f"${math.ceil(round(amount * 1e4, 6)) / 1e4:.4f}"
