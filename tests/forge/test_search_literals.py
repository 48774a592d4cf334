"""The inputs that come from a module's own words and numbers, and its deliberate refusals."""

import pytest

from forge.search.definitions import parse
from forge.search.literals import literals_of
from forge.search.refusals import on_purpose, refusals_in
from tests.forge.test_search import inputs_for

RULES = r"""
RULES = [(r"(?i)^(ox)en", r"\1"), (r"(m|l)ice$", r"\1ouse"), (r"\d{2}[^a-z]?x+", "")]
UNUSED = ["elsewhere"]
LIMIT = 4321

def add(word):
    RULES.append((word, ""))

def singular(word: str, most: int):
    '''Documentation.'''
    if most > LIMIT:
        raise ValueError(f"too many: {most}")
    return RULES

add("people")
"""


def test_literals_come_from_the_function_and_the_data_that_it_uses():
    found = {*literals_of([RULES], ["singular"])}
    assert {"'oxen'", "'mice'", "'lice'", "'11x'", "'people'", "4321"} <= found
    assert not any(word in one for one in found for word in ("elsewhere", "Documentation", "many"))


def test_literals_are_tried_alone_and_joined():
    inputs, _ = inputs_for(RULES, "singular", 300)
    assert len(inputs) == 300
    assert {"'oxen'", "'oxen_text'", "'some_mice'"} <= {one.split(", ")[0] for one in inputs}
    assert {"4320", "4321", "4322"} <= {one.split(", ")[-1] for one in inputs}


@pytest.mark.parametrize(
    ("outcome", "meant"),
    [
        ("raises ValueError: too many: 5000", True),
        ("raises NotWhole: no", True),
        ("raises ValueError: [2] is not in range", False),
        ("raises TypeError: unhashable type: 'list'", False),
        ("returns 1", False),
    ],
)
def test_a_refusal_is_told_from_an_accident(outcome, meant):
    assert on_purpose(outcome, refusals_in(parse(RULES))) == meant
