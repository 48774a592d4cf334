"""Unpacks an environment's `apt` packages into a tree. The host gains nothing and needs no root."""

import os
import posixpath
import re
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Sequence
from pathlib import Path

from sandbox.environments.base import MERGED
from sandbox.environments.redaction import redact
from sandbox.jobs import EnvironmentRefused

_NAME = re.compile(r"[a-z0-9][a-z0-9+.-]*[a-z0-9+](=[\w.+:~-]+)?")
_COMPILER = re.compile(r"(gcc|g\+\+|clang|tcc)(-\d+)?(=.*)?")
_ALTERNATIVE = re.compile(r"--(?:install|slave)\s+(/[\w./+-]+)\s+\S+\s+(/[\w./+-]+)")
_SKIPPED = ("usr/share/doc/", "usr/share/man/", "usr/share/locale/", "usr/share/info/")


def wanted(names: Sequence[str]) -> list[str]:
    """What to ask apt for. Raises `EnvironmentRefused` for a name that is not a package's."""
    for name in names:
        if not _NAME.fullmatch(name):
            raise EnvironmentRefused(f"{name!r} in `apt` is not a Debian package's name.")
    # Debian only recommends the C headers, without which a compiler builds nothing.
    headers = ["libc6-dev"] if any(map(_COMPILER.fullmatch, names)) else []
    return sorted({*names, *headers})


def available() -> bool:
    return bool(shutil.which("apt-get") and shutil.which("dpkg-deb"))


def install(names: Sequence[str], root: Path, state: Path) -> str:
    """Returns what was unpacked, with versions."""
    if not available():
        raise EnvironmentRefused(
            f"`apt` ({', '.join(names)}) needs a Debian or Ubuntu host. "
            "With Docker, name an `image` that has apt, such as python:3.12-slim."
        )
    (state / "lists/partial").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=state) as scratch:
        debs = _download(wanted(names), Path(scratch), state / "lists")
        for deb in debs:
            _unpack(deb, root)
        for deb in debs:
            _link_alternatives(deb, root)
        return " ".join(deb.stem for deb in debs)


def _download(names: list[str], scratch: Path, lists: Path) -> list[Path]:
    (scratch / "archives/partial").mkdir(parents=True)
    (scratch / "status").touch()
    # Told that nothing is installed, apt fetches every dependency. The host's hooks must not run.
    (scratch / "apt.conf").write_text(
        "#clear APT::Update::Pre-Invoke;\n#clear APT::Update::Post-Invoke;\n"
        "#clear APT::Update::Post-Invoke-Success;\n"
        f'Dir::State::status "{scratch}/status";\nDir::State::lists "{lists}";\n'
        f'Dir::State::extended_states "{scratch}/states";\n'
        f'Dir::Cache "{scratch}";\nDir::Cache::archives "{scratch}/archives";\n'
        'Debug::NoLocking "true";\nAPT::Sandbox::User "root";\nAcquire::Languages "none";\n'
        'APT::Install-Recommends "false";\nAPT::Cmd::Pattern-Only "true";\n'
    )

    def apt(*arguments: str) -> subprocess.CompletedProcess[str]:
        command = ["apt-get", "-c", str(scratch / "apt.conf"), "-qq", "-y", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    fetch = ("install", "--download-only", *names)
    # The lists may be missing or stale, and refreshing them is slow: do it only on a failure.
    if apt(*fetch).returncode:
        apt("update")
        if (result := apt(*fetch)).returncode:
            reason = (result.stderr.strip().splitlines() or [""])[-1].removeprefix("E: ")
            raise EnvironmentRefused(f"apt could not fetch {', '.join(names)}: {redact(reason)}")
    return sorted((scratch / "archives").glob("*.deb"))


def _merged(name: str) -> str:
    path = posixpath.normpath(f"/{name}").lstrip("/")
    return f"usr/{path}" if path.partition("/")[0] in MERGED else path


def _vacate(root: Path, place: str) -> Path | None:
    """Where to write `place`, unless a link leads out of the tree or a folder is in the way."""
    target = root / place
    if not target.parent.resolve().is_relative_to(root.resolve()) or target.is_dir():
        return None
    target.parent.resolve().mkdir(parents=True, exist_ok=True)
    # Files are hard links into the tree below, so they are replaced and never written to.
    target.unlink(missing_ok=True)
    return target


def _symlink(root: Path, place: str, destination: str) -> None:
    if destination.startswith("/"):
        destination = posixpath.relpath(f"/{_merged(destination)}", f"/{posixpath.dirname(place)}")
    # A package from before /usr was merged may link /lib/x to /usr/lib/x, which is itself.
    if destination != posixpath.basename(place) and (target := _vacate(root, place)):
        target.symlink_to(destination)


def _unpack(deb: Path, root: Path) -> None:
    with (
        subprocess.Popen(["dpkg-deb", "--fsys-tarfile", deb], stdout=subprocess.PIPE) as reader,
        tarfile.open(fileobj=reader.stdout, mode="r|") as tar,
    ):
        for member in tar:
            place = _merged(member.name)
            if place.startswith(_SKIPPED) or member.isdir():
                continue
            if member.issym():
                _symlink(root, place, member.linkname)
            elif member.islnk():
                _symlink(root, place, f"/{member.linkname}")
            elif (data := tar.extractfile(member)) and (target := _vacate(root, place)):
                with target.open("wb") as file:
                    shutil.copyfileobj(data, file)
                target.chmod(0o755 if member.mode & 0o100 else 0o644)


def _link_alternatives(deb: Path, root: Path) -> None:
    """Install scripts are not run, yet they are what names `cc`, `java` or libblas.so.3."""
    script = subprocess.run(["dpkg-deb", "-I", deb, "postinst"], capture_output=True, check=False)
    text = script.stdout.decode(errors="replace").replace("\\\n", " ")
    links = _ALTERNATIVE.findall(text.replace('"', ""))
    for tool in root.glob("usr/lib/jvm/*/bin/*"):
        links.append((f"/usr/bin/{tool.name}", f"/{tool.relative_to(root)}"))
    for link, destination in links:
        if not os.path.lexists(root / _merged(link)) and (root / _merged(destination)).exists():
            _symlink(root, _merged(link), destination)
