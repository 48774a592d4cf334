"""Temporary files that a check names in a call.

The two sides share no folder. So when an argument is a path in the check's temporary folder, the
candidate is given a path of its own with a copy, and its changes are copied back after the call.
"""

import base64
import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import PurePath
from typing import Any

from .order import CHECK_TEMP

_THEIRS = "/tmp/lent"
Changes = tuple[tuple[str, bytes | bool], ...]
"""By path below the temporary folder: a file's bytes, True for a folder, False for a removal."""

# Each side's record of its own files as they were when the two last agreed.
_agreed: dict[str, tuple[int, int] | None] = {}


def _survey(root: str, name: str) -> dict[str, tuple[int, int] | None]:
    found: dict[str, tuple[int, int] | None] = {}
    path = f"{root}/{name}"
    with suppress(OSError):
        if os.path.isdir(path) and not os.path.islink(path):
            found[name] = None
            for child in sorted(os.listdir(path)):
                found |= _survey(root, os.path.normpath(f"{name}/{child}"))
        elif os.path.isfile(path):
            state = os.stat(path)
            found[name] = (state.st_size, state.st_mtime_ns)
    return found


def _within(name: str, top: str) -> bool:
    return top in (".", name) or name.startswith(f"{top}/")


def changes(name: str, root: str = _THEIRS) -> Changes:
    now = _survey(root, name)
    gone = [each for each in _agreed if _within(each, name) and each not in now]
    found: list[tuple[str, bytes | bool]] = [(each, False) for each in reversed(gone)]
    for each in gone:
        del _agreed[each]
    for each, state in now.items():
        if each in _agreed and _agreed[each] == state:
            continue
        if state is None:
            found.append((each, True))
        else:
            with suppress(OSError), open(f"{root}/{each}", "rb") as file:
                found.append((each, file.read()))
        _agreed[each] = state
    return tuple(found)


def write(name: str, found: Changes, root: str = _THEIRS) -> None:
    os.makedirs(os.path.dirname(f"{root}/{name}"), exist_ok=True)
    for each, content in found:
        if (
            each != os.path.normpath(each)
            or each.startswith(("/", ".."))
            or not _within(each, name)
        ):
            continue
        path = f"{root}/{each}"
        if content is False:
            with suppress(OSError):
                (os.rmdir if os.path.isdir(path) else os.unlink)(path)
            _agreed.pop(each, None)
        elif content is True:
            os.makedirs(path, exist_ok=True)
            _agreed[each] = None
        else:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as file:
                file.write(content)
            _agreed.update(_survey(root, each))


def pack(found: Changes) -> bytes:
    return json.dumps(
        [(name, base64.b64encode(it).decode() if type(it) is bytes else it) for name, it in found]
    ).encode()


def unpack(data: bytes) -> Changes:
    return tuple(
        (name, base64.b64decode(it) if type(it) is str else bool(it))
        for name, it in json.loads(data)
    )


def _swap(value: Any, old: str, new: str, names: list[str]) -> Any:
    if type(value) is str or isinstance(value, PurePath):
        text = str(value)
        if text == old or text.startswith(f"{old}/"):
            names.append(os.path.relpath(text, old))
            return type(value)(new + text[len(old) :])
    elif type(value) in (tuple, list) and len(value) <= 64 and value:
        before = len(names)
        flat = [_swap(each, old, new, names) if type(each) is not list else each for each in value]
        return type(value)(flat) if len(names) > before else value
    return value


def translate(arguments: tuple[Any, ...]) -> tuple[tuple[Any, ...], list[str]]:
    """The arguments as the candidate should see them, and the temporary paths among them."""
    names: list[str] = []
    swapped = tuple(_swap(each, CHECK_TEMP, _THEIRS, names) for each in arguments)
    return swapped, [name for name in names if not name.startswith("..")]


def translate_back(value: Any) -> Any:
    return _swap(value, _THEIRS, CHECK_TEMP, [])


_lock = threading.RLock()


@contextmanager
def lent(names: list[str], ask: Callable[..., Any]) -> Iterator[None]:
    with _lock:
        for name in names:
            ask("receive", name, changes(name, CHECK_TEMP))
    try:
        yield
    finally:
        with _lock:
            for name in names:
                write(name, ask("return", name), CHECK_TEMP)
