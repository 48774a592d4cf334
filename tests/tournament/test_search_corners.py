"""Large integers, odd characters and subclasses, through a real sandbox."""

import pytest

import tournament
from forge.search.characters import with_odd_characters
from forge.search.lengths import at_telling_lengths
from forge.search.numerals import with_other_numerals
from forge.search.plan import Function
from tests.forge.test_search import inputs_for
from tests.tournament.decisions import write_decision
from tests.tournament.projects import Project

pytestmark = pytest.mark.usefixtures("few_repeats")

OLD = """\
import itertools, math

def digit(n: int):
    return abs(int(n)) % 10

def total(n: int):
    n = int(n)
    return max(n, 0) * (n - 1) // 2

def first(n: int):
    n = int(n)
    return [1, 2, 3][: max(n, 0)]

def key(word: str):
    return word.lower()

def spaced(url: str, never_read):
    return url.replace("%20", " ")
"""
SOUND = OLD.replace("max(n, 0) * (n - 1) // 2", "sum(range(n))").replace(
    "[1, 2, 3][: max(n, 0)]", "list(itertools.islice([1, 2, 3], max(n, 0)))"
)
JOINING = "url.replace(chr(37) + chr(10), str())."
"""As a quoted-printable parser does, and with no literal to give it away."""
ROUNDS = OLD.replace("abs(int(n))", "int(math.fabs(int(n)))")


def test_same_as_tries_large_integers_but_not_as_sizes(tmp_path, quickest_backend):
    files = {"old.py": OLD, "sound.py": SOUND, "rounds.py": ROUNDS}
    criteria = [
        {"id": call, "required": True, "same_as": "old", "call": call}
        for call in ("digit", "total", "first")
    ]
    candidates = [{"id": name[:-3], "path": name} for name in files]
    decision = write_decision(tmp_path / "d", files, criteria=criteria, candidates=candidates)
    verdict = tournament.decide(decision, out=tmp_path / "record", sandbox=quickest_backend)
    assert verdict.eliminated == ["rounds"]
    assert [cell.score for cell in verdict.scores["sound"].values()] == [1, 1, 1]
    assert any("left out for n of total" in note for note in verdict.notes)


def test_compare_finds_rounding_case_folding_and_a_swallowed_line_break(
    tmp_path, quickest_backend, monkeypatch
):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    tests = "import m, unittest\nclass T(unittest.TestCase):\n    def test(self): m.key('Ab')\n"
    project = Project(tmp_path / "repository", {"m.py": OLD, "test_m.py": tests})
    project.branch("sound", {"m.py": SOUND})
    project.branch("wrong", {"m.py": ROUNDS.replace("lower", "casefold").replace("url.", JOINING)})
    options = {"repository": tmp_path / "repository", "sandbox": quickest_backend, "search": 10}
    verdict = tournament.compare(["sound", "wrong"], out=tmp_path / "record", **options)
    alone = {
        (one.input.partition("(")[0], *group.candidates)
        for one in verdict.differences
        for group in one.groups
        if "base" not in group.candidates
    }
    assert alone == {("digit", "wrong"), ("key", "wrong"), ("spaced", "wrong")}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (str.lower, str.casefold),
        (str.lower, lambda text: "".join(map(str.lower, text))),
        (lambda text: text[:1].upper(), lambda text: text[:1].title()),
        (str.isdigit, str.isdecimal),
        (str.isdigit, str.isnumeric),
        (str.strip, lambda text: text.strip(" \t\r\n")),
        (str.splitlines, lambda text: text.replace("\r", "\n").strip("\n").split("\n")),
        (len, lambda text: len(text.encode("utf-16-le")) // 2),
    ],
)
def test_odd_characters_part_methods_that_look_alike(one, other):
    texts = [eval(found["text"]) for found in with_odd_characters([{"text": "'12'"}])]
    assert one("12") == other("12") and any(one(text) != other(text) for text in texts)


def test_a_lone_integer_gets_as_many_inputs_as_were_asked_for():
    inputs, _ = inputs_for(OLD + "digit(1)\n", "digit", 1000)
    assert len({*inputs}) == 1000


BOX = """\
class Box:
    def __init__(self, name: bool):
        self.name = name

    def copy(self):
        return type(self)(self.name)

    def plain(self):
        return Box(self.name)

    @classmethod
    def new(cls):
        return cls(True)
"""


def test_to_lose_a_subclass_is_a_difference(tmp_path, quickest_backend, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    tests = "import m, unittest\nclass T(unittest.TestCase):\n    def test(self): m.Box.new()\n"
    project = Project(tmp_path / "repository", {"m.py": BOX, "test_m.py": tests})
    sound = BOX.replace("type(self)", "self.__class__").replace("return Box", "return type(self)")
    project.branch("sound", {"m.py": sound})
    project.branch("wrong", {"m.py": BOX.replace("type(self)", "Box").replace("cls(", "Box(")})
    options = {"repository": tmp_path / "repository", "sandbox": quickest_backend, "search": 10}
    verdict = tournament.compare(["sound", "wrong"], out=tmp_path / "record", **options)
    assert {one.input.rpartition(".")[2] for one in verdict.differences} == {"copy())", "new())"}
    for one in verdict.differences:
        assert [g.candidates for g in one.groups if g.outcome == "returns False"] == [["wrong"]]


LISTING = """\
import os

def names(folder: str):
    return [name for _, _, files in os.walk(folder or ".") for name in files]

def plugins(prefix: str):
    return sorted(prefix + name for name in os.listdir(os.path.dirname(__file__) + "/extras"))
"""


def test_the_candidates_own_files_are_no_difference(tmp_path, quickest_backend, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    tests = (
        "import p, unittest\nclass T(unittest.TestCase):\n    def test(self):\n"
        "        p.names('p'), p.names('.'), p.names('data'), p.plugins('a')\n"
    )
    files = {
        "p/__init__.py": LISTING,
        "p/extras/__init__.py": "",
        "data/a": "",
        "test_p.py": tests,
    }
    project = Project(tmp_path / "repository", files)
    sound = LISTING.replace("[name for", "[str(name) for")
    project.branch("sound", {"p/__init__.py": sound, "p/added.txt": ""})
    project.branch("wrong", {"p/__init__.py": sound.replace("prefix + name", "name + prefix")})
    options = {"repository": tmp_path / "repository", "sandbox": quickest_backend, "search": 20}
    verdict = tournament.compare(["sound", "wrong"], out=tmp_path / "record", **options)
    assert {one.input.partition("(")[0] for one in verdict.differences} == {"plugins"}
    assert not any("Not searched" in note for note in verdict.notes)


def test_same_as_passes_over_an_input_that_lists_the_candidates_files(tmp_path, decide):
    source = write_decision(
        tmp_path / "in",
        {"old.py": LISTING, "new/solution.py": LISTING + "# New.\n", "new/added.txt": ""},
        criteria=[
            {
                "id": "same",
                "claim": "As before.",
                "required": True,
                "same_as": "old",
                "call": "names",
            }
        ],
        candidates=[{"id": "old", "path": "old.py"}, {"id": "new", "path": "new"}],
    )
    verdict = decide(source)
    cell = verdict.scores["new"]["same"]
    assert (cell.status, cell.score, verdict.differences) == ("EXECUTED", 1, []), cell.evidence


def test_the_numbers_in_a_text_become_zero_large_and_tiny():
    drawn = [{"text": "'P1Y2M3DT4S'", "n": "7"}, {"text": "'none'", "n": "7"}] * 4
    found = with_other_numerals(drawn, 300)
    assert {one["n"] for one in found} == {"7"}
    wanted = ["P0Y0M3DT4S", "P1Y2M0DT0S", "P0Y0M200000DT0.000001S", "P1Y2M3DT1,5S"]
    wanted.append("P2.5Y2.5M2.5DT2.5S")
    assert {*map(repr, wanted)} <= {one["text"] for one in found}


def test_texts_keep_their_length_or_end_where_the_code_cuts():
    function = Function(path="m.py", module="m", name="f", literals=("'#'", "128"))
    drawn = [{"s": repr(one)} for one in (*("x" * n for n in range(1, 12)), "#00ff00")] * 4
    found = {one["s"] for one in at_telling_lengths(function, drawn, 300)}
    assert {*map(repr, ["#-0ff00", "#00_f00", "#00ff0\n", "#" + "0" * 127 + "1"])} <= found
