"""The search for differences, through a real sandbox."""

import re
import subprocess
import sys

import pytest

import tournament
from tests.tournament.decisions import EXAMPLES, write_decision
from tests.tournament.projects import Project
from tests.tournament.scripted import EXACT, EXACT_TOO, NAIVE
from tests.tournament.test_existing import Adapting
from tournament.loop.replay import recompute
from tournament.record.folder import Record

pytestmark = pytest.mark.usefixtures("few_repeats")

CART = """\
class Cart:
    def __init__(self, prices):
        self._prices = prices

    def label(self, form="%.2f"):
        return _formatted(sum(self._prices), form)


def _formatted(total, form):
    return form % total


def doubled(n):
    return n + n


def send(socket):
    return socket.write(b"")
"""
CART_TESTS = """\
import unittest
from cart import Cart, doubled

class Tests(unittest.TestCase):
    def test_all(self):
        for n in range(1000, 1002):
            self.assertEqual(Cart([n, 20, 300]).label(), f"{n + 320}.00")
            self.assertEqual(doubled(n), 2 * n)
"""


def outcomes(difference):
    return {name: group.outcome for group in difference.groups for name in group.candidates}


@pytest.fixture
def compare(tmp_path, quickest_backend, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    options = {"repository": tmp_path / "repository", "sandbox": quickest_backend}
    return lambda *names, out="record", **more: tournament.compare(
        names, out=tmp_path / out, **options, **more
    )


def test_the_example_tells_two_fixes_apart(tmp_path, compare, quickest_backend):
    script = EXAMPLES / "two-fixes" / "make_repository.py"
    subprocess.run([sys.executable, script, tmp_path / "repository"], check=True)
    verdict = compare("fix-a", "fix-b")
    assert (verdict.mode, verdict.eliminated) == ("PARETO", [])
    found = {one.input: outcomes(one) for one in verdict.differences}
    too_long = "returns '...'"
    [smallest] = filter(re.compile(r"shorten\('\w', 0\)").fullmatch, found)
    assert found[smallest] == {"base": too_long, "fix-a": too_long, "fix-b": "returns ''"}
    assert tournament.replay(verdict.record).differences == verdict.differences
    again = tournament.decide(verdict.record, out=tmp_path / "again", sandbox=quickest_backend)
    assert again.differences == verdict.differences


def test_a_method_is_searched_from_what_the_tests_pass(tmp_path, compare):
    project = Project(tmp_path / "repository", {"cart.py": CART, "test_cart.py": CART_TESTS})
    rare = "if isinstance(n, dict):\n        return {}\n    return n + n"
    harmless = CART.replace("return n + n", rare).replace('b""', "bytes()")
    project.branch("harmless", {"cart.py": harmless})
    project.branch(
        "parses", {"cart.py": CART.replace("form % total", "form % float(form % total)")}
    )
    project.branch("broken", {"cart.py": CART.replace("n + n", "n")})

    verdict = compare("parses", "broken", search=100)
    assert verdict.eliminated == ["broken"]
    labels = [one for one in verdict.differences if one.input.startswith("Cart(")]
    raising = [one for one in labels if outcomes(one)["parses"].startswith("raises ValueError")]
    assert raising[0].input.startswith("Cart([]).label(form=")
    assert {*outcomes(raising[0])} == {"base", "parses"}

    verdict = compare("harmless", out="harmless", search=20)
    assert verdict.differences == []
    assert (
        "No difference found in 80 generated inputs to doubled. "
        "Changed lines that these inputs never ran, though tests may: in harmless, cart.py:15, 20."
    ) in verdict.notes
    assert any(note.startswith("Not searched: send (no test or") for note in verdict.notes)
    assert not any("search" in note for note in compare("parses", out="off", search=0).notes)


def test_a_change_that_the_search_did_not_try_is_never_the_preference(tmp_path, compare):
    project = Project(tmp_path / "repository", {"cart.py": CART, "test_cart.py": CART_TESTS})
    project.branch("blind", {"cart.py": CART.replace('b""', 'b"wrong"')})
    rare = "if isinstance(n, dict):\n        return {}\n    return n + n"
    project.branch("rare", {"cart.py": CART.replace("return n + n", rare)})
    project.branch("tried", {"cart.py": CART.replace("return n + n", "m = n\n    return m + n")})

    verdict = compare("blind", "rare", "tried", search=20)
    assert (sorted(verdict.shortlist), verdict.preferred) == (["blind", "rare", "tried"], "tried")
    assert "All are fine" not in verdict.summary
    assert verdict.summary.endswith("did not try: in blind, send; in rare, doubled (cart.py:15).")
    assert re.search(r"in \d+ generated inputs, which is no proof", verdict.preference)
    again = tournament.replay(verdict.record)
    assert (again.summary, again.preference) == (verdict.summary, verdict.preference)

    verdict = compare("blind", "rare", out="neither", search=20)
    assert verdict.preferred is None
    assert not any(step.startswith("Take") for step in verdict.next_steps)


PARSER = {
    "lists/__init__.py": "from lists.reading import parse\n",
    "lists/reading.py": "from lists.words import Scanner\n\n\n"
    "def parse(text):\n    return read_all(Scanner(iter(text.split(','))))\n\n\n"
    "def read_all(scanner):\n    return [*iter(scanner.step, None)]\n",
    "lists/words.py": "class Scanner:\n"
    "    def __init__(self, words):\n        self.words = words\n\n"
    "    def step(self):\n        return getattr(self, 'read_' + 'word')()\n\n"
    "    def read_word(self):\n        word = next(self.words, None)\n"
    "        return word and word.strip()\n",
    "test_lists.py": "import unittest\nfrom lists import parse\n\n"
    "class Tests(unittest.TestCase):\n"
    "    def test_it(self):\n        self.assertEqual(parse('a, b'), ['a', 'b'])\n",
}


def test_a_helper_is_searched_through_the_function_that_the_tests_call(tmp_path, compare):
    project = Project(tmp_path / "repository", PARSER)
    words = PARSER["lists/words.py"].replace("strip()", "strip(' ')")
    project.branch("spaces", {"lists/words.py": words})
    verdict = compare("spaces", search=100)
    assert verdict.differences and all(
        one.input.startswith("parse(") for one in verdict.differences
    )
    assert any("to parse. Every changed line of a function ran." in note for note in verdict.notes)


def test_rivals_are_compared_on_a_function_that_both_add(tmp_path, compare):
    project = Project(tmp_path / "repository", {"cart.py": CART, "test_cart.py": CART_TESTS})
    for name, half in (("down", "n // 2"), ("up", "-(-n // 2)")):
        project.branch(name, {"cart.py": f"{CART}\n\ndef half(n: int):\n    return {half}\n"})
    found = {one.input: outcomes(one) for one in compare("down", "up", search=20).differences}
    assert (found["half(1)"]["down"], found["half(1)"]["up"]) == ("returns 0", "returns 1")


DAYS = """\
def is_scalar(point: int):
    return 0 <= point <= 55295 or 57344 <= point <= 1114111


def is_small(n):
    return n <= 9


def next_weekday(day: int):
    return [1, 2, 3, 4, 5, 6, 0][range(7).index(day)]
"""
DAYS_TESTS = """\
import unittest
from days import *

class Tests(unittest.TestCase):
    def test_all(self):
        self.assertTrue(is_scalar(55295) and is_small(9))
        self.assertEqual(next_weekday(2), 3)
"""


def test_an_input_of_another_type_counts_only_if_a_refusal_is_gained_or_lost(tmp_path, compare):
    project = Project(tmp_path / "repository", {"days.py": DAYS, "test_days.py": DAYS_TESTS})
    rewritten = DAYS.replace("<= 55295", "< 55296").replace("<= 9", "< 10")
    lenient = "if not 0 <= day <= 6:\n        raise ValueError\n    return int(day + 1) % 7\n"
    project.branch("new", {"days.py": rewritten[: rewritten.index("return [1")] + lenient})
    verdict = compare("new", search=60)
    [found] = verdict.differences
    assert re.fullmatch(r"next_weekday\(\d\.5\)", found.input)
    assert outcomes(found)["base"].startswith("raises ValueError")
    assert outcomes(found)["new"].startswith("returns")
    aside = r"Outcomes differ on 2 that seem invalid .* such as is_small\(9\.5\);"
    assert any(re.search(aside, note) for note in verdict.notes), verdict.notes


def twins(folder, other):
    candidates = [
        {"id": "fsum", "path": "exact.py", "approach": "fsum"},
        {"id": "other", "path": "other.py", "approach": "fsum"},
        {"id": "loop", "path": "naive.py"},
    ]
    return write_decision(folder, {"other.py": other}, candidates=candidates)


def test_twins_that_differ_are_no_twins(tmp_path, decide):
    other = EXACT.replace("fsum(values)", "fsum(values) if values else None")
    verdict = decide(twins(tmp_path / "decision", other))
    assert (verdict.mode, verdict.eliminated) == ("PARETO", ["loop"])
    [found] = verdict.differences
    assert found.input == "total([])"
    assert outcomes(found) == {"fsum": "returns 0.0", "other": "returns None"}


def test_twins_may_differ_on_what_the_known_good_program_refuses(tmp_path, decide):
    other = EXACT_TOO.replace("fsum(values)", "fsum(values) if values else None")
    folder = twins(tmp_path / "decision", other)
    strict = (folder / "rational.py").read_text().replace("    return", "    values[0]\n    return")
    (folder / "rational.py").write_text(strict)
    verdict = decide(folder, search=60)
    assert (verdict.mode, verdict.differences) == ("SINGLE", [])
    [note] = (one for one in verdict.notes if one.startswith("No difference found in 60 "))
    assert "such as total([]); those do not count" in note


def test_with_no_referee_twins_may_refuse_different_inputs(tmp_path, decide):
    other = EXACT_TOO.replace("    return", "    values[0]\n    return")
    verdict = decide(twins(tmp_path / "decision", other), search=30)
    assert (verdict.mode, verdict.differences) == ("SINGLE", [])
    assert any("such as total([])" in note for note in verdict.notes)


def test_the_users_own_code_is_compared_though_it_is_out(tmp_path, monkeypatch, convened):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(NAIVE)
    rival = EXACT.replace("fsum(values)", "fsum(values) if values else None")
    script = Adapting("mine.py", "from mine import total\n", rival=rival)
    verdict, _ = convened(script, context=["mine.py"], candidates=2, search=60)
    assert "existing" in verdict.eliminated
    _, evidence = recompute(Record.existing(verdict.record))
    found = {one.input: outcomes(one) for one in evidence.observed}
    assert found["total([])"] == {"existing": "returns 0.0", "fsum": "returns None"}


def test_same_as_draws_its_inputs_from_the_hints(tmp_path, decide):
    old = "def last(items: list[int], n: int = 1):\n    return items[len(items) - n :]\n"
    files = {"old.py": old, "new.py": old.replace("len(items) - n", "-n")}
    files["bare.py"] = old.replace(": list[int]", "")
    criteria = [
        {"id": "same", "required": True, "same_as": "old", "call": "last"},
        {"id": "unhinted", "same_as": "bare", "call": "last"},
    ]
    candidates = [{"id": name[:-3], "path": name} for name in files]
    verdict = decide(
        write_decision(tmp_path / "d", files, criteria=criteria, candidates=candidates)
    )
    assert verdict.eliminated == ["new"]
    assert re.search(r"of 1,\d{3} inputs differ from old", verdict.scores["new"]["same"].evidence)
    assert any(re.match(r"same names no inputs, so 1,\d{3} were", note) for note in verdict.notes)
    assert any(note.startswith("unhinted has no inputs for last") for note in verdict.notes)
