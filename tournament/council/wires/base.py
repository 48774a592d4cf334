"""What every wire takes and gives."""

from dataclasses import dataclass
from typing import Any, Protocol

from tournament.council.providers.config import Endpoint, Structured
from tournament.council.providers.roster import ResolvedModel
from tournament.council.wires.errors import Failure

Json = dict[str, Any]


@dataclass(frozen=True)
class RequestSpec:
    endpoint: Endpoint
    settings: ResolvedModel
    prompt: str
    """With the schema in it, if there is one."""
    stream: bool
    structured: Structured
    """`prompt` also when prose is wanted."""
    schema: Json | None = None
    strict: bool = False
    """Whether `schema` is in the portable form."""


@dataclass
class Received:
    """A reply, as far as it has arrived."""

    text: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    ended: bool = False
    """A stop reason or an end marker has come."""
    closed: bool = False
    """The end marker has come, so there is no need to wait for the server to hang up."""
    failure: Failure | None = None
    """A bad stop reason. It is not raised at once, since the usage may follow it."""


class Wire(Protocol):
    """`read` and `read_event` raise `Failure`, or whatever a body of another shape provokes."""

    def headers(self, key: str | None) -> dict[str, str]: ...

    def request(self, spec: RequestSpec) -> tuple[str, Json]:
        """The path after the endpoint's url, and the body."""

    def read(self, body: Json, received: Received) -> None: ...

    def read_event(self, event: Json, received: Received) -> None: ...


def tokens(usage: object, *keys: str) -> int | None:
    """The sum of those counts that are there."""
    counts = [usage.get(key) for key in keys] if isinstance(usage, dict) else []
    sound = [count for count in counts if type(count) is int and 0 <= count < 2**40]
    return sum(sound) if sound else None
