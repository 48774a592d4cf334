"""The calls that each mode will make, for `--dry-run`."""

from collections.abc import Iterator, Sequence

from tournament.council.ask.consensus import Clustering
from tournament.council.ask.modes import opening
from tournament.council.ask.question import Motion
from tournament.council.budget import Intent, input_bound
from tournament.council.providers.roster import Roster
from tournament.domain.calls import Call, Member

# More than the longest of our prompts has in bytes, and than the tags around a quoted answer.
_INSTRUCTIONS = 1024
_TAGS = 32


def intents(motion: Motion, roster: Roster) -> Iterator[Intent]:
    members, mode = roster.able(roster.members), motion.mode
    schema = motion.shape.schema if motion.shape else None
    first = Call(
        place="",
        phase="",
        role="",
        member=members[0],
        prompt=opening(motion).text,
        prompt_version="",
        answer_schema=schema,
    )
    alone = input_bound(first)
    one_round = sum(roster.seats[member.id].max_tokens + _TAGS for member in members)
    quoting = alone + _INSTRUCTIONS + one_round

    def each(phase: str, who: Sequence[Member], size: int, shaped: bool) -> Iterator[Intent]:
        for member in who:
            yield Intent(phase=phase, member=member, input_tokens=size, repairable=shaped)

    def one(phase: str, who: Sequence[Member], size: int, shaped: bool) -> Intent:
        return Intent(
            phase=phase,
            member=who[0],
            stand_ins=tuple(who[1:]),
            input_tokens=size,
            repairable=shaped,
        )

    named = roster.able(roster.roles.get("synthesizer", ()))[:1]
    if mode == "adversarial":
        critics = [member for member in members if member != motion.proposers[0]]
        # A critic who proposes in another's place is spared its critique, which costs no less.
        yield one("proposal", motion.proposers[:1], alone, bool(schema))
        longest = max(roster.seats[member.id].max_tokens for member in members) + _TAGS
        may_propose = bool(schema) and len(motion.proposers) > 1
        yield from each("critique", critics, alone + _INSTRUCTIONS + longest, may_propose)
        if critics:
            yield one("ruling", named or critics, quoting, False)
        return

    yield from each("answer", members, alone, bool(schema))
    if mode in ("raw", "vote") or len(members) < 2:
        return
    if mode == "debate":
        for number in range(2, motion.rounds + 1):
            yield from each(f"round-{number}", members, quoting, bool(schema))
    if mode == "elite":
        yield from each("audit", members, quoting, False)
        yield from each("revision", members, quoting + one_round, bool(schema))
    yield one("synthesis", named or members, quoting, False)
    clustering = first.model_copy(update={"answer_schema": Clustering.model_json_schema()})
    yield one("clustering", named or members, input_bound(clustering) + quoting - alone, True)
