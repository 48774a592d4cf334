"""A model's packages are installed only for the programs that import them."""

import tomllib

import pytest

import tournament
from forge.package_needs import needs_of
from sandbox import File, Program
from tests.sandbox.test_installing import house as house
from tests.sandbox.wheelhouse import wheel
from tests.tournament.scripted import EXACT, NAIVE, RATIONAL, ScriptedCouncil, program


@pytest.mark.parametrize(
    ("source", "packages"),
    [
        ("import math  # numpy is not needed", ()),
        ("def f():\n    import numpy.linalg", ("numpy",)),
        ("from yaml import load", ("PyYAML",)),
        ("from google.protobuf import text_format", ("protobuf",)),
        ("SCRIPT = 'import os, numpy'", ("numpy",)),
        ("read(engine='numpy')", ("numpy",)),
        ("__import__(name)", ("numpy", "PyYAML", "protobuf")),
    ],
)
def test_the_source_suggests_packages(source, packages):
    one = Program(files={"solution.py": File.of(source)})
    assert needs_of([one], [], ["numpy", "PyYAML", "protobuf"]).packages == packages


def council(packages, sources, control=RATIONAL):
    script, left = ScriptedCouncil(), dict(sources)
    script.blueprint = {"packages": packages}
    draft = script.on_checkdraft("") | {"must_pass": [program(control)]}
    script.on_checkdraft = lambda prompt: draft

    def on_proposal(prompt):
        name, source = ("loop", NAIVE) if "the textbook answer" in prompt else left.popitem()
        return {"name": name, "summary": "", **program(source)}

    script.on_proposal = on_proposal
    return script


@pytest.mark.usefixtures("few_repeats")
def test_each_gets_what_it_imports_and_nobody_loses_for_a_package(convened, house):
    for name in ("oraclekit", "unusedkit", "backendkit"):
        wheel(house, name)
    optional = ["backendkit; extra == 'fast'"]
    wheel(house, "framekit", code="def load():\n    import backendkit", requires=optional)
    sources = {
        "framed": f"import framekit\nframekit.load()\n{EXACT}",
        "unlucky": f"import absentkit\n{EXACT}",
    }
    wishes = ["oraclekit", "unusedkit", "backendkit", "framekit", "absentkit"]
    asked = []
    verdict, server = convened(
        council(wishes, sources, f"import oraclekit\n{RATIONAL}"),
        consent=lambda names: not asked.append(names),
        electors=1,
    )
    assert asked == [sorted(wishes)]
    assert (verdict.shortlist, verdict.eliminated) == (["framed", "unlucky"], ["loop"])
    assert "absentkit could not be installed" in verdict.next_steps[0]
    written = tomllib.loads((verdict.record / "decision.toml").read_text())
    assert (written["sandbox"]["packages"], written["sandbox"]["wheels_only"]) == (
        ["oraclekit"],
        True,
    )
    own = {one["id"]: one.get("packages") for one in written["candidates"]}
    assert own == {"framed": ["framekit", "backendkit"], "unlucky": None, "loop": None}
    for request in server.requests:
        told = request.schema["title"] in ("Proposal", "CheckDraft")
        assert ("unusedkit" in request.prompt) == told
    assert tournament.replay(verdict.record).scores == verdict.scores


@pytest.mark.usefixtures("few_repeats")
def test_a_module_is_found_in_a_package_of_another_name(convened, house):
    wheel(house, "picturekit", module="pix.py")
    script = council(["picturekit"], {"drawn": f"import pix\n{EXACT}"})
    verdict, _ = convened(script, allow_packages=["any"], electors=1, candidates=2)
    assert verdict.winner == "drawn"
