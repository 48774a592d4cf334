"""Files as a job holds them, and the base of a job's types."""

import base64
import hashlib
from functools import cached_property
from typing import Any, TypeVar, cast

from pydantic import BaseModel, ConfigDict, Field, model_serializer, model_validator

T = TypeVar("T")


def omitted(default: T) -> T:
    """A field that JSON leaves out while it has its default, so that older hashes stay the same."""
    return cast(T, Field(default, exclude_if=lambda value: value == default))


class JobData(BaseModel):
    """The base of what goes into a sandbox or comes out of it."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class File(JobData):
    """A file's bytes, written in JSON as text where they are UTF-8 and as base64 otherwise."""

    data: bytes
    executable: bool = False

    @classmethod
    def of(cls, text: str) -> "File":
        return cls(data=text.encode(errors="backslashreplace"))

    @property
    def text(self) -> str:
        return self.data.decode("utf-8-sig", errors="replace")

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @model_serializer
    def _write(self) -> dict[str, str | bool]:
        mode = {"executable": True} if self.executable else {}
        try:
            return {"text": self.data.decode(), **mode}
        except UnicodeDecodeError:
            return {"base64": base64.b64encode(self.data).decode(), **mode}

    @model_validator(mode="before")
    @classmethod
    def _read(cls, value: Any) -> Any:
        if not isinstance(value, dict) or "data" in value:
            return value
        data = value["text"].encode() if "text" in value else base64.b64decode(value["base64"])
        return {"data": data, "executable": value.get("executable", False)}


class HostPath(JobData):
    """A file or folder of the host, known by its content: too large for a job or a record."""

    sha256: str
    path: str = Field("", exclude=True)
    """Where it is now. Never stored, so it is empty in what was read from a record."""
