"""How an arm ended a task, and the file that keeps such results."""

import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from gate.frozen import Frozen
from tournament.common.journal import write_whole
from tournament.common.user_files import read_json, validate
from tournament.domain.verdict import Verdict
from tournament.errors import InputError
from tournament.loop.replay import recompute
from tournament.record.folder import Record

Arm = Literal["tests", "reader", "compare"]
"""Those that run. The random pick is only computed."""
ARMS: tuple[Arm, ...] = ("tests", "reader", "compare")
INVALID = "invalid"
_TESTS = "tests"


class Ending(Frozen):
    kept: list[str] = []
    recommended: bool = False
    """The kept are a winner and its twins, or "all fine". Otherwise the choice was left open."""
    rejected: dict[str, str | None] = {}
    """By patch, the executed check that shows it, or `invalid`, or None if nothing does."""
    reason: str | None = None
    """The verdict's, if it names no winner."""
    calls: int = 0
    repairs: int = 0
    """Further calls, for malformed replies."""
    waves: int | None = 0
    """Rounds of calls that waited for each other, without repairs. Only a host's are counted."""


class TaskResult(Frozen):
    id: str
    right: list[str]
    wrong: list[str]
    endings: dict[Arm, Ending] = {}
    failed: dict[Arm, str] = {}
    """Why an arm could not run."""


class PatchResults(Frozen):
    """Only ids and results: no report, patch or code."""

    note: str = ""
    patch_tasks: list[TaskResult]

    def save(self, path: Path) -> None:
        # An error's words may quote code, or name a path of this machine.
        tasks = [
            one.model_copy(update={"failed": dict.fromkeys(one.failed, "It could not run.")})
            for one in self.patch_tasks
        ]
        lines = ",\n".join(one.model_dump_json(exclude_defaults=True) for one in tasks)
        text = f'{{"note": {json.dumps(self.note)}, "patch_tasks": [\n{lines}\n]}}\n'
        try:
            write_whole(path, text.encode())
        except OSError as error:
            raise InputError(
                f"{path} cannot be written: {error.strerror}. Give --export another path."
            ) from None


def holds_patch_results(path: Path) -> bool:
    with suppress(InputError):
        return isinstance(data := read_json(path), dict) and "patch_tasks" in data
    return False


def read_results(paths: Sequence[Path]) -> PatchResults:
    """A task that several files hold counts by its first attempt."""
    files = [validate(PatchResults, read_json(path), path) for path in paths]
    tasks: dict[str, TaskResult] = {}
    for task in (task for one in files for task in one.patch_tasks):
        tasks.setdefault(task.id, task)
    note = " ".join(dict.fromkeys(one.note for one in files if one.note))
    return PatchResults(note=note, patch_tasks=list(tasks.values()))


def by_tests(verdict: Verdict, patches: Collection[str]) -> Ending:
    """What the project's tests alone leave, by the comparison's runs and none of its rulings."""
    assert verdict.record is not None
    evidence = recompute(Record.existing(verdict.record))[1]
    unruled = replace(evidence, lineup=replace(evidence.lineup, amendments=()))
    cells = unruled.columns[_TESTS].cells if _TESTS in unruled.columns else {}
    failing = {name for name, cell in cells.items() if cell.score == 0}
    rejected: dict[str, str | None] = {
        name: INVALID if name in verdict.invalid else _TESTS
        for name in patches
        if name in verdict.invalid or name in failing
    }
    kept = [name for name in patches if name not in rejected]
    return Ending(kept=kept, recommended=len(kept) == 1, rejected=rejected)


def by_verdict(verdict: Verdict, patches: Collection[str], waves: int | None) -> Ending:
    repairs = sum(receipt.attempt > 0 for receipt in verdict.manifest.receipts)
    return Ending(
        kept=[name for name in patches if name in verdict.shortlist],
        recommended=verdict.mode == "SINGLE" or verdict.reason == "all_fine",
        rejected={a: _shown_by(verdict, a) for a in patches if a not in verdict.shortlist},
        reason=verdict.reason,
        calls=len(verdict.manifest.receipts) - repairs,
        repairs=repairs,
        waves=waves,
    )


def _shown_by(verdict: Verdict, name: str) -> str | None:
    if name in verdict.invalid:
        return INVALID
    scores = _executed(verdict, name)
    deciding = [one for one in verdict.criteria if one.required]
    if name not in verdict.eliminated:
        deciding = [one for one in verdict.criteria if one.weight]
    return next((one.id for one in deciding if scores.get(one.id) == 0), None)


def _executed(verdict: Verdict, name: str) -> dict[str, float | None]:
    cells = verdict.scores.get(name, {})
    return {criterion: one.score for criterion, one in cells.items() if one.status == "EXECUTED"}
