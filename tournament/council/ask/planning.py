"""The calls that each mode will make, for `--dry-run`."""

from collections.abc import Iterator, Sequence

from tournament.council.ask.consensus import Clustering
from tournament.council.ask.modes import first_prompt
from tournament.council.ask.question import Question
from tournament.council.budget import Intent, input_bound
from tournament.council.providers.roster import Roster
from tournament.domain.calls import Member

# More than the longest of our prompts has in bytes, and than the tags around a quoted answer.
_INSTRUCTIONS = 1024
_TAGS = 32


def intents(asked: Question, roster: Roster) -> Iterator[Intent]:
    members, mode = roster.able(roster.members), asked.mode
    schema = asked.answer_format.schema if asked.answer_format else None
    prompt = first_prompt(asked).text
    alone = input_bound(prompt, schema)
    one_round = sum(roster.seats[member.id].max_tokens + _TAGS for member in members)
    quoting = alone + _INSTRUCTIONS + one_round

    def each(phase: str, who: Sequence[Member], size: int, shaped: bool) -> Iterator[Intent]:
        for member in who:
            yield Intent(phase=phase, member=member, input_tokens=size, repairable=shaped)

    def one(phase: str, who: Sequence[Member], size: int, shaped: bool) -> Intent:
        first = next(each(phase, who, size, shaped))
        return first.model_copy(update={"stand_ins": tuple(who[1:])})

    named = roster.able(roster.roles.get("synthesizer", ()))[:1]
    if mode == "adversarial":
        critics = [member for member in members if member != asked.proposers[0]]
        # A critic who proposes in another's place is spared its critique, which costs no less.
        yield one("proposal", asked.proposers[:1], alone, bool(schema))
        longest = max(roster.seats[member.id].max_tokens for member in members) + _TAGS
        may_propose = bool(schema) and len(asked.proposers) > 1
        yield from each("critique", critics, alone + _INSTRUCTIONS + longest, may_propose)
        if critics:
            yield one("ruling", named or critics, quoting, False)
        return

    yield from each("answer", members, alone, bool(schema))
    if mode in ("raw", "vote") or len(members) < 2:
        return
    if mode == "debate":
        for number in range(2, asked.rounds + 1):
            yield from each(f"round-{number}", members, quoting, bool(schema))
    if mode == "elite":
        yield from each("audit", members, quoting, False)
        yield from each("revision", members, quoting + one_round, bool(schema))
    yield one("synthesis", named or members, quoting, False)
    clustering = input_bound(prompt, Clustering.model_json_schema())
    yield one("clustering", named or members, clustering + quoting - alone, True)
