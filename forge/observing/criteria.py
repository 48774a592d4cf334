"""Criteria that observe outcomes, and those that demand one."""

import ast
from collections.abc import Mapping, Sequence

from forge.criteria import Admission, Check, Criterion
from forge.differences.inside.comparing import HAS_DEFAULT, TOLERANCE
from forge.differences.observing import Observing, pack
from forge.differences.types import Difference
from sandbox.jobs import Command

OBSERVING = Admission(admitted=True, reason="It only observes, and judges nobody.")
_LONGEST_CLAIM = 200


def check_of(observing: Observing) -> Check:
    """Its command stands for the one that `observing_job` writes for each run."""
    return Check(test=Command(command="observe", reports=True), observing=observing)


def program_criterion(
    id: str,
    programs: Mapping[str, str],
    *,
    claim: str = "",
    seconds: float = 60,
    among: Sequence[str] = (),
    hangs: bool = False,
) -> Criterion:
    """Observes what each program prints or raises. `programs` has their source by name."""
    observing = Observing(
        form="programs",
        labels=tuple(programs),
        seconds=seconds,
        among=tuple(among),
        hangs=hangs,
        **pack(list(programs.values())),
    )
    return Criterion(id=id, claim=claim, weight=0, check=check_of(observing))


def call_criterion(
    id: str,
    call: str | None,
    inputs: Sequence[str],
    *,
    prelude: str = "",
    labels: Sequence[str] = (),
    trace: Sequence[str] = (),
    among: Sequence[str] = (),
    claim: str = "",
    seconds: float = 5,
    budget: float = 600,
    tolerance: float = TOLERANCE,
    messages: bool = False,
    missing_keys: bool = False,
    error_data: bool = False,
) -> Criterion:
    """Each input is the source of `call`'s arguments or, with no `call`, of a whole call."""
    observing = Observing(
        form="source",
        call=call,
        prelude=prelude,
        labels=tuple(labels or (() if call else map(_callee, inputs))),
        trace=tuple(trace),
        among=tuple(among),
        seconds=seconds,
        budget=budget,
        tolerance=tolerance,
        messages=messages,
        missing_keys=missing_keys,
        error_data=error_data,
        **pack(inputs),
    )
    return Criterion(id=id, claim=claim, weight=0, check=check_of(observing))


def _callee(source: str) -> str:
    try:
        call = ast.parse(source.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError):
        return ""
    function = call.func if isinstance(call, ast.Call) else call
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))


def with_inputs(criterion: Criterion, inputs: Sequence[str], prelude: str = "") -> Criterion:
    """A `same_as` criterion that had no inputs. Each of these is the source of the arguments."""
    assert criterion.check is not None and criterion.check.observing is not None
    filled = {"form": "source", "prelude": prelude, **pack(inputs)}
    observing = criterion.check.observing.model_copy(update=filled)
    return criterion.model_copy(update={"check": check_of(observing)})


def narrowed(id: str, source: Criterion, indexes: Sequence[int]) -> Criterion:
    """Observes some of the inputs of `source`, in the same way."""
    assert source.check is not None and source.check.observing is not None
    seen = source.check.observing
    update = {
        **pack([seen.inputs[index] for index in indexes]),
        "labels": tuple(seen.labels[index] for index in indexes if seen.labels),
    }
    return source.model_copy(update={"id": id, "check": check_of(seen.model_copy(update=update))})


def outcome_criterion(
    id: str,
    source: Criterion,
    difference: Difference,
    right: Sequence[str],
    *,
    claim: str = "",
    seen: Observing | None = None,
) -> tuple[Criterion, Admission]:
    """Demands one of the `right` outcomes on the input of a difference that `source` showed.

    `seen` is how it observed, if that is not just as its check says.
    """
    seen = seen or (source.check.observing if source.check else None)
    if seen is None or difference.index is None:
        raise ValueError(f"{source.id} did not observe the difference {difference.id}")
    index = difference.index
    wrong = tuple(group.outcome for group in difference.groups if group.outcome not in right)
    observing = seen.model_copy(
        update={
            **pack([seen.inputs[index]]),
            "labels": seen.labels[index : index + 1],
            "trace": (),
            "among": (),
            "same_as": None,
            "missing_keys": seen.missing_keys
            or any(HAS_DEFAULT in one for one in (*right, *wrong)),
            "right": tuple(right),
            "wrong": wrong,
            "seen_in": (source.id, index),
        }
    )
    claim = claim or f"It gives a right outcome for {difference.input[:_LONGEST_CLAIM]}"
    reason = (
        f"Its controls are outcomes that were observed: {len(right)} right, {len(wrong)} wrong."
    )
    return (
        Criterion(id=id, claim=claim, weight=0, required=True, check=check_of(observing)),
        Admission(admitted=True, reason=reason),
    )
