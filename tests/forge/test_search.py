"""The inputs that the search makes from source text."""

import datetime
import re
from collections import Counter
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import pytest
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from forge.search.calls import Names, expression
from forge.search.changes import changes_in
from forge.search.definitions import definitions, function_of, parse, types_of
from forge.search.drawing import NoInputs, draw, simpler
from forge.search.fitting import fits
from forge.search.modules import arguments_for, as_inputs
from forge.search.recorder import Unwritable, Writer
from forge.search.recording import recorded_calls, recording_files
from forge.search.varying import size

BASE = """\
LIMIT = 3

def _clip(n):
    return min(n, LIMIT)

def clipped(n):
    '''Old words.'''
    return _clip(n)

class Box:
    def size(self, pad=0):
        return pad
"""


def function(source, name, **more):
    found = function_of(definitions(parse(source))[name], "m.py", "m")
    return found.model_copy(update=more)


def inputs_for(source, call, count, rivals=()):
    return as_inputs(*arguments_for(source, call, count, names := Names(), rivals), names)


def calls(source, name, seen=(), count=300, **more):
    one, names = function(source, name, **more), Names()
    drawn = draw(one, seen, types_of(parse(source)), names, count)
    return [expression(one, arguments, names) for arguments in drawn]


@pytest.mark.parametrize(
    ("old", "new", "reached", "lines"),
    [
        ("Old words", "New words", [], ()),
        ("LIMIT = 3", "LIMIT = 4", ["clipped"], ()),
        ("min(n, LIMIT)", "max(n, LIMIT)", ["_clip", "clipped"], (4,)),
        ("_clip(n)", "_clip(n=n)", ["clipped"], (8,)),
        ("return pad", "if pad:\n            return 7", ["Box.size"], (12, 13)),
    ],
)
def test_a_change_leads_to_its_function_and_public_callers(old, new, reached, lines):
    found = changes_in(BASE, {"a": BASE.replace(old, new), "b": BASE})
    assert (list(found.reached), found.lines) == (reached, {"a": lines})


def test_a_function_that_is_wrapped_afterwards_is_still_one():
    wrapped = BASE + "clipped = cached(clipped)\n"
    assert "clipped" in changes_in(wrapped, {"a": wrapped.replace("min", "max")}).reached


def test_a_new_function_is_searched_only_if_all_rivals_have_it():
    more = BASE + "\ndef fresh(n: int):\n    return n\n"
    assert list(changes_in(BASE, {"a": more, "b": more}).reached) == ["fresh"]
    assert list(changes_in(BASE, {"a": more, "b": BASE}).skipped) == ["fresh"]


def test_objects_are_not_rebuilt_from_attributes_that_a_candidate_may_have_renamed():
    assert changes_in(BASE, {"a": BASE.replace("return pad", "return 1")}).same_state
    assert not changes_in(BASE, {"a": BASE.replace("return pad", "self._pad = 1")}).same_state


def test_what_the_tests_pass_is_varied_with_defaults_and_constants():
    source = "def size(value, binary=False, format='%.1f'): ..."
    drawn = calls(source, "size", [{"value": "3000"}], constants=("1024",))
    wanted = ["3000", "3000, format='~%.1f'", "3000.5", "True", "1023", "3000, binary=True"]
    assert {f"size({one})" for one in wanted} <= {*drawn}
    assert len(drawn) == len({*drawn}) == 300


HINTED = """\
import enum
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal, Optional

Row = tuple[int, str]

class Side(enum.Enum):
    LEFT = 1

@dataclass
class Point:
    x: float
    side: Side = Side.LEFT

def f(rows: list[Row], at: "Point", /, by: dict[str, Optional[date]], *, mode: Literal["a"] | None,
      cost: Decimal = None):
    assert all(len(row) != 2 or type(row[0]) is int for row in rows) and type(at) is Point
"""


def test_hints_give_the_same_inputs_each_time_and_leave_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    inputs, imports = inputs_for(HINTED, "f", 60)
    assert (inputs, imports) == inputs_for(HINTED, "f", 60)
    assert len(inputs) == 60 and not list(tmp_path.iterdir())
    assert "from datetime import date\n" in imports and "from solution import Point\n" in imports
    scope = {}
    exec(HINTED, scope)
    ended = Counter()
    for one in inputs:
        with suppress(ValueError, ArithmeticError):  # A varied date or decimal may not exist.
            ended[eval(f"f({one})", scope)] += 1
    assert ended[None] > 40


def test_drawn_inputs_reach_the_corners_and_a_rivals_constants():
    source = "def f(r: float, g: float, b: float):\n    return r + g + b < 0.5\n"
    inputs, _ = inputs_for(source, "f", 300, [source.replace("0.5", "731.5")])
    drawn = [eval(one) for one in inputs]
    assert {(0, 0, 0), (1, 1, 1), (0.5, 0.5, 0.5), (731.5, 731.5, 731.5)} <= {*drawn}
    assert sum(0 < min(one) < max(one) < 1 for one in drawn) > 10


def test_text_is_tried_with_every_line_ending():
    drawn = calls("def f(text): ...", "f", [{"text": repr("[a]\nx=1")}])
    assert {f"f({f'[a]{end}x=1'!r})" for end in ("\r", "\r\n", "\x0c", "\u2028")} <= {*drawn}
    assert "f('\\xa0[a]\\nx=1')" in drawn and any(one.endswith("\\nkx=1')") for one in drawn)


def test_a_method_gets_an_object_from_its_constructor():
    assert "Box().size(pad=1)" in calls(BASE, "Box.size")
    assert "Box().size(pad=1)" in calls(BASE.replace("Box:", "Box(json.JSONDecoder):"), "Box.size")


@pytest.mark.parametrize("source", ["def f(a, b: int): ...", "def f(a: Socket): ..."])
def test_a_parameter_of_which_nothing_is_known_is_named(source):
    with pytest.raises(NoInputs, match="a value for a "):
        calls(source, "f")


def test_simpler_inputs_are_smaller():
    one = function("def f(a, b=None): ...", "f")
    start = {"a": "[Version('10.2rc1'), -3.25]", "b": "{'k': (1, 2)}"}
    found = [expression(one, arguments, Names()) for arguments in simpler(one, start, 200)]
    assert max(map(size, found)) <= size(expression(one, start, Names()))
    assert "f([Version('10.2rc1'), -3.25])" in found and "f([-3.25], b={'k': (1, 2)})" in found


@pytest.mark.parametrize(
    "value",
    [
        {"a": [1, (2.5,), {b"x"}], None: frozenset([1]), 3: float("inf")},
        datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC),
        [Decimal("1.10"), Fraction(1, 3), re.compile("a+", re.I), int, len],
        Version("1.0rc1"),
        SpecifierSet(">=1,<2"),
    ],
    ids=repr,
)
def test_a_recorded_value_is_built_again_by_its_text(value):
    writer, names, scope = Writer({}), Names(), {}
    source = names.adopt(writer.write(value), writer.imports)
    exec(names.setup([source]), scope)
    assert eval(source, scope) == value


def test_what_only_the_tests_define_is_not_recorded():
    with pytest.raises(Unwritable):
        Writer({}).write(function)


def test_a_damaged_recording_is_passed_over():
    good = '["m:f", {"a": "1"}, {}]'
    bad = ['["m:f", {"a": "("}, {}]', '["m:f", {"a b": "1"}, {}]', good[3:], "7"]
    bad.append('["m:f", {"**class": "1"}, {}]')
    bad.append('["m:f", {"a": "x"}, {"x": ["no module", "x"]}]')
    assert recorded_calls("\n".join([*bad, good]), Names(), True) == {"m:f": [{"a": "1"}]}


def test_any_shape_of_function_can_be_given_its_first_line():
    source = "def a(é): return é\ndef b(*x, **y):\n\t'doc'\n\t@a\n\tdef c(): ...\ndef d(): 'doc'\n"
    laid = recording_files({"m.py": source}, [function(source, name) for name in "abd"])
    assert parse(laid["m.py"].text) and laid["m.py"].text.count(".note_call(") == 2


TYPED = """\
Pos = int
Tree = list["Tree"] | int

class Box:
    def __init__(self, width: int, tag="a"): ...
"""


@pytest.mark.parametrize(
    ("parameter", "passed", "fitting", "departing"),
    [
        ("x: int", ["2.5"], ["-3"], ["2.5", "2.0", "True", "None", "float('nan')"]),
        ("x: 'Pos' = None", [], ["0", "None"], ["''", "0.5"]),
        ("x: float | str", ["1"], ["1", "1.5", "'a'", "float('inf')"], ["True"]),
        ("x: t.Optional[List[int]]", [], ["None", "[]", "[1]"], ["0", "[1, 2.5]"]),
        ("x: Mapping[str, tuple[int, str]]", [], ["{'a': (1, '')}"], ["{'a': (1,)}", "{1: ()}"]),
        ("x: tuple[int, ...]", [], ["()", "(1, 2, 3)"], ["(1, 2.5)"]),
        ("x: Literal['a', -1]", [], ["'a'", "-1"], ["'A'", "-1.0"]),
        ("x: Any", ["[1]"], ["2.5", "[2.5]"], []),
        ("x: Tree", [], ["[[1], 2]"], ["[[1.5]]"]),
        ("x: Box", [], ["Box(1, tag='b')", "Other()"], ["1", "Box(1.5)", "Box(1, None)"]),
        ("x: int | Elsewhere", ["'a'"], ["1", "'b'"], ["1.5"]),
        ("x", ["1", "'a'"], ["7", "''"], ["1.5", "True"]),
        ("x", ["[0.5]", "date(1, 2)"], ["[1]", "date(3, 4)"], ["[True]", "date(1.5, 2)"]),
        ("x=1", [], ["2"], ["1.5"]),
        ("x=None", ["None"], ["0", "''"], []),
        ("*x: int", [], ["1"], ["1.5"]),
        ("*x", ["1"], ["2"], ["1.5"]),
        ("**x: int", [], ["1"], ["1.5"]),
    ],
)
def test_a_value_fits_the_hint_or_else_what_the_tests_pass(parameter, passed, fitting, departing):
    source = f"{TYPED}\ndef f({parameter}): ..."
    key = ("x", "*0", "**key")[parameter.count("*")]
    known = [{key: value} for value in passed], types_of(parse(source))
    one = function(source, "f")
    assert [value for value in fitting + departing if fits(one, {key: value}, *known)] == fitting
