"""Times a challenger's import, since a Python check's clock starts only after it."""

from collections.abc import Sequence

from forge.criteria import Admission, Check, Criterion
from forge.measures import show
from sandbox.jobs import Command, File, Script
from tournament.domain.decision import Candidate
from tournament.evidence.round import lineup_of, run_round
from tournament.evidence.scorecard import Evidence
from tournament.phases.challenging.briefing import Briefing
from tournament.phases.run import Run

_LEAST_SECONDS = 0.02
_OF_THE_SAVING = 0.25
_LOADER = ".load_module.py"
_LOADING = """\
import importlib, os, runpy, sys

path = {path!r}
folder, names = os.path.dirname(path), [os.path.basename(path).removesuffix(".py")]
while folder and os.path.isfile(folder + "/__init__.py"):
    folder, package = os.path.split(folder)
    names.insert(0, package)
sys.path.insert(0, folder)
if names[1:]:
    importlib.import_module(".".join(names).removesuffix(".__init__"))
else:
    runpy.run_path(path)
"""


async def slow_to_load(
    run: Run, briefing: Briefing, now: Evidence, challengers: Sequence[Candidate]
) -> dict[str, str]:
    """By challenger, a sentence for the verdict if its import costs much of what it saves.

    It is no loss: one import may serve any number of calls, and only the user knows how many.
    """
    timed = [
        one.id
        for one in now.lineup.criteria
        if one.id in now.ruling.weights
        and one.check
        and one.check.measure == "time"
        and isinstance(one.check.test, Script)
    ]
    # The blind round's best, or a slow import could be handed down from round to round.
    first = (now.lineup.runnable.get(one.best or "") for one in now.lineup.rounds[:1])
    standard = next(filter(None, [*first, *briefing.leaders]), None)
    if not (timed and standard and (loaders := _loaders([standard, *challengers]))[1:]):
        return {}
    name = f"loading, {briefing.label.replace('-', ' ')}"
    check = Check(test=Command(command=f"python {_LOADER}"), measure="time")
    admission = Admission(admitted=True, reason="It only loads the candidate.")
    checks = [(Criterion(id=name, claim="", weight=0, check=check), admission)]
    trial = await run_round(run.runner, lineup_of(now.lineup.machine, loaders, checks))
    loads, calls = trial.columns[name].readings, now.columns[timed[0]].readings
    said = {}
    for one in (one.id for one in challengers if {one.id, standard.id} <= loads.keys()):
        ours, theirs = loads[one], loads[standard.id]
        known = {one, standard.id} <= calls.keys()
        saved = calls[standard.id].value - calls[one].value if known else 0
        extra = ours.value - theirs.value
        if ours.low > theirs.high and extra > max(_LEAST_SECONDS, saved * _OF_THE_SAVING):
            said[one] = (
                f"{one} takes {show(extra, 'time')} longer to import than {standard.id}, which "
                f"{timed[0]} does not count."
            )
    return said


def _loaders(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Each that is a Python module, with a script that imports it."""
    found = []
    for one in candidates:
        if (program := one.program) and program.module:
            script = File(data=_LOADING.format(path=program.module).encode())
            program = program.model_copy(update={"files": program.files | {_LOADER: script}})
            plain = {"program": program, "reference": False, "simulated": False}
            found.append(one.model_copy(update=plain))
    return found
