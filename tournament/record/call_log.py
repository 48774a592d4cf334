"""The model calls that a journal holds, indexed so that none is repeated."""

from tournament.common.journal import Entry, Journal, key_of
from tournament.domain.calls import Call, Caller, Reply


class CallLog:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.made: list[tuple[Call, Reply]] = []
        self._replies: dict[str, Reply] = {}

    def absorb(self, entry: Entry) -> None:
        if entry["kind"] == "call":
            reply = self._replies[entry["key"]] = Reply.model_validate(entry["reply"])
            self.made.append((Call.model_validate(entry["call"]), reply))
        elif entry["kind"] == "halt":
            self._replies = {key: one for key, one in self._replies.items() if one.text is not None}

    def journalled(self, caller: Caller) -> Caller:
        async def call_once(call: Call) -> Reply:
            key = key_of(call.model_dump(mode="json", exclude={"prompt_version"}))
            if key not in self._replies:
                reply = await caller(call)
                body = {"call": call.model_dump(), "reply": reply.model_dump(exclude_none=True)}
                self._note({"kind": "call", "key": key, **body})
            return self._replies[key]

        return call_once

    def halt(self, reason: str) -> None:
        """The providers are down. On resuming, the calls that failed are made again."""
        self._note({"kind": "halt", "reason": reason})

    def _note(self, entry: Entry) -> None:
        self._journal.append(entry)
        self.absorb(entry)
