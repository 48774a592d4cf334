"""`tournament report`: where it writes, and what it refuses."""

import os
import shutil

import pytest

import tournament
from tests.tournament.decisions import EXAMPLES, run
from tournament.reports.rendering import report


def test_it_prints_utf8_in_any_locale_unless_a_file_is_named(record, tmp_path):
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    printed = run("report", record("pareto"), "--format", "html", env=ascii_only, encoding="utf-8")
    assert "→" in printed.stdout
    done = run("report", record("pareto"), "-o", tmp_path / "new/page.html")
    assert (done.returncode, done.stdout) == (0, "")
    assert (tmp_path / "new/page.html").read_text(encoding="utf-8") == printed.stdout


def test_a_changed_record_gets_no_report_and_an_old_one_is_kept(record, tmp_path):
    folder, out = shutil.copytree(record("single"), tmp_path / "copy"), tmp_path / "old.md"
    (folder / "candidates/loop/solution.py").write_text("")
    out.write_text("old")
    done = run("report", folder, "--out", out)
    assert done.returncode == 1 and "does not match its hash" in done.stderr
    assert out.read_text() == "old"


def test_a_report_may_lie_in_the_record_but_not_over_it(record, tmp_path):
    folder = shutil.copytree(record("single"), tmp_path / "copy")
    for part in ("verdict.json", "journal.jsonl", "decision.toml", "checks/exact/check.py"):
        with pytest.raises(tournament.InputError, match="part of the record"):
            report(folder, out=folder / part)
    assert report(folder, out=folder / "report.html").startswith("<!doctype html>")
    assert tournament.replay(folder).winner == "fsum"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "pdf"}, "html, markdown, adr, junit"),
        ({"format": "junit", "candidate": "fsun"}, "Did you mean 'fsum'"),
        ({"candidate": "fsum"}, "is for --format junit"),
        ({"out": "."}, "cannot be written"),
    ],
)
def test_bad_options_name_the_remedy(record, options, message):
    with pytest.raises(tournament.InputError, match=message):
        report(record("single"), **options)


@pytest.mark.parametrize("format", ["html", "markdown", "adr", "junit"])
def test_a_verdict_with_no_criteria_or_candidates_is_still_explained(record, format):
    text = report(record("divided"), format)
    assert "No criterion had 2/3 of the 3 electors" in text
    assert "tournament decide" not in text, "with no criteria, that would call a council"
    assert ("The total is whim-0" in text) == (format in ("html", "adr"))


def test_a_folder_that_is_no_record_is_bad_input(tmp_path):
    with pytest.raises(tournament.InputError, match="is not a record"):
        report(tmp_path)


@pytest.mark.parametrize(
    "journal", sorted(EXAMPLES.glob("records/*/journal.jsonl")), ids=lambda path: path.parent.name
)
def test_every_format_of_a_model_written_record_holds_its_verdict(journal):
    verdict = tournament.replay(journal.parent)
    for format in ("html", "markdown", "adr", "junit"):
        text = report(journal.parent, format)
        assert verdict.constitution_sha256[:12] in text
        assert all(one.id in text for one in verdict.candidates)
