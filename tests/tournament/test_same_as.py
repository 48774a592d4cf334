"""`same_as` in a decision file, and its inputs as people save them."""

import subprocess

import pytest

import tournament
from forge.observing.standalone import standalone
from tests.tournament.decisions import write_decision
from tournament.decision.loading import load
from tournament.errors import InputError
from tournament.loop.replay import recompute
from tournament.record.folder import Record

OLD = """
def parse(text):
    if not text[0].isdigit():
        raise ValueError("not a version")
    return [int(part) for part in text.split(".")], len(text) / 10
def scale(value: float, digits: int, unit=""):
    pass
def size(count: int):
    pass
def row(record):
    pass
"""
RIVALS = {
    "old": OLD,
    "reworded": OLD.replace("not a", "no").replace("/ 10", "* 0.1"),
    "short": OLD.replace('split(".")', 'split(".")[:2]'),
    "cached": OLD + "_first, _seen = parse, {}\n"
    "def parse(text):\n    return _seen.setdefault(text.strip('0'), _first(text))\n",
    "renamed": OLD.replace("def parse", "def read"),
    "needy": OLD.replace("    return [", "    import no_such_library\n    return ["),
}
SAME = {"id": "compatible", "required": True, "same_as": "old", "call": "parse"}


def decision(folder, name, content, rivals=("old",), **keys):
    write_decision(
        folder,
        {f"{one}.py": RIVALS[one] for one in rivals},
        criteria=[SAME | {"inputs": name} | keys],
        candidates=[{"id": one, "path": f"{one}.py"} for one in rivals],
    )
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def test_same_as_counts_what_differs_and_reruns_from_its_record(tmp_path, decide):
    versions = ["x", *(f"1.{n}" for n in range(200)), *(f"10.2.{n}" for n in range(1, 10))]
    verdict = decide(decision(tmp_path / "in", "versions.txt", "\n".join(versions), RIVALS))
    cells = {name: row["compatible"] for name, row in verdict.scores.items()}
    assert {name: cell.score for name, cell in cells.items()} == {
        "old": 1,
        "reworded": 1,
        "needy": None,
        "short": 0,
        "cached": 0,
        "renamed": 0,
    }
    assert cells["short"].evidence == (
        "9 of 210 inputs differ from old. For parse('10.2.1') it returns ([10, 2], 0.6)\n"
        "old returns ([10, 2, 1], 0.6)"
    )
    assert "after the inputs before it" in cells["cached"].evidence
    assert "no_such_library" in cells["needy"].evidence
    listed = [(one.input, one.count, one.ruling.by) for one in verdict.differences]
    assert listed == [("parse('1.10')", 19, "decision"), ("parse('10.2.1')", 9, "decision")]

    again, evidence = recompute(Record.existing(verdict.record))
    assert again.differences == verdict.differences
    assert load(verdict.record).criteria == load(tmp_path / "in").criteria

    (criterion,) = evidence.lineup.criteria
    results = evidence.results["compatible"]
    command = standalone(criterion.check.observing, "mine.py", results, "old")
    for path, file in command.files.items():
        (tmp_path / path).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / path).write_bytes(file.data)
    for name, complaint in (("old", ""), ("short", "9 of 210 inputs differ")):
        (tmp_path / "mine.py").write_text(RIVALS[name])
        done = subprocess.run(command.command, shell=True, cwd=tmp_path, capture_output=True)
        assert (done.returncode, done.stderr.decode()[:22]) == (bool(complaint), complaint)


def test_inputs_that_only_raise_show_no_sameness(tmp_path, quickest_backend):
    folder = decision(tmp_path, "wrong.jsonl", "1\n2\n", ("old", "short"))
    (trial,) = tournament.check(folder, candidate="short", sandbox=quickest_backend).trials
    assert trial.cause == "unknown" and "returns for none of the inputs" in trial.detail
    assert "unpack" not in trial.detail


def test_objects_that_only_raise_suggest_unpacking(tmp_path, quickest_backend):
    folder = decision(tmp_path, "named.jsonl", '{"text": "1.2"}\n', ("old", "short"))
    (trial,) = tournament.check(folder, candidate="short", sandbox=quickest_backend).trials
    assert trial.cause == "unknown" and "unpack = true" in trial.detail


@pytest.mark.parametrize(
    ("call", "name", "content", "calls"),
    [
        ("parse", "a.jsonl", '\ufeff"1.0"\r\n\r\n[1, null]', ["'1.0'", "[1, None]"]),
        ("parse", "a.txt", "1.0\r\n é,\u2028x\r\n".encode("utf-16"), ["'1.0'", "' é,\\u2028x'"]),
        ("parse", "a.json", '[\n "1",\n "2"\n]', ["'1'", "'2'"]),
        ("parse", "a.csv", 'version\n1.10\n"2,0"\n\n', ["'1.10'", "'2,0'"]),
        ("parse", "a.csv", "Text;note\n1.0;a, b\n2;\n", ["'1.0'", "'2'"]),
        ("size", "a.txt", "10.0\n-3", ["10", "-3"]),
        (
            "scale",
            "a.jsonl",
            '[1.5, 2]\n{"value": 1, "digits": 0}',
            ["1.5, 2", "value=1, digits=0"],
        ),
        ("scale", "a.csv", "1.5;2;\n3;4;\n;;\n", ["1.5, 2", "3.0, 4"]),
        ("scale", "a.csv", "sep=|\nTitle\n\nDigits|Value\n2|1.5", ["1.5, 2"]),
        ("scale", "a.tsv", "amount\tplaces\n1\t2", ["1.0, 2"]),
        ("row", "a.csv", "name,age\nAda,36\n", ["{'name': 'Ada', 'age': '36'}"]),
    ],
)
def test_inputs_are_read_as_they_were_saved(tmp_path, call, name, content, calls):
    (criterion,) = load(decision(tmp_path, name, content, call=call)).criteria
    observing = criterion.check.observing
    assert list(map(observing.arguments, range(observing.count))) == calls


@pytest.mark.parametrize(
    ("keys", "name", "content", "complaint"),
    [
        ({}, "a.jsonl", '"1"\n1.2.3', "line 2 is not JSON"),
        ({}, "a.txt", "\n \n", "holds no inputs"),
        ({}, "a.txt", "1.0".encode("utf-16-le"), "Save it as UTF-8"),
        ({"call": "scale"}, "a.csv", "value;digits\n1,5;2", "line 2: value takes float"),
        ({"call": "scale"}, "a.csv", "1,2\n3,4\n5", "line 3 has 1 columns"),
        ({"call": "scale"}, "a.csv", "digits,unit\n1,2", "Name these columns: value, digits"),
        ({"call": "scale"}, "a.txt", "1 2", "takes several"),
        ({"call": "scale"}, "a.jsonl", "1", "Write each input as a list"),
        ({"call": "row"}, "a.csv", "a,b\nc,d", "Set header = true"),
        ({"call": "parse()"}, "a.txt", "1", "package.module:function"),
        ({"same_as": "odl"}, "a.txt", "1", "Did you mean 'old'"),
        ({"check": "check.py"}, "a.txt", "1", "has both 'check' and 'same_as'"),
        ({"tolerance": -1}, "a.txt", "1", "tolerance: should be greater than or equal to 0"),
    ],
)
def test_what_cannot_be_read_is_refused_with_a_remedy(tmp_path, keys, name, content, complaint):
    with pytest.raises(InputError, match=complaint):
        load(decision(tmp_path, name, content, **keys))


SPAN = """
class Span:
    def __init__(self, n):
        self.days, self.unit = n, "d"
    def __repr__(self):
        return "Span()"
def parse(text):
    return Span(int(text))
"""
AS_PROPERTY = SPAN.replace("self.days", "self._days").replace(
    "    def __repr__", "    days = property(lambda self: self._days)\n    def __repr__"
)


@pytest.mark.parametrize("repr_name", ["__repr__", "describe"])
def test_an_attribute_may_be_added_but_not_dropped(tmp_path, decide, repr_name):
    field = {
        "old": (SPAN, 1),
        "extra": (SPAN.replace('= n, "d"', '= n, "d"; self.cache = [n]'), 1),
        "lazy": (AS_PROPERTY, 1),
        "slots": (SPAN.replace("Span:", "Span:\n    __slots__ = 'days', 'unit'"), 1),
        "hidden": (SPAN.replace("self.unit", "self._unit"), 0),
        "lazy-wrong": (AS_PROPERTY.replace("self._days)", "self._days % 60)"), 0),
        "other-unit": (SPAN.replace('"d"', '"h"'), 0),
    }
    folder = tmp_path / "in"
    write_decision(
        folder,
        {f"{a}.py": source.replace("__repr__", repr_name) for a, (source, _) in field.items()},
        criteria=[SAME | {"inputs": "days.txt"}],
        candidates=[{"id": name, "path": f"{name}.py"} for name in field],
    )
    (folder / "days.txt").write_text("\n".join(map(str, range(62))))
    verdict = decide(folder)
    cells = {name: row["compatible"] for name, row in verdict.scores.items()}
    assert {a: cell.score for a, cell in cells.items()} == {a: one[1] for a, one in field.items()}
    assert cells["lazy-wrong"].evidence.startswith("2 of 62 inputs differ from old")
    assert "unit='h'" in cells["other-unit"].evidence
    dropped, kept = cells["hidden"].evidence.splitlines()[:2]
    assert ("unit=" in dropped, "unit='d'" in kept) == (False, True)
    assert "compatible: Span.cache is not compared, since it exists only in extra." in verdict.notes
    assert tournament.replay(verdict.record).scores == verdict.scores


SEALED = """
class Span:
    def __init__(self, n):
        self._days = n
def parse(text):
    return Span(int(text))
"""


def test_a_private_attribute_may_be_added_or_renamed(tmp_path, decide):
    field = {
        "old": ("self._days = n", 1),
        "extra": ("self._days, self._seen = n, []", 1),
        "renamed": ("self._count = n", 1),
        "wrong": ("self._days, self._seen = n % 60, []", 0),
    }
    folder = write_decision(
        tmp_path / "in",
        {f"{a}.py": SEALED.replace("self._days = n", line) for a, (line, _) in field.items()}
        | {"days.txt": "\n".join(map(str, range(62)))},
        criteria=[SAME | {"inputs": "days.txt"}],
        candidates=[{"id": name, "path": f"{name}.py"} for name in field],
    )
    scores = {name: row["compatible"].score for name, row in decide(folder).scores.items()}
    assert scores == {name: score for name, (_, score) in field.items()}
