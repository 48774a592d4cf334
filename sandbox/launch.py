"""A script that makes the local back end's namespaces and starts a supervisor in them.

It does for `local` what the engine does for Docker, and imports only the standard library.
"""

import ctypes
import fcntl
import json
import os
import signal
import socket
import struct
import sys
from typing import Any

_NEW_MOUNT, _NEW_UTS, _NEW_IPC = 0x20000, 0x4000000, 0x8000000
_NEW_USER, _NEW_PID, _NEW_NET = 0x10000000, 0x20000000, 0x40000000
_READ_ONLY, _NO_SUID, _NO_DEV, _NO_EXEC, _REMOUNT = 1, 2, 4, 8, 32
_BIND, _RECURSIVE, _PRIVATE = 0x1000, 0x4000, 0x40000
_SET_PARENT_DEATH_SIGNAL, _DROP_CAPABILITY, _DETACH, _SET_INTERFACE_FLAGS = 1, 24, 2, 0x8914
# chown, dac_override, fowner, setgid, setuid: the same that a container's supervisor is given.
_KEPT_CAPABILITIES = {0, 1, 3, 6, 7}

_libc = ctypes.CDLL(None, use_errno=True)


def _call(name: str, *arguments: str | int | None) -> None:
    plain = [
        os.fsencode(each) if isinstance(each, str) else ctypes.c_ulong(each or 0)
        for each in arguments
    ]
    if getattr(_libc, name)(*plain) < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


def _has_other_users() -> bool:
    with open("/proc/self/uid_map") as ranges:
        return os.geteuid() == 0 and sum(int(line.split()[2]) for line in ranges) >= 2**16


def _unshare(as_root: bool) -> None:
    uid, gid = os.geteuid(), os.getegid()
    spaces = _NEW_MOUNT | _NEW_UTS | _NEW_IPC | _NEW_PID | _NEW_NET
    _call("unshare", spaces if as_root else spaces | _NEW_USER)
    if not as_root:
        maps = {"setgroups": "deny", "uid_map": f"0 {uid} 1", "gid_map": f"0 {gid} 1"}
        for name, text in maps.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)


def _enter(root: str, folders: dict[str, str]) -> None:
    _call("mount", None, "/", None, _RECURSIVE | _PRIVATE, None)
    _call("mount", root, root, None, _BIND, None)
    _call("mount", "tmpfs", f"{root}/dev", "tmpfs", _NO_SUID, "size=64k,mode=755")
    os.mkdir(f"{root}/dev/shm")
    for device in ("null", "zero", "full", "random", "urandom"):
        os.close(os.open(f"{root}/dev/{device}", os.O_CREAT))
        _call("mount", f"/dev/{device}", f"{root}/dev/{device}", None, _BIND, None)
    for name, target in {"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"}.items():
        os.symlink(f"/proc/self/fd{target}", f"{root}/dev/{name}")
    for path, options in folders.items():
        _call("mount", "tmpfs", root + path, "tmpfs", _NO_SUID | _NO_DEV, options)
    _call("mount", "proc", f"{root}/proc", "proc", _NO_SUID | _NO_DEV | _NO_EXEC, None)
    for path in (f"{root}/dev", root):
        _call("mount", None, path, None, _REMOUNT | _BIND | _READ_ONLY | _NO_SUID | _NO_DEV, None)
    os.chdir(root)
    _call("pivot_root", ".", ".")
    _call("umount2", ".", _DETACH)
    os.chdir("/")


def _supervise(plan: dict[str, Any], as_root: bool) -> None:
    _call("prctl", _SET_PARENT_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)
    with open("/proc/sys/kernel/cap_last_cap") as last:
        capabilities = set(range(int(last.read()) + 1))
    _enter(plan["root"], plan["folders"])
    socket.sethostname("sandbox")
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", 1))
    if as_root:
        for capability in capabilities - _KEPT_CAPABILITIES:
            _call("prctl", _DROP_CAPABILITY, capability, 0, 0, 0)
    walls = "users" if as_root else "namespaces"
    os.execve(plan["argv"][0], [*plan["argv"], walls], plan["variables"])


def main() -> None:
    plan, as_root = json.loads(sys.argv[1]), _has_other_users()
    os.umask(0o022)
    try:
        _unshare(as_root)
        # Only a child is inside the new pid namespace. When it ends, so does all else in there.
        if os.fork() == 0:
            _supervise(plan, as_root)
    except OSError as error:
        sys.exit(error.strerror)
    os.wait()


if __name__ == "__main__":
    main()
