"""How differences and their rulings read, in the verdict, the terminal and every report."""

import re
import shlex
from collections.abc import Collection, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Literal

from forge.differences.types import Difference, OutcomeGroup
from forge.suites.names import function_of

Mark = Literal["right", "wrong", ""]

_LEADING = 3
_MOST_OPEN = 5
_RULERS = {"person": "a person", "referees": "the referees", "decision": "the decision file"}


def other_tests(difference: Difference) -> str:
    """Names every further test that a ruling on it covers."""
    function = function_of(difference.input)
    others = [
        one.removeprefix(function) or one if function_of(one) == function else one
        for one in difference.tests[1:]
    ]
    return f"A ruling on it also covers {names(others)}." if others else ""


def difference_title(difference: Difference) -> str:
    others = f", and {difference.count - 1:,} more like it" if difference.count > 1 else ""
    return f"{difference.input}{others}"


def telling(difference: Difference, group: OutcomeGroup, most: int, lines: int = 1000) -> str:
    """An outcome. If clipping would hide where it parts from another, it skips to there."""
    text = group.outcome
    others = (one.outcome for one in difference.groups if one is not group)
    pairs = (zip(text, other, strict=False) for other in others)
    shared = max((len([*takewhile(lambda p: p[0] == p[1], each)]) for each in pairs), default=0)
    if len(text) <= most and text.count("\n") < lines:
        return text
    if shared <= most // 2 and text.count("\n", 0, shared) < lines // 2:
        return text
    start = max(text.rfind("\n", 0, shared) + 1, shared - most // 4)
    return f"{text.split(maxsplit=1)[0][:20]} ... {text[start:]}"


def mark(difference: Difference, group: OutcomeGroup) -> Mark:
    """What the ruling says of one outcome."""
    ruling = difference.ruling
    if ruling is None or ruling.finding not in ("required", "none"):
        return ""
    if group.outcome not in ruling.right:
        return "wrong"
    return "" if group.outcome in ruling.undecided else "right"


def allowed(difference: Difference) -> list[str]:
    """The outcomes that were ruled right, even if others are still open."""
    if difference.ruling and difference.ruling.finding == "open":
        return difference.ruling.allowed
    return [group.outcome for group in difference.groups if mark(difference, group) == "right"]


def ruled_wrong(difference: Difference) -> set[str]:
    return {a for g in difference.groups if mark(difference, g) == "wrong" for a in g.candidates}


def faulted(difference: Difference) -> list[str]:
    """Those whom the referees found wrong, in a lesser matter that puts nobody out."""
    outcomes = difference.ruling.faulted if difference.ruling else ()
    return [a for group in difference.groups if group.outcome in outcomes for a in group.candidates]


def ruler(difference: Difference) -> str:
    return _RULERS[difference.ruling.by] if difference.ruling else "nobody"


def ruling_words(difference: Difference) -> str:
    """Who ruled, what, and why. The quotation is left to the caller."""
    if (ruling := difference.ruling) is None:
        return "Open: nobody has said which is right."
    who = ruler(difference) + (f" ({ruling.votes})" if ruling.votes else "")
    right = [a for g in difference.groups if mark(difference, g) == "right" for a in g.candidates]
    found = f"{names(right)} {'is' if len(right) == 1 else 'are'} right" if right else ""
    if ruling.finding == "either":
        words = f"Ruled by {who}: any of these will do."
    elif not difference.open:
        wanted = f". What is right: it {' or '.join(ruling.right)}" if ruling.right else ""
        words = f"Ruled by {who}: {found or f'none of these is right{wanted}'}."
    elif wrong := sorted(faulted(difference)):
        words = f"Open: {who} found {names(wrong)} wrong. Whether that will do is yours to say."
    elif wrong := sorted(ruled_wrong(difference)):
        words = f"Open: {who} ruled out {names(wrong)}, and could not settle the rest."
    else:
        words = f"Open: {who} could not settle it."
    return f"{words} {ruling.reason}".strip()


def leading(
    differences: Sequence[Difference], references: Collection[str]
) -> tuple[list[Difference], list[Difference]]:
    """The few that a reader needs, and the rest.

    Those are one for each way in which the open ones split the field, and one for each candidate
    that a ruling puts out.
    """
    chosen, splits, explained = set[str](), set[object](), {*references}
    for one in differences:
        if one.open and len(splits) < _MOST_OPEN and split_of(one) not in splits:
            splits.add(split_of(one))
            chosen.add(one.id)
        if ruled_wrong(one) - explained:
            explained |= ruled_wrong(one)
            chosen.add(one.id)
    if len(differences) <= _LEADING or not chosen:
        chosen |= {one.id for one in differences[:_LEADING]}
    first = [one for one in differences if one.id in chosen]
    return first, [one for one in differences if one.id not in chosen]


def split_of(difference: Difference) -> frozenset[frozenset[str]]:
    return frozenset(frozenset(group.candidates) for group in difference.groups)


def split_words(difference: Difference) -> str:
    """One line, for a difference that is not shown in full."""
    sides = " | ".join(", ".join(group.candidates) for group in difference.groups)
    if difference.open:
        return f"open: {sides}"
    if wrong := sorted(ruled_wrong(difference)):
        return f"ruled wrong: {', '.join(wrong)}"
    return "any will do"


def rule_command(record: Path | None, *words: str) -> str:
    folder = re.sub(r"^(?=[-~])", "./", str(record)) if record else "RECORD"
    return shlex.join(["tournament", "rule", folder, *words])


def with_command(step: str) -> tuple[str, str]:
    """A next step's words, and the command on its last line if it has one."""
    words, _, last = step.rpartition("\n")
    return (words, last) if words and last.startswith("tournament rule ") else (step, "")


def names(some: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(some[:-1]), *some[-1:]]))


def one_line(text: str, most: int = 80) -> str:
    line = re.sub(r"\s*\n\s*", " ", text.strip())
    return line if len(line) <= most else f"{line[: most - 3]}..."
