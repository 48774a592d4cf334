"""Imports a candidate's module as `python solution.py` would: with its own folder first."""

import builtins
import importlib
import importlib.util
import os
import sys
import threading
from collections.abc import Collection, Mapping, Sequence
from importlib.machinery import (
    FrozenImporter,
    ModuleSpec,
    PathFinder,
    SourceFileLoader,
)
from types import ModuleType
from typing import Any

HOME = "/candidate"


def load(module: str, check_modules: Collection[str] = ()) -> ModuleType:
    """`check_modules` names the modules of a check that shares this process."""
    path = os.path.normpath(f"{HOME}/{module}")
    if not os.path.isfile(path):
        raise ImportError(f"there is no {module} among the candidate's files")
    folder, name = os.path.dirname(path), os.path.splitext(os.path.basename(path))[0]
    parts = [] if name == "__init__" else [name]
    while folder != HOME and os.path.isfile(f"{folder}/__init__.py"):
        folder, package = os.path.split(folder)
        parts.insert(0, package)
    folders = list(dict.fromkeys([folder, HOME]))
    in_package = len(parts) > 1 or (bool(parts) and name == "__init__")
    importable = bool(parts) and "." not in parts[0] and path.endswith(".py")
    taken = importable and not in_package and name not in check_modules and _exists(name)
    if taken:
        sys.meta_path.insert(0, _Namesake(name, folders))
    names = {*sys.stdlib_module_names, *check_modules} - ({name} if taken else set())
    if shadowed := _provided(folders, names):
        _Shadows(shadowed, folders).install()
    sys.path[:0] = folders
    importlib.invalidate_caches()
    if in_package or (importable and not taken):
        return importlib.import_module(".".join(parts))
    loader = SourceFileLoader("solution", path)
    spec = importlib.util.spec_from_file_location("solution", path, loader=loader)
    assert spec is not None
    loaded = sys.modules["solution"] = importlib.util.module_from_spec(spec)
    loader.exec_module(loaded)
    return loaded


def _exists(name: str) -> bool:
    return name in sys.modules or importlib.util.find_spec(name) is not None


def _provided(folders: list[str], names: set[str]) -> set[str]:
    """Those of the names that Python would import from the folders."""
    found = {entry.partition(".")[0] for folder in folders for entry in os.listdir(folder)} & names
    return {
        name
        for name in found - set(sys.builtin_module_names)
        if not FrozenImporter.find_spec(name)
        and (spec := PathFinder.find_spec(name, folders))
        and spec.origin
    }


class _Namesake:
    """Lets a candidate in `orjson.py` or `queue.py` import the library that it is named after."""

    def __init__(self, name: str, folders: list[str]) -> None:
        self._name, self._folders = name, folders

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != self._name:
            return None
        return PathFinder.find_spec(name, [each for each in sys.path if each not in self._folders])


class _Shadows:
    """Keeps a helper such as `random.py` from all code but the candidate's own.

    The helper has the name in `sys.modules`. The module that it hides is put back for as long as
    an import by the sandbox, a library or the check takes.
    """

    def __init__(self, names: set[str], folders: list[str]) -> None:
        self._names, self._folders = names, folders
        self._hidden: dict[str, ModuleType] = {}
        self._plain_import = builtins.__import__
        self._lock = threading.RLock()
        self._swapped = False

    def install(self) -> None:
        self._swap()
        vars(builtins)["__import__"] = self._import

    def _swap(self) -> None:
        names = [name for name in list(sys.modules) if name.partition(".")[0] in self._names]
        shown, self._hidden = self._hidden, {name: sys.modules.pop(name) for name in names}
        sys.modules.update(shown)

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        importer = globals or sys._getframe(1).f_globals
        top = str(importer.get("__package__") if level else name).partition(".")[0]
        own = str(importer.get("__file__")).startswith(f"{HOME}/")
        if top not in self._names or own:
            return self._plain_import(name, globals, locals, fromlist, level)
        with self._lock:
            if self._swapped:
                return self._plain_import(name, globals, locals, fromlist, level)
            path = sys.path[:]
            sys.path[:] = [each for each in path if each not in self._folders]
            self._swap()
            self._swapped = True
            try:
                return self._plain_import(name, globals, locals, fromlist, level)
            finally:
                self._swapped = False
                self._swap()
                sys.path[:] = path
