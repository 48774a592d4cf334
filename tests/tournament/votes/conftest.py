from contextlib import ExitStack

import pytest

from tests.loopback import Loopback
from tests.tournament.votes.chamber import COUNCIL


@pytest.fixture
def serve(tmp_path):
    """Starts a server for a script, and gives it with the options of a session that uses it."""
    with ExitStack() as stack:

        def start(script, latency=0, **endpoint):
            server = stack.enter_context(Loopback(script, latency))
            config = server.config(tmp_path, **{"retries": 0} | endpoint)
            return server, {"council": COUNCIL, "config": config, "out": tmp_path / "record"}

        yield start
