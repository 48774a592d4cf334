import pytest

import tournament
from tests.loopback import Loopback
from tests.tournament.scripted import QUESTION, ScriptedCouncil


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
