"""Which differences go to the referees, and what they see of each."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from string import ascii_uppercase

from forge.definitions import definitions, lines_of, parts
from forge.differences.inside.comparing import raised
from forge.differences.types import Difference
from forge.suites.names import file_of, function_of
from sandbox.jobs import File
from tournament.domain.differences import one_line, other_tests
from tournament.evidence.differences import breakers
from tournament.evidence.same_tests import same_new_test
from tournament.phases.examining.blinding import without_appeals, without_remarks
from tournament.phases.examining.subject import Subject

ABOUT_THE_TASK, NEARBY = "examined-task", "examined-nearby"
"""The ids of the criteria that hold the examiners' programs begin with these."""
MOST_CASES = 30
MAX_CASE = 14_000
MAX_CASES = 70_000
"""Characters. What does not fit whole is not shown in part: it stays open."""
_MOST_OTHERS, _MAX_OTHERS = 20, 1500
"""Of one case's further calls: how many, and their characters in all."""
_ABRIDGED = re.compile(r" \.\.\. \([\d,]+ characters in all, digest \w+\) \.\.\. ")
_BROKEN_TEST = (
    "A test of the project. It passed before the change, and whoever fails it is out unless you "
    "accept that failure. Judge each failure by its line and values. Call it right only if (1) "
    "the failing assertion pins the very behaviour that the task asks to change, and the new value "
    "is what the task wants, or (2) the new result is equivalent to the expected one, or is a "
    "direct consequence of doing the task, so that a maintainer would simply update the test. "
    "Then use the scope 'stated' or 'implied', and quote the words of the task that ask for the "
    "change: here a vote for a failure is void without a quotation. Call it wrong if it is a "
    "crash that the task does not ask for, a wrong value, or the loss of behaviour that the task "
    "does not touch. Call 'passes' wrong only if no right solution could pass. The scope 'unfair' "
    "excuses nothing here. The lines after a failing one did not run."
)


@dataclass(frozen=True)
class Case:
    difference: Difference
    heading: str
    source: str
    before: str | None
    """The base's outcome."""
    others: tuple[tuple[int, str], ...] = ()
    """Some further calls that split the field alike, each with its place among the inputs."""

    @property
    def size(self) -> int:
        return sum(map(len, (self.source, *self.outcomes, *(text for _, text in self.others))))

    @property
    def outcomes(self) -> list[str]:
        return [group.outcome for group in self.difference.groups]

    def lettered(self, seat: int) -> dict[str, str]:
        """In an order that is each referee's own, and tells nothing of who gave them."""

        def lot(outcome: str) -> bytes:
            return hashlib.sha256(ascii((seat, outcome)).encode()).digest()

        return dict(zip(ascii_uppercase, sorted(self.outcomes, key=lot), strict=False))

    def can_uphold(self, outcome: str) -> bool:
        """What was abridged may be wrong in the gap, unless being the base's makes it right."""
        return outcome == self.before or not _ABRIDGED.search(outcome)

    def shown(self, outcome: str) -> str:
        return without_appeals(outcome)


def broken(difference: Difference, subject: Subject) -> bool:
    """Whether a program ends in an uncaught exception everywhere, and so shows only its fault."""
    watched = {*subject.contenders, subject.base}
    groups = [g for g in difference.groups if subject.is_alone or watched & {*g.candidates}]
    failing = (raised(g.outcome) or g.outcome.startswith("exits with") for g in groups)
    return difference.kind == "program" and all(failing)


def dropped_note(subject: Subject, about: Collection[str] = ()) -> tuple[str, ...]:
    """On the programs that fail alike everywhere. What they were aimed at is then untested."""
    dropped = [
        one
        for one in subject.evidence.agreements
        if one.criterion.startswith((ABOUT_THE_TASK, NEARBY)) and broken(one, subject)
        if not about or {*about} & {*one.groups[0].candidates}
    ]
    if not dropped:
        return ()
    first = f"{dropped[0].input} {one_line(dropped[0].groups[0].outcome, 160)}"
    heading = "Examiners' programs that fail for everyone, and so test nothing"
    return (f"{heading}: {len(dropped)}. {first}",)


def cases_of(
    subject: Subject, about: Collection[str] = (), only: Collection[str] = ()
) -> tuple[list[Case], int]:
    """Those to be ruled on, of the criteria `only` if given, and how many more had no room.

    Among calls and tests, each way of splitting the field gets a case before any gets a second.
    """
    turns, seen = list[tuple[float, Difference]](), Counter[object]()
    criteria = subject.evidence.lineup.criteria
    for difference in _unruled(subject):
        if only and difference.criterion not in only:
            continue
        if any(same_new_test(difference, earlier, criteria) for _, earlier in turns):
            continue
        if about and not any(a in about for g in difference.groups for a in g.candidates):
            continue
        split = frozenset(frozenset(group.candidates) for group in difference.groups)
        seen[split, difference.criterion] += difference.kind != "program"
        # One broken test that is left out keeps a candidate out, so all follow the programs.
        turns.append(
            (0.5 if difference.breakage else seen[split, difference.criterion], difference)
        )
    cases, room = list[Case](), MAX_CASES
    for _, difference in sorted(turns, key=lambda turn: turn[0]):
        if not (case := _case(difference, subject)) or len(case.outcomes) > len(ascii_uppercase):
            continue
        if case.size <= min(room, MAX_CASE) and len(cases) < MOST_CASES:
            cases.append(case)
            room -= case.size
    return cases, len(turns) - len(cases)


def _unruled(subject: Subject) -> Iterator[Difference]:
    evidence = subject.evidence
    agreed = [one for one in evidence.agreements if one.criterion.startswith(ABOUT_THE_TASK)]
    for one in (*evidence.observed, *agreed):
        living = sum(bool(subject.contenders.keys() & group.candidates) for group in one.groups)
        if one.breakage and not breakers(one) & subject.contenders.keys():
            continue
        settled = one.ruling and not _has_a_new_outcome(one, subject)
        if settled or not living or (living == 1 and broken(one, subject)):
            continue
        departs = any(
            subject.base in group.candidates and not subject.contenders.keys() & group.candidates
            for group in one.groups
        )
        if living > 1 or departs or one.criterion.startswith(ABOUT_THE_TASK):
            yield one


def _has_a_new_outcome(difference: Difference, subject: Subject) -> bool:
    """That none of the outcomes was right says nothing of one that a challenger has brought."""
    ruled = subject.evidence.lineup.ruled.get(difference.id)
    if not (ruled and ruled.ruling and ruled.ruling.finding == "none"):
        return False
    known = {group.outcome for group in ruled.groups}
    new = (a for g in difference.groups if g.outcome not in known for a in g.candidates)
    return any(a in subject.contenders and subject.contenders[a].round > 1 for a in new)


def _case(difference: Difference, subject: Subject) -> Case | None:
    before = next((g.outcome for g in difference.groups if subject.base in g.candidates), None)
    if difference.kind == "program":
        heading, source = "A program.", subject.programs(difference.criterion)[difference.input]
    elif difference.kind == "call":
        heading = (
            "A call on generated input, which may be invalid. How invalid input fails, or which of "
            "several right answers is given, is of no account. Nor is the private state of an "
            "object, which is shown as values without names: <Class value, value>."
        )
        source = without_appeals(difference.input.strip())
        return Case(difference, heading, source, before, _others(difference, subject))
    else:
        criteria = {one.id: one for one in subject.evidence.lineup.criteria}
        if not (check := criteria[difference.criterion].check):
            return None
        heading = (
            "A test that came with one of the solutions. It may fit only that one's design."
            if check.author
            else _BROKEN_TEST
            if difference.breakage
            else "A test as the project had it before. It may pin what the task asks to change."
        )
        source = _test_source(difference.input, {**subject.files, **check.test.files}, subject)
        if source and (others := other_tests(difference)):
            source += f"\n\n{others}"
    return Case(difference, heading, without_appeals(source.strip()), before) if source else None


def _others(difference: Difference, subject: Subject) -> tuple[tuple[int, str], ...]:
    """The smallest input is the likeliest to be invalid, so these are spread over all sizes."""
    seen = subject.observing(difference.criterion)
    alike = subject.evidence.columns[difference.criterion].alike.get(difference.id, ())
    calls = [(index, without_appeals(seen.name(index))) for index in alike] if seen else []
    short = [one for one in calls if len(one[1]) <= _MAX_OTHERS // 2]
    for count in range(min(_MOST_OTHERS, len(short)), 0, -1):
        chosen = [short[(2 * n + 1) * len(short) // (2 * count)] for n in range(count)]
        if sum(len(text) for _, text in chosen) <= _MAX_OTHERS:
            return tuple(chosen)
    return ()


def _test_source(test: str, files: Mapping[str, File], subject: Subject) -> str:
    """The test with its set-up, and the helpers and imports of its file that it uses."""
    path, names = file_of(test), function_of(test).split("::")[1:]
    if path not in files or not names:
        return ""
    known = subject.files[path].text if path in subject.files else ""
    text = without_remarks(files[path].text, known)
    defined, owner = definitions(text), names[-2] if names[1:] else ""
    same = [one for one in defined if one.name == names[-1]]
    if not (own := [one for one in same if one.owner == owner] or same):
        return ""
    own = [own[-1], *(d for d in defined if d.owner == owner and d.name.startswith("setUp"))]
    uses = {name for one in own for name in one.uses}
    helpers = [
        one
        for one in defined
        if (one.uses & uses if one.name == "import" else one.name in uses)
        and one.owner in ("", owner)
        and len(one.lines) <= 40
    ]
    chosen = {n for one in (*own, *helpers) for n in (*one.heading, *one.lines)}
    return f"{test}\n\n{parts(lines_of(text), chosen)}"
