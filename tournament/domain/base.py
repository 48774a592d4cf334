"""The revision that candidates are held against. Records store it, so it only gains fields."""

from gate.frozen import Frozen
from sandbox.files import HostPath

BASE = "base"
"""Its id among the candidates."""


class Base(Frozen):
    commit: str
    folder: str = ""
    """The project's place in the repository, or empty for all of it."""
    tree: HostPath
    """The checkout of that folder. A record keeps only its hash."""
    version: str | None = None
    """What `git describe` calls the commit, for builds that take their version from git."""
    install: str | None = None
    setup: str | None = None
    """The user's own two commands, as opposed to those that come from the project's manifests."""
    allowed: tuple[str, ...] = ()
    """The dependencies that candidates may add."""
