"""Files as a job holds them, and the base of a job's types."""

import base64
import hashlib
import os
import stat
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, model_serializer, model_validator

T = TypeVar("T")


def omitted(default: T) -> T:
    """A field that JSON leaves out while it has its default, so that older hashes stay the same."""
    return Field(default, exclude_if=lambda value: value == default)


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


def is_relative(name: str) -> bool:
    """Whether the POSIX path names something inside the folder that it starts from."""
    path = PurePosixPath(name)
    return bool(path.parts) and not (path.is_absolute() or ".." in path.parts or "\0" in name)


def host_path(path: str | os.PathLike[str]) -> HostPath:
    """Hash a file or folder, a piece at a time. Raises `OSError`.

    A folder's hash covers the names, contents, links and executable bits of all that is in it.
    """
    root = Path(path).resolve(strict=True)
    if not root.is_dir():
        return HostPath(sha256=_file_digest(root), path=str(root))
    digest = hashlib.sha256(b"folder")
    for name, entry in walk(root):
        if entry.is_symlink():
            content = f"link {os.readlink(entry)}"
        elif entry.is_dir():
            content = "folder"
        else:
            content = f"{entry.stat().st_mode & stat.S_IXUSR} {_file_digest(entry)}"
        digest.update(os.fsencode(f"\0{name}\0{content}"))
    return HostPath(sha256=digest.hexdigest(), path=str(root))


def walk(root: str | os.PathLike[str], prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    """The folders, files and links under `root`, in order, each with its relative POSIX path.

    It leaves out `.git`, whose settings may hold a credential.
    """
    with os.scandir(root) as found:
        entries = sorted((one for one in found if one.name != ".git"), key=lambda one: one.name)
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield prefix + entry.name, entry
            yield from walk(entry, f"{prefix}{entry.name}/")
        elif entry.is_symlink() or entry.is_file():
            yield prefix + entry.name, entry


def _file_digest(path: str | os.PathLike[str]) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
