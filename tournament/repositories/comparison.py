"""From the candidates that `compare` is given to a decision."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from forge.criteria import Criterion
from gate.scorecard import MAX_CANDIDATES
from tournament.common.user_files import Pathish, encodable, missing, read_text, validate
from tournament.decision.file import ROOMY, DecisionFile, SandboxTable
from tournament.decision.git.changes import UNCHANGED, Change, Changes
from tournament.decision.git.repository import UNSHALLOW, Repository, require_repository
from tournament.decision.git.trees import some
from tournament.decision.git.worktrees import checkout_at, snapshot
from tournament.decision.machines import machine_of
from tournament.decision.variants import Variants
from tournament.domain.decision import Candidate, Decision
from tournament.domain.questions import merge_question
from tournament.errors import InputError
from tournament.evidence.speed_task import speed_claim
from tournament.repositories.arguments import Named, default_base, identify
from tournament.repositories.bench import bench_criterion
from tournament.repositories.ignored_files import with_ignored_files
from tournament.repositories.suites import suite_criteria

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "Cargo.toml", "package.json", "go.mod")
_TASK = Criterion(id="task", claim="It does what the task asks, completely.", required=True)


@dataclass(frozen=True)
class Comparison:
    candidates: Sequence[Pathish]
    folder: Path
    """Where the command is run: the repository, or a project within it."""
    base: str | None
    task: Pathish | None
    test: str | None
    bench: str | None
    all_tests: bool
    sandbox: SandboxTable
    rounds: int = 1


def decision_of(asked: Comparison) -> Decision:
    """All but what the project's manifests add, which a decision file gets in the same way."""
    for flag, value in (("base", asked.base), ("test", asked.test), ("bench", asked.bench)):
        if value is not None and not value.strip():
            raise InputError(f"--{flag} is empty. Give it a value, or leave it out.")
    if len(asked.candidates) >= MAX_CANDIDATES:
        raise InputError(f"That is over the limit of {MAX_CANDIDATES - 1} candidates. Name fewer.")
    task = None if asked.task is None else _task(asked.task)
    goal = _TASK
    if not asked.candidates and task is None and asked.bench and asked.rounds > 1:
        task = f"Make `{asked.bench}` take less time, and keep the project's behaviour."
        goal = _TASK.model_copy(update={"improves": "bench", "claim": speed_claim("bench")})
    if not asked.candidates and (task is None or asked.rounds == 1):
        raise InputError(
            "Name a branch, a worktree or a patch to compare. Or have models write the patches: "
            "give --task or --bench, and --rounds 2."
        )
    repository = require_repository(asked.folder, "Run compare in the project's checkout.")
    field = identify(repository, asked.candidates)
    machine = machine_of(asked.sandbox, Path(), ROOMY)
    others = [own for one in field if one.folder and (own := checkout_at(one.folder))]
    with repository.scratch(others) as scratch:
        changes, found = _read(scratch, field, asked)
        folder = _project_folder(changes, list(found.values()), asked.folder)
        variants = Variants(changes, folder)
        candidates = [_candidate(variants, one, change) for one, change in found.items()]
        base = variants.base(asked.sandbox.install, asked.sandbox.setup)
    programs = {one.id: one.program for one in candidates if one.program}
    tree = Path(base.tree.path)
    suites = suite_criteria(
        tree, programs, test=asked.test, all_tests=asked.all_tests, has_task=bool(task)
    )
    checkout, data = repository.root / folder, asked.sandbox.data
    criteria, ignored = with_ignored_files(suites.criteria, checkout, tree, programs, data)
    notes = [*changes.notes, *suites.notes, *ignored]
    if asked.bench:
        built = bool(asked.sandbox.setup)
        bench, said = bench_criterion(asked.bench, tree, checkout, programs, has_setup=built)
        criteria.append(bench)
        notes += said
    return Decision(
        question=task or merge_question([one.id for one in candidates]),
        base=base,
        machine=machine,
        criteria=(*criteria, goal) if task else tuple(criteria),
        candidates=(variants.reference(), *candidates),
        notes=tuple(notes),
    )


def _task(task: Pathish) -> str:
    text = os.fspath(task)
    path = Path(os.path.expanduser(text))
    if text and os.path.exists(path) and not os.path.isdir(path):
        text = read_text(path)
    elif not isinstance(task, str) or (len(text.split()) == 1 and path.suffix in (".md", ".txt")):
        raise InputError(f"--task: {missing(path)}")
    return validate(DecisionFile, {"question": encodable(text).strip()}, "--task").question


def _read(
    scratch: Repository, field: Sequence[Named], asked: Comparison
) -> tuple[Changes, dict[Named, Change]]:
    def against(base: str) -> tuple[Changes, dict[Named, Change]]:
        changes = Changes(scratch, base)
        return changes, {one: _change(changes, one, field, asked) for one in field}

    def refused(found: dict[Named, Change]) -> set[Named]:
        return {one for one, change in found.items() if change.invalid not in (None, UNCHANGED)}

    changes, found = against(
        scratch.commit(asked.base) if asked.base else default_base(scratch, field)
    )
    # A patch was most likely made against HEAD, which may be ahead of the branches' merge base.
    head = scratch.find("HEAD")
    if not asked.base and head and head != changes.base and any(o.patch for o in refused(found)):
        later = against(head)
        if refused(later[1]) < refused(found):
            changes, found = later
    if field:
        _refuse_if_unchanged(scratch, found, changes.base)
    elif changes.base == head and (edited := _uncommitted(scratch, head)):
        changes.notes.append(
            f"The base is HEAD, without your uncommitted changes to {some(edited)}. To start from "
            "those, commit them, or name . as a candidate."
        )
    for one in field:
        if one.commit == changes.base and not one.folder:
            changes.notes.append(f"{one.id} is the base itself, so it runs as base.")
            del found[one]
    return changes, found


def _uncommitted(scratch: Repository, head: str) -> list[str]:
    """Of the files that git tracks."""
    now = snapshot(scratch, scratch.root, head)
    return scratch.names("diff-tree", "-r", "--name-only", "--diff-filter=MD", head, now)


def _change(changes: Changes, one: Named, field: Sequence[Named], asked: Comparison) -> Change:
    if one.patch:
        here = asked.folder.resolve().relative_to(changes.scratch.root).as_posix()
        return changes.of_patch(one.patch, "" if here == "." else here)
    if one.folder:
        return changes.of_folder(one.id, one.folder, [o.patch for o in field if o.patch])
    assert one.commit is not None
    return changes.of_revision(one.id, one.commit)


def _refuse_if_unchanged(scratch: Repository, found: dict[Named, Change], base: str) -> None:
    if all(change.invalid == UNCHANGED for change in found.values()):
        remedy = UNSHALLOW if scratch.is_shallow else "Name an earlier base with --base."
        raise InputError(
            f"There is nothing to compare: the base, {base[:12]}, has the same files as "
            f"{', '.join(one.id for one in found)}. {remedy}"
        )


def _project_folder(changes: Changes, found: Sequence[Change], here: Path) -> str:
    """The project around `here`, if it is one of several in the repository and all that changes."""
    scratch = changes.scratch
    touched = [path for change in found for path in changes.paths(change)]
    inner = here.resolve().relative_to(scratch.root)

    def holds(folder: Path, name: str) -> bool:
        return scratch.ask("cat-file", "-e", f"{changes.base}:{folder / name}") is not None

    for folder in (inner, *inner.parents)[:-1]:
        # A crate may be a member of a workspace above it.
        if any(holds(above, "Cargo.toml") for above in folder.parents):
            continue
        if any(holds(folder, name) for name in _MANIFESTS):
            alone = not any(holds(above, name) for above in folder.parents for name in _MANIFESTS)
            if alone or all(path.startswith(f"{folder}/") for path in touched):
                return folder.as_posix()
    return ""


def _candidate(variants: Variants, one: Named, change: Change) -> Candidate:
    source = "A patch" if one.patch else "A folder" if one.folder else f"Commit {one.commit:.12}"
    count = len(variants.changes.paths(change))
    summary = f"{source}, which changes {count:,} file{'s' * (count > 1)}." if count else ""
    return variants.candidate(one.id, change).model_copy(update={"summary": summary})
