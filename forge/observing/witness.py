"""What the runs of one candidate show of its outcome on each input. Pure."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from forge.differences.inside.comparing import ANY_ORDER, LIMIT, TIMEOUT, close
from forge.differences.looks import Seen, sightings
from forge.differences.observing import Observing
from forge.missing import missing, remedy
from forge.observing.repeats import repeated
from forge.results import explain
from sandbox.jobs import Outcome, Program

AFTER_OTHERS = "\n(but only after the inputs before it)"


class View(NamedTuple):
    state: Literal["once", "steady", "any order", "after others", "varies", "hangs", "unseen"]
    """`any order`: it changes only in order. `after others`: it depends on earlier inputs."""
    seen: Sequence[Seen] = ()
    why: str = ""
    """For one that is `unseen` or `hangs`."""

    @property
    def kind(self) -> str:
        return self.seen[0].kind if self.seen else self.why

    @property
    def text(self) -> str | None:
        if self.state == "hangs":
            return self.why
        text = next((one.text for one in self.seen if one.text is not None), None)
        endings = {"any order": ANY_ORDER, "after others": AFTER_OTHERS}
        endings["varies"] = "\n(and something else in another run)"
        return text and text + endings.get(self.state, "")

    @property
    def words(self) -> str:
        if self.text:
            return self.text
        if self.state == "after others":
            return "gives another outcome after the inputs before it than it does alone"
        return "changes its outcome between runs" if self.state == "varies" else self.kind

    @property
    def doubt(self) -> str:
        return self.why or "does not give one outcome twice"


class Witness:
    def __init__(
        self,
        observing: Observing,
        usual: Sequence[Outcome],
        alone: Sequence[Outcome],
        program: Program,
        own: Collection[str],
        repeats: Sequence[Outcome] = (),
    ) -> None:
        self._observing, self._program, self._own = observing, program, own
        self.usual, self.alone = usual, alone = (
            _as_asked(observing, usual),
            _as_asked(observing, alone),
        )
        self.repeated = repeated(observing, repeats)
        self._unhurried = [one for run in alone for one in sightings(run)]
        self.sightings = [one for run in usual for one in sightings(run)] + self._unhurried
        self.wholes = [one for one in self.sightings if one.whole and not one.unloaded]
        self.lacking: list[str] = []
        self._views: dict[int, View] = {}
        self._lacks = {
            kind: self.lacks(text) for one in self.sightings for kind, text in one.names.values()
        }

    def lacks(self, text: str) -> list[str]:
        """What the sandbox would need to have, for this outcome to be the candidate's own."""
        if not text.startswith("raises "):
            return []
        outcome = Outcome(kind="failed", detail=text.partition("\n")[0])
        return missing(outcome, self._program, self._own)

    @property
    def unloaded(self) -> list[str]:
        return [one.unloaded for one in self.sightings if one.unloaded]

    def why_silent(self) -> str:
        """For one with no `wholes`."""
        if not self.unloaded:
            return explain(self.usual[-1]) if self.usual else "It was not run."
        self.lacking = self.lacks(self.unloaded[0])
        why = f"Loading {self._observing.call or 'it'} {self.unloaded[0]}"
        return f"{remedy(self.lacking)}\n{why}" if self.lacking else why

    def view(self, index: int) -> View:
        if index not in self._views:
            self._views[index] = self._view(index)
        return self._views[index]

    def _view(self, index: int) -> View:
        every = [found for one in self.sightings if (found := one.of(index))]
        seen = [one for one in every if not one.kind.startswith(LIMIT)]
        if not seen:
            if not every:
                return View("unseen", why="is not reached")
            why = every[-1].text or every[-1].kind
            alone = [found for one in self._unhurried if (found := one.of(index))]
            if alone and all(one.kind == TIMEOUT for one in every):
                return View("hangs", why=why.replace(TIMEOUT, "does not end within "))
            return View("unseen", why=why)
        first = seen[0]
        text = next((one.text for one in seen if one.text is not None), None)
        if lacking := self._lacks.get(first.kind) if text is None else self.lacks(text):
            self.lacking = sorted({*self.lacking, *lacking})
            return View("unseen", why=f"needs {', '.join(lacking)}, which the sandbox lacks")
        if len(seen) == 1:
            return View("once", seen)
        if all(one.digest == first.digest for one in seen):
            return View("steady", seen)
        return self._unsteady(index, seen)

    def _unsteady(self, index: int, seen: list[Seen]) -> View:
        # A first run over many inputs takes one digest, and nothing by which to compare loosely.
        detailed = [one for one in seen if one.loose]
        if len({one.digest for one in detailed}) > 1:
            if all(same(one, detailed[0], self._observing) for one in detailed):
                return View("steady", detailed)
            if len({one.loose for one in detailed}) == 1:
                return View("any order", detailed)
        wholes = [found for one in self.wholes if (found := one.of(index))]
        later = [found for one, _ in self.repeated.runs if (found := one.of(index))]
        repeats = len(wholes) > 1 and len({one.digest for one in (*wholes, *later)}) == 1
        if repeats and len({one.digest for one in seen}) == 2:
            return View("after others", wholes)
        return View("varies", seen)


def _as_asked(observing: Observing, runs: Sequence[Outcome]) -> list[Outcome]:
    return [r for r in runs if all(one.unshared == observing.unshared for one in sightings(r))]


def same(first: Seen, second: Seen, observing: Observing) -> bool:
    if first.digest == second.digest:
        return True
    if not (first.floats and second.floats) or first.floats[0] != second.floats[0]:
        return False
    tolerances = observing.tolerance, observing.absolute_tolerance
    return close(first.floats[1], second.floats[1], *tolerances)
