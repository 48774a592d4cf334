"""What the search finds in changes that are meant only to be faster, through a real sandbox."""

import pytest

import tournament
from tests.tournament.decisions import write_decision
from tests.tournament.projects import Project
from tests.tournament.test_search import compare, outcomes  # noqa: F401

pytestmark = pytest.mark.usefixtures("few_repeats")

BASE = """\
import collections, functools

class NotWhole(Exception):
    pass

def tally(n):
    if not isinstance(n, int):
        raise NotWhole("whole numbers only")
    return "I" * (n % 7)

def stars(n):
    return "*" * (n % 7)

def label(n: float):
    return f"{n}"

def words(text):
    return text.split()

def width(row):
    return len(row)

def lengths(text):
    return {word: len(word) for word in text.split()}
"""
TESTS = """\
import unittest
from marks import *

class Tests(unittest.TestCase):
    def test_all(self):
        self.assertEqual((tally(2), stars(2), label(2), width((1, 2))), ("II", "**", "2", 2))
        self.assertEqual((words("a b"), lengths("a")), (["a", "b"], {"a": 1}))
"""
MEMO = """\
def memo(function):
    known = {}
    return lambda x: known[x] if x in known else known.setdefault(x, function(x))

"""


def decorated(decorator, *names):
    source = MEMO + BASE
    for name in names:
        source = source.replace(f"def {name}", f"@{decorator}\ndef {name}")
    return source


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "repository", {"marks.py": MEMO + BASE, "test_marks.py": TESTS})


def test_what_a_cache_breaks_is_found(project, compare):  # noqa: F811
    source = decorated("memo", "tally", "label", "words", "width")
    filling = "collections.defaultdict(int, {word: len(word) for word in text.split()})"
    source = source.replace("{word: len(word) for word in text.split()}", filling)
    project.branch("new", {"marks.py": source})
    verdict = compare("new", search=30)
    found = [(one.input, *map(outcomes(one).get, ("base", "new"))) for one in verdict.differences]

    def shown(*starts):
        return any(all(map(str.startswith, row, starts)) for row in found)

    assert shown("tally([", "raises NotWhole", "raises TypeError"), found
    assert shown("second_of(lambda: tally(", "raises NotWhole", "returns"), found
    assert shown("second_of(lambda: label(", "returns", "returns"), found
    assert shown("again_after_changing_result(lambda: words(", "returns [", "returns ["), found
    assert shown("width([", "returns", "raises TypeError"), found
    assert shown("lengths(", "returns {", "returns {} with a default for missing keys"), found


def test_a_sound_cache_differs_in_nothing_and_a_repeating_benchmark_is_named(project, compare):  # noqa: F811
    # On a list or a float, `stars` only fails by accident.
    project.branch("new", {"marks.py": decorated("functools.lru_cache(typed=True)", "stars")})
    slow = "import marks, time\nfor n in range(40):\n    marks.stars(n % 4), marks.tally(n)\n"
    slow += "if not hasattr(marks.stars, 'cache_info'):\n    time.sleep(0.3)\n"
    project.write({"bench.py": slow})
    verdict = compare("new", search=30, bench="python bench.py")
    assert verdict.differences == []
    [note] = (one for one in verdict.notes if "earlier call" in one)
    assert note.startswith("bench: 36 of 40 calls to stars() repeat the arguments")
    assert "bench repeats its inputs, so a cache alone could give new its lead" in verdict.summary
    assert tournament.replay(verdict.record).summary == verdict.summary


PLAIN = "def counts(text: str):\n    return {a: text.count(a) for a in text}\n"
FILLING = "import collections\n" + PLAIN.replace("{", "collections.defaultdict(int, {")[:-1] + ")\n"


def test_a_defaultdict_is_not_the_same_as_a_dict(tmp_path, decide):
    files = {"old.py": PLAIN, "new.py": FILLING}
    criteria = [{"id": "same", "required": True, "same_as": "old", "call": "counts"}]
    candidates = [{"id": name[:-3], "path": name} for name in files]
    folder = write_decision(tmp_path / "d", files, criteria=criteria, candidates=candidates)
    verdict = decide(folder)
    assert verdict.eliminated == ["new"]
    assert "with a default for missing keys" in verdict.scores["new"]["same"].evidence


def test_with_no_reference_a_defaultdict_will_do(project, compare):  # noqa: F811
    for name, added in (("plain", PLAIN), ("filling", FILLING)):
        project.branch(name, {"marks.py": MEMO + BASE + added})
    verdict = compare("plain", "filling", search=10)
    assert verdict.differences == []
    assert any("generated inputs to counts" in note for note in verdict.notes)


STATEFUL = """\
SEEN = {}

def shout(text: str, loud: bool = False):
    return text.upper() if loud else text

def check(name: str):
    if name.lower() == b"length".decode():
        raise KeyError(name)
    return len(name)

class Letters:
    def __init__(self, letters="ab"):
        self.use(letters)

    def use(self, letters):
        self._letters = sorted(letters)

    def found(self, text):
        return [one for one in text if one in self._letters]
"""
STATEFUL_TESTS = """\
from marks import *

def test_all():
    assert (shout("a"), shout("b", True), check("abc")) == ("a", "B", 3)
    letters = Letters("xy")
    assert letters.found("ax") == ["x"]
    letters.use("abc")
    assert letters.found("ax") == ["a"]
"""
INDEXED = STATEFUL.replace(
    "sorted(letters)\n", "sorted(letters)\n        self._codes = {*map(ord, self._letters)}\n"
).replace("if one in self._letters]", "if ord(one) in self._codes]")


@pytest.fixture
def stateful(project):
    project.commit({"marks.py": STATEFUL, "test_marks.py": STATEFUL_TESTS})
    return project


def test_what_shows_only_on_a_later_call_is_found(stateful, compare):  # noqa: F811
    """One cache forgets a parameter, one skips a refusal, and one comes with a new attribute."""
    source = (
        INDEXED.replace(
            "return text.upper() if loud else text",
            "return SEEN.setdefault((text,), text.upper() if loud else text)",
        )
        .replace(
            "    if name.lower()",
            "    if name in SEEN:\n        return SEEN[name]\n"
            "    SEEN[name] = len(name)\n    if name.lower()",
        )
        .replace(
            "return [one for one in text if ord(one) in self._codes]",
            "key = (text, *self._letters, 0)\n"
            "        return SEEN.setdefault(key, [one for one in text if ord(one) in self._codes])",
        )
    )
    stateful.branch("new", {"marks.py": source})
    verdict = compare("new", search=60)
    found = {one.input: outcomes(one) for one in verdict.differences}
    starts = ("second_of(lambda: shout(", "second_of(lambda: check(", "again_after_changing")
    assert verdict.mode == "PARETO"
    assert all(any(call.startswith(start) for call in found) for start in starts), found


def test_an_object_is_not_rebuilt_from_a_type_that_nobody_passes(stateful, compare):  # noqa: F811
    stateful.branch("new", {"marks.py": INDEXED})
    verdict = compare("new", search=60)
    assert verdict.differences == []
    assert not any("Outcomes differ" in note for note in verdict.notes), verdict.notes
