"""`--context`: the user's own files, less what git ignores and what may be secret."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import translate
from pathlib import Path

from forge.context import Context
from forge.excerpts import choose
from forge.project import FOLDER
from sandbox.jobs import File
from tournament.common.journal import NAME as JOURNAL
from tournament.common.user_files import missing
from tournament.council.providers.keys import holds_secret
from tournament.council.providers.roster import built_in_key_names
from tournament.decision.ignoring import IgnoreRules
from tournament.decision.limits import Allowance, utf8_name
from tournament.decision.sources import read_file
from tournament.decision.tool_state import is_git_settings, is_tool_name, is_tool_state
from tournament.errors import InputError

IS_LINK = "it is a link"

_SECRET_NAMES = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.kdbx", "*.tfstate*", "*.tfvars"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", ".ssh", ".aws", ".gnupg", ".kube"),
    *("credentials", ".git-credentials", "credentials*.json", "secret*.json", "secret*.y*ml"),
    *("secret*.toml", ".gitconfig"),
)
_SECRET_NAME = re.compile("|".join(map(translate, _SECRET_NAMES)))
_SECRET_TEXT = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\bgh[pousr]_\w{30}"
    r"|\bgithub_pat_\w{30}|\bglpat-[\w-]{20}|\bxox[abprs]-[\w-]{10}|\b[sr]k_live_\w{16}"
    r"|://[^\s/:@]{1,64}:[^\s/@{$<%]{6,128}@"
    r"""|(?i:password|passwd|secret|secret_?key|access_?key|api_?key|token)["']?[ \t]*[:=][ \t]*"""
    r"""(?:["'](?=[^"'\s]{0,64}\d)[^"'\s{$<]{8,}["']|(?=[\w/+-]{0,64}\d)[\w/+-]{16,}[ \t\r]*$)""",
    re.MULTILINE,
)
# A line that `_SECRET_TEXT` matches holds one of these, in lower case.
_SECRET_HINTS = (
    *("private key", "akia", "asia", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
    *("glpat-", "xox", "k_live_", "://", "passw", "secret", "key", "token"),
)


def gather(
    paths: Sequence[str | os.PathLike[str]], question: str = ""
) -> tuple[Context, dict[str, Path]]:
    """The context, and where each of its files is."""
    roots = [Path(os.path.abspath(os.path.expanduser(path))) for path in paths]
    for typed, root in zip(paths, roots, strict=True):
        if not os.path.exists(root):
            raise InputError(f"--context: {missing(Path(typed))}")
    base = Path.cwd()
    if not all(root.is_relative_to(base) for root in roots):
        base = Path(os.path.commonpath([root if root.is_dir() else root.parent for root in roots]))
    files, withheld = read_shareable(roots, base, "--context")
    if roots and not files:
        reasons = "".join(f" {name}: {why}." for name, why in list(withheld.items())[:5])
        raise InputError(f"--context has no file to send.{reasons} Name other paths.")
    context = Context(files=files, withheld=withheld, shown=choose(files, question))
    return context, {name: base / name for name in files}


def read_shareable(
    roots: Sequence[Path], base: Path, what: str, cleared: Mapping[Path, File] = {}
) -> tuple[dict[str, File], dict[str, str]]:
    """By their paths from `base`: the files under `roots`, and why the others are left out.

    `cleared` are files that have been read and searched already.
    """
    found: dict[str, Path] = {}
    withheld: dict[str, str] = {}
    allowance = Allowance(what, "Name only the part that bears on the question.")
    for root in roots:
        for path, why in _walk(root, IgnoreRules.above(root, Path.cwd())):
            name = utf8_name(path.relative_to(base).as_posix())
            if why:
                withheld[name] = why
            elif name not in found:
                allowance.take(1, path.stat().st_size)
                found[name] = path
    files, keys = {}, built_in_key_names()
    for name, path in sorted(found.items()):
        file = cleared.get(path) or read_file(path)
        if path not in cleared and _looks_secret(file, keys):
            withheld[name] = "it seems to hold a secret"
        else:
            files[name] = file
    return files, withheld


def _looks_secret(file: File, keys: Iterable[str]) -> bool:
    text = file.text
    lower = text.lower()
    # The pattern is slow on a whole project, and few lines could match it.
    hints = [hint for hint in _SECRET_HINTS if hint in lower]
    lines = (line for line in text.split("\n") if any(map(line.lower().__contains__, hints)))
    return bool(hints and _SECRET_TEXT.search("\n".join(lines))) or holds_secret(text, keys)


def _walk(path: Path, rules: IgnoreRules, top: bool = True) -> Iterator[tuple[Path, str | None]]:
    """Each file, and each thing left out with the reason."""
    if _SECRET_NAME.match(path.name.lower()) or is_git_settings(path):
        yield path, "its name marks it as secret"
    elif any(rules.ignore(one) for one in ((path, *path.parents) if top else (path,))):
        yield path, "git ignores it"
    elif path.is_symlink() and not top:
        yield path, IS_LINK
    elif path.is_file():
        # In a worktree, .git is a file.
        if top or not is_tool_name(path.name):
            yield path, None
    elif path.is_dir() and (top or not (is_tool_state(path) or _is_record(path))):
        try:
            entries = sorted(path.iterdir())
        except OSError as error:
            raise InputError(f"--context: {path} cannot be read: {error.strerror}.") from None
        inner = rules.within(path)
        for entry in entries:
            yield from _walk(entry, inner, top=False)


def _is_record(folder: Path) -> bool:
    marks = (folder / "verdict.json", folder / "requests", folder / FOLDER)
    return (folder / JOURNAL).is_file() and any(map(Path.exists, marks))
