"""Decisions with each kind of verdict and cell, and text that tries to become markup."""

import contextlib
import dataclasses
import itertools
import os
import shutil
import subprocess

import pytest
from pydantic import BaseModel

import tournament
from sandbox import File
from tests.loopback import Loopback
from tests.tournament.decisions import EXACTNESS, write_decision
from tests.tournament.scripted import QUESTION, ScriptedCouncil, drafted
from tournament.domain.lineup import Amendment
from tournament.domain.rounds import ChallengerReport, Round

MARKUP = (
    """"'></pre></title></style></details>]]><script>window.ran=1</script><x-in x=1>"""
    "<img src=x onerror=ran=1> &lt; {{7*7}}"
)
MARKDOWN = (
    "@octocat #12 GH-3 [a](b) ![c](d) <e@f.invalid> http://g.invalid www.h.invalid "
    "`i` ``` | \\| **j** _k_ ~~l~~ $m$ :tada: [^1] \\"
)
CONTROLS = "\x00\x07\x1b[31m\x7f\x85\u202e\ufffe"
BLOCKS = "\n\n# n\n---\n```\n* o\n    p\n<!-- q\r1. r\n"
HOSTILE = f"{MARKUP} {MARKDOWN}{CONTROLS}{BLOCKS}"
BARE = {key: EXACTNESS[key] for key in ("id", "required", "check")}


def need(program):
    """Its path. CI must have it, so there a missing one is a failure."""
    if not (path := shutil.which(program)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return path


def _decide(source, folder, way=tournament.decide, **settings):
    """A report does not depend on the back end, and the local one starts sooner."""
    settings |= {"out": folder / "record", "cache": False}
    try:
        return way(source, sandbox="local", **settings)
    except tournament.SandboxError:
        return way(source, sandbox="docker", **settings)


def single(folder):
    return _decide(write_decision(folder / "in"), folder)


def abstain(folder):
    candidates = [{"id": "loop", "path": "naive.py"}]
    source = write_decision(folder / "in", criteria=[BARE], candidates=candidates)
    return _decide(source, folder)


def pareto(folder):
    """Every kind of cell: measured, estimated, simulated, unknown; and an invalid candidate."""
    files = {
        f"{name}.py": f"def check(candidate):\n    return candidate.{name}() + 0\n"
        for name in ("latency", "capacity")
    }
    files["broken.py"] = "def latency(:\n"
    candidates = []
    for name, latency, capacity in (("quick", 2, 100), ("roomy", 8, 400), ("mock", 1, 40_000)):
        files[f"{name}.py"] = f"latency = lambda: {latency}\ncapacity = lambda: {capacity}\n"
        candidates.append({"id": name, "path": f"{name}.py", "estimates": {"readable": 0.75}})
    candidates[2] |= {"simulated": True}
    candidates += [{"id": "broken", "path": "broken.py"}, {"id": "hosted", "untried": "No code."}]
    criteria = [
        {"id": "latency", "check": "latency.py", "measure": "value", "goal": "min", "weight": 3},
        {"id": "capacity", "check": "capacity.py", "measure": "value", "goal": "max", "weight": 2},
        {"id": "readable", "claim": "A newcomer can maintain it"},
    ]
    criteria[1]["good_enough"] = 400
    source = write_decision(folder / "in", files, criteria=criteria, candidates=candidates)
    return _decide(source, folder)


def council(folder, script=None):
    script = script or ScriptedCouncil()
    script.criteria = (drafted("exact"), drafted("readable", 3, False), drafted("lucky", 1, False))
    with Loopback(script) as server:
        settings = {"council": "lab/gpt-x", "config": server.config(folder), "candidates": 3}
        return _decide(QUESTION, folder, electors=3, **settings)


def divided(folder):
    """No criterion has the electors' support, so there is no candidate either."""
    script, numbers = ScriptedCouncil(), itertools.count()
    script.on_draft = lambda prompt: {"criteria": [drafted(f"whim-{next(numbers)}")]}
    return council(folder, script)


def hostile(folder):
    """As it would really arrive: in the file, and raised and printed by a candidate."""
    prose = HOSTILE.replace("\0", "")
    raising = f"def total(values):\n    print({HOSTILE!r})\n    raise ValueError({HOSTILE!r})\n"
    source = write_decision(
        folder / "in",
        {"raising.py": raising},
        question=prose,
        criteria=[BARE | {"id": MARKDOWN, "claim": prose}],
        candidates=[
            {"id": MARKUP, "path": "exact.py", "summary": prose},
            {"id": MARKDOWN, "path": "raising.py"},
        ],
    )
    return _decide(source, folder)


def git(folder, *words):
    settings = ["-c", "user.name=t", "-c", "user.email=t@t.invalid", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *settings, *words], cwd=folder, check=True, capture_output=True)


def repository(folder, files, **branches):
    """`files` on main, and each branch's own laid over them."""
    folder.mkdir(exist_ok=True)
    git(folder, "init", "-b", "main")
    for name, changes in {"main": files, **branches}.items():
        if name != "main":
            git(folder, "switch", "-c", name, "main")
        for path, text in changes.items():
            (folder / path).write_text(text)
        git(folder, "add", *changes)
        git(folder, "commit", "-m", name)
    git(folder, "switch", "main")
    return folder


def unit_test(name, claim):
    return (
        "import unittest\nfrom halves import half\n\n\nclass Half(unittest.TestCase):\n"
        f"    def test_{name}(self):\n        self.assertEqual({claim})\n"
    )


def compared(folder):
    """Two fixes that differ on a new test, and one that breaks a test. The repository is gone."""
    files = {
        "halves.py": "def half(n):\n    return n // 2\n",
        "test_even.py": unit_test("even", "half(4), 2, RED") + "\n\nRED = '\\x1b[31mred'\n",
    }
    up = {
        "halves.py": "def half(n):\n    return (n + 1) // 2\n",
        "test_odd.py": unit_test("odd", "half(3), 2"),
    }
    shift = {"halves.py": "def half(n):\n    return n >> 1\n"}
    broken = {"halves.py": "def half(n):\n    return n\n"}
    project = repository(folder / "in", files, up=up, shift=shift, broken=broken)
    with contextlib.chdir(project):
        _decide(["up", "shift", "broken"], folder, tournament.compare, test="python -m unittest")
    shutil.rmtree(project)


def eventful(data):
    """The council's record, with something in each field that a smooth run leaves empty."""
    lineup, verdict = data.lineup, data.verdict
    (check,) = (one.check.test for one in lineup.criteria if one.check)
    amendment = Amendment(criterion="exact", check=check, reason="A near-tie.", sha256="a" * 64)
    checks = verdict.checks | {
        "exact": verdict.checks["exact"].model_copy(update={"survivors": ("+ to -",)})
    }
    update = {
        "checks": checks,
        "context": {"total.py": "sent"},
        "excluded": list(lineup.frozen.assembly.motions),
        "losses": ["Lost elector/3."],
        "lost_electors": [3],
    }
    evidence = dataclasses.replace(data.evidence, lineup=lineup.amended(amendment))
    return dataclasses.replace(data, evidence=evidence, verdict=verdict.model_copy(update=update))


def challenged(data):
    """The record `pareto`, as if `quick` had come in a second round, and with a preference."""
    verdict = data.verdict
    readings = {a: {"latency": verdict.measures["latency"][a]} for a in ("roomy", "quick")}
    challengers = (
        ChallengerReport(id="quick", brief="improve", parent="roomy", lines=9, fate="kept"),
        ChallengerReport(
            id="lookup",
            brief="rethink",
            lines=40,
            fate="overfits",
            reason="It knows one input.\n- was\n+ is",
        ),
    )
    first = Round(number=1, mode="PARETO", best="roomy", lines=2, measures=readings["roomy"])
    second = Round(number=2, mode="PARETO", best="quick", lines=9, measures=readings["quick"])
    rounds = [first, second.model_copy(update={"gained": True, "challengers": challengers})]

    def late(field):
        return [one.model_copy(update={"round": 1 + (one.id == "quick")}) for one in field]

    update = {"rounds": rounds, "candidates": late(verdict.candidates)}
    update |= {"preferred": "quick", "preference": "Take quick."}
    lineup = dataclasses.replace(data.lineup, first_candidates=tuple(late(data.lineup.candidates)))
    evidence = dataclasses.replace(data.evidence, lineup=lineup)
    return dataclasses.replace(data, evidence=evidence, verdict=verdict.model_copy(update=update))


def poisoned(value):
    """`value` with `HOSTILE` after every free string in it, ids and keys included."""
    if isinstance(value, str):
        return value + HOSTILE
    if isinstance(value, File):
        return File(data=value.data + HOSTILE.replace("\0", "").encode())
    if isinstance(value, BaseModel):
        fields = type(value).model_fields.items()
        free = [name for name, field in fields if "Literal" not in repr(field.annotation)]
        # A hash is the record's own, and is checked before any report is made.
        free = [name for name in free if not name.endswith("sha256")]
        return value.model_copy(update={name: poisoned(getattr(value, name)) for name in free})
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
        return dataclasses.replace(value, **{n: poisoned(getattr(value, n)) for n in names})
    if isinstance(value, dict):
        return {poisoned(key): poisoned(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(poisoned, value))
    return value
