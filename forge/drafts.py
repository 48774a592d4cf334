"""The shapes in which models hand in code."""

import re
from pathlib import PurePosixPath
from typing import Self

from pydantic import BaseModel, Field, model_validator

from sandbox.jobs import File, Program

MODULE = "solution.py"
_SAFE_PATH = re.compile(r"\w[\w.+-]{0,79}(/\w[\w.+-]{0,79}){0,7}", re.ASCII)


class FileDraft(BaseModel):
    path: str = Field(description=f"Relative. The Python module under test is {MODULE}.")
    content: str


class ProgramDraft(BaseModel):
    files: list[FileDraft] = Field(min_length=1, max_length=50)
    setup: str | None = Field(None, description="A shell command that builds it; usually null.")

    @model_validator(mode="after")
    def _paths_fit_in_a_folder(self) -> Self:
        paths = [PurePosixPath(file.path.lower()) for file in self.files]
        for file, path in zip(self.files, paths, strict=True):
            if not _SAFE_PATH.fullmatch(file.path.removeprefix("./")):
                raise ValueError(f"{file.path!r} is not a plain relative path")
            if paths.count(path) > 1 or set(path.parents) & set(paths):
                raise ValueError(f"{file.path!r} clashes with another path")
        return self

    def program(self) -> Program:
        files = {file.path.removeprefix("./"): File.of(file.content) for file in self.files}
        return Program(
            files=files, module=MODULE if MODULE in files else None, setup=self.setup or None
        )
