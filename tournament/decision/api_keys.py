"""A decision goes to models, into sandboxes and into its record, so it must hold no live key."""

from tournament.council.providers.keys import redact
from tournament.council.providers.roster import Roster, built_in_key_names
from tournament.domain.decision import Decision
from tournament.errors import InputError


def refuse_keys(decision: Decision, roster: Roster | None) -> None:
    names = roster.key_names if roster else built_in_key_names()
    texts = {"The decision": decision.model_dump_json(exclude={"candidates"})}
    for candidate in decision.candidates:
        texts[f"The candidate {candidate.id}"] = candidate.model_dump_json()
    for where, text in texts.items():
        if redact(text, names) != text:
            variable = next(name for name in names if redact(text, [name]) != text)
            raise InputError(
                f"{where} holds the value of {variable}. Take it out: it would be stored in the "
                "record and passed to the sandbox."
            )
