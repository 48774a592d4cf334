"""Patches as people save them, made into what `git apply` reads."""

import codecs
import posixpath
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from tournament.common.user_files import read_bytes
from tournament.decision.git.repository import Repository, complaint
from tournament.decision.limits import MAX_BYTES
from tournament.errors import InputError

# Patches are handled as Latin-1, which keeps every byte as it is.
_HEADER = re.compile(r"^(?:diff --git |@@ -\d).*", re.MULTILINE)
_NAMES = re.compile(r"^--- ([^\t\n]+)(\t.*)?\n\+\+\+ ([^\t\n]+)(\t.*)?\n(?=@@ -\d)", re.MULTILINE)
_UNPREFIXED = re.compile(
    r"^diff --git (?:(.+) \1$|(.+) .+\n(?:.*\n){0,3}rename from \2$)", re.MULTILINE
)
_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_OUTSIDE = re.compile(r"invalid path|beyond a symbolic link")
_NOTHING = "/dev/null"


class DoesNotApply(Exception):
    """The candidate's fault, as opposed to the user's."""


def read_patch(path: Path) -> bytes:
    """Without what an editor, a terminal or Windows adds to a file."""
    data = read_bytes(path, MAX_BYTES)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", errors="replace").encode()
    text = data.removeprefix(codecs.BOM_UTF8).decode("latin-1")
    if "\n" not in text:
        text = text.replace("\r", "\n")
    if not _HEADER.search(text):
        text = _COLOUR.sub("", text)
    if not text.strip():
        return b""
    if not (header := _HEADER.search(text)):
        raise InputError(
            f"{path} is not a patch. Save one with `git diff` or `diff -u`, or name a branch or "
            "a folder."
        )
    if header[0].endswith("\r"):
        text = text.replace("\r\n", "\n")
    if re.search(r"^(?:diff --git .*\S|@@ -.*@@) +$", text, re.MULTILINE):
        # Git ends no such line with a space, so a terminal has padded them all.
        text = re.sub(r"(?<=[^ \n]) +$|(?<=^ ) +$", "", text, flags=re.MULTILINE)
    return (text if text.endswith("\n") else f"{text}\n").encode("latin-1")


def patched(scratch: Repository, commit: str, patch: bytes, name: object, folder: str = "") -> str:
    """The tree of `commit` with the patch applied. Its paths may also start from `folder`."""
    text, failure = patch.decode("latin-1"), None
    if not text:
        return scratch.line("rev-parse", f"{commit}^{{tree}}")
    if not re.search(r"^diff --git ", text, re.MULTILINE):
        listing = scratch.read("ls-tree", "-rz", "--name-only", commit).decode("latin-1")
        text = _Paths(listing.split("\0"), folder.encode().decode("latin-1"), name).corrected(text)
    # A rename names two paths, so only its own line shows whether they have a prefix.
    strip = "-p0" if _UNPREFIXED.search(text) else "-p1"
    for reading, options in _readings(text, scratch, commit):
        scratch.read("read-tree", commit)
        done = scratch.run(
            *("apply", "--cached", "--whitespace=nowarn", strip, *options),
            stdin=reading.encode("latin-1"),
        )
        if not done.returncode:
            return scratch.line("write-tree")
        failure = failure or complaint(done)
        if _OUTSIDE.search(failure):
            raise InputError(f"{name} writes outside the tree ({failure}). Leave it out.")
    raise DoesNotApply(f"The patch does not apply to the base: {failure}.")


def _readings(text: str, scratch: Repository, commit: str) -> Iterator[tuple[str, list[str]]]:
    yield text, []
    # Saving a patch makes its line endings alike, though those of its files may differ.
    if (restored := _with_line_endings(text, scratch, commit)) != text:
        yield restored, []
    if (plain := _COLOUR.sub("", text)) != text:
        yield plain, []
    # It was made against another commit, whose files git may still have.
    yield text, ["--3way"]


def _with_line_endings(text: str, scratch: Repository, commit: str) -> str:
    """Each hunk with the line endings that its file has in `commit`."""
    lines, ending, old, new = text.split("\n"), "", 0, 0
    for number, line in enumerate(lines[:-1]):
        if old > 0 or new > 0:
            if not line.startswith("\\"):
                old, new = old - (line[:1] != "+"), new - (line[:1] != "-")
                last = lines[number + 1].startswith("\\")
                lines[number] = (line.removesuffix("\r") or " ") + ("" if last else ending)
        elif hunk := _HUNK.match(line):
            old, new = int(hunk[1] or 1), int(hunk[2] or 1)
        elif line.startswith("--- "):
            path = line[4:].split("\t")[0].encode("latin-1").decode(errors="replace")
            found = scratch.run("cat-file", "blob", f"{commit}:{path.removeprefix('a/')}").stdout
            ending = "\r" if found.partition(b"\n")[0].endswith(b"\r") else ""
    return "\n".join(lines)


class _Paths:
    """`diff -u` names files as they were typed: `old/x.py`, `x.py.orig`, `/home/me/src/x.py`."""

    def __init__(self, files: Collection[str], folder: str, patch: object) -> None:
        self._files, self._patch = set(files), patch
        self._folders = {posixpath.dirname(name) for name in files} - {""}
        self._starts = [f"{folder}/", ""] if folder else [""]
        self._known: tuple[str, str] | None = None
        """A prefix in the patch, and the folder that it was seen to stand for."""

    def corrected(self, text: str) -> str:
        for names in _NAMES.finditer(text):
            self._existing(names)
        return _NAMES.sub(self._header, text)

    def _header(self, names: re.Match[str]) -> str:
        old, new = _sides(names)
        path = self._existing(names) or self._new(old, new)
        before = _NOTHING if old == _NOTHING else f"a/{path}"
        after = _NOTHING if new == _NOTHING else f"b/{path}"
        return f"--- {before}\t\n+++ {after}\t\n"

    def _existing(self, names: re.Match[str]) -> str | None:
        old, new = _sides(names)
        if old == _NOTHING or (old == new and _escapes(old)):
            return None
        found = []
        for name in (one for one in (new, old) if one != _NOTHING):
            if re.search(r"[^./]/\.\./", name):
                return None
            parts = name.split("/")
            # A name that is plainly a/PATH must not be taken for another file that ends alike.
            cuts = [1] if old.startswith("a/") and new[:2] in ("b/", "/d") else range(len(parts))
            for cut in cuts:
                for start in self._starts:
                    if start + (rest := "/".join(parts[cut:])) in self._files:
                        found.append((rest, name, start))
        if not found:
            return None
        rest, name, start = max(found, key=lambda one: one[0].count("/"))
        if name == new:
            self._known = self._known or (name.removesuffix(rest), start)
        return start + rest

    def _new(self, old: str, new: str) -> str:
        name = old if new == _NOTHING else new
        first, _, rest = name.partition("/")
        if self._known and name.startswith(self._known[0]):
            name = self._known[1] + name.removeprefix(self._known[0])
        elif first in ("a", "b") or (first not in self._folders and self._has_folder(rest)):
            name = name if _escapes(name) else rest
        if _escapes(name):
            raise InputError(f"{self._patch} writes outside the tree, to {name}. Leave it out.")
        return posixpath.normpath(name)

    def _has_folder(self, name: str) -> bool:
        return posixpath.dirname(name) in self._folders


def _sides(names: re.Match[str]) -> tuple[str, str]:
    """The old and the new name. `diff -N` dates a file that is not there at the epoch."""

    def side(name: str, date: str | None) -> str:
        if re.match(r"\t(1970-01-01|1969-12-31) \d\d:\d\d:00(\.0+)? ", date or ""):
            return _NOTHING
        name = name.rstrip()
        if name.startswith('"'):
            return name.strip('"').encode("latin-1").decode("unicode_escape", errors="replace")
        return name.replace("\\", "/")

    return side(names[1], names[2]), side(names[3], names[4])


def _escapes(name: str) -> bool:
    return name.startswith("/") or ".." in name.split("/")
