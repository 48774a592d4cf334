"""What a cell's copy of the standard library holds."""

import pytest

from sandbox.environments.interpreters import copy_library

SUPPORT = {"test/__init__.py", "test/support/__init__.py", "test/support/os_helper.py"}


@pytest.mark.parametrize("support", [SUPPORT, set()], ids=["with support", "without"])
def test_of_pythons_own_tests_only_their_support_is_copied(tmp_path, support):
    source, copy = tmp_path / "source", tmp_path / "copy"
    for name in {"os.py", "test/test_os.py", *support}:
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).touch()
    copy_library(source, copy)
    assert {path.relative_to(copy).as_posix() for path in copy.rglob("*.py")} == {"os.py", *support}
