"""The base and its variants as candidates."""

from sandbox.jobs import File
from tournament.decision.git.changes import Change, Changes
from tournament.decision.places import remember
from tournament.domain.base import BASE, Base
from tournament.domain.decision import Candidate


class Variants:
    def __init__(self, changes: Changes, folder: str = "", module: str | None = None) -> None:
        self.changes, self._folder, self._module = changes, folder, module
        self.program = changes.base_program(folder, module)
        remember(changes.base, changes.scratch.root)

    def base(self, install: str | None, setup: str | None, allowed: tuple[str, ...] = ()) -> Base:
        assert self.program.base is not None
        commit = self.changes.base
        return Base(
            commit=commit,
            folder=self._folder,
            tree=self.program.base,
            version=self.changes.scratch.ask("describe", "--tags", "--long", commit),
            install=install,
            setup=setup,
            allowed=allowed,
        )

    def reference(self) -> Candidate:
        summary = f"The base, {self.changes.base[:12]}."
        return Candidate(id=BASE, program=self.program, summary=summary, reference=True)

    def candidate(self, name: str, change: Change) -> Candidate:
        program = None
        if not change.invalid:
            program = self.changes.program(name, change, self._folder, self._module)
        patch = File(data=change.patch)
        return Candidate(id=name, program=program, patch=patch, invalid=change.invalid)
