"""A script that makes the local back end's namespaces and starts a supervisor in them.

It does for `local` what the engine does for Docker, and imports only the standard library.
"""

import ctypes
import fcntl
import json
import os
import shutil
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


def _bind_read_only(source: str, target: str) -> None:
    if os.path.isdir(source):
        os.makedirs(target, exist_ok=True)
    else:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.close(os.open(target, os.O_CREAT))
    _call("mount", source, target, None, _BIND, None)
    _make_read_only(target)


def _make_read_only(path: str) -> None:
    # A user may not lift what the host's own mount forbids.
    flags = _READ_ONLY | _NO_SUID | _NO_DEV | (os.statvfs(path).f_flag & _NO_EXEC)
    _call("mount", None, path, None, _REMOUNT | _BIND | flags, None)


def _show_tree(tree: str, root: str, own: list[str], folder: str = "") -> None:
    """Make the tree appear under `root`, with gaps for the worker's own mounts."""
    for name in os.listdir(tree + folder):
        path = f"{folder}/{name}"
        if path in own:
            continue
        if os.path.islink(tree + path):
            os.symlink(os.readlink(tree + path), root + path)
        elif any(each.startswith(f"{path}/") for each in own):
            os.mkdir(root + path)
            _show_tree(tree, root, own, path)
        else:
            _bind_read_only(tree + path, root + path)


def _mount(kind: str, path: str, flags: int, options: str | None) -> None:
    os.makedirs(path, exist_ok=True)
    _call("mount", kind, path, kind, flags, options)


def _make_devices(dev: str) -> None:
    _mount("tmpfs", dev, _NO_SUID, "size=64k,mode=755")
    for device in ("null", "zero", "full", "random", "urandom", "tty"):
        if os.path.exists(f"/dev/{device}"):
            os.close(os.open(f"{dev}/{device}", os.O_CREAT))
            _call("mount", f"/dev/{device}", f"{dev}/{device}", None, _BIND, None)
    for name, target in {"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"}.items():
        os.symlink(f"/proc/self/fd{target}", f"{dev}/{name}")
    _mount("devpts", f"{dev}/pts", _NO_SUID | _NO_EXEC, "newinstance,ptmxmode=666,max=256")
    os.symlink("pts/ptmx", f"{dev}/ptmx")


def _enter(tree: str, folders: dict[str, str], data: dict[str, str]) -> None:
    _call("mount", None, "/", None, _RECURSIVE | _PRIVATE, None)
    root = f"{tree}/tmp"
    _mount("tmpfs", root, _NO_SUID | _NO_DEV, "size=1m,mode=755")
    _show_tree(tree, root, ["/dev", "/etc", "/proc", *folders, *data])
    _make_devices(f"{root}/dev")
    # A copy, in which the supervisor names each cell's users.
    _mount("tmpfs", f"{root}/etc", _NO_SUID | _NO_DEV, "mode=755")
    shutil.copytree(f"{tree}/etc", f"{root}/etc", symlinks=True, dirs_exist_ok=True)
    for path, options in folders.items():
        _mount("tmpfs", root + path, _NO_SUID | _NO_DEV, options)
    for path, source in data.items():
        _bind_read_only(source, root + path)
    _mount("proc", f"{root}/proc", _NO_SUID | _NO_DEV | _NO_EXEC, None)
    _make_read_only(f"{root}/dev")
    _make_read_only(root)
    os.chdir(root)
    _call("pivot_root", ".", ".")
    _call("umount2", ".", _DETACH)
    os.chdir("/")


def _supervise(plan: dict[str, Any], as_root: bool) -> None:
    _call("prctl", _SET_PARENT_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)
    with open("/proc/sys/kernel/cap_last_cap") as last:
        capabilities = set(range(int(last.read()) + 1))
    _enter(plan["root"], plan["folders"], plan["data"])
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
