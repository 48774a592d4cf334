"""Temporary files that a check names in a call.

The two sides share no folder. So when an argument is a path in the check's temporary folder, the
candidate is given a path of its own with a copy. The check's changes are sent before each call,
and the candidate's are fetched when the check next looks at the path.
"""

import base64
import binascii
import json
import os
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import PurePath
from typing import Any

from .order import CHECK_TEMP

States = dict[str, str]
"""By path below the temporary folder: a mark that changes when the file does."""
Changes = dict[str, tuple[str | None, int, int, int] | None]
"""By the same paths: None for a removal, or else a file's bytes in base64 (None for a folder),
its mode, and its access and modification times."""

_THEIRS = "/tmp/lent"
_LOOKS = frozenset(
    {
        *("open", "os.listdir", "os.scandir", "os.truncate", "os.remove", "os.rename"),
        *("os.chmod", "os.utime", "sqlite3.connect"),
    }
)
_RECENT = 8


def _within(name: str, top: str) -> bool:
    return top in (".", name) or name.startswith(f"{top}/")


@contextmanager
def _unlocked(path: str) -> Iterator[os.stat_result]:
    """Let this process at a path whatever its mode, and put the mode back afterwards."""
    before = os.lstat(path)
    needed = 0o700 if stat.S_ISDIR(before.st_mode) else 0o600
    locked = before.st_mode & needed != needed
    if locked:
        os.chmod(path, before.st_mode | needed)
    try:
        yield before
    finally:
        if locked:
            os.chmod(path, before.st_mode)


def _read(path: str) -> bytes:
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NOATIME)) as file:
        return file.read()


def _mark(path: str, state: os.stat_result) -> str:
    mark = f"{state.st_mode} {state.st_mtime_ns}"
    if stat.S_ISDIR(state.st_mode):
        return mark
    # File times move in ticks, within which a small file is easily written twice.
    return f"{mark} {state.st_size} {state.st_size > 2**16 or binascii.crc32(_read(path))}"


def _survey(root: str, name: str, before: States, now: States, changes: Changes) -> None:
    path = f"{root}/{name}"
    with suppress(OSError):
        if stat.S_IFMT(os.lstat(path).st_mode) not in (stat.S_IFDIR, stat.S_IFREG):
            return
        with _unlocked(path) as state:
            folder = stat.S_ISDIR(state.st_mode)
            now[name] = _mark(path, state)
            if now[name] != before.get(name):
                content = None if folder else base64.b64encode(_read(path)).decode()
                changes[name] = content, state.st_mode, state.st_atime_ns, state.st_mtime_ns
            for child in sorted(os.listdir(path)) if folder else ():
                _survey(root, os.path.normpath(f"{name}/{child}"), before, now, changes)


def _changes(root: str, name: str, before: States) -> tuple[Changes, States]:
    now: States = {}
    changes: Changes = {}
    _survey(root, name, before, now, changes)
    return dict.fromkeys(sorted(before.keys() - now.keys(), reverse=True)) | changes, now


def _apply(root: str, name: str, changes: Changes, states: States) -> None:
    """Make the changes below `name`, and note them in `states`."""
    for each, change in changes.items():
        if each != os.path.normpath(each) or each.startswith(("/", "..")):
            continue
        if not _within(each, name):
            continue
        path = f"{root}/{each}"
        if change is None:
            with suppress(OSError), _undisturbed(os.path.dirname(path)):
                (os.rmdir if os.path.isdir(path) else os.unlink)(path)
            states.pop(each, None)
            continue
        content, mode, *times = change
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with _undisturbed(os.path.dirname(path)) if each != "." else nullcontext():
            if content is None:
                os.makedirs(path, exist_ok=True)
            else:
                with suppress(FileNotFoundError):
                    os.chmod(path, 0o600)
                with open(path, "wb") as file:
                    file.write(base64.b64decode(content))
            os.utime(path, ns=(times[0], times[1]))
            os.chmod(path, mode & 0o1777)
            with _unlocked(path) as state:
                states[each] = _mark(path, state)


@contextmanager
def _undisturbed(folder: str) -> Iterator[None]:
    """A folder's times come with its own change, not with those of its files."""
    with _unlocked(folder) as state:
        yield
        os.utime(folder, ns=(state.st_atime_ns, state.st_mtime_ns))


def serve(request: bytes) -> bytes:
    """The candidate's side: take the check's changes, or if there are none, give its own."""
    name, changes, states = json.loads(request)
    if changes is None:
        return json.dumps(_changes(_THEIRS, name, states)).encode()
    os.makedirs(os.path.dirname(f"{_THEIRS}/{name}"), exist_ok=True)
    _apply(_THEIRS, name, changes, states)
    return json.dumps([{}, states]).encode()


def _swap(value: Any, old: str, new: str, names: list[str]) -> Any:
    if type(value) is str or isinstance(value, PurePath):
        text = str(value)
        if text == old or text.startswith(f"{old}/"):
            names.append(os.path.relpath(text, old))
            return type(value)(new + text[len(old) :])
    elif type(value) in (tuple, list) and len(value) <= 64:
        before = len(names)
        flat = [
            each if type(each) is type(value) is list else _swap(each, old, new, names)
            for each in value
        ]
        return type(value)(flat) if len(names) > before else value
    return value


class Lender:
    """The check's side."""

    def __init__(self, carry: Callable[[bytes], bytes]) -> None:
        """`carry` has `serve` run on the candidate's side."""
        self._carry = carry
        self._names: dict[str, None] = {}
        self._ours: States = {}
        self._theirs: States = {}
        self._lock = threading.RLock()
        self._syncing = False

    def lend(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        """Bring the candidate's copies up to date, and give the arguments as it should see them."""
        found: list[str] = []
        swapped: tuple[Any, ...] = _swap(arguments, CHECK_TEMP, _THEIRS, found)
        named = [name for name in found if not name.startswith("..")]
        if named or self._names:
            with self._lock:
                if not self._names:
                    self._listen()
                for name in named:
                    self._names[name] = self._names.pop(name, None)
                for name in list(self._names)[-max(_RECENT, len(named)) :]:
                    self._sync(self._send, name, name in named)
        return swapped

    def take_back(self, result: Any) -> Any:
        """The result, with the candidate's paths to its copies turned into the check's own."""
        if not self._names:
            return result
        found: list[str] = []
        swapped = _swap(result, _THEIRS, CHECK_TEMP, found)
        with self._lock:
            self._names |= dict.fromkeys(name for name in found if not name.startswith(".."))
        return swapped

    def _listen(self) -> None:
        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in _LOOKS:
                self._look(arguments[0])

        def watched(plain: Callable[..., Any]) -> Callable[..., Any]:
            def looking(path: Any, *arguments: Any, **keywords: Any) -> Any:
                self._look(path)
                return plain(path, *arguments, **keywords)

            return looking

        sys.addaudithook(audit)
        # These raise no audit event, and `exists` and `getsize` rest on them.
        vars(os).update(stat=watched(os.stat), lstat=watched(os.lstat))

    def _look(self, path: Any) -> None:
        if isinstance(path, str | PurePath) and str(path).startswith(CHECK_TEMP):
            wanted = os.path.relpath(path, CHECK_TEMP)
            with self._lock:
                if any(_within(wanted, name) for name in self._names):
                    self._sync(self._fetch, wanted)
                else:
                    for name in [name for name in self._names if _within(name, wanted)]:
                        self._sync(self._fetch, name)

    def _sync(self, step: Callable[..., None], *arguments: Any) -> None:
        # Syncing looks at files too.
        if not self._syncing:
            self._syncing = True
            try:
                step(*arguments)
            finally:
                self._syncing = False

    def _send(self, name: str, even_if_unchanged: bool) -> None:
        changes, now = _changes(CHECK_TEMP, name, _part(self._ours, name))
        if changes or even_if_unchanged:
            self._exchange(name, changes)
            _replace(self._ours, name, now)

    def _fetch(self, name: str) -> None:
        if changes := self._exchange(name, None):
            os.makedirs(os.path.dirname(f"{CHECK_TEMP}/{name}"), exist_ok=True)
            _apply(CHECK_TEMP, name, changes, self._ours)

    def _exchange(self, name: str, changes: Changes | None) -> Changes:
        request = json.dumps([name, changes, _part(self._theirs, name)]).encode()
        theirs, states = json.loads(self._carry(request))
        _replace(self._theirs, name, states)
        return dict(theirs)


def _part(states: States, name: str) -> States:
    return {each: state for each, state in states.items() if _within(each, name)}


def _replace(states: States, name: str, new: States) -> None:
    for each in _part(states, name):
        del states[each]
    states |= new
