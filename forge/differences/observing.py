"""What an observing check runs and demands. Records store this, so it only gains fields."""

import json
import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal

from forge.differences.inside.comparing import TOLERANCE, alike
from forge.differences.looks import Unshared
from gate.frozen import Frozen, omitted
from sandbox.jobs import File

SETTINGS = {
    "form",
    "call",
    "unpack",
    "prelude",
    "messages",
    "unshared",
    "missing_keys",
    "error_data",
}
"""The fields that tell a cell how to run an input, and what to report of it."""


class Observing(Frozen):
    form: Literal["programs", "source", "data"]
    """Whole programs; the source of a call or of its arguments; or arguments as JSON values."""
    packed: File
    """The inputs, as compressed JSON."""
    count: int
    labels: tuple[str, ...] = ()
    """For each input: a program's name, or the function that a call is about."""
    call: str | None = None
    unpack: bool = False
    """A JSON list holds the arguments, and a JSON object the keyword arguments."""
    prelude: str = ""
    trace: tuple[str, ...] = ()
    among: tuple[str, ...] = ()
    """Who is observed. Empty means the base and all who are not eliminated."""
    seconds: float | None = None
    """For one input. None means the decision's timeout."""
    budget: float = 3600
    """Seconds for all inputs."""
    tolerance: float = TOLERANCE
    absolute_tolerance: float = 0
    messages: bool = False
    """The wording of an exception counts, as well as its type."""
    unshared: Unshared = omitted(())
    """Only the runs that treated these attributes so are read."""
    hangs: bool = omitted(False)
    """Not to end, where another does, is an outcome once it has shown with nothing else running."""
    missing_keys: bool = omitted(False)
    """A defaultdict differs from a dict. With `same_as` it always does."""
    error_data: bool = omitted(False)
    """The data that an exception holds counts, as well as its type."""
    same_as: str | None = None
    right: tuple[str, ...] | None = None
    """Of a ruling's check, which has one input: the outcomes that pass."""
    wrong: tuple[str, ...] = ()
    seen_in: tuple[str, int] | None = None
    """The criterion that has run this input already, and its place among the inputs there."""

    @property
    def only_observes(self) -> bool:
        return self.same_as is None and self.right is None

    @property
    def inputs(self) -> Sequence[Any]:
        return _unpacked(self.packed.data)

    def alike(self, outcome: str, wanted: str) -> bool:
        return alike(outcome, wanted, self.tolerance, self.absolute_tolerance, self.messages)

    def arguments(self, index: int) -> str:
        given = self.inputs[index]
        if self.form != "data":
            return str(given)
        if not self.unpack:
            return repr(given)
        if isinstance(given, dict):
            plain = all(name.isidentifier() for name in given)
            return ", ".join(f"{k}={v!r}" for k, v in given.items()) if plain else f"**{given!r}"
        return ", ".join(map(repr, given if isinstance(given, list) else [given]))

    def size(self, index: int) -> tuple[int, int, str]:
        """Of two inputs of one length, the one with letters is easier to read."""
        text = self.arguments(index)
        return len(text), -sum(map(str.isalpha, text)), text.swapcase()

    def name(self, index: int) -> str:
        """An input as a reader sees it."""
        if self.form == "programs":
            return self.labels[index]
        function = (self.call or "").rpartition(":")[2]
        return f"{function}({self.arguments(index)})" if function else self.arguments(index)


def pack(inputs: Sequence[Any]) -> dict[str, Any]:
    """The fields that hold these inputs."""
    text = json.dumps(list(inputs), separators=(",", ":"))
    return {"packed": File(data=zlib.compress(text.encode(), 3)), "count": len(inputs)}


@lru_cache(maxsize=16)
def _unpacked(data: bytes) -> list[Any]:
    return list(json.loads(zlib.decompress(data)))
