"""Imported, as `_tournament_site`, by every Python that starts in a cell.

It puts the environment's packages on the path, and ahead of them the project that the
candidate's setup installed.
"""

import os
import site
import sys

PACKAGES = "/opt/packages"
PROJECT = "/candidate/.tournament/site"

_active: "set[str]" = set()


def _add_first(folder: str) -> None:
    """Ahead of every other installed package, but behind the standard library."""
    paths, finders = list(sys.path), list(sys.meta_path)
    site.addsitedir(folder)
    added = [path for path in sys.path if path not in paths]
    installed = (PACKAGES, "site-packages", "dist-packages")
    first = next((n for n, path in enumerate(paths) if path.endswith(installed)), len(paths))
    sys.path[:] = [*paths[:first], *added, *paths[first:]]
    if folder == PROJECT:
        # An editable install may add a finder, which would be asked only after the path.
        sys.meta_path.sort(key=lambda finder: finder in finders)


def activate() -> None:
    """A process that was forked before the candidate's files were there calls this again."""
    for folder in (PACKAGES, PROJECT):
        if os.path.isdir(folder) and folder not in _active:
            _active.add(folder)
            _add_first(folder)
