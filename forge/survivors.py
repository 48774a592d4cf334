"""Which of the mutants that a check let through are faults that it should have caught.

The controls stand for the claim. Where the positive ones agree, theirs is the right outcome, and
the inputs on which a negative one departs from it are those that the claim is about.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from forge.criteria import Check, Machine
from forge.differences.inside.comparing import alike, raised
from forge.seams import CellRunner, Place
from forge.search.calls import Names
from forge.search.definitions import parse, types_of
from forge.search.drawing import NoInputs, draw
from forge.search.exploring import Explorer, Subject
from forge.search.modules import MODULE, checked_functions
from forge.search.recording import recorded_calls, recording_files
from forge.search.trials import Trial
from forge.search.varying import size
from sandbox.jobs import File, Program, Script

_INPUTS = 150
_SECONDS = 3
_TOLERANCE, _NEAR_ZERO = 1e-3, 1e-9
"""Wider than the search's, since a claim seldom asks for every digit."""


async def real_faults(
    runner: CellRunner,
    place: Place,
    check: Check,
    machine: Machine,
    survivors: Mapping[str, Program],
) -> list[str]:
    """Each such mutant, with the smallest input that shows it wrong."""
    control = check.must_pass[0]
    if not survivors or not control.module:
        return []
    names = Names()
    explorer = Explorer(runner, {}, (), names, "", _SECONDS, lambda _: True, (*place, "survivors"))

    async def run(role: str, programs: Sequence[Program], trials: Sequence[Trial]) -> list[str]:
        explorer.subjects = {f"{role}-{n}": Subject(machine, one) for n, one in enumerate(programs)}
        await explorer.explore([trials], ())
        return list(explorer.subjects)

    trials = await _trials(explorer, check, machine)
    # With no second control, a copy of the first shows which outcomes are left to chance.
    copy = control.model_copy(update={"files": {**control.files, "copy": File.of("")}})
    first, *others = await run("right", [control, *(check.must_pass[1:] or [copy])], trials)
    trials = [one for one in trials if _settled(one, first, others, check)]

    def wrong_in(name: str) -> set[tuple[str, bool]]:
        return {(one.text, how) for one in trials for how in _differences(one, first, name)}

    claimed = [
        found for name in await run("wrong", check.must_fail, trials) if (found := wrong_in(name))
    ]
    if not claimed:
        return []
    faults, covered = [], set[tuple[str, bool]]().union(*claimed)
    mutants = await run("mutant", list(survivors.values()), trials)
    for change, name in zip(survivors, mutants, strict=True):
        # To overlap is not enough: a varied input can have two unrelated oddities at once.
        if (own := wrong_in(name)) and (own <= covered or any(one <= own for one in claimed)):
            texts = {text for text, _ in own & covered}
            shown = min((t for t in trials if t.text in texts), key=lambda t: size(t.text))
            got, right = (_short(_outcome(shown, who)) for who in (name, first))
            faults.append(f"{change}: {_short(shown.text)} {got}, where the control {right}")
    return faults


async def _trials(explorer: Explorer, check: Check, machine: Machine) -> list[Trial]:
    """The calls that the check makes, variations of them, and what the type hints suggest."""
    control, test = check.must_pass[0], check.test
    assert isinstance(test, Script) and control.module
    path, source = control.module, control.files[control.module].text
    # What an object holds is its own business.
    checked = checked_functions(path, source, test.source.text)
    if not (functions := [one for one in checked if one.kind != "constructor"]):
        return []
    files = control.files | recording_files({path: source}, functions)
    job = machine.job(control.model_copy(update={"files": files}), test)
    outcome = await explorer.runner.run((*explorer.place, "record"), job)
    seen = recorded_calls(outcome.report or outcome.output, explorer.names, same_state=False)
    types, trials = types_of(parse(source)), []
    for one in functions:
        with suppress(NoInputs):
            given = seen.get(f"{MODULE}:{one.name}", []), types, explorer.names
            drawn = draw(one, *given, _INPUTS // len(functions), other_types=False)
            trials += [explorer.trial(one, arguments) for arguments in drawn]
    return trials


def _settled(trial: Trial, first: str, others: Sequence[str], check: Check) -> bool:
    """An input that the controls refuse counts only if the check expects that exception."""
    if any(name not in trial.outcomes for name in (first, *others)):
        return False
    assert isinstance(check.test, Script)
    outcome = trial.outcomes[first]
    if raised(outcome) and outcome.split()[1].rstrip(":") not in check.test.source.text:
        return False
    return not any(_differences(trial, first, name) for name in others)


def _differences(trial: Trial, first: str, second: str) -> set[bool]:
    """True for what becomes of the arguments, and False for the rest: a claim may be on one."""

    def part(name: str, arguments: bool) -> str:
        lines = _outcome(trial, name).split("\n")
        return "\n".join(line for line in lines if line.startswith("and changes ") == arguments)

    return {
        how
        for how in (True, False)
        if second in trial.outcomes
        and not alike(part(first, how), part(second, how), _TOLERANCE, _NEAR_ZERO)
    }


def _outcome(trial: Trial, name: str) -> str:
    lines = trial.outcomes[name].split("\n")
    return "\n".join(line for line in lines if not line.startswith("and changes self "))


def _short(text: str) -> str:
    return text if len(text) <= 200 else f"{text[:200]}..."
