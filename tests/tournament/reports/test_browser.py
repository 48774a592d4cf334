"""The HTML report, in a real browser."""

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from tests.tournament.reports.samples import MARKUP, need
from tournament.reports.rendering import render, report

OPEN_ALL = "document.querySelectorAll('details').forEach(one => one.open = true)"
# The least WCAG contrast of any text against what is behind it.
CONTRAST = """
const light = colour => {
  const [r, g, b] = colour.match(/[\\d.]+/g).map(c => colour.startsWith('color') ? c : c / 255)
    .map(c => c <= .04045 ? c / 12.92 : ((+c + .055) / 1.055) ** 2.4);
  return .2126 * r + .7152 * g + .0722 * b + .05;
};
const behind = node => {
  const colour = getComputedStyle(node).backgroundColor;
  return colour === 'rgba(0, 0, 0, 0)' ? behind(node.parentElement) : colour;
};
const ratios = [...document.body.querySelectorAll('*')]
  .filter(node => [...node.childNodes].some(one => one.nodeType === 3 && one.data.trim()))
  .map(node => light(getComputedStyle(node).color) / light(behind(node)));
return [Math.min(...ratios.map(r => Math.max(r, 1 / r))), light(behind(document.body))];
"""


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = need("chromium")
    # Chromium has no sandbox of its own as root. It opens only our files, and resolves no name.
    for flag in ("headless", "no-sandbox", "host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(need("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def visit(browser, tmp_path):
    def load(html, width=1200, scheme="light"):
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        (tmp_path / "report.html").write_text(html, encoding="utf-8")
        browser.get((tmp_path / "report.html").as_uri())
        return browser

    return load


def select(page, css):
    return page.find_elements(By.CSS_SELECTOR, css)


def test_hostile_text_stays_text_even_with_no_content_policy(hostile, visit):
    lines = render(hostile, "html").split("\n")
    page = visit("\n".join(line for line in lines if "Content-Security-Policy" not in line), 360)
    page.execute_script(OPEN_ALL)
    assert page.execute_script("return window.ran") is None
    assert not select(page, "script, img, x-in, [onerror], [x], [src], a:not([href^='#'])")
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0
    text = page.execute_script("return document.body.innerText")
    assert MARKUP in text
    assert not set(text) & set("\x00\x07\x1b\x7f\x85\u202e\ufffd")
    assert select(page, "main > footer"), "something swallowed the rest of the page"
    assert page.execute_script("return document.documentElement.scrollWidth") <= 360


def test_the_verdict_is_first_and_evidence_is_a_click_away(record, visit):
    page = visit(report(record("single"), "html"))
    assert select(page, "main > :first-child h1")[0].text == "fsum"
    assert "1e+16" not in select(page, "body")[0].text
    (failure,) = select(page, "button.fail")
    failure.click()
    (shown,) = select(page, ":popover-open")
    assert "loop on exact" in shown.text
    assert "total([1e+16, 1.0, -1e+16]) -> 0.0" in shown.text
    failure.send_keys(Keys.ESCAPE)
    assert not select(page, ":popover-open")


@pytest.mark.parametrize(("name", "control"), [("single", "zero.py"), ("council", "control 1")])
def test_the_constitution_shows_checks_and_what_their_controls_did(record, visit, name, control):
    page = visit(report(record(name), "html"))
    page.execute_script(OPEN_ALL)
    assert "# the hidden input" in select(page, "#constitution")[0].text
    positive, negative = (one.text for one in select(page, ".control"))
    assert "Fraction" in positive and positive.endswith("passed")
    assert f"Must fail: {control}" in negative and "total([1.0, 2.0]) -> 0.0" in negative


def test_what_was_not_executed_looks_and_reads_differently(record, visit):
    page = visit(report(record("pareto"), "html"))
    looks = {
        cell.text: cell.value_of_css_property("border-top-style")
        for cell in select(page, ".matrix button")
    }
    assert looks == {
        **dict.fromkeys(["2", "8", "100", "400"], "solid"),
        **dict.fromkeys(["est. 0.75", "sim. 1", "sim. 40,000"], "dashed"),
        "unknown": "dotted",
    }
    assert {one.text for one in select(page, "#measures .guess .name")} == {"mock"}
    assert [one.text.split()[0] for one in select(page, "#trade-off .guess")] == ["mock"]


def test_the_plot_puts_each_candidate_where_its_scores_say(record, visit):
    page = visit(report(record("pareto"), "html"))
    plane, placed = select(page, ".plane")[0].rect, {}
    for point in select(page, ".plane > div"):
        dot = select(point, ".dot")[0].rect
        placed[point.text.split()[0]] = (
            (dot["x"] + dot["width"] / 2 - plane["x"]) / plane["width"],
            1 - (dot["y"] + dot["height"] / 2 - plane["y"]) / plane["height"],
        )
    assert placed["quick"] == pytest.approx((1, 0.25), abs=0.01)
    assert placed["roomy"] == pytest.approx((0.25, 1), abs=0.01)


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("name", ["single", "pareto", "abstain"])
def test_it_is_legible_and_fits_a_phone(record, visit, name, scheme):
    page = visit(report(record(name), "html"), 360, scheme)
    page.execute_script(OPEN_ALL)
    contrast, brightness = page.execute_script(CONTRAST)
    assert contrast >= 4.5
    assert (brightness < 0.2) == (scheme == "dark")
    assert page.execute_script("return document.documentElement.scrollWidth") <= 360
