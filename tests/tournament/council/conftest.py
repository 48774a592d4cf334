import asyncio
import os
from contextlib import ExitStack

import pytest

from tests.loopback import Loopback
from tournament.council import Council
from tournament.council.client import network
from tournament.council.client.network import connect
from tournament.council.providers.roster import built_in_key_names, load_roster
from tournament.domain.calls import Call

CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    """No test may find a real key, config, cache or proxy."""
    proxies = [name for name in os.environ if name.lower().endswith("_proxy")]
    for name in (*built_in_key_names(), "TOURNAMENT_CONFIG", *proxies, *CERTIFICATES):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home/config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home/cache"))
    monkeypatch.setattr(network, "FIRST_BACKOFF", 0.001)


class Lab:
    """A loopback server that is the endpoint `lab`."""

    def __init__(self, server, config):
        self.server, self.config, self.requests = server, config, server.requests

    def council(self, members="a,b,c", **settings):
        return Council([f"lab/{m}" for m in members.split(",")], config=self.config, **settings)

    def call(self, *, member="lab/m", listener=None, **fields):
        """One call straight to the network."""
        roster = load_roster(member, config=self.config)
        fields = {"place": "p", "phase": "p", "role": "r", "prompt": "Hello?"} | fields
        call = Call(member=roster.members[0], prompt_version="1", **fields)

        async def go():
            async with connect(roster, listener or (lambda call, text: None)) as caller:
                return await caller(call)

        return asyncio.run(go())


@pytest.fixture
def lab(tmp_path):
    """`lab(script, more_toml, **endpoint)`. A list for a script is played in order, and its last
    item from then on."""
    with ExitStack() as servers:

        def start(script, more="", **settings):
            if isinstance(script, list):
                replies = script

                def script(request):
                    return replies.pop(0) if len(replies) > 1 else replies[0]

            server = servers.enter_context(Loopback(script))
            folder = tmp_path / f"lab-{server.url.split(':')[2].split('/')[0]}"
            folder.mkdir()
            return Lab(server, server.config(folder, more, **settings))

        yield start


@pytest.fixture
def cli(capsys):
    """Run the command in this process, and give its exit code, stdout and stderr."""
    from tournament.cli import app

    def run(*arguments):
        with pytest.raises(SystemExit) as end:
            app(list(map(str, arguments)))
        return (end.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def waits(monkeypatch):
    """The pauses before retries: recorded, and not slept."""
    recorded, pause = [], network._pause
    monkeypatch.setattr(network, "_pause", lambda *why: recorded.append(pause(*why)) or 0)
    return recorded
