import json
import re
import tomllib

import pytest
from jsonschema import Draft202012Validator

import tournament
from tests.tournament.decisions import EXAMPLES, ROOT, run
from tournament.decision.file import DecisionFile

SCHEMA = tournament.schema()
VALIDATOR = Draft202012Validator(SCHEMA)
FILES = [*sorted(EXAMPLES.rglob("decision.toml")), *ROOT.glob("tournament/**/decision.toml.txt")]
PAGE = (ROOT / "docs/authoring.md").read_text(encoding="utf-8")
REFERENCE = (ROOT / "docs/decision-file.md").read_text(encoding="utf-8")


def keys(node):
    """Every key of every table, with its schema."""
    if isinstance(node, dict):
        yield from node.get("properties", {}).items()
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        yield from keys(child)


def test_the_command_prints_a_valid_schema():
    printed = json.loads(run("schema").stdout)
    Draft202012Validator.check_schema(printed)
    assert printed == SCHEMA


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.parent.name)
def test_every_example_fits(path):
    assert list(VALIDATOR.iter_errors(tomllib.loads(path.read_text(encoding="utf-8")))) == []


def test_every_key_has_a_hint_and_is_in_the_manual():
    assert [key for key, entry in keys(SCHEMA) if "description" not in entry] == []
    assert [key for key, _ in keys(SCHEMA) if not re.search(rf"`\[*{key}\]*`", REFERENCE)] == []


def test_the_manuals_file_is_valid():
    (text,) = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)
    assert DecisionFile(**tomllib.loads(text)).candidates
    assert VALIDATOR.is_valid(tomllib.loads(text))


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        ('sandbox = {memory = "2g", timeout = 0.5}', True),
        ('criteria = [{id = "a", check = "c", must_fail = ["x", {git = "HEAD"}]}]', True),
        ('criteria = [{id = "a", command = "c", files = ["tests"]}]', True),
        ('criteria = [{id = "a", command = "c", files = {t = "tests"}}]', True),
        ('criteria = [{id = "a", wieght = 2}]', False),
        ('criteria = [{id = "a", weight = -1}]', False),
        ('criteria = [{id = "a", required = "yes"}]', False),
        ('criteria = [{id = "a", check = "c", measure = "speed"}]', False),
        ('criteria = [{id = "a"}]\ncandidates = [{id = "b", path = "b", estimates.a = 2}]', False),
        ('candidates = [{path = "b"}]', False),
        ("gate = {weight_slack = 0.5}", False),
    ],
)
def test_the_schema_and_the_reader_agree(text, valid):
    data = tomllib.loads(f'question = "Which?"\n{text}')
    assert VALIDATOR.is_valid(data) == valid
    if valid:
        DecisionFile(**data)
    else:
        with pytest.raises(ValueError, match="validation error"):
            DecisionFile(**data)
