"""The calls that a decision will make, for `--dry-run`.

How many criteria there will be and how long the replies are is not known beforehand, so the count
takes a usual number, and the bound the most that the engine allows.
"""

from collections.abc import Iterator

from forge.check_writer import REPAIR_ROUNDS
from forge.excerpts import MAX_SHOWN
from forge.interface import MAX_NAMED_OPTIONS
from forge.listings import listings
from forge.prompting import render
from tournament.council.budget import Intent, Plan
from tournament.council.providers.roster import Roster
from tournament.domain.decision import Decision
from tournament.domain.options import DEFAULT_CANDIDATES
from tournament.evidence.task import is_task
from tournament.phases.candidates import only_examined
from tournament.phases.electors import MAX_DRAFTED
from tournament.phases.estimates import one_per_family
from tournament.phases.examining.cases import MAX_CASES
from tournament.phases.examining.examiners import EXAMINERS
from tournament.phases.examining.findings import REFEREES
from tournament.phases.examining.material import MAX_DOCS, MAX_TEST, MOST_CANDIDATES
from tournament.phases.examining.subject import has_task
from tournament.phases.run import in_turn
from tournament.phases.runoff import SECONDED
from tournament.phases.vote_validation import SEATS
from tournament.record.start import Start
from tournament.votes.counting.tally import SUPERMAJORITY

USUAL_CRITERIA = 5
# Above the bytes of any template with its schema, sent twice.
_TEMPLATE = 16_000


def plan_of(start: Start) -> Plan:
    roster = start.roster
    plan = Plan.of(_intents(start, roster) if roster else (), roster or Roster(members=()))
    waves = _waves(start) if roster else 0
    return plan.model_copy(update={"context": start.decision.context.inventory(), "waves": waves})


def _waves(start: Start) -> int:
    """Of the calls that the plan counts, which leaves out a ballot and a witness's review."""
    decision = start.decision
    drafting = 0 if decision.criteria else 3  # Electors, registrar, readers.
    examining = (1 + 2 * has_task(decision)) * (decision.frozen_probes is None)
    return (
        drafting
        + examining
        + sum(
            (
                2 * (not only_examined(decision)),  # The interface, and the labels.
                bool(decision.to_forge or not decision.criteria),
                not decision.candidates
                or (start.options.candidates or 0) > len(decision.candidates),
                _has_estimates(decision),
            )
        )
    )


def _has_estimates(decision: Decision) -> bool:
    return not decision.criteria or any(
        one.kind == "estimate-only" and not is_task(one, bool(decision.base))
        for one in decision.criteria
    )


def _intents(start: Start, roster: Roster) -> Iterator[Intent]:
    decision, options = start.decision, start.options
    reply = max((seat.max_tokens for seat in roster.seats.values()), default=0)
    own = [one.program for one in decision.candidates if one.program]
    given = len(decision.model_dump_json(exclude={"candidates", "context"}).encode())
    files = render("forge", "_context", context=decision.context).text
    given += _TEMPLATE + sum(
        len(text.encode()) for text in (files, *listings(own, decision.context))
    )

    def task(
        phase: str,
        role: str,
        seat: int,
        quoted: int,
        needed: bool = True,
        alone: bool = False,
        more: int = 0,
    ) -> Iterator[Intent]:
        """`quoted` is how many earlier replies its prompt can hold, and `more` other bytes."""
        members = in_turn(roster.for_role(role), seat)
        for turn, member in enumerate(members[:1] if alone else members):
            yield Intent(
                phase=phase,
                member=member,
                input_tokens=given + more + quoted * reply,
                optional=turn > 0 or not needed,
                repairable=True,
            )

    def scrutiny(
        quoted: int, needed: bool, phase: str = "constitution", more: int = 0
    ) -> Iterator[Intent]:
        """Three readings, and the witness's second. A lost elector can move a reader's seat."""
        for turn, (role, seat) in enumerate([*SEATS.values(), SEATS["witness"]]):
            members, review = roster.for_role(role), turn == len(SEATS)
            yield Intent(
                phase=phase,
                member=members[seat % len(members)],
                input_tokens=given + more + (quoted + review * len(SEATS)) * reply,
                optional=review or not needed,
                repairable=True,
                stand_ins=members,
            )

    usual = most = len(decision.to_forge)
    if not decision.criteria:
        usual, most = USUAL_CRITERIA, int(MAX_DRAFTED / SUPERMAJORITY)
        for seat in range(options.electors):
            yield from task("constitution", "elector", seat, 0, alone=True)
        yield from task("constitution", "registrar", 0, options.electors)
        yield from scrutiny(options.electors + 1, needed=True)
        if options.electors * SUPERMAJORITY > SECONDED:
            most = MAX_DRAFTED * options.electors // SECONDED
            for seat in range(options.electors):
                yield from task("constitution", "elector", seat, 1, needed=False, alone=True)
            yield from scrutiny(2 * options.electors, needed=False)
    if not only_examined(decision):
        yield from task("constitution", "forge", 0, 1)
    for seat in range(most):
        for attempt in range(1 + REPAIR_ROUNDS):
            yield from task("constitution", "forge", seat, 3, seat < usual and not attempt)

    written = largest = max(0, (options.candidates or 0) - len(decision.candidates))
    if not decision.candidates:
        written = options.candidates or DEFAULT_CANDIDATES
        largest = max(written, MAX_NAMED_OPTIONS + 1)
    for seat in range(largest):
        yield from task("generate", "candidate", seat, 2, seat < written)
        yield from task("generate", "candidate", seat, 3, needed=False)
    if not only_examined(decision):
        yield from task("generate", "registrar", 0, 2 + largest)
    estimators = roster.for_role("estimator")
    for member in one_per_family(estimators) if _has_estimates(decision) else ():
        yield from task("verify", "estimator", estimators.index(member), 2 + largest, alone=True)

    if decision.frozen_probes is not None:
        return
    code, quoted = MAX_SHOWN + MAX_TEST if decision.base else 0, 1 + min(largest, MOST_CANDIDATES)
    for seat in range(EXAMINERS):
        yield from task("bracket", "examiner", seat, quoted, alone=True, more=code)
    if has_task(decision):
        if decision.base:
            yield from task("bracket", "examiner", 0, quoted, False, True, code + MAX_CASES)
        for seat in range(REFEREES):
            yield from task("bracket", "referee", seat, 1, alone=True, more=MAX_CASES + MAX_DOCS)
        yield from scrutiny(REFEREES, needed=True, phase="bracket", more=MAX_CASES)
