"""`enter_tree.py ROOT FOLDER PLACE COMMAND`: runs a shell command in a writable tree.

It has the host's network and nothing else of the host but FOLDER, which it finds at PLACE.
"""

from __future__ import annotations

import ctypes
import os
import signal
import sys
from pathlib import Path

_NEW_MOUNT, _NEW_IPC, _NEW_USER, _NEW_PID = 0x20000, 0x8000000, 0x10000000, 0x20000000
_BIND, _RECURSIVE, _PRIVATE = 0x1000, 0x4000, 0x40000
_READ_ONLY, _NO_SUID, _NO_DEV, _NO_EXEC = 1, 2, 4, 8
_SET_PARENT_DEATH_SIGNAL, _DETACH = 1, 2


def _call(name: str, *arguments: str | int) -> None:
    plain = [os.fsencode(x) if isinstance(x, str) else ctypes.c_ulong(x) for x in arguments]
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*plain) < 0:
        sys.exit(f"{name}: {os.strerror(ctypes.get_errno())}")


def _enter(root: str, folder: str, place: str) -> None:
    _call("mount", 0, "/", 0, _RECURSIVE | _PRIVATE, 0)
    _call("mount", root, root, 0, _BIND, 0)
    for path in ("/dev", "/tmp"):
        _call("mount", "tmpfs", root + path, "tmpfs", 0, 0)
    for path in ("/dev/shm", place):
        os.mkdir(root + path)
    _call("mount", folder, root + place, 0, _BIND, 0)
    sources = {f"/dev/{name}": f"/dev/{name}" for name in ("null", "zero", "random", "urandom")}
    for name in ("/etc/hosts", "/etc/resolv.conf"):
        if os.path.exists(name):
            sources[name] = f"{folder}/{os.path.basename(name)}"
            Path(sources[name]).write_bytes(Path(name).read_bytes())
    for path, source in sources.items():
        Path(root + path).touch()
        _call("mount", source, root + path, 0, _BIND, 0)
    for name, target in {"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"}.items():
        os.symlink(f"/proc/self/fd{target}", f"{root}/dev/{name}")
    _call("mount", "proc", f"{root}/proc", "proc", _READ_ONLY | _NO_SUID | _NO_DEV | _NO_EXEC, 0)
    os.chdir(root)
    _call("pivot_root", ".", ".")
    _call("umount2", ".", _DETACH)
    os.chdir("/")


def main(root: str, folder: str, place: str, command: str) -> None:
    maps = {"setgroups": "deny", "uid_map": f"0 {os.geteuid()} 1", "gid_map": f"0 {os.getegid()} 1"}
    _call("unshare", _NEW_MOUNT | _NEW_IPC | _NEW_USER | _NEW_PID)
    for name, text in maps.items():
        Path("/proc/self", name).write_text(text)
    # Only a child is inside the new pid namespace. When it ends, so does all else in there.
    child = os.fork()
    _call("prctl", _SET_PARENT_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)
    if child == 0:
        _enter(root, folder, place)
        os.execv("/bin/sh", ["sh", "-c", command])
    sys.exit(os.wait()[1] != 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
