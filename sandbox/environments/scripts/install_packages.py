"""Runs pip by the plan in a JSON file, on the host or in a container, and prints a JSON report."""

from __future__ import annotations

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

_NAMED = re.compile(
    r"(?:No matching distribution found for|Failed building wheel for|Failed to build) '?([\w.-]+)"
)
_NETWORK = re.compile(r"Retrying \(Retry\(total=0|Could not fetch URL|HTTP error [45]|No space le")
# pip writes a shell prelude in place of a first line that would be too long or hold a space.
_OPENING = re.compile(rb"\A#!(/bin/sh\n'''exec' .*\n' '''|.*(python|pypy).*)\n")


class Refused(Exception):
    """Holds all that pip printed."""

    def reason(self) -> str:
        lines = [line.strip() for line in str(self).strip().splitlines()]
        network = [line for line in lines if _NETWORK.search(line)]
        errors = [line for line in lines if line.startswith("ERROR") and "for help" not in line]
        return re.sub(r"^(ERROR|WARNING): ", "", (network or errors or lines or [""])[-1])


def name_of(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


def distributions(folder: Path) -> dict[str, Path]:
    return {name_of(info.name.split("-")[0]): info for info in sorted(folder.glob("*.dist-info"))}


def version_of(info: Path) -> str:
    return info.stem.partition("-")[2]


class Installer:
    def __init__(self, plan: dict[str, Any], scratch: Path) -> None:
        self._plan, self._scratch = plan, scratch
        self.notes: list[str] = []

    def fetch(self, packages: list[str], pins: list[str]) -> Path:
        """Install into a new folder, where no name can be mistaken for a path."""
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        if packages:
            (self._scratch / "pins.txt").write_text("\n".join(pins))
            command = [*self._plan["pip"], "--target", str(folder), *packages]
            command += ["--constraint", (self._scratch / "pins.txt").as_uri()]
            result = subprocess.run(command, cwd=folder, capture_output=True, check=False)
            if result.returncode:
                raise Refused(result.stderr.decode(errors="replace"))
        return folder

    def settle(self, required: list[str], optional: list[str], pins: list[str]) -> Path:
        """With as many of the optional packages and the pins as can be had."""
        try:
            return self.fetch(required + optional, pins)
        except Refused as refusal:
            # What is left out stays out, so a passing fault must not decide it.
            if _NETWORK.search(str(refusal)) or not (optional or pins):
                raise
            if pins:
                folder = self.settle(required, optional, [])
                self.notes.append(f"Pinned versions were not kept: {refusal.reason()}")
                return folder
            named = {name_of(name) for name in _NAMED.findall(str(refusal))}
            if named & {name_of(each) for each in required}:
                raise
            culprits = [each for each in optional if name_of(each) in named]
            culprits = culprits or [self._first_to_fail(required, optional)]
            self.notes += [f"{each} was left out: {refusal.reason()}" for each in culprits]
            return self.settle(required, [each for each in optional if each not in culprits], [])

    def _first_to_fail(self, required: list[str], optional: list[str]) -> str:
        shutil.rmtree(self.fetch(required, []))
        works, fails = 0, len(optional)
        while fails - works > 1:
            middle = (works + fails) // 2
            try:
                shutil.rmtree(self.fetch(required + optional[:middle], []))
                works = middle
            except Refused as refusal:
                if _NETWORK.search(str(refusal)):
                    raise
                fails = middle
        return optional[works]


def uninstall(info: Path) -> None:
    root = info.parent
    with suppress(FileNotFoundError), open(info / "RECORD", encoding="utf-8", newline="") as record:
        # With --target, pip records a script as ../../bin/NAME and puts it in bin/.
        names = [re.sub(r"^(\.\./)+", "", row[0]) for row in csv.reader(record) if row]
        for path in (Path(os.path.normpath(root / name)) for name in names):
            if root in path.parents and path.is_file():
                path.unlink()
                # An empty folder would still import, as a namespace package.
                with suppress(OSError):
                    os.removedirs(path.parent)
    shutil.rmtree(info, ignore_errors=True)


def merge(fetched: Path, target: Path, without: list[str], python: str) -> None:
    """Files in `target` may be hard links into another tree: they are replaced, never written."""
    present = distributions(target)
    for name, info in distributions(fetched).items():
        # It holds the address or the path that the package came from.
        (info / "direct_url.json").unlink(missing_ok=True)
        if name in without:
            uninstall(info)
        elif name in present:
            uninstall(present[name])
    for script in fetched.glob("bin/*"):
        if script.is_file() and _OPENING.match(text := script.read_bytes()):
            script.write_bytes(_OPENING.sub(f"#!{python}\n".encode(), text))
    target.mkdir(parents=True, exist_ok=True)
    for path in [path for path in fetched.rglob("*") if not path.is_dir()]:
        place = target / path.relative_to(fetched)
        place.parent.mkdir(parents=True, exist_ok=True)
        place.unlink(missing_ok=True)
        shutil.move(str(path), place)


def install(plan: dict[str, Any], scratch: Path) -> dict[str, Any]:
    target, installer = Path(plan["target"]), Installer(plan, scratch)
    asked = {name_of(each) for each in plan["required"]}
    # What is already there keeps its version, unless it is asked for again.
    kept = [
        f"{name}=={version_of(info)}"
        for name, info in distributions(target).items()
        if name not in asked
    ]
    try:
        fetched = installer.settle(plan["required"], plan["optional"], plan["locked"] + kept)
    except Refused as refusal:
        return {"error": refusal.reason()}
    merge(fetched, target, [name_of(name) for name in plan["without"]], plan["python"])
    installed = [info.stem for info in distributions(target).values()]
    return {"installed": installed, "notes": installer.notes}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        report = install(json.loads(Path(sys.argv[1]).read_text()), Path(temporary))
    print(json.dumps(report))
    sys.exit("error" in report)
