import ast

import pytest
from pydantic import ValidationError

from forge.drafts import ProgramDraft
from forge.mutants import MAX_MUTANTS, mutants
from sandbox import File, Program

SOURCE = """
def mean(values):
    total, count = 0, 0
    for value in values:
        if value is not None and value >= 0:
            total += value
            count += 1
    if count == 0:
        raise ValueError("empty")
    return total / count
"""


def test_mutants_are_distinct_valid_and_of_several_kinds():
    found = mutants(Program(files={"solution.py": File.of(SOURCE)}, module="solution.py"))
    trees = {ast.dump(ast.parse(one.files["solution.py"].text)) for one in found.values()}
    assert len(trees) == MAX_MUTANTS
    assert ast.dump(ast.parse(SOURCE)) not in trees
    for change in ("to `count != 0`", "to `total * count`", "to `pass`"):
        assert any(change in description for description in found)


def test_other_languages_are_mutated_too():
    found = mutants(Program(files={"main.c": File.of("int f(int a) {\n return a + 1; }")}))
    assert list(found) == ["main.c line 2: `+` to `-`"]


@pytest.mark.parametrize(
    "paths", [["../x"], ["/x"], ["a/../x"], [".git/config"], ["a", "a/b"], ["a", "A"]]
)
def test_a_models_paths_stay_inside_its_folder(paths):
    with pytest.raises(ValidationError):
        ProgramDraft(files=[{"path": path, "content": ""} for path in paths])
