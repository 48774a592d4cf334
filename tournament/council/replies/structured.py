"""Asking for an object: find it in the reply, validate it, and ask once more if that fails."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from tournament.council.prompting import render
from tournament.council.replies.extraction import json_values, without_reasoning
from tournament.council.replies.schemas import without_absent
from tournament.domain.calls import Call, Caller

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

MAX_COMPLAINT = 2000
_MAX_VALUES = 200


@dataclass(frozen=True)
class Answer(Generic[T]):
    """Either `value` or `error`."""

    value: T | None = None
    error: str | None = None
    unreachable: bool = False
    """The provider failed, as opposed to the model writing something unusable."""
    text: str | None = None
    """The last reply as it was written."""


class Unusable(Exception):
    """What is wrong with a reply, in words for the model that wrote it."""


async def ask_for(
    caller: Caller,
    call: Call,
    model: type[M],
    verify: Callable[[M], str | None] | None = None,
) -> Answer[M]:
    """The reply as a `model` of which `verify` has no complaint. Raises only what `caller` does."""

    def convert(data: Any) -> M:
        try:
            value = model.model_validate_json(json.dumps(data))
        except ValidationError as error:
            problems = [
                f"{'.'.join(map(str, problem['loc'])) or 'the object'}: {problem['msg']}"
                for problem in error.errors()[:10]
            ]
            raise Unusable("; ".join(problems)) from None
        if verify and (complaint := verify(value)):
            raise Unusable(complaint)
        return value

    return await ask_for_json(caller, call, _schema_of(model), convert)


@lru_cache(maxsize=64)
def _schema_of(model: type[BaseModel]) -> dict[str, Any]:
    """Pydantic takes longer over a schema than a whole request does."""
    return model.model_json_schema()


async def ask_for_json(
    caller: Caller, call: Call, schema: dict[str, Any], convert: Callable[[Any], T]
) -> Answer[T]:
    """As `ask_for`, with a JSON Schema and a function that returns the value or is `Unusable`."""
    call = call.model_copy(update={"answer_schema": schema})
    first = await _attempt(caller, call, schema, convert)
    if first.error is None or first.unreachable:
        return first
    prompt = render("repair", prompt=call.prompt, reply=first.text, complaint=first.error)
    repair = call.model_copy(update={"attempt": call.attempt + 1, "prompt": prompt.text})
    second = await _attempt(caller, repair, schema, convert)
    if second.error is None or second.unreachable:
        return second
    return Answer(error=f"Malformed reply, even after a repair: {second.error}", text=second.text)


async def _attempt(
    caller: Caller, call: Call, schema: dict[str, Any], convert: Callable[[Any], T]
) -> Answer[T]:
    reply = await caller(call)
    if reply.text is None:
        return Answer(error=reply.error or "There was no reply.", unreachable=True)
    try:
        return Answer(value=_read(reply.text, schema, convert), text=reply.text)
    except Unusable as complaint:
        return Answer(error=str(complaint)[:MAX_COMPLAINT], text=reply.text)


def _read(text: str, schema: dict[str, Any], convert: Callable[[Any], T]) -> T:
    fitting: list[T] = []
    # The largest value is the likeliest to have been meant, so its fault is the one to name.
    faults = [(0, "The reply holds no JSON object.")]
    for count, data in enumerate(json_values(without_reasoning(text))):
        if count == _MAX_VALUES:
            raise Unusable("The reply holds too many JSON values. Give exactly one.")
        if isinstance(data, ValueError):
            faults.append((len(getattr(data, "doc", text)), f"The JSON is not valid: {data}."))
            continue
        try:
            value = _convert(data, schema, convert)
        except Unusable as fault:
            faults.append((len(json.dumps(data)), str(fault)))
        except RecursionError:
            faults.append((len(text), "The JSON is nested too deeply."))
        else:
            if value not in fitting:
                fitting.append(value)
    if len(fitting) > 1:
        raise Unusable("The reply holds several different answers. Give exactly one.")
    if not fitting:
        raise Unusable(max(faults)[1])
    return fitting[0]


def _convert(data: Any, schema: dict[str, Any], convert: Callable[[Any], T]) -> T:
    try:
        return convert(data)
    except Unusable:
        pruned = without_absent(data, schema)
        if pruned == data:
            raise
        return convert(pruned)
