"""The registrar names each candidate's approach, without knowing whose it is or how it fared."""

from pydantic import BaseModel, Field

from forge.prompting import render
from forge.seams import NoAnswer
from tournament.domain.constitution import FrozenConstitution
from tournament.domain.lineup import Candidates
from tournament.phases.candidates import anonymous, shown
from tournament.phases.run import Run


class Label(BaseModel):
    candidate: str
    approach: str = Field(min_length=1)
    probes: list[bool]
    imitation: bool = False


class Labels(BaseModel):
    labels: list[Label]


async def label(run: Run, frozen: FrozenConstitution, entries: Candidates) -> Candidates:
    """If the registrar is lost there are no labels, and so no twins but by equal bytes."""
    constitution, field = (
        frozen.constitution,
        anonymous([one for one in entries.candidates if not one.invalid]),
    )
    if len(field) < 2 or not constitution.criteria:
        return entries

    def verify(answer: Labels) -> str | None:
        if sorted(given.candidate for given in answer.labels) != sorted(field):
            return f"Give exactly one entry for each of {list(field)}."
        if any(len(given.probes) != len(constitution.probes) for given in answer.labels):
            return f"Give {len(constitution.probes)} answers in each `probes`."
        return None

    prompt = render("tournament", "labels", **dict(constitution) | shown(run, field))
    try:
        answer = await run.ask_any("registrar")(("labels",), prompt, Labels, verify)
    except NoAnswer:
        return entries
    updates = {}
    for given in answer.labels:
        one = field[given.candidate]
        updates[one.id] = {
            "approach": one.approach or " ".join(given.approach.casefold().split())[:200] or None,
            "probes": tuple(given.probes),
            "simulated": one.simulated or (given.imitation and one.origin != "user"),
        }
    return Candidates(
        candidates=tuple(c.model_copy(update=updates.get(c.id)) for c in entries.candidates)
    )
