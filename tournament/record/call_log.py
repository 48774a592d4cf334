"""The model calls that a journal holds, indexed so that none is repeated."""

from collections import defaultdict

from tournament.common.journal import Entry, Journal, key_of
from tournament.domain.calls import Call, Caller, Reply


def call_key(call: Call) -> str:
    return key_of(call.model_dump(mode="json", exclude={"prompt_version"}))


class ReplyIndex:
    """The replies in a decision's or a vote's journal, by the key of their call.

    A vote gives each a scope, so that it can forget those of the ballots that it has finished.
    """

    def __init__(self) -> None:
        self._scopes = defaultdict[str, dict[str, Reply]](dict)

    def add(self, entry: Entry) -> Reply:
        reply = Reply.model_validate(entry["reply"])
        self._scopes[entry.get("scope", "")][entry["key"]] = reply
        return reply

    def get(self, key: str, scope: str = "") -> Reply | None:
        return self._scopes[scope].get(key)

    def forget(self, scope: str) -> None:
        self._scopes.pop(scope, None)

    def forget_failures(self) -> None:
        for scope, replies in self._scopes.items():
            self._scopes[scope] = {key: one for key, one in replies.items() if one.text is not None}


class CallLog:
    def __init__(self, journal: Journal) -> None:
        self._journal, self._replies = journal, ReplyIndex()
        self.made: list[tuple[Call, Reply]] = []

    def absorb(self, entry: Entry) -> None:
        if entry["kind"] == "call":
            self.made.append((Call.model_validate(entry["call"]), self._replies.add(entry)))
        elif entry["kind"] == "halt":
            self._replies.forget_failures()

    def journalled(self, caller: Caller) -> Caller:
        async def call_once(call: Call) -> Reply:
            if (reply := self._replies.get(key := call_key(call))) is None:
                reply = await caller(call)
                body = {"call": call.model_dump(), "reply": reply.model_dump(exclude_none=True)}
                self._note({"kind": "call", "key": key, **body})
            return reply

        return call_once

    def halt(self, reason: str) -> None:
        """The providers are down. On resuming, the calls that failed are made again."""
        self._note({"kind": "halt", "reason": reason})

    def _note(self, entry: Entry) -> None:
        self._journal.append(entry)
        self.absorb(entry)
