"""The user's Python project, which candidates can import. Records store this."""

import re
from pathlib import Path

from gate.frozen import Frozen
from sandbox.files import File, HostPath, walk
from sandbox.jobs import Environment, Program

FOLDER = "project"
"""Where a record keeps the project's files."""


class Project(Frozen):
    tree: HostPath
    """A copy, without what git ignores and what looks secret."""
    modules: tuple[str, ...]
    """The names by which its code can be imported."""
    environment: Environment = Environment()
    setup: str | None = None
    version: str | None = None
    """What `git describe` printed, for builds that take their version from git."""
    places: dict[str, str] = {}
    """By its name in the context, a Python file's path in the project."""

    def files(self) -> dict[str, File]:
        paths = {name: Path(entry) for name, entry in walk(self.tree.path) if entry.is_file()}
        return {
            name: File(data=path.read_bytes(), executable=bool(path.stat().st_mode & 0o100))
            for name, path in paths.items()
        }

    def is_used_by(self, program: Program) -> bool:
        """Whether the program names one of the modules, and has no copy of its own."""
        sources = {path: file for path, file in program.files.items() if path.endswith(".py")}
        own = {path.split("/")[-2] for path in sources if path.endswith("/__init__.py")}
        names = "|".join(sorted({*self.modules} - own))
        # In an import, or in a string, as importlib and sys.path take it.
        naming = re.compile(rf"""(?:\b(?:import|from)\s+(?:[\w. ]+,\s*)*|["'/])(?:{names})\b""")
        used = names and any(naming.search(file.text) for file in sources.values())
        return bool(used) and not program.base

    def under(self, program: Program) -> Program:
        """The program, laid over the built project if it uses it. Others need not pay for that."""
        if not self.is_used_by(program):
            return program
        steps = [f"({step}\n)" for step in (self.setup, program.setup) if step]
        return program.model_copy(update={"base": self.tree, "setup": " && ".join(steps) or None})
