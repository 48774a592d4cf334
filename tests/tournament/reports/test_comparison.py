"""A comparison of branches, in the terminal and in each report."""

import re

import pytest

import tournament
from tests.tournament.reports.test_formats import outcomes
from tournament.terminal.report import print_ruling


@pytest.mark.parametrize("format", ["terminal", "html", "markdown", "adr", "junit"])
def test_differences_come_before_what_was_confirmed(record, capsys, format):
    verdict = tournament.replay(record("compared"))
    if format == "terminal":
        print_ruling(verdict)
    text = capsys.readouterr().out or tournament.report(record("compared"), format)
    assert verdict.reason == "open_difference"
    assert 0 < text.index(verdict.differences[0].id) < text.index(verdict.confirmation[0][:20])
    assert (format == "adr" or "2 : red" in " ".join(text.split())) and not re.search(
        r"\x1b|\[31m|\[0m", text
    )
    assert format == "html" or "shift on new-tests" not in text
    assert format != "terminal" or re.search("working tree: tournament apply .* ID\n", text)


def test_tests_and_diffs_are_shown_by_candidate_without_the_repository(record):
    text = tournament.report(record("compared"))
    assert "| tests | shift | up | base | broken |" in text
    assert re.search(r"test_even` \| pass \| pass \| pass \| \*\*fail\*\* \|", text)
    assert re.search(r"test_odd` \| \*\*fail\*\* \| pass \| \*\*fail\*\* \|", text)
    assert "| base (reference) |" in text
    for format in ("markdown", "adr", "html"):
        assert "+    return (n + 1) // 2" in tournament.report(record("compared"), format)


def test_junit_holds_no_rivals_new_tests_against_a_candidate(record):
    found = outcomes(tournament.report(record("compared"), "junit"))
    assert (found["shift", "new-tests-up"], found["broken", "tests"]) == ("skipped", "failure")
