"""From a question or a path to a decision."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from forge.criteria import Check, Criterion, digest
from forge.drafts import MODULE
from forge.observing.criteria import check_of
from sandbox.files import walk
from sandbox.jobs import Command, File, Limits, Program, Script
from tournament.common.user_files import missing, read_toml, validate
from tournament.decision.file import (
    ROOMY,
    BaseTable,
    CandidateTable,
    ControlTable,
    CriterionTable,
    DecisionFile,
    ProgramTable,
)
from tournament.decision.git.changes import Change, Changes
from tournament.decision.git.repository import Repository, require_repository
from tournament.decision.git.worktrees import checkout_at
from tournament.decision.machines import environment_of, machine_of
from tournament.decision.paths import find, inside, module_among, module_paths
from tournament.decision.places import repository_with
from tournament.decision.project import project_of
from tournament.decision.rulings import read_rulings
from tournament.decision.sameness import how_read, same_as, stored_observing
from tournament.decision.sources import Sources
from tournament.decision.variants import Variants
from tournament.domain.base import BASE
from tournament.domain.decision import CHECK_KEYS, Candidate, Decision
from tournament.errors import InputError

FILE_NAME = "decision.toml"


def load(question_or_path: str | os.PathLike[str]) -> Decision:
    if isinstance(question_or_path, str) and not _is_path(question_or_path):
        question = question_or_path.strip().encode(errors="replace").decode()
        return Decision(question=validate(DecisionFile, {"question": question}, "decide").question)
    path = Path(os.path.expanduser(question_or_path))
    if not os.path.exists(path):
        raise InputError(f"{missing(path)} If it is a question, end it with a question mark.")
    if path.is_dir():
        path /= FILE_NAME
    return _Reader(path).decision(validate(DecisionFile, read_toml(path), path))


def _is_path(text: str) -> bool:
    """Whether `text` was meant as a path, so that a typo never costs a council's work."""
    if os.path.lexists(text):
        return True
    words = text.split()
    if not words or "\n" in text or "?" in text or "\uff1f" in text or len(text) > 1000:
        return False
    nested = "/" in text or "\\" in text
    if len(words) == 1:
        # Chinese and Japanese sentences have no spaces.
        prose = len(text) > 12 and any(unicodedata.east_asian_width(c) == "W" for c in text)
        return not prose or text.endswith(".toml") or os.path.isdir(os.path.dirname(text))
    if re.match(r"(\.{0,2}|~|[A-Za-z]:)[/\\]", text) or (
        nested and os.path.isdir(text.split("/")[0])
    ):
        return len(words) <= 8
    return len(words) <= 4 and (nested or text.endswith(".toml"))


class _Reader:
    def __init__(self, path: Path) -> None:
        self.source, self.home = path, path.parent
        self.sources = Sources(self.home)
        self.control_names: dict[str, str] = {}
        self.notes: list[str] = []
        self.variants: Variants | None = None

    def decision(self, file: DecisionFile) -> Decision:
        box = file.sandbox
        with self._at("sandbox"):
            machine = machine_of(box, self.home, ROOMY if file.base else Limits())
        if box.project:
            with self._at("sandbox.project"):
                if file.base:
                    raise InputError("'base' already names a project. Keep one of them.")
                files = self.sources.read(find(self.home, box.project))
                project = project_of(files, box.project_version)
            machine = machine.model_copy(update={"project": project})
        with ExitStack() as stack:
            if file.base:
                with self._at("base"):
                    self.variants = self._variants(file, file.base, stack)
            variants = self.variants
            candidates = tuple(map(self._candidate, file.candidates))
            candidates = (variants.reference(), *candidates) if variants else candidates
            criteria = tuple(self._criterion(table, candidates) for table in file.criteria)
            base = variants.base(box.install, box.setup, box.allow_packages) if variants else None
        with self._at("rulings"):
            rulings = read_rulings(find(self.home, file.rulings), criteria) if file.rulings else ()
        weighed = [table for table in file.criteria if not (table.required or table.observe)]
        return Decision(
            question=file.question.strip(),
            interface=file.interface,
            assumptions=file.assumptions,
            base=base,
            machine=machine,
            gate=file.gate,
            criteria=criteria,
            to_forge=tuple(table.id for table in file.criteria if table.forge),
            candidates=candidates,
            rulings=rulings,
            control_names=self.control_names,
            # A weight of 0 takes a criterion out, and says nothing of how the others compare.
            weights_given=not weighed
            or any("weight" in table.model_fields_set and table.weight for table in weighed),
            notes=(
                *self.notes,
                *self.sources.notes(),
                *(variants.changes.notes if variants else ()),
            ),
        )

    def _variants(self, file: DecisionFile, table: BaseTable, stack: ExitStack) -> Variants:
        pinned = re.fullmatch(r"[0-9a-f]{40,64}", table.git)
        repository = repository_with(table.git, self.home) if pinned else None
        repository = repository or Repository.around(self.home) or Repository.around(Path())
        repository = repository or require_repository(self.home, "Run this in a clone.")
        folders = [find(self.home, one.worktree) for one in file.candidates if one.worktree]
        others = [one for one in map(checkout_at, folders) if one]
        scratch = stack.enter_context(repository.scratch(others))
        changes = Changes(scratch, repository.commit(table.git))
        folder = "" if table.path in (None, ".") else inside(table.path or "")
        module = None
        if table.module and (tree := changes.base_program(folder).base):
            module = module_among(table.module, [name for name, _ in walk(tree.path)])
        return Variants(changes, folder, module)

    def _criterion(self, table: CriterionTable, candidates: Sequence[Candidate]) -> Criterion:
        where = f"criteria[{table.id}]"
        with self._at(f"{where}.files"):
            files = self._overlay(table.files)
        test: Script | Command | None = None
        if table.check:
            test = self._script(f"{where}.check", table.check, files)
        elif table.command:
            test = Command(command=table.command, files=files, after_setup=table.after_setup)
        check = None
        with self._at(where):
            if table.observe:
                check = check_of(stored_observing(find(self.home, table.observe)))
            elif table.same_as:
                check = check_of(observing := same_as(table, candidates, self.home))
                self.notes += [how_read(table, observing)] if table.inputs else []
        if test:
            check = Check(
                test=test,
                extra=tuple(
                    self._script(f"{where}.extra_checks", p, files) for p in table.extra_checks
                ),
                must_pass=tuple(self._control(f"{where}.must_pass", c) for c in table.must_pass),
                must_fail=tuple(self._control(f"{where}.must_fail", c) for c in table.must_fail),
                goal=table.goal or "min",
                **table.model_dump(include=CHECK_KEYS),
            )
        return Criterion(
            check=check,
            **table.model_dump(include={"id", "claim", "weight", "required", "improves"}),
        )

    def _candidate(self, table: CandidateTable) -> Candidate:
        key = next((key for key in ("patch", "worktree", "git") if getattr(table, key)), "path")
        with self._at(f"candidates[{table.id}].{key}"):
            if self.variants and not (table.path or table.untried):
                candidate = self._variant(self.variants, table)
            else:
                program = None if table.untried else self._program(table)
                lacks: tuple[str, ...] = ()
                if program and table.path and not table.git:
                    lacks = self.sources.ignored_but_used(
                        find(self.home, table.path), program.files
                    )
                candidate = Candidate(id=table.id, program=program, lacks=lacks)
        with self._at(f"candidates[{table.id}].packages"):
            own = environment_of(table, self.home)
        kept = {"approach", "summary", "estimates", "simulated", "untried"}
        return candidate.model_copy(update={"own": own, **table.model_dump(include=kept)})

    def _variant(self, variants: Variants, table: CandidateTable) -> Candidate:
        candidate = variants.candidate(table.id, self._change(variants.changes, table))
        if not (program := candidate.program):
            return candidate
        module = program.module
        if table.module and program.base:
            names = [*program.files, *(name for name, _ in walk(program.base.path))]
            module = module_among(table.module, names)
        program = program.model_copy(update={"module": module, "setup": table.setup})
        return candidate.model_copy(update={"program": program})

    def _change(self, changes: Changes, table: CandidateTable) -> Change:
        if table.git:
            return changes.of_revision(table.id, changes.scratch.commit(table.git))
        path = find(self.home, table.patch or table.worktree or "")
        if table.patch:
            return changes.of_patch(path)
        if not path.is_dir():
            raise InputError(f"{path} is not a folder. Name a worktree or a copy of the project.")
        return changes.of_folder(table.id, path, [self.source.resolve()])

    def _script(self, where: str, path: str, files: dict[str, File]) -> Script:
        with self._at(where):
            return Script(
                source=File(data=self.sources.file(find(self.home, path)).data), files=files
            )

    def _control(self, where: str, table: ControlTable) -> Program:
        with self._at(where):
            is_base = table.path == BASE and not table.git
            program = self.variants.program if self.variants and is_base else self._program(table)
        self.control_names[digest(program)] = table.git or table.path or ""
        return program

    def _program(self, table: ProgramTable) -> Program:
        path, module = find(self.home, table.path or ""), table.module
        if table.git:
            found = self.sources.revision(table.git, table.path)
        else:
            found = self.sources.read(path)
        if isinstance(found, File):
            # Under one name, so that a check need not know what each candidate's file is called.
            name = path.name
            if name.lower().endswith(".py") or module:
                name = inside(module_paths(module)[0]) if module else MODULE
            found = {name: found}
        if module or MODULE in found:
            module = module_among(module or MODULE, found)
        return Program(files=found, module=module, setup=table.setup)

    def _overlay(self, sources: dict[str, str]) -> dict[str, File]:
        files = {}
        for destination, source in sources.items():
            found = self.sources.read(find(self.home, source))
            for name, file in found.items() if isinstance(found, dict) else [("", found)]:
                files[inside(posixpath.join(destination, name))] = file
        return files

    @contextmanager
    def _at(self, where: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.source}: {where}: {error}") from None
        except OSError as error:
            raise InputError(f"{self.source}: {where}: {error.strerror}. Check the path.") from None
