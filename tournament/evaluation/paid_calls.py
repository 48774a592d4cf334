"""A paid evaluation's calls: one at a time, each reserved on disk first, and none made twice."""

import asyncio
import itertools
import math

from gate.frozen import Frozen
from tournament.common.hashing import canonical, sha256
from tournament.council.budget import Budgeted, charge, cost_bound, reserve_again
from tournament.council.providers.roster import Roster
from tournament.domain.calls import Call, Caller, Reply
from tournament.evaluation.checkpoint import Checkpoint
from tournament.record.call_log import call_key
from tournament.record.folder import Record


class Interrupted(Exception):
    """The call was in flight when a run stopped. It may have been billed, so it is not repeated."""


class Reservation(Frozen):
    call: str
    bound: float
    position: int
    """Where its reply will stand among the journal's calls."""


def prices_sha256(roster: Roster) -> str:
    """Of all that a call's bound depends on."""
    fields = {"input_price", "output_price", "long_prompt", "max_tokens", "retry_tokens"}
    return sha256(canonical({id: s.model_dump(include=fields) for id, s in roster.seats.items()}))


class PaidCaller:
    def __init__(
        self, record: Record, checkpoint: Checkpoint, roster: Roster, network: Caller, cap: float
    ) -> None:
        self._record, self._checkpoint, self._roster = record, checkpoint, roster
        self._network, self._turn, self._void = network, asyncio.Lock(), False
        names = itertools.takewhile(record.has, map(_stage, itertools.count()))
        self._reservations = [record.stage(name, Reservation) for name in names]
        self._interrupted = {one.call for one in self._unsettled()}
        self._once = record.calls.journalled(Budgeted(self._reserved, roster, cap, self.spent))

    @property
    def spent(self) -> float:
        settled = [charge(call, reply, self._roster) for call, reply in self._record.calls.made]
        return math.fsum([*settled, *(one.bound for one in self._unsettled())])

    def begin_attempt(self) -> None:
        self._void = False

    async def __call__(self, call: Call) -> Reply:
        async with self._turn:
            # Once an attempt is void, the rest of its wave is not worth paying for.
            self._void |= call_key(call) in self._interrupted
            if self._void:
                raise Interrupted
            known = len(self._record.calls.made)
            reply = await self._once(call)
            if len(self._record.calls.made) > known:
                self._checkpoint.seal()
            return reply

    async def _reserved(self, call: Call) -> Reply:
        affordable = reserve_again.get()

        def again(bound: float) -> bool:
            if fits := affordable(bound):
                self._reserve(call, bound)
            return fits

        self._reserve(call, cost_bound(call, self._roster) or 0)
        token = reserve_again.set(again)
        try:
            return await self._network(call)
        finally:
            reserve_again.reset(token)

    def _reserve(self, call: Call, bound: float) -> None:
        reservation = Reservation(
            call=call_key(call),
            bound=bound,
            position=len(self._record.calls.made),
        )
        self._record.commit(_stage(len(self._reservations)), reservation)
        self._reservations.append(reservation)
        self._checkpoint.seal()

    def _unsettled(self) -> list[Reservation]:
        made = {(n, call_key(call)) for n, (call, _) in enumerate(self._record.calls.made)}
        return [one for one in self._reservations if (one.position, one.call) not in made]


def _stage(number: int) -> str:
    return f"reservation/{number}"
