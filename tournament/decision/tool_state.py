"""Files that belong in no sandbox and no record, whether or not git ignores them."""

import os
from pathlib import Path

# Tool state, and the usual home of secrets.
_SKIPPED = {
    *(".git", ".hg", ".tournament", ".venv", ".tox", ".env", ".DS_Store", "__pycache__"),
    *(".mypy_cache", ".pytest_cache", ".ruff_cache", ".git-credentials", ".gitconfig"),
}


def is_tool_state(path: Path) -> bool:
    return is_tool_name(path.name) or is_git_settings(path) or os.path.exists(path / "pyvenv.cfg")


def is_git_settings(path: Path) -> bool:
    """Whether it is the settings file of a git folder, which need not be named `.git`."""
    return path.name in ("config", "config.worktree") and os.path.isfile(path.with_name("HEAD"))


def is_tool_name(name: str) -> bool:
    return name in _SKIPPED or name.startswith(".env.")
