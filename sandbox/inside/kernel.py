"""The system calls that Python does not wrap. Most of them confine a process."""

import ctypes
import errno
import functools
import os
import struct
from contextlib import suppress

_DUMPABLE, _SECCOMP, _SUBREAPER, _NO_NEW_PRIVILEGES = 4, 22, 36, 38
_NEW_MOUNT, _NEW_USER, _NEW_PID = 0x20000, 0x10000000, 0x20000000
_REMOUNT, _BIND = 0x20, 0x1000
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_ALLOW, _FAIL = 0x7FFF0000, 0x50000

# Numbers on x86_64 and aarch64. These hide memory, outlive a process, or widen the kernel's face.
_REFUSED = {
    "unshare": (272, 97),
    "setns": (308, 268),
    "mount": (165, 40),
    "clone3": (435, 435),
    "process_vm_writev": (311, 271),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
    "io_uring_setup": (425, 425),
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "mq_open": (240, 180),
    "msgget": (68, 186),
    "syslog": (103, 116),
}
_CLONE, _PRLIMIT, _SOCKET = (56, 220), (302, 261), (41, 198)
_PTRACE = (101, 117)
# Enough for LeakSanitizer to look at its own threads: get registers, attach and detach.
_PTRACE_REQUESTS = (12, 0x4204, 16, 17)
_ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_VSOCK = 40

_libc = ctypes.CDLL(None, use_errno=True)


def _call(name: str, *arguments: bytes | int) -> int:
    plain = [each if isinstance(each, bytes) else ctypes.c_ulong(each) for each in arguments]
    if (result := int(getattr(_libc, name)(*plain))) < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return result


def memory_file() -> int:
    # Pythons built for old systems, such as conda's, have no `os.memfd_create`.
    return _call("memfd_create", b"parcel", 0)


def adopt_orphans() -> None:
    _call("prctl", _SUBREAPER, 1, 0, 0, 0)


def set_inspectable(allowed: bool) -> None:
    """Whether processes of the same user may read this one through /proc."""
    _call("prctl", _DUMPABLE, allowed, 0, 0, 0)


def split_off(uid: int) -> None:
    """Take new user and mount namespaces as `uid`. The next child starts a new pid namespace."""
    _call("unshare", _NEW_USER | _NEW_MOUNT | _NEW_PID)
    for name, text in {
        "setgroups": "deny",
        "uid_map": f"{uid} 0 1",
        "gid_map": f"{uid} 0 1",
    }.items():
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)


def hide(folders: tuple[str, ...]) -> None:
    """Cover the folders, and the other side's processes and terminals. Make /etc read-only."""
    for folder in folders:
        _call("mount", b"tmpfs", folder.encode(), b"tmpfs", os.ST_RDONLY, b"size=4k,mode=0")
    _call("mount", 0, b"/etc", 0, _REMOUNT | _BIND | os.ST_RDONLY | os.ST_NOSUID | os.ST_NODEV, 0)
    with suppress(OSError):
        _call("mount", b"devpts", b"/dev/pts", b"devpts", os.ST_NOSUID, b"newinstance,ptmxmode=666")
    _call("mount", b"proc", b"/proc", b"proc", os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC, 0)


def give_up_privileges() -> None:
    _call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))
    _call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)


def filter_calls() -> None:
    """Refuse `_REFUSED` to this process and all its descendants."""
    if program := _filter():
        _call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        code = ctypes.create_string_buffer(program)
        header = struct.pack("HP", len(program) // 8, ctypes.addressof(code))
        _call("prctl", _SECCOMP, 2, header, 0, 0)


@functools.cache
def _filter() -> bytes:
    if os.uname().machine not in _ARCHITECTURES or struct.calcsize("P") != 8:
        return b""
    column, architecture = _ARCHITECTURES[os.uname().machine]
    absent = (_RETURN, 0, 0, _FAIL | errno.ENOSYS)
    allow = (_RETURN, 0, 0, _ALLOW)
    steps = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, architecture), absent]
    steps += [(_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, 0x40000000), absent]
    for numbers in _REFUSED.values():
        steps += [(_IF_EQUAL, 0, 1, numbers[column]), absent]
    # By first argument: a new user namespace; the keeper's limits; sockets that no namespace holds.
    for numbers, test, value in (
        (_CLONE, _IF_ANY_BIT, _NEW_USER),
        (_PRLIMIT, _IF_EQUAL, 1),
        (_SOCKET, _IF_EQUAL, _VSOCK),
    ):
        steps += [(_IF_EQUAL, 0, 4, numbers[column]), (_LOAD, 0, 0, 16), (test, 0, 1, value)]
        steps += [(_RETURN, 0, 0, _FAIL | errno.EPERM), allow]
    count = len(_PTRACE_REQUESTS)
    steps += [(_IF_EQUAL, 0, count + 2, _PTRACE[column]), (_LOAD, 0, 0, 16)]
    steps += [(_IF_EQUAL, count - at, 0, request) for at, request in enumerate(_PTRACE_REQUESTS)]
    steps += [absent]
    return b"".join(struct.pack("HBBI", *step) for step in [*steps, allow])
