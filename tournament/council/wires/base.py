"""What every wire takes and gives."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from tournament.council.providers.config import Endpoint, Structured
from tournament.council.providers.roster import Seat

Json = dict[str, Any]


@dataclass(frozen=True)
class Asking:
    endpoint: Endpoint
    seat: Seat
    prompt: str
    """With the schema in it, if there is one."""
    stream: bool
    structured: Structured
    """`prompt` also when prose is wanted."""
    schema: Json | None = None
    strict: bool = False
    """Whether `schema` is in the portable form."""


class Request(NamedTuple):
    path: str
    body: Json


@dataclass
class Reading:
    """A reply, as far as it has arrived."""

    text: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    ended: bool = False
    """A stop reason or an end marker has come."""
    closed: bool = False
    """The end marker has come, so there is no need to wait for the server to hang up."""
    failure: "Failure | None" = None
    """A bad stop reason. It is not raised at once, since the usage may follow it."""


class Failure(Exception):
    def __init__(
        self,
        message: str,
        *,
        retry: bool = False,
        wait: float | None = None,
        status: int | None = None,
    ) -> None:
        super().__init__(message)
        self.retry, self.wait, self.status = retry, wait, status


class Wire(Protocol):
    """`read` and `read_event` raise `Failure`, or whatever a body of another shape provokes."""

    def headers(self, key: str | None) -> dict[str, str]: ...

    def request(self, asking: Asking) -> Request: ...

    def read(self, body: Json, reading: Reading) -> None: ...

    def read_event(self, event: Json, reading: Reading) -> None: ...


def truncated(reason: str) -> Failure:
    return Failure(
        f"The reply was truncated at the token limit ({reason}). Raise max_tokens in the config, "
        "or the server's context size."
    )


def refused(reason: str, detail: object = None) -> Failure:
    return Failure(f"The model refused or was blocked ({reason}){f': {detail}' if detail else '.'}")


def tokens(usage: object, *keys: str) -> int | None:
    """The sum of those counts that are there."""
    counts = [usage.get(key) for key in keys] if isinstance(usage, dict) else []
    sound = [count for count in counts if type(count) is int and 0 <= count < 2**40]
    return sum(sound) if sound else None
