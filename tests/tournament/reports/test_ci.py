"""The example and the workflow that docs/ci.md shows."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from tests.tournament.decisions import EXAMPLES, ROOT
from tests.tournament.reports.samples import git, need, repository, unit_test

PAGE = (ROOT / "docs/ci.md").read_text(encoding="utf-8")
WORKFLOW = EXAMPLES / "ci/workflow.yml"
REGRESSION = EXAMPLES / "ci/regression.yml"


@pytest.fixture
def project(tmp_path, auto_is_quickest, no_cached_cells):
    """The example where the workflow expects it, and a way to run a command there."""
    shutil.copytree(EXAMPLES / "ci", tmp_path / "design")
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
    }
    options = {"cwd": tmp_path, "env": environment, "capture_output": True, "text": True}
    return lambda script: subprocess.run(["bash", "-ec", script], timeout=600, **options)


def test_the_page_shows_the_example_as_it_is():
    assert re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL) == [
        WORKFLOW.read_text(),
        REGRESSION.read_text(),
    ]
    (snippet,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    assert snippet in (EXAMPLES / "ci/test_design.py").read_text()


def test_actionlint_accepts_the_workflow():
    done = subprocess.run(
        [need("actionlint"), WORKFLOW, REGRESSION], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout


def test_the_pytest_example_passes(project):
    done = project("python -m pytest -q -p no:cacheprovider design/test_design.py")
    assert done.returncode == 0 and "2 passed" in done.stdout, done.stdout


def test_the_workflows_steps_fail_a_regression_and_still_report_it(project, tmp_path):
    steps = yaml.safe_load(WORKFLOW.read_text())["jobs"]["design"]["steps"]
    decide, write_up = (s["run"] for s in steps if s.get("run", "").startswith("tournament"))
    (tmp_path / "design/src/retry.py").write_text("def delay(attempt):\n    return 2**attempt\n")
    done = project(decide)
    assert done.returncode == 1 and "The baseline released outlives proposed" in done.stderr
    assert "\x1b" not in done.stdout + done.stderr
    assert project(write_up).returncode == 0
    assert "proposed on capped (fail)" in (tmp_path / "summary.md").read_text()
    assert int(ElementTree.parse(tmp_path / "reports/junit.xml").getroot().get("failures")) > 0
    assert (tmp_path / "reports/report.html").is_file()


def test_the_regression_gate_fails_a_slower_pull_request(project, tmp_path):
    files = {
        "halves.py": "def half(n):\n    return n // 2\n",
        "test_halves.py": unit_test("even", "half(4), 2"),
        "bench.py": "import halves\n",
    }
    slow = {"halves.py": f"import time\ntime.sleep(0.2)\n{files['halves.py']}"}
    repository(tmp_path, files, slow=slow)
    git(tmp_path, "switch", "--detach")
    git(tmp_path, "merge", "--no-ff", "slow", "-m", "As GitHub merges a pull request")
    *_, name, compare, write_up = yaml.safe_load(REGRESSION.read_text())["jobs"]["compare"]["steps"]
    done = project(f"{name['run']}\n{compare['run']}")
    assert done.returncode == 1 and "The baseline base beats proposed" in done.stderr, done.stderr
    assert project(write_up["run"]).returncode == 0
    summary = (tmp_path / "summary.md").read_text()
    assert re.search(r"base beats proposed. proposed is [\d.]+ times slower than base", summary)
