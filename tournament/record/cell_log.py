"""The cells that a journal holds, indexed so that none is repeated."""

from collections.abc import Sequence

from forge.seams import Place, Results
from sandbox.jobs import Outcome
from tournament.common.journal import Entry, Journal


def stored_form(outcome: Outcome) -> Entry:
    """With its seconds, from which a resumed run must choose the same number of repeats."""
    return outcome.model_dump(mode="json", exclude_defaults=True) | {
        "seconds": round(outcome.seconds, 4)
    }


class CellLog:
    def __init__(self, journal: Journal | None) -> None:
        """With no journal, nothing is kept beyond this process."""
        self._journal = journal
        self.outcomes: dict[str, list[Outcome]] = {}
        self.executed = self.reused = 0
        self.sandboxes: set[str] = set()
        self._results: dict[Place, dict[int, list[Outcome]]] = {}

    def absorb(self, entry: Entry) -> None:
        outcomes = [Outcome.model_validate(cell["outcome"]) for cell in entry["cells"]]
        self.outcomes[entry["key"]] = outcomes
        by_place: dict[Place, list[Outcome]] = {}
        for cell, outcome in zip(entry["cells"], outcomes, strict=True):
            by_place.setdefault(tuple(cell["place"]), []).append(outcome)
        for place, found in by_place.items():
            self._results.setdefault(place, {})[entry["attempt"]] = found
        self.reused += entry["cached"]
        self.executed += 0 if entry["cached"] else len(outcomes)
        self.sandboxes.add(entry["sandbox"])

    def results(self) -> Results:
        return {
            place: [outcome for attempt in sorted(runs) for outcome in runs[attempt]]
            for place, runs in self._results.items()
        }

    def count(self, place: Place) -> int:
        return sum(map(len, self._results.get(place, {}).values()))

    def note_job(
        self,
        key: str,
        attempt: int,
        cells: Sequence[tuple[Place, Outcome]],
        sandbox: str,
        cached: bool = False,
    ) -> None:
        """Samples are one entry, since they can only be compared with those taken beside them."""
        body = [{"place": p, "outcome": stored_form(one)} for p, one in cells]
        entry: Entry = {"kind": "job", "key": key, "attempt": attempt, "sandbox": sandbox}
        entry |= {"cached": cached, "cells": body}
        if self._journal:
            self._journal.append(entry, durable=False)
        self.absorb(entry)
