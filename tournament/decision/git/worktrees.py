"""A folder's present state as a git tree: its uncommitted work too, but not what git ignores."""

import os
import shutil
from collections.abc import Collection
from pathlib import Path

from tournament.common.journal import NAME as JOURNAL
from tournament.decision.git.repository import Repository
from tournament.decision.tool_state import is_tool_state


def checkout_at(folder: Path) -> Repository | None:
    """The worktree or clone that `folder` is, or is a tracked part of. A mere copy has none."""
    found = Repository.around(folder)
    if found and (found.root == folder.resolve() or Repository(folder).ask("ls-files")):
        return found
    return None


def snapshot(scratch: Repository, folder: Path, base: str, skip: Collection[Path] = ()) -> str:
    """`base` says which files a mere copy tracks. Untracked files in `skip` are left out."""
    index = Path(scratch.variables["GIT_INDEX_FILE"])
    index.unlink(missing_ok=True)
    if own := checkout_at(folder):
        view = Repository(own.root, scratch.variables)
        if (theirs := own.inner_path("index")).exists():
            shutil.copy2(theirs, index)
    else:
        view = Repository(folder.resolve(), scratch.variables).using(
            GIT_DIR=scratch.line("rev-parse", "--absolute-git-dir"), GIT_WORK_TREE="."
        )
        view.read("read-tree", base)
    if view.read("ls-files"):
        view.read("add", "--update")
    new = [
        name
        for name in view.names("ls-files", "--others", "--exclude-standard")
        if not name.endswith("/") and view.root / name not in skip and not _stray(view.root, name)
    ]
    view.read("update-index", "--add", "-z", "--stdin", stdin=os.fsencode("\0".join([*new, ""])))
    return view.line("write-tree")


def _stray(root: Path, name: str) -> bool:
    """Tool state or one of our records, which nobody has told git to ignore."""
    paths = [root / one for one in (Path(name), *Path(name).parents[:-1])]
    return any(
        is_tool_state(path) or ((path / JOURNAL).exists() and (path / "candidates").exists())
        for path in paths
    )
