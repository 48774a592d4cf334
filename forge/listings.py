"""Candidates as a model reads them side by side: what differs first, then the code around it."""

import difflib
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from forge.context import Context
from forge.definitions import definitions, lines_of, parts, rank, shares
from forge.excerpts import named_in
from forge.prompting import MAX_LISTING, listing
from sandbox.jobs import File, Program

_MAX_AROUND = 8_000
_MOST_FILES = 40
_NEAR, _AROUND = 3, 15
_LONGEST_FUNCTION = 150
_CUT = "\n[the rest is not shown]"

Marked = dict[str, tuple[list[str], set[int]]]
"""By path, a file's lines, and the numbers of those that differ."""


def listings(programs: Sequence[Program], context: Context) -> list[str]:
    """One text for each, of at most `MAX_LISTING` characters. They tell nothing of names."""
    trees = [one for one in programs if not one.base and len(one.files) > 1]

    def of(program: Program) -> str:
        if program.base and program.base.path:
            return _from_base(program, Path(program.base.path))
        if len(program.files) > 1 and len(trees) > 1:
            return _among(program, trees)
        return listing(program)

    return [_with_project(of(program), program, context) for program in programs]


def _from_base(program: Program, base: Path) -> str:
    diffs, marked = {}, Marked()
    for path in {*program.files, *program.removed}:
        old = File(data=(base / path).read_bytes()) if (base / path).is_file() else None
        new = program.files.get(path)
        if new is None:
            diffs[path] = f"--- a/{path}\n+++ /dev/null\n[the file is removed]"
            continue
        before, after = _lines(old), _lines(new)
        hunks = list(difflib.unified_diff(before, after, n=_NEAR, lineterm=""))[2:]
        if not hunks and (not old or old.data != new.data):
            hunks = ["[binary]" if b"\0" in new.data else "[empty, or only line endings differ]"]
        heading = [f"--- a/{path}" if old else "--- /dev/null", f"+++ b/{path}"]
        diffs[path] = "\n".join([*heading, *(hunks or ["[only its mode differs]"])])
        if old:
            marked[path] = after, _differing(after, before)
    if not diffs:
        return "The project as it is, with no change."
    return _joined(program, "Its change to the project:", diffs, marked)


def _among(program: Program, trees: Sequence[Program]) -> str:
    """No candidate is the standard for the others: each is shown by its own lines."""
    texts, marked = {}, Marked()
    for path, file in program.files.items():
        others = {tree.files.get(path) for tree in trees} - {file}
        if not others:
            continue
        lines = _lines(file)
        differing = {n for other in others for n in _differing(lines, _lines(other))}
        if len(differing) * 2 >= len(lines):
            texts[path] = f"--- {path}\n{'[binary]' if _is_binary(file) else file.text.rstrip()}"
        else:
            flagged = [f"{'!' if n in differing else ' '} {line}" for n, line in enumerate(lines)]
            near = parts(flagged, _widened(differing, _NEAR, len(lines)))
            texts[path] = f"--- {path}, with ! where another candidate differs\n{near}"
            marked[path] = lines, differing
    for path in {path for tree in trees for path in tree.files} - program.files.keys():
        texts[path] = f"--- {path}\n[it has no such file]"
    heading = "Files that are the same in all such candidates are not shown."
    shared = len(program.files.keys() - texts.keys())
    return _joined(program, heading if shared else "", texts, marked)


def _joined(program: Program, heading: str, texts: Mapping[str, str], marked: Marked) -> str:
    paths = sorted(texts, key=lambda path: (path != program.module, rank(path), path))
    shown, rest = paths[:_MOST_FILES], paths[_MOST_FILES:]
    found = [f"Built with: {program.setup}"] * bool(program.setup) + [heading] * bool(heading)
    ending = [f"[{len(rest):,} more files differ, and are not shown]"] if rest else []
    room = MAX_LISTING - sum(len(line) + 1 for line in found + ending)
    main, minor = [p for p in shown if rank(p) < 3], [p for p in shown if rank(p) == 3]
    # Lock files and the like get their names, and what room the rest leaves.
    least = sum(len(path) * 2 + 100 for path in minor)
    found += _fitted({path: texts[path] for path in main}, room - least)
    room = MAX_LISTING - sum(len(text) + 1 for text in found + ending)
    around = list(
        _around({p: marked[p] for p in main if p in marked}, min(room - least, _MAX_AROUND))
    )
    found += _fitted({p: texts[p] for p in minor}, room - sum(len(text) + 1 for text in around))
    return "\n".join([*found, *ending, *around])


def _fitted(texts: Mapping[str, str], room: int) -> list[str]:
    share = shares({path: len(text) + 1 for path, text in texts.items()}, max(0, room))
    return [_cut(text, share[path] - 1) for path, text in texts.items()]


def _around(marked: Marked, room: int) -> Iterator[str]:
    """The functions that hold the differences, or else the lines about them."""
    for path, (lines, differing) in marked.items():
        chosen, left = set[int](), set(differing)
        for one in definitions("\n".join(lines)) if path.endswith(".py") else ():
            if one.is_function and len(one.lines) <= _LONGEST_FUNCTION and left & {*one.lines}:
                chosen |= {*one.heading, *one.lines}
                left -= {*one.lines}
        chosen |= _widened(left, _AROUND, len(lines))
        text = f"--- {path}, around what differs, as this candidate has it\n{parts(lines, chosen)}"
        adds = chosen - _widened(differing, _NEAR, len(lines))
        if adds and rank(path) < 2 and len(text) < room:
            room -= len(text) + 1
            yield text


def _with_project(text: str, program: Program, context: Context) -> str:
    if not (context.project and context.project.is_used_by(program)):
        return text
    source = "\n".join(file.text for file in program.files.values())
    used = named_in(context.files, source, min(MAX_LISTING - len(text), _MAX_AROUND))
    theirs = (
        f"--- {path}, the asker's, which it may use\n{one.text}" for path, one in used.items()
    )
    return "\n".join([text, *theirs])


def _is_binary(file: File) -> bool:
    return b"\0" in file.data


def _lines(file: File | None) -> list[str]:
    return lines_of(file.text) if file and not _is_binary(file) else []


def _differing(ours: list[str], theirs: list[str]) -> set[int]:
    """Where only they have lines, ours is the line before the gap."""
    found = set[int]()
    for tag, start, end, _, _ in difflib.SequenceMatcher(None, ours, theirs).get_opcodes():
        if tag != "equal" and ours:
            found.update(range(start, end) or [max(0, start - 1)])
    return found


def _widened(numbers: Collection[int], by: int, count: int) -> set[int]:
    return {n for at in numbers for n in range(max(0, at - by), min(count, at + by + 1))}


def _cut(text: str, room: int) -> str:
    return text if len(text) <= room else text[: max(0, room - len(_CUT))] + _CUT
