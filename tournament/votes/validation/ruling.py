"""From the readings of a ballot to its vote, whichever of them failed. No I/O."""

from collections.abc import Mapping

from tournament.votes.counting.ballots import Ballot, BallotReading, Choice, Flag, Ruling, Vote
from tournament.votes.validation.agreement import Rule, majority

WITNESS = "witness"
"""The witness's name among the readings."""


def needs_review(readings: Mapping[str, BallotReading], rule: Rule) -> bool:
    """Whether the witness is to be asked a second time."""
    heard = _heard(readings)
    return bool(heard.keys() - {WITNESS}) and _agreed(heard, rule) is None


def rule_on(
    ballot: Ballot, readings: Mapping[str, BallotReading], review: BallotReading | None, rule: Rule
) -> Vote:
    """`review` is the witness's second reading, given where `needs_review` holds."""
    heard = _heard(readings)
    latest = {**heard, WITNESS: review} if review and review.choice else heard
    flags: list[Flag] = []
    if len(heard) < len(readings):
        flags.append("reader_failed" if len(heard) > 1 else "one_reader" if heard else "no_reader")
    if review and not review.choice:
        flags.append("witness_failed")

    def vote(final: Choice, ruling: Ruling, statement: str) -> Vote:
        disputed: list[Flag] = ["split"] if ruling == "RETORT" and len(heard) > 1 else []
        return Vote(
            id=ballot.id,
            motion_id=ballot.motion_id,
            voter=ballot.voter,
            optimistic=ballot.optimistic,
            final=final,
            ruling=ruling,
            statement=statement + _failures(readings, review) if flags else statement,
            validated=_behind(final, latest) > 1,
            flags=(*flags, *disputed),
        )

    if not heard:
        return vote(ballot.optimistic, "RETORT", "No reader gave a reading, so the parse stands.")
    if agreed := _agreed(heard, rule):
        share = f"{_behind(agreed, heard)} of {len(readings)}"
        return vote(agreed, "CONFIRMED", f"{share} readers read it as {agreed}.")

    split = ", ".join(f"{name} {one.choice or 'failed'}" for name, one in readings.items())
    before = majority(list(heard.values()))
    if not review or not review.choice:
        said = f"Readings: {split}." + (" The witness gave no ruling." if review else "")
        if before is None:
            return vote("ABSTAIN", "RETORT", f"{said} None has a majority.")
        return vote(before, "CONFIRMED" if len(heard) > 1 else "RETORT", said)

    said = f"Readings: {split}. The witness rules {review.choice}: {review.reason}".strip()
    if len(heard) == 1:
        return vote(review.choice, "RETORT", said)
    # The second reading takes the place of the witness's first, so it outvotes nobody.
    after = majority(list(latest.values()))
    short_handed = len(heard) < len(readings)
    if after is None:
        return vote(review.choice if short_handed else "ABSTAIN", "RETORT", said)
    upheld = review.choice == after and (before == after or (before is None and short_handed))
    return vote(after, "CONFIRMED" if upheld else "RETORT", said)


def _failures(readings: Mapping[str, BallotReading], review: BallotReading | None) -> str:
    """The providers' own words, once each."""
    failed = [one for one in (*readings.values(), review) if one and not one.choice]
    causes = dict.fromkeys(one.reason for one in failed if one.reason)
    return f" Failed: {'; '.join(causes)}" if causes else ""


def _heard(readings: Mapping[str, BallotReading]) -> dict[str, BallotReading]:
    return {name: reading for name, reading in readings.items() if reading.choice}


def _behind(choice: Choice, readings: Mapping[str, BallotReading]) -> int:
    return sum(reading.choice == choice for reading in readings.values())


def _agreed(heard: Mapping[str, BallotReading], rule: Rule) -> Choice | None:
    """Under any rule, it takes two: one reader is no agreement, however sure or alone."""
    choice = rule(list(heard.values())) if len(heard) > 1 else None
    return choice if choice and _behind(choice, heard) > 1 else None
