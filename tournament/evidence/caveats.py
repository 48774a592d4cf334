"""What a reader must know beside the gate's ruling, in words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from forge.check_needs import crashes_candidate
from forge.criteria import Criterion
from forge.missing import remedy
from forge.profiling.results import uncompared_notes
from sandbox.jobs import Command
from tournament.council.providers.roster import Roster
from tournament.domain.verdict import CheckReport
from tournament.evidence.scorecard import Evidence

_MOST_NOTES = 3


def added_to(
    evidence: Evidence, checks: Mapping[str, CheckReport], losses: Sequence[str]
) -> dict[str, Any]:
    """The ruling's words, with what the gate cannot see."""
    ruling, lineup = evidence.ruling, evidence.lineup
    frozen, criteria, field = lineup.frozen, lineup.criteria, lineup.candidates
    assumptions = [*frozen.assumptions, *ruling.assumptions]
    assumptions += [
        f"{one.id} cannot be verified, and is taken not to matter: {one.claim}"
        for one in criteria
        if one.kind == "unverifiable"
    ]
    assumptions += [
        f"{one.id}, which the question names, did not load, and is taken to be no better."
        for one in field
        if one.named and one.invalid
    ]
    facts = dict.fromkeys(one.check.missing_fact for one in criteria if one.check)
    supply = [f"Supply this fact: {fact}" for fact in facts if fact]
    suspects = [c for c in criteria if checks[c.id].suspect and c.id not in evidence.ruling_checks]
    steps = [step for one in suspects for step in _suspicion(one)]
    steps += _mendings(evidence)
    summary = ruling.summary + _only_the_textbook(evidence)
    if ruling.mode == "SINGLE":
        invalid = ", ".join(one.id for one in field if one.invalid)
        summary += f" Not compared, for failing to load: {invalid}." if invalid else ""
        return {"assumptions": assumptions, "next_steps": steps + supply, "summary": summary}
    steps += [f"{one.id} was not tried. {one.untried}" for one in field if one.untried]
    words = {"assumptions": assumptions, "next_steps": steps + ruling.next_steps + supply}
    if not criteria:
        assembly = frozen.assembly
        lost = f" ({len(assembly.lost)} gave no usable draft)" if assembly.lost else ""
        summary = f"No criterion had 2/3 of the {assembly.electors} electors{lost}."
        if assembly.unvalidated:
            summary = (
                "No criterion was adopted: the electors' support could not be validated, because "
                "too few readers gave a usable reading."
            )
        if losses:
            again = "Run again, or with abler models: some replies were lost, as the notes say."
            words["next_steps"] = [again]
    return words | {"summary": summary}


def _only_the_textbook(evidence: Evidence) -> str:
    """To beat an entry that was told to stay naive shows little."""
    ruling = evidence.ruling
    beaten = {*ruling.eliminated, *(b for a in ruling.shortlist for b in ruling.beats[a])}
    rivals = [one for one in evidence.lineup.valid if one.id in beaten]
    if not ruling.shortlist or len(rivals) != 1 or not rivals[0].textbook:
        return ""
    return (
        f" The only rival beaten was {rivals[0].id}, the textbook entry, whose writer was told to "
        "keep it naive."
    )


def notes(
    evidence: Evidence, checks: Mapping[str, CheckReport], roster: Roster | None
) -> list[str]:
    lineup, criteria = evidence.lineup, evidence.lineup.criteria

    def about(sentence: str, names: list[str]) -> str | None:
        return sentence.format(", ".join(names)) if names else None

    checked = {one.id: one.check for one in criteria if one.check}
    crashing = [name for name, check in checked.items() if any(map(crashes_candidate, check.tests))]
    found = [
        *lineup.frozen.notes,
        *lineup.frozen.assembly.corrections,
        *(blocker_note(one) for one in criteria if one.id not in evidence.columns),
        *lineup.notes,
        *_notes_of_cells(evidence),
        *uncompared_notes(evidence.columns),
        *(
            f"The check of {n} was set aside. {checks[n].reason}"
            for n in checked
            if not checks[n].admitted
        ),
        *(
            f"The check of {n} passes a program with this planted bug: {checks[n].missed[0]}."
            for n in checked
            if checks[n].missed
        ),
        about(
            "No must_fail control shows that these checks catch a wrong answer: {}.",
            [name for name in checked if checks[name].weak],
        ),
        about(
            "A command shares its process with the candidate, which could fake a pass: {}.",
            [
                name
                for name, check in checked.items()
                if isinstance(check.test, Command)
                and not (check.author or check.against_base or lineup.machine.trusted)
                and not check.observing
            ],
        ),
        about("A crash here is a kill, not a power cut, so unsynced writes survive: {}.", crashing),
        about(
            "These imitate an outside system, so their results count as estimates: {}.",
            [one.id for one in lineup.valid if one.simulated],
        ),
    ]
    if roster and roster.is_host and evidence.families:
        found.append(
            "One model wrote everything. It was told not to look at other answers; nothing "
            "enforced that."
        )
    return [note for note in found if note]


def _mendings(evidence: Evidence) -> Iterator[str]:
    """What to do about results that say more of the set-up than of a candidate."""
    found = (names for column in evidence.columns.values() for names in column.lacking.values())
    if lacking := sorted({name for names in found for name in names}):
        yield remedy(lacking)
    if invalid := [one.id for one in evidence.lineup.candidates if one.invalid]:
        yield f"Mend what does not load, and decide again: {', '.join(invalid)}."


def _notes_of_cells(evidence: Evidence) -> Iterator[str]:
    for criterion, column in evidence.columns.items():
        yield from column.notes
        said = (note for runs in column.judged.runs.values() for run in runs for note in run.notes)
        yield from (f"{criterion}: {note}" for note in sorted(set(said))[:_MOST_NOTES])


def _suspicion(criterion: Criterion) -> Iterator[str]:
    check = criterion.check
    if check and check.forged:
        yield (
            f"Suspect the check of {criterion.id}: every candidate failed it, and only its "
            "writer's own control passed. Read it in the record's checks folder."
        )
    elif check and not (check.must_pass or check.observing):
        yield (
            f"Suspect the check of {criterion.id}: every candidate failed it, and nothing shows "
            "that it can pass. Add a must_pass control."
        )


def blocker_note(criterion: Criterion) -> str | None:
    if not criterion.required or (criterion.check and not criterion.check.simulated):
        return None
    state = "only simulated" if criterion.check else "has no check"
    return f"{criterion.id} is required but {state}, so no candidate can be SINGLE."
