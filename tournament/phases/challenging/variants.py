"""The frozen checks again, on inputs that did not exist when the challengers were written."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic import BaseModel, Field

from forge.criteria import Check, Criterion, digest
from forge.prompting import render
from forge.reseeding import reseeded, same_code, without_repeats
from forge.seams import NoAnswer
from sandbox.jobs import Command, File, Script
from tournament.common.hashing import canonical, sha256
from tournament.domain.decision import Candidate
from tournament.evidence.scorecard import Evidence
from tournament.phases.challenging.briefing import Briefing
from tournament.phases.examining.subject import Subject
from tournament.phases.run import Run
from tournament.votes.validation.model_reader import fence

MOST_REWRITTEN = 5
MAX_CHECK = 12_000
"""Characters of one check in the prompt."""
_WORKLOAD = "unseen_workload.py"
_REPEATS = "repeats the arguments of an earlier call"


class Rewrite(BaseModel):
    criterion: str
    source: str = Field(description="Python.")


class Rewrites(BaseModel):
    rewrites: list[Rewrite]


class Variant(NamedTuple):
    of: Criterion
    check: Check
    rewritten: bool
    """A model chose its inputs. Otherwise only its seeds are new, and its fixed cases are not."""


def deciding(evidence: Evidence) -> list[Criterion]:
    return [
        one
        for one in evidence.lineup.criteria
        if one.check and not one.check.observing and (one.required or one.weight)
        if evidence.columns[one.id].admission.admitted
    ]


def failed_by(evidence: Evidence, criterion: str) -> list[str]:
    cells = evidence.columns[criterion].cells.items()
    return [name for name, cell in cells if cell.status == "EXECUTED" and not cell.score]


async def variants_for(
    run: Run, briefing: Briefing, now: Evidence, challengers: Sequence[Candidate]
) -> list[Variant]:
    """Of each criterion, the one that is least like the original comes first."""
    salt = sha256(canonical([digest(one.program) for one in challengers if one.program]))[:12]
    rewrites = await _rewrites(run, briefing)
    return [
        variant
        for one in deciding(now)
        for variant in _variants(one, rewrites.get(one.id), salt, _repeats_calls(now, one.id))
    ]


def _variants(of: Criterion, rewrite: str | None, salt: str, repeats: bool) -> Iterator[Variant]:
    check = of.check
    assert check is not None
    check, test = check.model_copy(update={"extra": ()}), check.test
    if isinstance(test, Command):
        if rewrite:
            files = test.files | {_WORKLOAD: File.of(rewrite)}
            test = test.model_copy(update={"command": f"python {_WORKLOAD}", "files": files})
            # It prints its own time, so that building the workload is not counted.
            measure = "memory" if check.measure == "memory" else "value"
            update = {"test": test, "measure": measure, "against_base": False}
            yield Variant(of, check.model_copy(update=update), True)
        return
    sources = [(reseeded(test.source.text, salt), False)]
    if rewrite and not same_code(rewrite, test.source.text):
        # A rewrite that holds its expected values as constants works only with its own seeds.
        sources[:0] = [(reseeded(rewrite, salt), True), (rewrite, True)]
    if repeats:
        once = [(text and without_repeats(text), new) for text, new in sources]
        sources = once + [(text, new) for text, new in sources if new]
    for text, new in sources:
        if text:
            script = test.model_copy(update={"source": File.of(text)})
            yield Variant(of, check.model_copy(update={"test": script}), new)


def _repeats_calls(evidence: Evidence, criterion: str) -> bool:
    runs = evidence.results_of(criterion).runs.values()
    return any(_REPEATS in note for own in runs for run in own for note in run.notes)


async def _rewrites(run: Run, briefing: Briefing) -> dict[str, str]:
    """Of the measures, and of the checks whose failures showed the writers an input."""
    evidence = briefing.evidence
    measures = [one for one in deciding(evidence) if one.check and one.check.measure]
    shown = [
        one
        for one in deciding(evidence)
        if one.check and isinstance(one.check.test, Script) and one not in measures
        if failed_by(evidence, one.id)
    ]
    shown.sort(key=lambda one: -len(failed_by(evidence, one.id)))
    if not (criteria := [*measures, *shown][:MOST_REWRITTEN]):
        return {}
    subject = Subject(run.decision, evidence)
    texts = {one.id: _text(one.check.test, subject) for one in criteria if one.check}
    prompt = render(
        "tournament",
        "unseen",
        task=subject.task,
        criteria=criteria,
        texts=texts,
        commands=[c.id for c in criteria if c.check and isinstance(c.check.test, Command)],
        project=bool(run.decision.base),
        machine=evidence.lineup.machine,
        tag=fence([subject.task, *texts.values()]),
    )

    def verify(answer: Rewrites) -> str | None:
        given = {one.criterion: one.source for one in answer.rewrites}
        lacking = [name for name in texts if name not in given]
        lacking += [name for name in texts if same_code(given.get(name, ""), texts[name])]
        return f"Give a rewrite, with other inputs, of each of: {lacking}." if lacking else None

    ask = run.ask_if_affordable("forge", run.members("forge")[:1])
    try:
        answer = await ask((f"round-{briefing.number}", "unseen"), prompt, Rewrites, verify)
    except NoAnswer:
        return {}
    return {one.criterion: one.source for one in answer.rewrites if one.criterion in texts}


def _text(test: Script | Command, subject: Subject) -> str:
    if isinstance(test, Script):
        return test.source.text[:MAX_CHECK]
    files = {**subject.files, **test.files}
    named = (f"--- {path}\n{file.text}" for path, file in files.items() if path in test.command)
    return "\n".join([f"$ {test.command}", *named])[:MAX_CHECK]
