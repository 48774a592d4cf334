"""A revision's files, as the readers of manifests see them."""

import configparser
import os
import posixpath
import re
import tomllib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from sandbox import File
from tournament.errors import InputError

_NEVER_SOURCES = {".git", ".tox", ".venv", "node_modules", "__pycache__"}


class UnreadableManifest(InputError):
    def __init__(self, path: str, reason: str) -> None:
        self.fault = f"{posixpath.normpath(path)} cannot be read: {reason.rstrip('.')}."
        super().__init__(f"{self.fault} Mend it, or pass --install CMD to do without it.")


class Sources:
    """The files of a folder, with `changed` laid over them. Paths are relative and POSIX."""

    def __init__(self, folder: Path, changed: Mapping[str, File] | None = None) -> None:
        self._folder, self._changed = folder.resolve(), changed or {}

    @cached_property
    def paths(self) -> list[str]:
        found = set(self._changed)
        for at, folders, names in os.walk(self._folder):
            folders[:] = set(folders) - _NEVER_SOURCES
            prefix = Path(at).relative_to(self._folder).as_posix()
            found.update(posixpath.normpath(f"{prefix}/{name}") for name in names)
        return sorted(found)

    def text(self, path: str) -> str | None:
        """None for a file that is missing, or outside the folder."""
        path = posixpath.normpath(path)
        if path in self._changed:
            data = self._changed[path].data
        else:
            file = Path(os.path.realpath(self._folder / path))
            if not (file.is_relative_to(self._folder) and os.path.isfile(file)):
                return None
            data = file.read_bytes()
        # PowerShell writes `pip freeze > requirements.txt` as UTF-16.
        encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        return re.sub(r"\r\n?", "\n", data.decode(encoding, errors="replace"))

    def has(self, path: str) -> bool:
        return self.text(path) is not None

    def toml(self, path: str) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text(path) or "")
        except tomllib.TOMLDecodeError as error:
            raise UnreadableManifest(path, str(error)) from None

    def ini(self, path: str) -> dict[str, dict[str, str]]:
        return self.parse_ini(self.text(path) or "", path)

    @staticmethod
    def parse_ini(text: str, path: str) -> dict[str, dict[str, str]]:
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        try:
            parser.read_string(text, path)
        except configparser.Error as error:
            raise UnreadableManifest(path, error.message.partition("\n")[0]) from None
        return {name: dict(parser[name]) for name in parser.sections()}


def table(data: Any, *keys: str) -> dict[str, Any]:
    """The table under `keys`, or an empty one."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def strings(value: Any) -> list[str]:
    """A list's strings, or a string's lines."""
    items = value.splitlines() if isinstance(value, str) else value
    if not isinstance(items, list | tuple):
        return []
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]
