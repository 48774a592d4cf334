"""Rounds, challengers and sizes, in each form of a verdict."""

import re

import pytest

from tests.tournament.reports import samples
from tests.tournament.reports.test_formats import Rendered
from tournament.reports.data import ReportData
from tournament.reports.rendering import render
from tournament.terminal.report import print_ruling


@pytest.mark.parametrize("format", ["terminal", "markdown", "adr", "html"])
def test_each_rounds_best_and_each_challengers_fate_are_shown(record, capsys, format):
    data = samples.challenged(ReportData.read(record("pareto")))
    print_ruling(data.verdict)
    text = capsys.readouterr().out if format == "terminal" else render(data, format)
    text = Rendered(text).text if format in ("markdown", "adr") else re.sub("<.*?>", "", text)
    for words in (
        "latency 8, 2 lines",
        "latency 2, 9 lines",
        "4.5 times as long, against round 1",
        "told to improve roomy",
        "lost on unseen inputs",
        "It knows one input.",
        "Take quick.",
    ):
        assert words in text
    assert re.search(r"- was *\n *\+ is", text)
    assert re.search(r"quick.*challenger(,| of) round 2", text)


def test_size_stands_beside_measures_and_nowhere_else(record, capsys):
    for name, measured in (("pareto", True), ("single", False)):
        data = ReportData.read(record(name))
        print_ruling(data.verdict)
        for text in (capsys.readouterr().out, render(data, "markdown"), render(data, "html")):
            assert bool(re.search(r"\d lines", text)) == measured
            assert "Rounds" not in text
        assert data.verdict.candidates[0].lines == (2 if measured else 3)
