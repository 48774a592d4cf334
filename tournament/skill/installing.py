"""Putting the skill where Claude Code finds it, and never losing someone's edits to it."""

import hashlib
import json
import os
import re
import shlex
import sys
from pathlib import Path
from typing import Literal

from gate.frozen import Frozen
from tournament.common.journal import write_whole
from tournament.common.names import fresh
from tournament.errors import InputError

NAME = "SKILL.md"
_ALLOWED = "Bash(tournament:*) Edit(.tournament/**)"
# It lets a later release tell its predecessor's untouched copy from an edited one.
_SEAL = re.compile(rb"\n<!-- Installed by tournament: ([0-9a-f]{16}) -->\s*\Z")


class Installation(Frozen):
    path: Path
    outcome: Literal["installed", "updated", "unchanged"]
    backup: Path | None = None
    """Where an edited copy was kept."""


def install_skill(
    project: str | os.PathLike[str] | None = None, *, force: bool = False
) -> Installation:
    """Install `/tournament` for this user, or in the `.claude` folder of `project`.

    An edited copy raises `InputError`, unless `force` is given: then it is kept beside the new one.
    """
    path = _claude_folder(project) / "skills" / "tournament" / NAME
    wanted, backup = _sealed(_text(portable=project is not None)), None
    try:
        present = path.read_bytes() if path.exists() else None
        if present is not None:
            # git on Windows changes line endings, which is no edit.
            text = present.replace(b"\r\n", b"\n")
            if text == wanted:
                return Installation(path=path, outcome="unchanged")
            if _sealed(_SEAL.sub(b"", text)).rstrip() != text.rstrip():
                if not force:
                    raise InputError(
                        f"{path} was edited, or is another skill, so it was left as it is. "
                        "With --force it is replaced, and a copy is kept beside it."
                    )
                backup = path.with_name(fresh(f"{NAME}.bak", os.listdir(path.parent)))
                backup.write_bytes(present)
        # Through a link, if it is one, as in a repository of dotfiles.
        write_whole(Path(os.path.realpath(path)), wanted)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Mend that, or use the other scope "
            "(with or without --project)."
        ) from None
    outcome: Literal["installed", "updated"] = "installed" if present is None else "updated"
    return Installation(path=path, outcome=outcome, backup=backup)


def _claude_folder(project: str | os.PathLike[str] | None) -> Path:
    if project is not None:
        return Path(project, ".claude")
    return Path(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


def _text(portable: bool) -> bytes:
    """A project's copy is shared, so only the user's own may name a path on this machine."""
    text = Path(__file__).with_name(NAME).read_text(encoding="utf-8")
    if not portable:
        # -P keeps a project's own `sandbox` or `gate` module from shadowing ours.
        command = shlex.join([sys.executable, "-P", "-m", "tournament"])
        text += f"\nIf the shell does not find `tournament`, use `{command}` in its place.\n"
        # A rule cannot quote these, and would then allow other commands, or none.
        if not re.search(r"[*(),]", command):
            rules = f"{_ALLOWED} Bash({command}:*)"
            text = text.replace(_ALLOWED, json.dumps(rules, ensure_ascii=False), 1)
    return text.encode(errors="surrogateescape")


def _sealed(text: bytes) -> bytes:
    digest = hashlib.sha256(text).hexdigest()[:16]
    return text + f"\n<!-- Installed by tournament: {digest} -->\n".encode()
