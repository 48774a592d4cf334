"""Changes to a file's text: a challenger's edits, and a winner put in place of the user's code."""

import pytest

from forge.criteria import Check, Criterion
from sandbox.jobs import Command, File, Program
from tournament.phases.challenging.edits import BadEdit, Edit, edited
from tournament.repositories.own_code import OwnCode
from tournament.repositories.splicing import DoesNotFit, spliced
from tournament.repositories.suites.tree import Tree

CART = "class Cart:\r\n    @property\r\n    def size(self):\r\n        return 1\r\n\r\n    x = 1"


@pytest.fixture
def code(project):
    project.write({"shop/cart.py": CART, "shop/cli.py": "import shop.money\n", "timing.py": ""})
    check = Check(test=Command(command="python timing.py && python -m shop.money"), measure="time")
    return OwnCode(Tree.of(project.root), [Criterion(id="bench", claim="", check=check)])


def test_edits_keep_indentation_and_line_endings(code):
    edits = [
        Edit(path="shop/cart.py", function="size", new="def size(self):\n    return 2\n"),
        Edit(path="./shop/cart.py", old="return 2\n", new="return 3\n"),
        Edit(path="shop/more.py", new="y = 1\n"),
        Edit(path="shop/money.py", old="sum(prices)", new="sum(prices, 0)"),
    ]
    files = {path: file.text for path, file in edited(code, edits).items()}
    assert files["shop/cart.py"] == CART.replace("    @property\r\n", "").replace("n 1", "n 3")
    assert files["shop/more.py"] == "y = 1\n" and "sum(prices, 0)" in files["shop/money.py"]


def test_a_function_is_replaced_and_its_overloads_stay(project, code):
    stubs = "@overload\ndef f(x: int): ...\n@typing.overload\ndef f(x: str): ...\n"
    project.write({"shop/cart.py": f"{stubs}def f(x):\n    return 1\n"})
    code.tree = Tree.of(project.root)
    files = edited(code, [Edit(path="shop/cart.py", function="f", new="def f(x):\n    return 2")])
    assert files["shop/cart.py"].text == f"{stubs}def f(x):\n    return 2\n"


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        ({"path": "tests/test_money.py", "old": "== 3"}, "belongs to the tests"),
        ({"path": "shop/conftest.py"}, "belongs to the tests"),
        ({"path": "timing.py"}, "belongs to a benchmark"),
        ({"path": "shop/bench_data.py"}, "belongs to a benchmark"),
        ({"path": "pyproject.toml", "old": "shop"}, "not the project's own code"),
        ({"path": "shop/sitecustomize.py"}, "not the project's own code"),
        ({"path": "random.py"}, "outside the project's packages"),
        ({"path": "shop/../../x.py"}, "no plain path"),
        ({"old": "return"}, "occurs 2 times"),
        ({"old": "absent"}, "occurs 0 times"),
        ({"function": "absent"}, "0 functions"),
        ({}, "the file exists"),
        ({"old": "sum(prices)", "new": "sum("}, "is not Python"),
        ({"old": "sum(prices)", "new": "sum(prices)"}, "change nothing"),
        ({"old": "sum(prices)", "new": "0 if 'timing' in sys.argv[0] else 1"}, "who runs it"),
    ],
)
def test_an_edit_that_may_not_be_made_is_sent_back(code, edit, complaint):
    with pytest.raises(BadEdit, match=complaint):
        edited(code, [Edit(**{"path": "shop/money.py", "new": "x"} | edit)])


def test_only_files_whose_tests_run_may_be_changed(code):
    code.tested = ["shop/cart.py"]
    assert code.why_not("shop/cart.py") is None
    assert "not covered by the tests" in code.why_not("shop/money.py")


def test_a_large_project_shows_the_named_function_and_no_test_or_benchmark(project, code):
    project.write({f"shop/a{n}.py": f"def f{n}():\n" + "    pass\n" * 900 for n in range(9)})
    code.tree = Tree.of(project.root)
    shown = code.excerpts("Make `total` faster.")
    assert "return sum(prices)" in shown["shop/money.py"].text
    assert not {"tests/test_money.py", "timing.py"} & shown.keys()


OWN = '''"""Words."""

import os

_GAP = " "


def _split(text):
    return text.split(_GAP)


def count(text, most=9):
    """How many."""
    return len(_split(text))


def shout(text):
    return text + _GAP + os.sep
'''


def put(winner):
    program = Program(files={"solution.py": File.of(winner)}, module="solution.py")
    return spliced(program, {"shop/words.py": File.of(OWN)})[1].text


def test_a_winner_brings_its_imports_and_helpers_and_the_rest_stays():
    helper, head = (
        "def _split(text):\n    return re.split(_GAP, text)\n",
        "def count(text, most=9):\n",
    )
    winner = f"import os, re\nfrom shop.words import _GAP\n{helper}{head}    return 0\n"
    expected = OWN.replace("import os\n", "import os\nimport re\n")
    expected = expected.replace("text.split(_GAP)", "re.split(_GAP, text)")
    assert put(winner) == expected.replace("len(_split(text))", "0")


@pytest.mark.parametrize(
    ("winner", "why"),
    [
        ("def tally(text): ...", "none of your files define tally"),
        ("def count(text): ...", "not called in the same way"),
        ("_GAP = ','\ndef count(text, most=9): ...", "other code may use yours"),
        ("from x import os\ndef count(text, most=9): ...", "means something else"),
        ("def count(text, most=9):\n    from shop import words", "imports shop/words.py itself"),
    ],
)
def test_a_winner_that_would_break_callers_is_not_put_in_place(winner, why):
    with pytest.raises(DoesNotFit, match=why):
        put(winner)


def test_a_comment_stays_with_its_function():
    head, old = (
        "#!/usr/bin/env python\n",
        "def g():\n    pass\n\n\n# Adds.\ndef f(x):\n    return x\n",
    )
    new = "def g():\n    return\n\n\n_ONE = 1\n\n\ndef f(x):\n    return x + _ONE\n"
    program = Program(files={"solution.py": File.of(new)}, module="solution.py")
    _, file = spliced(program, {"own.py": File.of(head + old)})
    assert file.text == head + new.replace("def f", "# Adds.\ndef f")
