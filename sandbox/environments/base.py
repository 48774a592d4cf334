"""The default root file system: the running Python, a shell, and the libraries that they load."""

import os
import platform
import shutil
from pathlib import Path

from sandbox.environments import interpreters, libraries

PYTHON = "/usr/local/bin/python3"
OTHER_PREFIX = "/opt/python"
"""Where an environment's `python` goes, if it is not the running one."""
MERGED = ("bin", "sbin", "lib", "lib64")
"""Top-level folders that are links into /usr."""

_LAYOUT = 3
_TOOLS = """
    [ awk base64 basename bash cat chmod cmp cp cut date dd diff dirname du echo env expr false find
    grep gzip head id kill ln ls md5sum mkdir mkfifo mktemp mv nohup nproc od paste printf pwd
    readlink realpath rm rmdir sed seq sh sha256sum sleep sort stat sync tac tail tar tee test
    timeout touch tr true truncate uname uniq wc xargs yes
    getent hostname ps stty which whoami
"""
_TABLES = ("/etc/mime.types", "/etc/os-release", "/etc/protocols", "/etc/services")
_ETC = {
    "hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
    "nsswitch.conf": "hosts: files dns\npasswd: files\ngroup: files\n",
    "passwd": "root:x:0:0::/:/bin/sh\n",
    "group": "root:x:0:\n",
    "tournament.ld.conf": f"""/usr/local/lib
/usr/lib/{platform.machine()}-linux-gnu
/usr/lib64
include /etc/ld.so.conf.d/*.conf
{OTHER_PREFIX}/lib
""",
}


def recipe() -> str:
    """Changes when the tree would."""
    libc = " ".join(platform.libc_ver())
    return f"{_LAYOUT} {interpreters.running().recipe} {libc} {_TOOLS} {libraries.EXPECTED} {_ETC}"


def populate(root: Path) -> None:
    for name in MERGED:
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")
    for name in ("candidate", "check", "dev", "etc", "opt", "proc", "tmp"):
        (root / name).mkdir()
    for name, text in _ETC.items():
        (root / "etc" / name).write_text(text)
    for table in filter(os.path.isfile, _TABLES):
        libraries.copy(Path(table), root, table)
    (root / "etc/localtime").symlink_to("../usr/share/zoneinfo/UTC")
    interpreters.copy(interpreters.running(), root, "/usr/local")
    (root / "usr/bin/python3").symlink_to("../local/bin/python3")
    path = f"/usr/bin:/bin:{os.environ.get('PATH', '')}"
    tools = {f"/usr/bin/{name}": shutil.which(name, path=path) for name in _TOOLS.split()}
    found = {place: Path(tool) for place, tool in tools.items() if tool}
    if ldconfig := libraries.ldconfig():
        found["/usr/sbin/ldconfig"] = ldconfig
    for place, tool in found.items():
        libraries.copy(tool, root, place)
    libraries.copy_for(list(found.values()), root)
    for data in ("/usr/share/zoneinfo", "/usr/lib/locale/C.utf8"):
        if os.path.isdir(data):
            skipped = shutil.ignore_patterns("posix", "right", "localtime")
            shutil.copytree(data, root / data[1:], symlinks=True, ignore=skipped)
