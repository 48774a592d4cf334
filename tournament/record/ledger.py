"""The calls and cells that a journal holds, indexed so that none is repeated."""

import hashlib
import json
from collections.abc import Sequence

from forge.seams import Place, Results
from sandbox.jobs import Outcome
from tournament.council.calls import Call, Caller, Reply
from tournament.record.journal import Entry, Journal


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


class Ledger:
    def __init__(self, journal: Journal | None) -> None:
        """With no journal, nothing is kept beyond this process."""
        self._journal = journal
        self.calls: list[tuple[Call, Reply]] = []
        self.replies: dict[str, Reply] = {}
        self.outcomes: dict[str, list[Outcome]] = {}
        self.executed = self.reused = 0
        self.sandboxes: set[str] = set()
        self._results: dict[Place, list[tuple[int, Outcome]]] = {}

    def absorb(self, entry: Entry) -> None:
        if entry["kind"] == "call":
            reply = self.replies[entry["key"]] = Reply.model_validate(entry["reply"])
            self.calls.append((Call.model_validate(entry["call"]), reply))
        elif entry["kind"] == "halt":
            self.replies = {key: one for key, one in self.replies.items() if one.text is not None}
        elif entry["kind"] == "job":
            outcomes = [Outcome.model_validate(cell["outcome"]) for cell in entry["cells"]]
            self.outcomes[entry["key"]] = outcomes
            for cell, outcome in zip(entry["cells"], outcomes, strict=True):
                self._results.setdefault(tuple(cell["place"]), []).append(
                    (entry["attempt"], outcome)
                )
            self.reused += entry["cached"]
            self.executed += 0 if entry["cached"] else len(outcomes)
            self.sandboxes.add(entry["sandbox"])

    def results(self) -> Results:
        return {
            place: [outcome for _, outcome in sorted(runs, key=lambda run: run[0])]
            for place, runs in self._results.items()
        }

    def journalled(self, caller: Caller) -> Caller:
        async def call_once(call: Call) -> Reply:
            key = key_of(call.model_dump(mode="json", exclude={"prompt_version"}))
            if key not in self.replies:
                reply = await caller(call)
                body = {"call": call.model_dump(), "reply": reply.model_dump(exclude_none=True)}
                self._note({"kind": "call", "key": key, **body})
            return self.replies[key]

        return call_once

    def note_job(
        self,
        key: str,
        attempt: int,
        cells: Sequence[tuple[Place, Outcome]],
        sandbox: str,
        cached: bool = False,
    ) -> None:
        """Samples are one entry, since they can only be compared with those taken beside them."""
        body = [{"place": p, "outcome": one.model_dump(exclude_defaults=True)} for p, one in cells]
        entry = {"key": key, "attempt": attempt, "sandbox": sandbox, "cached": cached}
        self._note({"kind": "job", **entry, "cells": body}, durable=False)

    def halt(self, reason: str) -> None:
        """The providers are down. On resuming, the calls that failed are made again."""
        self._note({"kind": "halt", "reason": reason})

    def _note(self, entry: Entry, durable: bool = True) -> None:
        if self._journal:
            self._journal.append(entry, durable=durable)
        self.absorb(entry)
