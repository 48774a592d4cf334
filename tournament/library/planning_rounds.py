"""The calls that rounds of challengers will make, for `--dry-run`."""

from collections.abc import Iterator

from forge.excerpts import MAX_SHOWN
from forge.prompting import MAX_LISTING, render
from tournament.council.budget import Intent
from tournament.council.providers.roster import Roster
from tournament.domain.decision import Decision
from tournament.domain.questions import has_task
from tournament.phases.challenging.briefing import MOST_LEADERS, WRITERS
from tournament.phases.challenging.variants import MAX_CHECK, MOST_REWRITTEN
from tournament.phases.estimates import one_per_family
from tournament.phases.examining.cases import MAX_CASES
from tournament.phases.examining.findings import REFEREES
from tournament.phases.examining.material import MAX_DOCS, MAX_TEST
from tournament.phases.vote_validation import SEATS

_TEMPLATE_AND_FIELD = 60_000
"""Bytes: a template, its schema, and everyone's measurements and failures."""


def challenge_waves(decision: Decision, rounds: int) -> int:
    """The writers; the examiner with the checks' rewriter; and perhaps referees and readers."""
    return rounds * (2 + 2 * (is_refereed(decision) and decision.frozen_probes is None))


def challenge_intents(
    decision: Decision, roster: Roster, rounds: int, estimated: bool
) -> Iterator[Intent]:
    """As if every round gained."""
    reply = max((seat.max_tokens for seat in roster.seats.values()), default=0)
    files = render("forge", "_context", context=decision.context).text
    given = _TEMPLATE_AND_FIELD + len(f"{decision.question}{decision.interface}{files}".encode())
    given += reply + (2 * MAX_SHOWN + MAX_TEST) * bool(decision.base)
    code = (MOST_LEADERS + WRITERS) * MAX_LISTING

    def call(role: str, seat: int, more: int, optional: bool = False) -> Intent:
        members = roster.for_role(role)
        return Intent(
            phase="challenge",
            member=members[seat % len(members)],
            input_tokens=given + more,
            calls=rounds,
            optional=optional,
            repairable=True,
            stand_ins=members if role in ("reader", "witness") else (),
        )

    def ruling(optional: bool) -> Iterator[Intent]:
        cases, ballots = MAX_CASES + MAX_DOCS, MAX_CASES + (REFEREES + len(SEATS)) * reply
        yield from (call("referee", seat, cases, optional) for seat in range(REFEREES))
        yield from (call(role, seat, ballots, optional) for role, seat in SEATS.values())
        yield call(*SEATS["witness"], ballots, optional=True)

    def trial(again: bool) -> Iterator[Intent]:
        """It is held again, for those who were behind the leader, if it puts the leader out."""
        yield call("examiner", 0, code, again)
        estimators = roster.for_role("estimator")
        for member in one_per_family(estimators) if estimated else ():
            yield call("estimator", estimators.index(member), code, again)
        if has_task(decision) and decision.frozen_probes is None:
            yield from ruling(optional=again or not is_refereed(decision))
            yield from ruling(optional=True)  # On the further calls that they may ask to see.

    if not rounds:
        return
    for seat in range(WRITERS):
        yield call("candidate", seat, (MOST_LEADERS + 1) * MAX_LISTING)
        yield call("candidate", seat, (MOST_LEADERS + 2) * MAX_LISTING, optional=True)
    yield call("forge", 0, MOST_REWRITTEN * MAX_CHECK)
    yield from trial(again=False)
    yield from trial(again=True)


def is_refereed(decision: Decision) -> bool:
    """Whether referees are sure to be needed: only they can say that a change does its task."""
    return bool(decision.base) and has_task(decision)
