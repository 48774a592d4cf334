"""The ways out of a finished record: `apply` and `export`."""

import os
from pathlib import Path

from tournament.common.user_files import Pathish, did_you_mean
from tournament.domain.decision import Candidate
from tournament.domain.verdict import Verdict
from tournament.errors import InputError
from tournament.evidence.scorecard import Evidence
from tournament.loop.replay import recompute
from tournament.phases.candidates import EXISTING
from tournament.record.folder import Record
from tournament.record.start import Start
from tournament.record.withdrawn import refuse_withdrawn
from tournament.repositories.applying import Applied as Applied
from tournament.repositories.applying import apply_files, apply_in_place, apply_patch
from tournament.repositories.exporting import Exported as Exported
from tournament.repositories.exporting import export_tests


def apply(
    record: Pathish,
    candidate: str | None = None,
    *,
    to: Pathish = ".",
    preferred: bool = False,
    in_place: bool = False,
) -> Applied:
    """Put the winner, or `candidate`, in the working tree at `to`.

    With `preferred`, the verdict's preference comes before its winner, and serves without one.
    A change to a base is merged, and anything else is written as its files. With `in_place`, its
    functions replace those of the existing code that `context` showed. A conflict raises
    `InputError`, and changes nothing.
    """
    opened = Record.existing(Path(record))
    verdict, evidence = recompute(opened)
    decision, place = opened.stage("start", Start).decision, Path(os.path.expanduser(to))
    if not (name := _asked_for(verdict, candidate, preferred)):
        changes = [one.id for one in verdict.candidates if one.id not in verdict.references]
        if not (among := ", ".join(verdict.shortlist or changes)):
            raise InputError(
                f"{record} has no change to apply. Try more with: tournament improve {record}"
            )
        way = f" Or give --preferred for {verdict.preferred}." if verdict.preferred else ""
        nor = " or preference" * preferred
        raise InputError(
            f"{record} has no single winner{nor}. Name the one to apply, among: {among}.{way}"
        )
    chosen = _named(name, evidence, opened.folder)
    if chosen.reference:
        raise InputError(f"{name} is what the others were held against. Name one of those.")
    if chosen.patch and decision.base:
        earlier = (one for one in verdict.rounds if one.number < chosen.round)
        names = {name, *(leader for one in earlier for leader in one.shortlist)}
        patches = {a.id: a.patch for a in evidence.lineup.entrants if a.patch and a.id in names}
        done = apply_patch(name, patches, decision.base, place)
    elif not chosen.program:
        raise InputError(f"{name} has no code to apply. {chosen.untried}")
    elif name == EXISTING and chosen.origin == "council":
        done = Applied(candidate=name, folder=place.resolve(), files=[])
    elif in_place:
        existing = (path for one in evidence.lineup.frozen.commissions for path in one.existing)
        if not (theirs := {path: decision.context.files[path] for path in existing}):
            raise InputError(
                f"--in-place: {record} has no existing code of yours. That needs decide --context."
            )
        done = apply_in_place(name, chosen.program, theirs, place)
    else:
        programs = [one.program for one in evidence.lineup.candidates if one.program]
        kept = [decision.context.files, *(program.files for program in programs)]
        known = {file.data for files in kept for file in files.values()}
        done = apply_files(name, chosen.program, known, place)
    notes = [*done.notes, *_warnings(chosen, verdict)]
    if not candidate and verdict.preferred not in (None, name):
        notes.append(
            f"{name} is the winner, but the verdict prefers its twin {verdict.preferred}. "
            "To take that one, undo this and give --preferred."
        )
    return done.model_copy(update={"notes": notes})


def export(
    record: Pathish,
    *,
    tests: Pathish,
    candidate: str | None = None,
    module: str | None = None,
    preferred: bool = False,
) -> Exported:
    """Write the checks that the winner, or `candidate`, passes as a pytest file in `tests`.

    `module` is the path, in the user's project, of the module that the checks call. By default it
    is where `apply` puts it. `preferred` is as for `apply`.
    """
    opened = Record.existing(Path(record))
    verdict, evidence = recompute(opened)
    runnable = evidence.lineup.runnable
    best = [verdict.preferred, *verdict.shortlist, *(n for n, c in runnable.items() if c.reference)]
    if not (
        name := _asked_for(verdict, candidate, preferred)
        or next((one for one in best if one in runnable), None)
    ):
        raise InputError(f"{record} has no candidate that held. Name one with --candidate.")
    chosen = _named(name, evidence, opened.folder)
    if name not in runnable or not chosen.program:
        raise InputError(f"{name} never ran. Name another with --candidate.")
    adapter = {}
    if (existing := runnable.get(EXISTING)) and existing.origin == "council" and existing.program:
        theirs = opened.stage("start", Start).decision.context.files
        adapter = {path: one for path, one in existing.program.files.items() if path not in theirs}
    done = export_tests(evidence, chosen, module or chosen.program.module, adapter, Path(tests))
    if candidate or verdict.winner:
        return done
    note = f"There is no single winner, so these are the checks that {name} passes."
    return done.model_copy(update={"notes": [note, *done.notes]})


def _asked_for(verdict: Verdict, candidate: str | None, preferred: bool) -> str | None:
    if candidate and preferred:
        raise InputError(f"Both {candidate} and --preferred were given. Leave one out.")
    return candidate or (preferred and verdict.preferred) or verdict.winner


def _named(name: str, evidence: Evidence, record: Path) -> Candidate:
    refuse_withdrawn(name, evidence.lineup.rounds, record)
    field = {one.id: one for one in evidence.lineup.candidates}
    if name not in field:
        hint = did_you_mean(name, field) or f" It has: {', '.join(field)}."
        raise InputError(f"The record has no candidate {name!r}.{hint}")
    return field[name]


def _warnings(chosen: Candidate, verdict: Verdict) -> list[str]:
    notes = []
    if chosen.id in verdict.eliminated:
        notes.append(f"{chosen.id} failed a required check.")
    if chosen.untried or chosen.invalid:
        notes.append(f"{chosen.id} was never tested.")
    if chosen.own.packages:
        notes.append(f"It needs these packages: {', '.join(chosen.own.packages)}.")
    return notes
