"""`--ratify`: the user accepts, vetoes or reweights the draft before it is frozen."""

from tournament.domain.constitution import Draft, Ratification, changes_to
from tournament.errors import WaitingForRatification
from tournament.phases.run import Run


async def ratified(run: Run, draft: Draft) -> Draft:
    async def ask() -> Ratification:
        ratifier = run.runtime.ratifier
        answer = ratifier(draft) if ratifier else None
        if answer is None:
            raise WaitingForRatification("Waiting for the draft constitution to be ratified.")
        return changes_to(draft, answer.veto, answer.weights)

    changes = await run.stage("ratification", Ratification, ask)
    constitution, criteria, said = draft.constitution, [], []
    for one in constitution.criteria:
        if one.id in changes.veto:
            said.append(f"vetoed {one.id}")
            continue
        if (weight := changes.weights.get(one.id)) is not None:
            said.append(f"{one.id} from {'required' if one.required else one.weight} to {weight:g}")
            one = one.model_copy(update={"weight": weight, "required": False})
        criteria.append(one)
    # The weights are now a person's, so they may settle a trade-off.
    gate = constitution.gate.model_copy(update={"weight_slack": 1})
    gate = run.options.gate.over(run.decision.gate.over(gate))
    constitution = constitution.model_copy(update={"criteria": tuple(criteria), "gate": gate})
    note = f"The user ratified the constitution: {'; '.join(said) or 'no change'}."
    return draft.model_copy(update={"constitution": constitution, "notes": (*draft.notes, note)})
