"""The session in words. What users and models wrote is set off, so it cannot pass for ours."""

from collections.abc import Iterable, Iterator

from tournament.common.journal import Entry
from tournament.common.safe_text import plain
from tournament.votes.sessions.results import Minutes, Outcome


def one_line(text: str) -> str:
    return " ".join(plain(text).split())


def transcript(minutes: Minutes, entries: Iterable[Entry]) -> Iterator[str]:
    yield f"SESSION {minutes.session}"
    yield from _proceedings(entries, {outcome.id: outcome for outcome in minutes.motions})
    yield "\nRECONCILIATION"
    yield from list(corrections(minutes)) or ["No vote was corrected."]
    for outcome in minutes.motions:
        if outcome.changed:
            yield one_line(f"Outcome changed: {outcome.id} {outcome.word} after validation.")
    yield from reviews(minutes)
    yield "\nRESULT"
    for outcome in minutes.motions:
        yield f"{one_line(outcome.id)} {outcome.word}: {outcome.final}"


def corrections(minutes: Minutes) -> Iterator[str]:
    for vote in minutes.corrections:
        yield one_line(
            f"Vote correction: {vote.id} on {vote.motion_id} was parsed as {vote.optimistic} "
            f"and counts as {vote.final}. {vote.ruling}. {vote.statement}"
        )


def reviews(minutes: Minutes) -> Iterator[str]:
    for vote in minutes.flagged:
        yield one_line(
            f"For review: {vote.id} counts as {vote.final} ({', '.join(vote.flags)}). "
            f"{vote.ruling}. {vote.statement}"
        )


def _proceedings(entries: Iterable[Entry], outcomes: dict[str, Outcome]) -> Iterator[str]:
    before = None
    for entry in entries:
        if entry["kind"] not in ("debated", "cast", "polled"):
            continue
        outcome = outcomes[entry["motion_id"]]
        if outcome is not before:
            yield f"\nMOTION {one_line(outcome.id)}\n{_quoted(outcome.motion)}"
            before = outcome
        if entry["kind"] == "debated":
            for number, speeches in enumerate(entry["rounds"], 1):
                for voter, speech in speeches.items():
                    yield f"Round {number}, {voter}:\n{_quoted(speech)}"
        elif entry["kind"] == "cast":
            named = entry["voter"] and not entry["id"].endswith(entry["voter"])
            who = one_line(entry["id"] + (f" of {entry['voter']}" if named else ""))
            yield f"Ballot {who}, parsed as {entry['optimistic']}:\n{_quoted(entry['text'])}"
        else:
            yield from (f"No ballot from {vote['voter']}." for vote in entry["absent"])
            yield f"As parsed: {outcome.optimistic}."


def _quoted(text: str) -> str:
    return "\n".join(f"  | {line}".rstrip() for line in plain(text).splitlines() or [""])
