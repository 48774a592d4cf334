"""The caller that reaches real models: keys, concurrency, retries and the fall back to a prompt."""

import asyncio
import json
import random
import re
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

from tournament.common.user_files import encodable
from tournament.council.budget import cost_bound, reserve_again
from tournament.council.client.streaming import Listener, LiveText
from tournament.council.client.token_limit import TokenLimit, exceeds_minute
from tournament.council.prompting import render
from tournament.council.providers import keys
from tournament.council.providers.config import Structured
from tournament.council.providers.roster import ResolvedModel, Roster
from tournament.council.providers.trust import require_trusted
from tournament.council.replies.extraction import without_reasoning
from tournament.council.replies.schemas import portable
from tournament.council.wires.base import Json, Received, RequestSpec
from tournament.council.wires.errors import Failure
from tournament.domain.calls import Call, Caller, Reply

if TYPE_CHECKING:
    from tournament.council.client.transport import Transport

LONGEST_WAIT = 120
FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 8
_MAX_ERROR = 1000
_ABOUT_THE_SCHEMA = re.compile(
    r"schema|response.?format|output_config|\bjson|grammar|structured|requested parameters", re.I
)


@asynccontextmanager
async def connect(roster: Roster, listener: Listener | None = None) -> AsyncIterator[Caller]:
    """A caller for the roster's models. Raises `InputError` if a key would go to a strange URL."""
    from tournament.council.client.transport import Transport  # httpx is slow to import

    require_trusted(roster.endpoints.values())
    async with aclosing(Transport()) as transport:
        yield Network(roster, transport, listener)


class Network:
    def __init__(self, roster: Roster, transport: "Transport", listener: Listener | None) -> None:
        self.roster, self.transport, self.listener = roster, transport, listener
        self.key_names = roster.key_names
        self.schema_refused: set[tuple[str, str]] = set()
        self.token_maxima: dict[str, int] = {}
        self.turns = defaultdict[str, asyncio.Lock](asyncio.Lock)
        self._slots = {n: asyncio.Semaphore(at.concurrency) for n, at in roster.endpoints.items()}

    async def __call__(self, call: Call) -> Reply:
        settings = self.roster.seats.get(call.member.id)
        if settings is None:
            return Reply(error=f"{call.member.id} is not on this council.", tries=0)
        endpoint = self.roster.endpoints[settings.provider]
        if problem := keys.key_problem(endpoint):
            return Reply(error=problem, cost=0.0, tries=0)
        # The slot is kept through a back-off, so that a throttled provider sees less traffic.
        async with self._slots[settings.provider], AsyncExitStack() as held:
            return await _Exchange(self, call, settings, held).run()


class _Exchange:
    """One call, through all of its requests."""

    def __init__(
        self, network: Network, call: Call, settings: ResolvedModel, held: AsyncExitStack
    ) -> None:
        self.network, self.call, self.settings = network, call, settings
        self.endpoint, self.key_names = (
            network.roster.endpoints[settings.provider],
            network.key_names,
        )
        self.live = LiveText(call, network.listener, self.key_names)
        self.limit = TokenLimit(call.member.id, settings, network.token_maxima)
        self.held, self.has_turn = held, False
        self.schema_json = json.dumps(call.answer_schema)
        self.received = Received()
        self.answer = ""
        self.billed: list[Received] = []
        self.tries = 0
        self.retries_left = self.endpoint.retries
        self.gave_up = ""

    async def run(self) -> Reply:
        started = time.monotonic()
        schema = self.call.answer_schema
        subject = (self.call.member.id, self.schema_json)
        native = schema is not None and subject not in self.network.schema_refused
        structured = self.settings.structured if native else "prompt"
        failure = await self._with_retries(structured)
        refused = failure and structured != "prompt" and _refuses_schema(failure)
        if refused and self._affordable(self.limit.value):
            self.network.schema_refused.add(subject)
            failure = await self._with_retries("prompt")
        return self._reply(failure, time.monotonic() - started)

    async def _with_retries(self, structured: Structured) -> Failure | None:
        repeats = 0
        while True:
            try:
                await self._try(self._spec(structured))
            except Failure as failure:
                if await self._fit_limit(failure):
                    continue
                if not self._worth_repeating(failure):
                    return failure
                await asyncio.sleep(_pause(failure, repeats))
                repeats += 1
            else:
                return None

    async def _fit_limit(self, failure: Failure) -> bool:
        """Whether the token limit was the cause of `failure`, and has been changed."""
        if not self._was_billed() and self.limit.lower(failure):
            # Each such call reserves a whole minute's tokens, so two at once would be refused.
            if exceeds_minute(failure) and not self.has_turn:
                await self.held.enter_async_context(self.network.turns[self.call.member.id])
                self.has_turn = True
            return True
        higher = self.limit.higher(failure, self.received.output_tokens)
        if higher and self._affordable(higher):
            self.limit.raise_to(higher)
            return True
        return False

    def _worth_repeating(self, failure: Failure) -> bool:
        if not failure.retry or not self.retries_left or exceeds_minute(failure):
            return False
        self.retries_left -= 1
        if failure.wait is not None and failure.wait > LONGEST_WAIT:
            self.gave_up = f" (It asks for a wait of {failure.wait:.0f} s.)"
            return False
        return self._affordable(self.limit.value)

    def _was_billed(self) -> bool:
        return bool(self.billed) and self.billed[-1] is self.received

    def _affordable(self, max_tokens: int) -> bool:
        """Reserves another request's bound, unless the last one's is still unused."""
        bound = cost_bound(self.call, self.network.roster, max_tokens) or 0.0
        if self._was_billed() and not reserve_again.get()(bound):
            self.gave_up = " (Another try could have passed the budget.)"
        return not self.gave_up

    def _spec(self, structured: Structured) -> RequestSpec:
        prompt, schema = self.call.prompt, self.call.answer_schema
        stream = self.live.listener is not None
        settings = self.settings.model_copy(update={"max_tokens": self.limit.value})
        if schema is None:
            return RequestSpec(self.endpoint, settings, prompt, stream, "prompt")
        text, narrow = _forms(self.schema_json, self.endpoint.schema_bounds)
        # Always in the prompt too: some servers enforce a schema that the model never sees.
        prompt = render("schema", prompt=prompt, schema=text).text
        if narrow is None and schema.get("type") != "object":
            structured = "prompt"
        stream = stream and (self.endpoint.stream_schema or structured == "prompt")
        return RequestSpec(
            self.endpoint, settings, prompt, stream, structured, narrow or schema, bool(narrow)
        )

    async def _try(self, spec: RequestSpec) -> None:
        self.live.show("")
        self.tries += 1
        self.received = received = Received()
        try:
            await self.network.transport.send(
                spec,
                keys.read_key(self.endpoint.key_env),
                received,
                lambda: self.live.grew(received),
            )
        except Failure as failure:
            turned_away = failure.status and not received.text and received.input_tokens is None
            if failure.billed and not turned_away:
                self.billed.append(received)
            raise
        finally:
            self.live.catch_up(received)
        self.billed.append(received)
        self.answer = self._text()
        if not self.answer:
            raise Failure("The reply was empty.", retry=True)

    def _text(self) -> str:
        return keys.redact(encodable(without_reasoning(self.received.text)), self.key_names).strip()

    def _reply(self, failure: Failure | None, latency: float) -> Reply:
        sent = [received.input_tokens for received in self.billed]
        written = [received.output_tokens for received in self.billed]
        costs = [self.settings.cost(i or 0, o or 0) for i, o in zip(sent, written, strict=True)]
        cost = None if self.settings.input_price is None else sum(filter(None, costs), 0.0)
        if None in sent + written and self.settings.cost(1, 1) != 0:
            cost = None
        error = partial = text = None
        if failure is None:
            self.live.show(text := self.answer)
        else:
            error = self._explain(failure)
            partial = keys.safe_to_show(self._text(), self.key_names) or None
        return Reply(
            text=text,
            error=error,
            partial=partial,
            latency=round(latency, 3),
            input_tokens=_reported(sent),
            output_tokens=_reported(written),
            cost=cost,
            tries=self.tries,
        )

    def _explain(self, failure: Failure) -> str:
        # Redacted before it is cut, or the cut could leave most of a key.
        message = keys.redact_error(encodable(str(failure)[: 20 * _MAX_ERROR]), self.key_names)
        message = " ".join(message.split())
        if len(message) > _MAX_ERROR:
            message = message[:_MAX_ERROR] + "..."
        if failure.status in (401, 403):
            names = " or ".join(self.endpoint.key_env)
            message += f" (Check {names}.)" if names else " (Set the endpoint's key_env.)"
        message += self.limit.advice(failure) + self.gave_up
        return message + (f" (Tried {self.tries} times.)" if self.tries > 1 else "")


@lru_cache(maxsize=64)
def _forms(schema_json: str, bounds: bool) -> tuple[str, Json | None]:
    """A schema for the prompt, and for a strict mode. A vote sends the same one for each ballot."""
    schema = json.loads(schema_json)
    text = json.dumps(schema, ensure_ascii=False, separators=(",", ":"))
    return text, portable(schema, bounds=bounds)


def _pause(failure: Failure, repeats: int) -> float:
    if failure.wait is not None:
        return failure.wait
    growth = 1 << min(repeats, 32)
    return min(FIRST_BACKOFF * (growth + random.random() / 2), _LONGEST_BACKOFF)


def _refuses_schema(failure: Failure) -> bool:
    rejected = failure.status in (400, 404, 415, 422, 500, 501)
    return rejected and bool(_ABOUT_THE_SCHEMA.search(str(failure)))


def _reported(counts: list[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None
