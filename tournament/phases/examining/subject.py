"""What is being examined: the task, who is still in the field, and what stands for the base."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from forge.definitions import is_test, rank
from forge.differences.observing import Observing
from sandbox.files import walk
from sandbox.jobs import File
from tournament.domain.decision import Candidate, Decision
from tournament.domain.questions import for_models
from tournament.evidence.scorecard import Evidence
from tournament.phases.examining.blinding import without_appeals
from tournament.phases.existing import EXISTING

_LARGEST_FILE = 500_000
_READABLE = (".py", ".md", ".rst", ".txt", ".rs", ".go", ".js", ".ts", ".c", ".h", ".java", ".rb")


@dataclass(frozen=True)
class Subject:
    decision: Decision
    evidence: Evidence
    only: tuple[str, ...] = ()
    """If some are named, the others have been examined already."""

    @cached_property
    def task(self) -> str:
        """With all that the candidates' writers were told of it."""
        frozen = self.evidence.lineup.frozen
        parts = [for_models(self.decision)]
        if interface := frozen.constitution.interface:
            parts.append(f"The interface:\n{interface}")
        if frozen.assumptions:
            parts.append("\n- ".join(["Assumed:", *frozen.assumptions]))
        return without_appeals("\n\n".join(parts))

    @cached_property
    def base(self) -> str | None:
        """Whose behaviour should stay, where the task asks for no change."""
        existing = self.evidence.lineup.runnable.get(EXISTING)
        adapted = existing is not None and existing.origin == "council"
        return self.evidence.field.reference or (EXISTING if adapted else self._standard)

    @property
    def _standard(self) -> str | None:
        """The one candidate that the decision's `same_as` requirements name."""
        checks = (one.check for one in self.evidence.lineup.criteria if one.required and one.check)
        named = {one.observing.same_as for one in checks if one.observing}
        named &= self.evidence.lineup.runnable.keys()
        return named.pop() if len(named) == 1 else None

    @cached_property
    def contenders(self) -> dict[str, Candidate]:
        """Those still in the field, and those who are if the referees excuse a few tests."""
        out = self.evidence.eliminated - self.evidence.disputed
        return {
            name: one
            for name, one in self.evidence.lineup.runnable.items()
            if not one.reference and name not in out
            if name in self.only or not self.only
        }

    @cached_property
    def observed(self) -> list[str]:
        """On whom the examiners' programs run.

        An outcome becomes a case only beside another's, so a sole survivor gets a loser as company.
        """
        names = {*self.contenders, *filter(None, [self.base])}
        runnable = self.evidence.lineup.runnable.items()
        losers = [a for a, one in runnable if a not in names and one.program and one.program.module]
        return sorted([*names, *losers[: len(names) == 1]])

    @property
    def is_alone(self) -> bool:
        """Whether there is one survivor, and no earlier code to hold it against."""
        return len({*self.contenders, *filter(None, [self.base])}) == 1

    def observing(self, criterion: str) -> Observing | None:
        check = next(one.check for one in self.evidence.lineup.criteria if one.id == criterion)
        return check.observing if check else None

    def programs(self, criterion: str) -> dict[str, str]:
        """By name, the source of those that a criterion observes."""
        seen = self.observing(criterion)
        return dict(zip(seen.labels, seen.inputs, strict=True)) if seen else {}

    @cached_property
    def files(self) -> dict[str, File]:
        """The base's, or those of `--context`. No candidate has had a hand in them."""
        files = dict(self.decision.context.files)
        if self.decision.base and self.decision.base.tree.path:
            for name, entry in walk(self.decision.base.tree.path):
                wanted = name.endswith(_READABLE) and rank(name) < 3
                wanted = wanted and entry.is_file(follow_symlinks=False)
                if wanted and entry.stat().st_size <= _LARGEST_FILE:
                    files[name] = File(data=Path(entry).read_bytes())
        return dict(sorted(files.items()))

    @cached_property
    def changed(self) -> list[str]:
        """The paths of the base's code that some contender changes."""
        programs = (one.program for one in self.contenders.values() if one.program)
        paths = {path for one in programs if one.base for path in one.files}
        return sorted(p for p in paths if p in self.files and not is_test(p) and not rank(p))
