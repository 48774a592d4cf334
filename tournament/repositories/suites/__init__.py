"""Makes criteria of a project's test suite: the base's tests, and each candidate's new ones."""

from collections.abc import Mapping
from pathlib import Path

from forge.criteria import Check, Criterion
from gate.frozen import Frozen
from sandbox.jobs import Program
from tournament.common.names import file_name
from tournament.repositories.suites.closest import closest_tests
from tournament.repositories.suites.edits import changed_tests
from tournament.repositories.suites.overlay import with_tests_of
from tournament.repositories.suites.reach import reaching_tests
from tournament.repositories.suites.runners import Runner, find_runner
from tournament.repositories.suites.tree import Tree

__all__ = ["SuitePlan", "suite_criteria"]


class SuitePlan(Frozen):
    criteria: list[Criterion]
    notes: list[str] = []


def suite_criteria(
    base: Path,
    candidates: Mapping[str, Program],
    *,
    test: str | None,
    all_tests: bool,
    has_task: bool = False,
) -> SuitePlan:
    """Each program is a difference from the folder `base`. `test` is the user's own command."""
    root = Tree.of(base)
    trees = {name: root.changed_by(program) for name, program in sorted(candidates.items())}
    runner = Runner(test) if test else find_runner(root)
    command, notes = runner.command, []
    if runner.can_select and not all_tests:
        reaching = reaching_tests(root, trees.values())
        runnable = {path for path in root.test_modules if runner.only([path])}
        among = runnable & reaching.files if reaching else runnable
        if chosen := closest_tests(root, trees.values(), among) or reaching:
            command, notes = runner.without_the_rest(chosen.files), [chosen.note]
    edited = {name: changed_tests(root, tree).patterns for name, tree in trees.items()}
    check = Check(
        test=with_tests_of(root, root, trees.values(), command),
        against_base=True,
        disputable=has_task,
        edited={name: patterns for name, patterns in edited.items() if patterns},
    )
    claim = "No test that passes on the base fails, vanishes or is skipped."
    criteria = [Criterion(id="tests", claim=claim, required=True, check=check)]
    for name, tree in trees.items():
        new = changed_tests(tree, root, new=True)
        if own := new.patterns and runner.only_tests(new.files, new.patterns):
            check = Check(
                test=with_tests_of(tree, root, trees.values(), own),
                author=name,
                new_tests=new.patterns,
            )
            claim = f"Passes the tests that {name} adds or edits."
            criteria.append(
                Criterion(id=f"new-tests-{file_name(name)}", claim=claim, weight=0, check=check)
            )
    return SuitePlan(criteria=criteria, notes=notes)
