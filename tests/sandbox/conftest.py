"""One conformance suite: `cells` is each back end in turn, and `local` once more without root."""

import asyncio
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from sandbox import SandboxError
from sandbox.backends import open_pool
from sandbox.local import Local
from sandbox.pool import Pool
from tests.sandbox.cells import Cells

# The launcher's imports come first, because this Python may live where only root can read.
_AS_NOBODY = """
import ctypes, fcntl, json, os, shutil, signal, socket, struct, sys, typing
source = open(sys.argv.pop(1)).read()
os.setgroups([])
os.setresgid(65534, 65534, 65534)
os.setresuid(65534, 65534, 65534)
ctypes.CDLL(None).prctl(4, 1, 0, 0, 0)
exec(source)
"""


class WithoutRoot(Local):
    """The local back end as an ordinary user gets it, when the tests run as root."""

    launcher = (sys.executable, "-I", "-c", _AS_NOBODY, Local.launcher[-1])

    def __init__(self) -> None:
        super().__init__(lambda _: None)
        self._folder = Path(tempfile.mkdtemp(prefix="sandbox-", dir="/tmp"))
        self._folder.chmod(0o755)

    def prepare(self, environment):
        tree = Path(super().prepare(environment)).parent
        copy = self._folder / tree.name
        if not copy.exists():
            near = tree.stat().st_dev == self._folder.stat().st_dev
            how = os.link if near else shutil.copy2
            shutil.copytree(tree, copy, symlinks=True, copy_function=how)
            copy.chmod(0o755)
        return str(copy / "root")

    def close(self) -> None:
        shutil.rmtree(self._folder)


async def _open(name: str) -> Pool:
    if name != "local-without-root":
        return await open_pool(name, 1, None)
    pool = Pool(WithoutRoot(), 1)
    await pool.probe()
    return pool


@pytest.fixture(scope="session", params=["docker", "local", "local-without-root"])
def cells(request):
    """With one worker, each cell also shows that those before it left the worker fit."""
    if request.param == "local-without-root" and (sys.platform != "linux" or os.geteuid()):
        pytest.skip("not root, so `local` has covered this")
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        try:
            pool = runner.run(_open(request.param))
        except SandboxError as error:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
        yield Cells(pool, runner)
        pool.close()
