import os

import pytest
from filelock import FileLock

from tests.tournament.reports import samples
from tournament.reports.data import ReportData


@pytest.fixture(scope="session")
def record(tmp_path_factory):
    """`record(name)` is the folder of a sample that was really decided, once for all workers."""
    base = tmp_path_factory.getbasetemp()
    root = base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base

    def folder(name):
        home = root / f"sample-{name}"
        with FileLock(root / f"sample-{name}.lock"):
            if not (home / "record/verdict.json").exists():
                home.mkdir(exist_ok=True)
                getattr(samples, name)(home)
        return home / "record"

    return folder


@pytest.fixture(params=["hostile", "single", "pareto", "abstain", "council", "compared"])
def hostile(request, record):
    """A record with hostile text from a real run, then each other with it in every field."""
    data = ReportData.read(record(request.param))
    if request.param == "council":
        data = samples.eventful(data)
    if request.param == "pareto":
        data = samples.challenged(data)
    return data if request.param == "hostile" else samples.poisoned(data)
