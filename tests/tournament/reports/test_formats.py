"""Markdown as GitHub's parser reads it, the ADR, and JUnit XML."""

import dataclasses
import re
import shlex
import shutil
from html.parser import HTMLParser
from xml.etree import ElementTree

import cmarkgfm
import pytest
import yaml
from cmarkgfm.cmark import Options
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tournament.decisions import run
from tests.tournament.reports.samples import HOSTILE, MARKDOWN, MARKUP
from tournament.reports.data import ReportData
from tournament.reports.escaping import for_markdown, printable
from tournament.reports.rendering import MAX_COMMENT, render, report

OUR_TAGS = {"h1", "h2", "h3", "p", "ul", "li", "blockquote", "strong", "em", "code", "pre", "hr"}
OUR_TAGS |= {"table", "thead", "tbody", "tr", "th", "td", "details", "summary"}


class Rendered(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.tags, self.text, self.outside_code, self.in_code = [], "", "", False
        flags = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, flags))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.in_code |= tag == "code"

    def handle_endtag(self, tag):
        self.in_code &= tag != "code"

    def handle_data(self, data):
        self.text += data
        self.outside_code += " " if self.in_code else data


@pytest.mark.parametrize("format", ["markdown", "adr"])
def test_hostile_text_in_markdown_stays_text(hostile, format):
    markdown = render(hostile, format)
    page = Rendered(markdown)
    assert set(page.tags) <= OUR_TAGS
    assert MARKUP in page.text and MARKDOWN in page.text
    assert not re.search(r"@|#\d|GH-\d|\$|:tada:|://", page.outside_code)
    assert markdown == printable(markdown)
    assert page.tags.count("h1") == (format == "adr")
    assert "Constitution" in page.outside_code, "a code block was left open"
    assert page.tags.count("td") >= len(hostile.scored) * (1 + len(hostile.columns))


@settings(deadline=None)
@given(st.lists(st.sampled_from([*HOSTILE.split(" "), *" \\`|_*@1.-+#a\n=>:"])).map("".join))
def test_any_text_reads_back_from_a_paragraph_a_list_and_a_table(text):
    line = for_markdown(text)
    for frame, tags in (("{}", {"p"}), ("* {}", {"ul", "li"}), ("| {} |\n|-|", OUR_TAGS - {"em"})):
        page = Rendered(frame.format(line))
        assert page.text.split() == printable(text).split()
        assert set(page.tags) <= tags | {"code"}
        assert "@" not in page.outside_code


def test_markdown_leads_with_the_verdict_and_marks_what_was_not_executed(record):
    text = report(record("pareto"))
    assert text.startswith("## PARETO: ")
    assert "| latency (weight 50%, lower is better) |" in text
    assert "| **quick** (shortlisted) | 2 | 100 | _est. 0.75_ |" in text
    assert "| _sim. 1_ | _sim. 40,000_ | _est. 0.75_ |" in text
    assert "broken does not load" in text and "SyntaxError" in text


def test_markdown_too_long_for_a_comment_is_cut_and_says_so(record):
    data = ReportData.read(record("pareto"))
    verdict = data.verdict.model_copy(update={"assumptions": ["word " * 20_000]})
    text = render(dataclasses.replace(data, verdict=verdict), "markdown")
    assert len(text) < MAX_COMMENT
    assert "too long for a comment" in text and "| **quick**" in text


@pytest.mark.parametrize("name", ["single", "pareto", "abstain", "council"])
def test_the_adr_follows_madr(record, name):
    _, front, body = report(record(name), "adr").split("---\n", 2)
    assert yaml.safe_load(front)["status"] == "proposed"
    assert re.findall(r"^## (.*)", body, re.MULTILINE) == [
        "Context and Problem Statement",
        "Decision Drivers",
        "Considered Options",
        "Decision Outcome",
        "Pros and Cons of the Options",
        "More Information",
    ]
    assert "### Consequences" in body and "### Confirmation" in body
    assert ('Chosen option: "' in body) == (name in ("single", "council"))
    assert not re.search(r"(Good|Bad), because.*(est|sim)\. ", body)


@pytest.mark.parametrize("backend", ["local"], indirect=True)
def test_the_adrs_command_guards_against_a_regression(
    record, tmp_path, monkeypatch, backend, no_cached_cells
):
    folder = shutil.copytree(record("single"), tmp_path / "docs/our total")
    monkeypatch.chdir(tmp_path)
    _, *command = shlex.split(re.search(r"```sh\n(.*)\n", report(folder, "adr"))[1])
    assert "docs/our total" in command
    assert run(*command, "--sandbox", backend).returncode == 0
    (tmp_path / "total.py").write_text("def total(values):\n    return 3.0\n")
    decision = folder / "decision.toml"
    decision.write_text(decision.read_text().replace("candidates/fsum", "../../total.py"))
    done = run(*command, "--sandbox", backend)
    assert done.returncode == 1 and "fsum was expected" in done.stderr


def outcomes(xml):
    root = ElementTree.fromstring(xml.encode())
    for element in (root, *root):
        for count, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            assert int(element.get(count)) == len(element.findall(f".//{tag}"))
    assert all(int(one.get("skipped")) == len(one.findall(".//skipped")) for one in root)
    # All that junit-10.xsd, of Jenkins's xUnit plugin, allows on the root.
    assert set(root.keys()) <= {"name", "time", "tests", "failures", "errors"}
    return {(c.get("classname"), c.get("name")): c[0].tag for c in root.iter("testcase")}


def test_junit_passes_and_fails_only_what_was_executed(record):
    passed = "system-out"
    assert outcomes(report(record("single"), "junit")) == {
        ("tournament", "verdict"): passed,
        ("fsum", "exact"): passed,
        ("loop", "exact"): "failure",
    }
    found = outcomes(report(record("pareto"), "junit"))
    assert found["quick", "latency"] == passed and found["broken", "loads"] == "error"
    unexecuted = [("quick", "readable"), ("mock", "latency"), ("hosted", "latency")]
    assert {found[cell] for cell in unexecuted} == {"skipped"}
    assert outcomes(report(record("abstain"), "junit"))["tournament", "verdict"] == "failure"


def test_junit_for_one_candidate_leaves_out_its_rivals(record):
    found = outcomes(report(record("single"), "junit", candidate="fsum"))
    assert {suite for suite, _ in found} == {"tournament", "fsum"}


def test_hostile_text_in_junit_stays_text(hostile):
    root = ElementTree.fromstring(render(hostile, "junit").encode())
    assert not root.findall(".//script") + root.findall(".//x-in")
    assert any(MARKUP in suite.get("name") for suite in root)
    assert MARKUP in "".join(root.itertext())
