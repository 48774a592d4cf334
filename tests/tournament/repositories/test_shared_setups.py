"""When a candidate may start from the base's setup, in real cells."""

import asyncio

import pytest

from sandbox import Command, Job, Program, open_sandbox
from sandbox.files import host_path
from tests.sandbox.cells import files
from tournament.repositories.manifests import read_project

SETUP = "from setuptools import setup\nsetup(name='shop', packages=['shop'])\n"
GENERATES = "open('shop/made.py', 'w').write(open('shop/money.py').read())\n"


@pytest.mark.parametrize(
    ("script", "module", "shared"), [("", "money", True), (GENERATES, "made", False)]
)
def test_a_change_is_seen_whether_or_not_the_setup_is_shared(
    tmp_path, quickest_backend, script, module, shared
):
    (tmp_path / "shop").mkdir()
    texts = {"setup.py": script + SETUP, "shop/__init__.py": "", "shop/money.py": "PRICE = 1\n"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    project = read_project(tmp_path)
    command = (
        "stat -c %y .tournament/site; cd /tmp; "
        f"python -c 'from shop.{module} import PRICE; print(PRICE)'"
    )

    async def printed(*changes):
        async with open_sandbox(quickest_backend, workers=1) as sandbox:
            for change in changes:
                program = Program(
                    files=files(change), base=host_path(tmp_path), setup=project.setup
                )
                test = Command(command=command)
                job = Job(program=program, test=test, environment=project.environment)
                yield (await sandbox.run(job)).output.splitlines()

    async def both():
        return [lines async for lines in printed({"shop/money.py": "PRICE = 2\n"}, {})]

    (built, price), (base_built, base_price) = asyncio.run(both())
    assert (price, base_price, built == base_built) == ("2", "1", shared)
