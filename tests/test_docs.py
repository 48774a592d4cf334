"""The manual says what the product does.

To rewrite the command reference: python -m tests.test_docs
"""

import importlib
import json
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
import typer.main

import tournament
from tournament.cli import app
from tournament.council.providers.config import load_config
from tournament.decision.file import DecisionFile

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "examples/records/README.md"]


def commands(group=None, path="tournament"):
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def reference():
    lines = ["# Commands", "", "Exit codes are on [the library's page](library.md#exit-codes)."]
    for path, command in commands():
        lines += ["", f"## {path}", "", " ".join(command.help.split())]
        lines += ["", "| Argument | Meaning |", "|---|---|"] if command.params else []
        lines += [row(f"`{usage(one)}`", meaning(one)) for one in command.params]
    return "\n".join(lines) + "\n"


def usage(parameter):
    value = parameter.metavar
    if parameter.param_type_name == "argument":
        return value or parameter.name.upper()
    flags = ", ".join(parameter.opts + parameter.secondary_opts)
    return flags if parameter.is_flag else f"{flags} {value or parameter.name.upper()}"


def meaning(parameter):
    default = parameter.default
    shown = f" Default: `{default}`." if default and not isinstance(default, bool) else ""
    return (parameter.help or "") + shown


def row(*cells):
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text() == reference()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_command_shown_has_the_flags_shown():
    known, seen = dict(commands()), 0
    for page in PAGES:
        for block in blocks(page, "(?:sh|bash|console|yaml)"):
            for line in re.findall(r"\btournament [a-z][^\n|&>]*", block.replace("\\\n", " ")):
                words = shlex.split(line, comments=True)
                command = known.get(" ".join(words[:2])) or known[" ".join(words[:3])]
                flags = {flag for one in command.params for flag in one.opts + one.secondary_opts}
                assert {word for word in words if word.startswith("--")} <= flags, line
                seen += 1
    assert seen > 20


def test_the_files_shown_are_valid(tmp_path):
    (decision,) = blocks(ROOT / "docs/decision-file.md", "toml")
    assert DecisionFile.model_validate(tomllib.loads(decision)).candidates[0].id == "welford"
    (scorecard,) = blocks(ROOT / "docs/gate.md", "json")
    assert tournament.judge(json.loads(scorecard)).winner == "a"
    for config in blocks(ROOT / "docs/councils.md", "toml"):
        (tmp_path / "config.toml").write_text(config)
        assert load_config(tmp_path / "config.toml").endpoints


def test_the_published_patch_results_open_and_hold_the_tasks_stated():
    for name, count in (("public-patches", 24), ("held-out-patches", 12), ("new-patches", 8)):
        assert (
            len(
                tournament.replay_patch_evaluation([ROOT / f"docs/results/{name}.json"]).patch_tasks
            )
            == count
        )


def test_the_picture_of_the_layers_is_what_import_linter_holds():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    packages, parts = (one["layers"] for one in contracts["contracts"] if one["type"] == "layers")
    picture = blocks(ROOT / "docs/architecture.md", "text")[0].splitlines()
    assert [line for line in picture if line[0] != "─"] == parts + packages[1:]


def test_the_library_snippet_runs(tmp_path, monkeypatch, capsys):
    example = "examples/streaming-variance"
    with (shutil.copytree(ROOT / example, tmp_path / example) / "decision.toml").open("a") as file:
        file.write("\n[sandbox]\ntimeout = 120\n")  # A busy machine passes the usual 10 s.
    monkeypatch.chdir(tmp_path)
    (snippet,) = blocks(ROOT / "docs/library.md", "python")
    exec(snippet, names := {})
    assert names["verdict"].eliminated == ["sum-of-squares"]
    evidence = capsys.readouterr().out.splitlines()[1].strip()
    assert evidence.startswith("got = ")
    assert evidence in (ROOT / "README.md").read_text()


@pytest.mark.parametrize("package", ["tournament", "tournament.council", "tournament.votes"])
def test_every_public_name_is_there_and_none_is_a_module(package):
    module = importlib.import_module(package)
    folder = Path(module.__file__).parent
    for name in module.__all__:
        assert getattr(module, name) is not None
        assert not {name, f"{name}.py"} & {entry.name for entry in folder.iterdir()}


def test_the_public_functions_are_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    for name in tournament.__all__:
        assert name[0].isupper() or name.removesuffix("_async") in manual, name


if __name__ == "__main__":
    (ROOT / "docs/commands.md").write_text(reference())
