"""Settle an engineering choice with executed checks: models propose, evidence decides.

Only the names in `__init__.pyi`, and those that `tournament.council` and `tournament.votes` export,
are public. They are imported on first use, so that the command starts quickly.
"""

import importlib.util
import os
import sys

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _refuse_shadows() -> None:
    root = os.path.dirname(os.path.dirname(__file__))
    for name in ("gate", "forge", "sandbox"):
        loaded = sys.modules.get(name)
        spec = loaded.__spec__ if loaded else importlib.util.find_spec(name)
        found = spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), None))
        ours = os.path.realpath(os.path.join(root, name, "__init__.py"))
        if not found or os.path.realpath(found) != ours:
            raise ImportError(
                f"tournament needs its own package {name!r}, but {found or 'another module'} "
                "shadows it. Rename that module, or run tournament from an environment of its own."
            )


_refuse_shadows()
