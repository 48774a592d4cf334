import pytest

import tournament
from forge import confirmation
from forge.measuring import sampling
from forge.measuring.series import FEWEST
from tests.loopback import Loopback
from tests.tournament import warm_pool
from tests.tournament.scripted import QUESTION, ScriptedCouncil


@pytest.fixture(scope="session")
def _spare_workers():
    yield
    warm_pool.close_spares()


@pytest.fixture(autouse=True)
def _warm_workers(_spare_workers, monkeypatch):
    """Commands in a process of their own, and tests/sandbox, still start every worker."""
    monkeypatch.setattr("sandbox.backends.Pool", warm_pool.WarmPool)


@pytest.fixture
def few_repeats(monkeypatch):
    """In this process a pass is confirmed once for each hash seed, not 20 times. For slow cells."""
    monkeypatch.setattr(confirmation, "OF_A_PASS", confirmation.OF_A_PASS._replace(most=4))


@pytest.fixture
def few_samples(monkeypatch):
    """In this process sampling ends once a lead is proven, as it does where samples are costly."""
    monkeypatch.setattr(sampling, "_USUAL_TURNS", FEWEST)


@pytest.fixture(scope="module")
def auto_is_quickest(quickest_backend, tmp_path_factory):
    """For commands that name no sandbox: Docker does not answer, if `local` can stand in."""
    with pytest.MonkeyPatch.context() as patch:
        if quickest_backend == "local":
            patch.setenv("DOCKER_HOST", f"unix://{tmp_path_factory.getbasetemp()}/none")
        yield


@pytest.fixture
def no_cached_cells(tmp_path_factory, monkeypatch):
    """A cache that holds only the sandbox's trees, which take seconds to build."""
    folder = tmp_path_factory.mktemp("cache")
    (folder / "sandbox").symlink_to(warm_pool.TREES)
    monkeypatch.setenv("TOURNAMENT_CACHE", str(folder))


@pytest.fixture
def decide(tmp_path, quickest_backend):
    """`tournament.decide`, really executing every cell, into a new record each time."""
    records = (tmp_path / f"record-{number}" for number in range(100))

    def call(source, **options):
        defaults = {"out": next(records), "cache": False, "sandbox": quickest_backend}
        return tournament.decide(source, **defaults | options)

    return call


@pytest.fixture
def convened(tmp_path, decide):
    """Decide with a scripted council behind a real socket. Returns the verdict and the server."""

    def call(script=None, source=QUESTION, **options):
        with Loopback(script or ScriptedCouncil()) as server:
            defaults = {"council": "lab/gpt-x", "config": server.config(tmp_path), "candidates": 3}
            return decide(source, **defaults | options), server

    return call
