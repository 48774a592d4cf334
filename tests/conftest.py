"""What every test shares: a clean environment, and the sandbox back ends that this machine has."""

import asyncio
import functools
import os
import signal
from typing import Literal

import pytest

from sandbox import SandboxError, open_sandbox

# A shell's background job ignores Ctrl-C, and so would the programs that tests interrupt.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


@functools.cache
def _why_unavailable(kind: Literal["docker", "local"]) -> str | None:
    async def probe() -> None:
        async with open_sandbox(kind, workers=1):
            pass

    try:
        asyncio.run(probe())
    except SandboxError as error:
        return str(error)
    return None


@pytest.fixture(scope="session", params=["docker", "local"])
def backend(request: pytest.FixtureRequest) -> str:
    """Each back end's name in turn. CI must have both, so there a missing one is a failure."""
    if reason := _why_unavailable(request.param):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return str(request.param)


@pytest.fixture(scope="session")
def quickest_backend() -> str:
    """For tests that are not about the sandbox."""
    return "auto" if _why_unavailable("local") else "local"


@pytest.fixture(autouse=True)
def _no_keys_or_config(
    monkeypatch: pytest.MonkeyPatch, tmp_path_factory: pytest.TempPathFactory
) -> None:
    """No test may spend the developer's money or read their settings."""
    for name in list(os.environ):
        if name.endswith("_API_KEY") or name == "TOURNAMENT_CONFIG":
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
