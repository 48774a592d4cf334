"""What each kind of ending is called, and the evidence that comes with it."""

import pytest

from sandbox import Command, File, Job, Limits, Program
from tests.sandbox.cells import files, job

NAIVE = """
    def variance(values):
        values = list(values)
        n = len(values)
        return sum(x * x for x in values) / n - (sum(values) / n) ** 2
"""


def test_a_check_that_returns_passes_and_output_is_kept(cells):
    outcome = cells.passes(
        "print('loading')\ndef f(): return 1", "def check(c): print('got', c.f())"
    )
    assert outcome.output == "loading\ngot 1\n"


def test_a_failed_assertion_shows_its_line_its_values_and_the_calls(cells):
    outcome = cells.fails(
        "assertion",
        NAIVE,
        """
        def check(candidate):
            assert candidate.variance([1.0, 3.0]) == 1
            got, want = candidate.variance(1e9 + i % 2 for i in range(1000)), 0.25
            assert abs(got - want) < 1e-5, "too far off"
        """,
    )
    lines = outcome.detail.splitlines()
    assert lines[0] == 'line 4: assert abs(got - want) < 1e-5, "too far off"'
    assert "  want = 0.25" in lines and lines[1].startswith("  got = ")
    assert lines[-1] == "  too far off"
    assert outcome.calls[0] == "variance([1.0, 3.0]) -> 1.0"
    assert outcome.calls[1].startswith("variance(iter([1000000000.0, 1000000001.0, ")
    assert "(1000 read)" in outcome.calls[1]


def test_an_assertion_over_all_cases_names_the_one_that_failed(cells):
    check = "def check(c): assert all(c.double(n) == 2 * n for n in range(9))"
    outcome = cells.fails("assertion", "def double(n): return 0 if n == 7 else 2 * n", check)
    assert "  n = 7" in outcome.detail.splitlines()
    assert outcome.calls[-1] == "double(7) -> 0"


def test_an_exception_shows_the_line_on_each_side(cells):
    outcome = cells.fails("exception", NAIVE, "def check(c):\n    c.variance([])")
    assert outcome.detail.startswith("ZeroDivisionError: ")
    assert "in solution.py:5: return sum(" in outcome.detail
    assert outcome.detail.endswith("line 2: c.variance([])")


def test_evidence_is_short_and_the_same_each_time(cells):
    failing = job(
        "class A: pass\ndef f(*a, **k): print(A()); return A(), 'x' * 10**6, {'a', 'b', 'c'}",
        "def check(c): assert c.f(list(range(10**5)), object(), key=lambda: 1) is None",
    )
    outcome = cells.fails("assertion", failing)
    assert outcome == cells.run(failing)
    assert len(outcome.model_dump_json()) < 1500
    assert "(100000 items)" in outcome.calls[0] and "key=<lambda>" in outcome.calls[0]


def test_unprintable_text_does_not_spoil_the_outcome(cells):
    candidate = "import os\ndef f(): os.write(1, b'\\xff'); raise ValueError('\\ud800é')"
    outcome = cells.fails("exception", candidate, "def check(c): c.f()")
    assert "\\\\ud800é" in outcome.model_dump_json()


@pytest.mark.parametrize(
    ("candidate", "words"),
    [
        ("def f(:", "SyntaxError"),
        ("import not_installed", "No module named 'not_installed'"),
        ("x = 1\nraise ValueError('no')", "solution.py:2"),
        ("import sys; sys.exit(0)", "SystemExit"),
        ("import os; os._exit(0)", "exited with code 0"),
    ],
)
@pytest.mark.parametrize("check", [None, "def check(c): pass"])
def test_a_candidate_that_does_not_load_is_invalid(cells, candidate, words, check):
    outcome = cells.run(candidate, check)
    assert (outcome.kind, outcome.cause) == ("invalid", "load")
    assert words in outcome.detail


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ("def check(c:", "SyntaxError"),
        ("def test(c): pass", "must define check"),
        ("def check(): pass", "must take"),
        ("def check(c): yield", "must not yield"),
        ("import solution\ndef check(c): pass", "No module named 'solution'"),
    ],
)
def test_a_check_that_is_no_check_is_broken(cells, check, words):
    outcome = cells.run("", check)
    assert outcome.kind == "broken"
    assert words in outcome.detail


def test_a_check_that_exits_has_not_passed(cells):
    cells.fails("exit", "", "import sys\ndef check(c): sys.exit(0)")
    cells.fails("died", "", "import os\ndef check(c): os._exit(0)")


def test_bom_crlf_and_non_ascii_names(cells):
    source = File(data="\ufeffdef größe():\r\n    return 'é'\r\n".encode())
    program = Program(files={"lösung 1.py": source}, module="lösung 1.py")
    outcome = cells.fails("assertion", program, "\ufeffdef check(c):\r\n assert 'é' != c.größe()")
    assert outcome.detail == "line 2: assert 'é' != c.größe()\n  c.größe() = 'é'"


@pytest.mark.parametrize(
    ("module", "texts"),
    [
        ("queue.py", {"queue.py": "import queue\nx = queue.Queue(7).maxsize"}),
        ("json.py", {"json.py": "import json\nx = json.loads('7')"}),
        ("solution.py", {"solution.py": "from part import x", "part.py": "x = 7"}),
        ("src/a/b.py", {"src/a/__init__.py": "x = 7", "src/a/b.py": "from . import x"}),
        ("a/__init__.py", {"a/__init__.py": "from .b import x", "a/b.py": "x = 7"}),
        ("solution.py", {"solution.py": "x = int(open('d/x').read())", "d/x": "7"}),
    ],
)
def test_folders_packages_and_namesakes_load(cells, module, texts):
    cells.passes(Program(files=files(texts), module=module), "def check(c): assert c.x == 7")


@pytest.mark.parametrize("name", ["../out.py", "/tmp/out.py", ""])
def test_a_file_outside_the_folder_is_refused(cells, name):
    assert cells.run(Program(files=files({name: ""})), None).kind == "invalid"


def test_setup_runs_first_and_its_failure_is_shown(cells):
    built = Program(files={}, setup="echo 'x = 7' > solution.py", module="solution.py")
    cells.passes(built, "def check(c): assert c.x == 7")
    outcome = cells.run(Program(files={}, setup="echo no compiler >&2; exit 3"), None)
    assert (outcome.kind, outcome.cause) == ("invalid", "setup")
    assert "exited with code 3\nno compiler" in outcome.detail


def test_a_command_passes_on_exit_zero_with_its_files_laid_over(cells):
    test = Command(command="sh t/test.sh", files=files({"t/test.sh": "cat x; grep -q good x"}))

    def run(text, setup=None):
        program = Program(files=files({"x": text, "t/test.sh": "true"}), setup=setup)
        return cells.run(Job(program=program, test=test))

    assert run("good").kind == "passed"
    assert run("bad").detail == "`sh t/test.sh` exited with code 1\nbad"
    assert run("bad", setup="echo true > t/test.sh").kind == "failed"
    assert run("bad", setup="rm -r t; ln -s /nowhere t; chmod 500 .").kind == "failed"


def test_a_command_is_held_to_the_limits(cells):
    test = Command(command="sleep 100")
    cells.fails("timeout", Job(program=Program(files={}), test=test, limits=Limits(timeout=0.2)))
