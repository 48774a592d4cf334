"""The calls that a decision will make, for `--dry-run`.

How many criteria there will be and how long the replies are is not known beforehand, so the count
takes a usual number, and the bound the most that the engine allows.
"""

from collections.abc import Iterator, Sequence

from forge.check_writer import REPAIR_ROUNDS
from forge.excerpts import MAX_SHOWN
from forge.interface import MAX_NAMED_OPTIONS
from forge.listings import listings
from forge.prompting import render
from tournament.council.budget import Intent, Plan
from tournament.council.providers.roster import Roster
from tournament.domain.constitution import Commission
from tournament.domain.decision import Decision
from tournament.domain.questions import has_task
from tournament.evidence.task import is_task
from tournament.library.planning_rounds import challenge_intents, challenge_waves, is_refereed
from tournament.phases.candidates import only_examined
from tournament.phases.electors import MAX_DRAFTED, SECONDED
from tournament.phases.estimates import one_per_family
from tournament.phases.examining.cases import MAX_CASES
from tournament.phases.examining.examiners import EXAMINERS
from tournament.phases.examining.findings import REFEREES
from tournament.phases.examining.material import MAX_DOCS, MAX_TEST, MOST_CANDIDATES
from tournament.phases.run import in_turn
from tournament.phases.speed_task import may_ask_for_speed
from tournament.phases.vote_validation import SEATS
from tournament.phases.writers import seating
from tournament.record.start import Start
from tournament.votes.counting.tally import SUPERMAJORITY

USUAL_CRITERIA = 5
# Above the bytes of any template with its schema, sent twice.
_TEMPLATE = 16_000


def plan_of(start: Start) -> Plan:
    roster = start.roster
    intents, waves, rounds = list[Intent](), 0, start.options.rounds - 1
    if roster:
        more = challenge_intents(start.decision, roster, rounds, _has_estimates(start.decision))
        intents = [*_intents(start, roster), *more]
        waves = _waves(start) + challenge_waves(start.decision, rounds)
    plan = Plan.of(intents, roster or Roster(members=()))
    return plan.model_copy(update={"context": start.decision.context.inventory(), "waves": waves})


def _waves(start: Start) -> int:
    """Of the calls that the plan counts. A ballot, a witness's review or a repair may add more."""
    decision = start.decision
    examining = _is_examined(decision)
    rulings = 2 * (examining and is_refereed(decision))  # Referees, and their readers.
    if only_examined(decision):
        return may_ask_for_speed(decision) + _has_estimates(decision) + examining + rulings
    checks = bool(decision.to_forge or not decision.criteria)
    writers = bool(_writers(start, ()))
    return sum(
        (
            not decision.criteria,  # Electors.
            decision.frozen_probes is None,  # The interface, beside the registrar.
            checks + writers if start.options.ratify else checks or writers,  # Beside the readers.
            1,  # Labels, estimates and examiners.
            rulings,
        )
    )


def _is_examined(decision: Decision) -> bool:
    return decision.frozen_probes is None and not decision.has_only_a_base


def _writers(start: Start, orders: Sequence[Commission]) -> int:
    return len(seating(len(start.decision.candidates), start.options.candidates, orders, ()))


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
        if options.electors > 1:
            yield from task("constitution", "registrar", 0, options.electors)
            yield from scrutiny(options.electors + 1, needed=True)
        if options.electors * SUPERMAJORITY > SECONDED:
            most = MAX_DRAFTED * options.electors // SECONDED
            # Validation can have the ballot held again.
            for seat in [*range(options.electors)] * 2:
                yield from task("constitution", "elector", seat, 1, needed=False, alone=True)
            yield from scrutiny(2 * options.electors, needed=False)
    if may_ask_for_speed(decision):
        yield from task("constitution", "forge", 0, 0, more=2 * MAX_SHOWN)
        yield from task("constitution", "forge", 0, 1, needed=False, more=2 * MAX_SHOWN)
    if not only_examined(decision) and decision.frozen_probes is None:
        yield from task("constitution", "forge", 0, 1 if decision.criteria else options.electors)
    for seat in range(most):
        for attempt in range(1 + REPAIR_ROUNDS):
            yield from task("constitution", "forge", seat, 3, seat < usual and not attempt)

    named = Commission(subject="", named=True)
    existing = [named.model_copy(update={"existing": ("",)})] * bool(decision.context.files)
    textbook = named.model_copy(update={"named": False})
    written = _writers(start, ())
    largest = _writers(start, [*existing, *[named] * MAX_NAMED_OPTIONS, textbook])
    for seat in range(largest):
        yield from task("generate", "candidate", seat, 2, seat < written)
        yield from task("generate", "candidate", seat, 3, needed=False)
    if not only_examined(decision):
        yield from task("generate", "registrar", 0, 2 + largest)
    estimators = roster.for_role("estimator")
    for member in one_per_family(estimators) if _has_estimates(decision) else ():
        yield from task("verify", "estimator", estimators.index(member), 2 + largest, alone=True)

    if not _is_examined(decision):
        return
    code, quoted = MAX_SHOWN + MAX_TEST if decision.base else 0, 1 + min(largest, MOST_CANDIDATES)
    for seat in range(EXAMINERS):
        yield from task("bracket", "examiner", seat, quoted, alone=True, more=code)
    if has_task(decision):
        if decision.base:
            yield from task("bracket", "examiner", 0, quoted, False, True, code + MAX_CASES)
        # The second time is for the further calls that they may ask to see.
        for sure in (is_refereed(decision), False):
            for seat in range(REFEREES):
                yield from task("bracket", "referee", seat, 1, sure, True, MAX_CASES + MAX_DOCS)
            yield from scrutiny(REFEREES, needed=sure, phase="bracket", more=MAX_CASES)
