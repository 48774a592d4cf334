"""Reads the JUnit XML that a command wrote, wherever it wrote it."""

import os
from contextlib import suppress

from .tally import Tally

_LARGEST = 64 * 2**20
_NEVER_SEARCHED = {".git", ".tournament", "node_modules", "__pycache__"}


def xml_files() -> dict[str, int]:
    """When each XML file in the program's folders last changed."""
    found = {}
    for top in (os.getcwd(), "/tmp"):
        for folder, folders, names in os.walk(top):
            folders[:] = set(folders) - _NEVER_SEARCHED
            for path in (f"{folder}/{name}" for name in names if name.endswith(".xml")):
                if os.path.isfile(path) and os.path.getsize(path) <= _LARGEST:
                    found[path] = os.stat(path).st_ctime_ns
    return found


def read_new(old: dict[str, int], tally: Tally) -> None:
    for path, changed in sorted(xml_files().items()):
        if old.get(path) != changed:
            with suppress(OSError, SyntaxError, ValueError, LookupError):
                _read(path, tally)


def _read(path: str, tally: Tally) -> None:
    from xml.etree import ElementTree

    root = ElementTree.parse(path).getroot()
    if root.tag not in ("testsuite", "testsuites"):
        return
    tally.began = True
    for parent in root.iter():
        for case in parent.findall("testcase"):
            group, name = case.get("classname") or parent.get("name"), case.get("name", "")
            test = "::".join(dict.fromkeys(filter(None, (case.get("file"), group, name))))
            if faults := case.findall("failure") + case.findall("error"):
                words = (faults[0].get("message", ""), (faults[0].text or "").strip())
                tally.add("failed", test, words[1] if words[0] in words[1] else "\n".join(words))
            elif (skip := case.find("skipped")) is not None:
                tally.add("skipped", test, skip.get("message") or skip.text or "")
            elif case.get("status") in ("notrun", "disabled"):
                tally.add("skipped", test)
            else:
                tally.add("passed", test)
