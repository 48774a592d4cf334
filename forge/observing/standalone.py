"""A check that demands outcomes, as a plain command that needs no tournament."""

import json

from forge.differences.looks import Look
from forge.differences.observing import Observing
from forge.observing.disputes import disputed
from forge.observing.jobs import FOLDER, driver_files
from forge.observing.witness import Witness
from forge.results import CheckResults
from sandbox.jobs import Command, File, Limits, Program

_LONGEST_INPUT = 2000


def standalone(
    observing: Observing, module: str | None, results: CheckResults, chosen: str
) -> Command:
    """For a ruling's check or a `same_as` that `chosen` passed. `results` are the check's own.

    A record keeps only digests, so `same_as` pins the inputs on which `chosen` and the standard
    agreed exactly.
    """
    wanted = observing.model_dump(include={"right", "tolerance", "absolute_tolerance", "messages"})
    if observing.same_as:
        witnesses = {
            name: Witness(observing, results.of(0, name), (), Program(files={}), ())
            for name in (observing.same_as, chosen)
        }
        doubtful = {*disputed(observing, witnesses.values())}
        first = next(one for one in witnesses[chosen].sightings if one.digests)
        wanted["digests"] = [None if n in doubtful else d for n, d in enumerate(first.digests)]
        # The digests must be taken again just as the record's were.
        update = {"same_as": None, "missing_keys": first.missing_keys}
        observing = observing.model_copy(update=update)
    else:
        wanted["input"] = observing.name(0)[:_LONGEST_INPUT]
    files = driver_files(
        observing, Look(texts="digests" not in wanted), module, Limits(timeout=60, memory=2**36)
    )
    files[f"{FOLDER}/wanted.json"] = File.of(json.dumps(wanted))
    start = f"import sys; sys.path[0] = '{FOLDER}'; from _observing.verifying import main; main()"
    return Command(command=f'PYTHONHASHSEED=1 python -B -c "{start}"', files=files)
