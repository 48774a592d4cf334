"""Draws the inputs of each `same_as` criterion that names none."""

from contextlib import suppress
from pathlib import Path

from forge.criteria import Criterion
from forge.observing.criteria import with_inputs
from forge.search.drawing import NoInputs
from forge.search.modules import inputs_for
from sandbox.jobs import File, Program
from tournament.evidence.scorecard import Evidence


def fill_same_as(evidence: Evidence, count: int) -> tuple[list[Criterion], list[str]]:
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
                inputs, imports = inputs_for(_source(standard, module), seen.call, count, rivals)
                filled.append(with_inputs(one, inputs, imports))
                notes.append(
                    f"{one.id} names no inputs, so {len(inputs):,} were drawn for {seen.call} from "
                    "its type hints and the code. They may miss what matters to you: give it "
                    "`inputs` to try your own."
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
