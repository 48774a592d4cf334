"""Python imports this as it starts. It attaches a reporter to each test runner that gets imported.

This folder's modules run in the command's own Python, which may be 3.8.
"""

from __future__ import annotations

import os
import sys

# Every Python process pays for what is imported here, so `typing` is not.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HERE = os.path.dirname(__file__)
_REPORTERS = {
    "_pytest.config": "_suite_pytest",
    "unittest.suite": "_suite_unittest",
    "sympy.testing.runtests": "_suite_sympy",
    "sympy.utilities.runtests": "_suite_sympy",
}


def _load(name: str) -> Any:
    """By path, since this folder has left `sys.path`."""
    import builtins
    from importlib.machinery import SourceFileLoader

    if name not in sys.modules:
        module = sys.modules[name] = type(sys)(name)
        # A copy, since a test may replace a builtin.
        vars(module)["__builtins__"] = dict(vars(builtins))
        SourceFileLoader(name, f"{_HERE}/{name}.py").exec_module(module)
    return sys.modules[name]


class _Loader:
    def __init__(self, real: Any) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._real
        self._real.exec_module(module)
        _load("_suite_failures")
        _load(_REPORTERS[module.__name__]).attach(module, _load("_suite_events"))


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name in _REPORTERS:
            for finder in sys.meta_path:
                find = None if finder is self else getattr(finder, "find_spec", None)
                if spec := find and find(name, path, target):
                    spec.loader = _Loader(spec.loader)
                    return spec
        return None


def _run_the_hidden_one() -> None:
    """The environment may have a `sitecustomize` of its own, which this one stands in front of."""
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    sys.path[:] = [path for path in sys.path if path != _HERE]
    if os.environ.get("SUITE_EVENTS"):
        sys.meta_path.insert(0, _Finder())
    _run_the_hidden_one()
