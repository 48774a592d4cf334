"""Notices a call that lists the candidate's own files, which differ between candidates anyway."""

from __future__ import annotations

import os
import re
import sys
from typing import Any

_IMPORTERS = ("importlib", "_frozen_importlib", "pkgutil", "pkg_resources")


class Listings:
    def __init__(self) -> None:
        self._home = os.path.realpath(os.getcwd())
        folders: set[str] = set()

        def hear(event: str, arguments: tuple[Any, ...]) -> None:
            if event in ("os.scandir", "os.listdir") and not isinstance(arguments[0], int):
                caller = str(sys._getframe(1).f_globals.get("__name__"))
                if not caller.startswith(_IMPORTERS):
                    folders.add(os.path.realpath(os.fsdecode(arguments[0] or ".")))

        sys.addaudithook(hear)
        self.folders = folders
        """Those that were listed since this was last cleared."""

    def show_own_files(self, given: object) -> bool:
        return any(self._is_own(folder, given) for folder in [*self.folders])

    def _is_own(self, folder: str, given: object) -> bool:
        """A package counts only if the input names it. Code may well look there for its plugins."""
        if f"{self._home}/".startswith(folder.rstrip("/") + "/"):
            return True
        top = re.escape(os.path.relpath(folder, self._home).partition("/")[0])
        return bool(re.search(f"['\"/]{top}['\"/]", repr(given))) and any(
            str(getattr(module, "__dict__", {}).get("__file__")).startswith(f"{folder}/")
            for module in [*sys.modules.values()]
        )
