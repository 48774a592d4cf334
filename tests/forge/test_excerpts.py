"""What a model is shown of the user's files, and of candidates."""

import pytest

from forge.context import Context
from forge.excerpts import MAX_SHOWN, choose
from forge.listings import listings
from forge.prompting import MAX_LISTING, render
from sandbox.files import host_path
from sandbox.jobs import File, Program


def filler(name, count=400):
    return "".join(f"def {name}_{n}(x):\n    return x + {n}\n\n\n" for n in range(count))


PROJECT = {
    ".github/ci.yml": "on: push\n" * 500,
    "shop/rates.py": filler("rate") + "VAT = 0.2\n",
    "shop/money.py": (
        "import math\nimport os\nfrom shop.rates import VAT\n\n"
        + filler("before")
        + "def _round(x):\n    return math.floor(x)\n\n\n"
        + "def gross_price(x):\n    return _round(x * VAT)\n\n\n"
        + "class Cart:\n    def size(self):\n        return 'of a cart'\n\n\n"
        + "class Box:\n    def size(self):\n        return 'of a box'\n"
    ),
    "shop/other.py": filler("other", 900),
    "tests/test_money.py": filler("test") + "def test_gross():\n    assert gross_price(5) == 1\n",
    "prices.csv": "price\n" + "1.5\n" * 50_000,
    "lib.rs": "// padding\n" * 900 + "pub fn net_price(x: f64) -> f64 {\n    x / 1.2\n}\n",
}


def files_of(texts):
    return {path: File.of(text) for path, text in texts.items()}


def sent(question, texts=PROJECT):
    files = files_of(texts)
    context = Context(files=files, shown=choose(files, question))
    return render("forge", "_context", context=context).text


def test_the_named_definition_comes_first_then_what_it_uses_its_tests_and_an_outline():
    text = sent("Can gross_price be made faster?")
    wanted = ["_round(x * VAT)", "VAT = 0.2", "gross_price(5)", "price\n1.5", "other.py: other_0"]
    assert [text.index(one) for one in wanted] == sorted(text.index(one) for one in wanted)
    assert "math.floor" in text and "import math" in text
    assert "import os" not in text and "x + 7" not in text and "on: push" not in text


@pytest.mark.parametrize(
    ("question", "wanted", "unwanted"),
    [
        ("Is `Box.size` right?", "of a box", "of a cart"),
        ("How should we work out gross prices?", "_round(x * VAT)", "of a cart"),
        ("Is shop.other.other_7 right?", "x + 7", "x + 8"),
        ("Is net_price() right?", "x / 1.2", "of a cart"),
    ],
)
def test_a_name_is_found_however_it_is_written(question, wanted, unwanted):
    assert wanted in (text := sent(question)) and unwanted not in text


@pytest.mark.parametrize("question", ["Why?", "Is gross_price right?", "`huge`", "other.py", "`A`"])
def test_the_size_is_bounded(question):
    hard = {
        "huge.py": "def huge():\n" + "    x = 1\n" * 9000,
        "a.py": "class A:\n" + "".join(f"    def m{n}(self): ...\n\n" for n in range(3000)),
        "broken.py": "def gross_price(:\n" * 3000,
        "line.js": "x" * 99_000,
    }
    many = {f"deep/{'er/' * 9}{n}.{kind}": "a = 1\n" for n in range(400) for kind in ("py", "csv")}
    assert 5_000 < len(sent(question, PROJECT | hard | many)) <= MAX_SHOWN


def test_small_code_goes_whole_beside_the_beginning_of_large_data():
    texts = {"a.py": filler("a", 100), "prices.csv": PROJECT["prices.csv"]}
    shown = choose(files_of(texts), "Why?")
    assert [one.kind for one in shown.values()] == ["whole", "beginning"]
    assert choose(files_of({"a.py": texts["a.py"]}), "Why?") is None


LONG = "def long():\n    first = 1\n" + "".join(f"    v{n} = {n}\n" for n in range(30))


def test_trees_are_shown_by_what_differs_and_never_by_what_they_share():
    def tree(last, more):
        return Program(files=files_of(PROJECT | {"shop/z.py": filler("z") + LONG + last} | more))

    trees = [tree("    return 1\n", {}), tree("    return 2\n", {"new.py": "only = 1"})]
    one, two = listings(trees, Context())
    assert one.index("!     return 1") < one.index("first = 1")
    assert "!     return 2" in two and "only = 1" in two and "new.py\n[it has no such" in one
    assert ".github" not in one + two and "z_7" not in one + two


def test_a_change_is_shown_by_its_diff_which_a_lock_file_cannot_crowd_out(tmp_path):
    for name, text in {"z.py": filler("z") + LONG, "old.py": "x", "same.py": "x"}.items():
        (tmp_path / name).write_text(text)
    base = host_path(tmp_path)
    files = {"Cargo.lock": "pin\n" * 20_000, "z.py": filler("z") + LONG + "    return 1\n"}
    change = Program(base=base, files=files_of(files), removed=("old.py",))
    text, unchanged = listings([change, Program(base=base, files={})], Context())
    assert text.index("+    return 1") < text.index("Cargo.lock") < text.index("first = 1")
    assert "old.py" in text and "same.py" not in text and len(text) <= MAX_LISTING
    assert unchanged == "The project as it is, with no change."


def test_one_file_is_shown_as_it_is_even_beside_its_twin():
    program = Program(files=files_of({"solution.py": "x = 1\n"}), module="solution.py")
    assert listings([program, program], Context()) == ["--- solution.py\nx = 1"] * 2
