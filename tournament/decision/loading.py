"""From a question or a path to a decision."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from forge.criteria import Check, Criterion, Machine, digest
from forge.drafts import MODULE
from sandbox.jobs import Command, File, Limits, Program, Script
from tournament.common.user_files import did_you_mean, missing, read_toml, validate
from tournament.decision.file import (
    CandidateTable,
    ControlTable,
    CriterionTable,
    DecisionFile,
    ProgramTable,
)
from tournament.decision.sources import read_file, read_folder, read_revision
from tournament.domain.decision import Candidate, Decision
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
        self.control_names: dict[str, str] = {}

    def decision(self, file: DecisionFile) -> Decision:
        box = file.sandbox
        limits = Limits(timeout=box.timeout, memory=box.memory)
        criteria = tuple(map(self._criterion, file.criteria))
        return Decision(
            question=file.question.strip(),
            interface=file.interface,
            assumptions=file.assumptions,
            machine=Machine(environment=box.environment(), limits=limits),
            gate=file.gate,
            criteria=criteria,
            to_forge=tuple(table.id for table in file.criteria if table.forge),
            candidates=tuple(map(self._candidate, file.candidates)),
            control_names=self.control_names,
        )

    def _criterion(self, table: CriterionTable) -> Criterion:
        where = f"criteria[{table.id}]"
        with self._at(f"{where}.files"):
            files = self._overlay(table.files)
        test: Script | Command | None = None
        if table.check:
            test = self._script(f"{where}.check", table.check, files)
        elif table.command:
            test = Command(command=table.command, files=files)
        check = None
        if test:
            check = Check(
                test=test,
                extra=tuple(
                    self._script(f"{where}.extra_checks", p, files) for p in table.extra_checks
                ),
                must_pass=tuple(self._control(f"{where}.must_pass", c) for c in table.must_pass),
                must_fail=tuple(self._control(f"{where}.must_fail", c) for c in table.must_fail),
                goal=table.goal or "min",
                **table.model_dump(include={"measure", "good_enough", "simulated", "missing_fact"}),
            )
        return Criterion(
            check=check, **table.model_dump(include={"id", "claim", "weight", "required"})
        )

    def _candidate(self, table: CandidateTable) -> Candidate:
        with self._at(f"candidates[{table.id}].{'git' if table.git else 'path'}"):
            program = None if table.untried else self._program(table)
        kept = {"id", "approach", "summary", "estimates", "simulated", "untried"}
        return Candidate(program=program, own=table.environment(), **table.model_dump(include=kept))

    def _script(self, where: str, path: str, files: dict[str, File]) -> Script:
        with self._at(where):
            return Script(source=File(data=read_file(self._find(path)).data), files=files)

    def _control(self, where: str, table: ControlTable) -> Program:
        with self._at(where):
            program = self._program(table)
        self.control_names[digest(program)] = table.git or table.path or ""
        return program

    def _program(self, table: ProgramTable) -> Program:
        path = table.path or ""
        found = read_revision(self.home, table.git, table.path) if table.git else self._read(path)
        module = table.module and table.module.replace("\\", "/").removeprefix("./")
        if isinstance(found, File):
            # Under one name, so that a check need not know what each candidate's file is called.
            name = self._find(path).name
            if name.lower().endswith(".py") or module:
                name = _inside(_module_paths(module)[0]) if module else MODULE
            found = {name: found}
        if not module:
            module = MODULE if MODULE in found else None
        elif spelt := [one for one in _module_paths(module) if one in found]:
            module = spelt[0]
        else:
            hint = did_you_mean(module, found) or " Give its path within the folder."
            raise InputError(f"it has no module {module!r}.{hint}")
        return Program(files=found, module=module, setup=table.setup)

    def _overlay(self, sources: dict[str, str]) -> dict[str, File]:
        files = {}
        for destination, source in sources.items():
            found = self._read(source)
            for name, file in found.items() if isinstance(found, dict) else [("", found)]:
                files[_inside(posixpath.join(destination, name))] = file
        return files

    def _read(self, typed: str) -> dict[str, File] | File:
        path = self._find(typed)
        return read_folder(path, self.home) if os.path.isdir(path) else read_file(path)

    def _find(self, typed: str) -> Path:
        """As typed on any system: with either slash, and accents in either Unicode form."""
        forms = [unicodedata.normalize(form, typed.replace("\\", "/")) for form in ("NFC", "NFD")]
        paths = [self.home / os.path.expanduser(form) for form in (typed, *forms)]
        return next(filter(os.path.exists, paths), paths[1])

    @contextmanager
    def _at(self, where: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.source}: {where}: {error}") from None
        except OSError as error:
            raise InputError(f"{self.source}: {where}: {error.strerror}. Check the path.") from None


def _module_paths(module: str) -> list[str]:
    stem = module.replace(".", "/")
    forms = [module] if module.endswith(".py") else [f"{stem}.py", f"{stem}/__init__.py"]
    return [*forms, *(f"src/{form}" for form in forms)]


def _inside(path: str) -> str:
    path = posixpath.normpath(path)
    if posixpath.isabs(path) or path.split("/")[0] in (".", ".."):
        raise InputError(f"{path} would lie outside the sandbox's folder. Use a relative path.")
    return path
