"""Draws the inputs of each `same_as` criterion that names none."""

from contextlib import suppress
from pathlib import Path

from forge.criteria import Criterion
from forge.observing.criteria import with_inputs
from forge.search.calls import Names
from forge.search.drawing import NoInputs, distinct
from forge.search.exploring import Explorer
from forge.search.modules import arguments_for, as_inputs
from forge.search.notes import taken_as_sizes
from sandbox.jobs import File, Program
from tournament.evidence.scorecard import Evidence
from tournament.phases.run import Run
from tournament.phases.search_scope import subject_of

_SECONDS = 30


async def fill_same_as(
    run: Run, evidence: Evidence, count: int
) -> tuple[list[Criterion], list[str]]:
    """The criteria with their inputs, and a note on each."""
    filled, notes, programs = [], [], evidence.field.programs
    for one in evidence.lineup.criteria:
        seen = one.check.observing if one.check else None
        if seen and seen.call and seen.same_as in programs and not seen.count:
            module, project = seen.call.rpartition(":")[0], evidence.lineup.machine.project
            whole = {a: project.under(own) if project else own for a, own in programs.items()}
            standard, rivals = whole.pop(seen.same_as or ""), []
            for program in whole.values():
                with suppress(NoInputs):
                    rivals.append(_source(program, module))
            try:
                source, names = _source(standard, module), Names()
                function, drawn = arguments_for(source, seen.call, count, names, rivals)
                subjects = {name: subject_of(evidence, name) for name in programs}
                place = ("search", "same_as", one.id)
                explorer = Explorer(
                    run.runner,
                    subjects,
                    list(subjects),
                    names,
                    "",
                    _SECONDS,
                    bool,
                    place,
                    old=seen.same_as,
                )
                large, sizes = await explorer.try_large([(function, drawn)])
                more = list(distinct(trial.arguments for trial in large))
                inputs, imports = as_inputs(function, drawn + more, names)
                filled.append(with_inputs(one, inputs, imports))
                few = ", which gave no more distinct ones" * (len(drawn) < count)
                notes.append(
                    f"{one.id} names no inputs, so {len(inputs):,} were drawn for {seen.call} from "
                    f"its type hints and the code{few}. They may miss what matters to you: give it "
                    f"`inputs` to try your own.{taken_as_sizes(sizes)}"
                )
            except NoInputs as reason:
                notes.append(
                    f"{one.id} has no inputs for {seen.call}: {reason}. Give it `inputs`, or add "
                    f"type hints to the function in {seen.same_as}."
                )
    return filled, notes


def _source(program: Program, module: str) -> str:
    """Of the program's own module, if `module` is empty."""
    stem = module.replace(".", "/")
    paths = [f"{top}{stem}{end}" for top in ("", "src/", "lib/") for end in (".py", "/__init__.py")]
    for path in paths if module else [program.module or ""]:
        if path in program.files:
            return program.files[path].text
        if program.base and (stored := Path(program.base.path, path)).is_file():
            return File(data=stored.read_bytes()).text
    raise NoInputs("its source is not among the candidate's files")
