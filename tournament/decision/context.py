"""`--context`: the user's own files, less what git ignores and what may be secret."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

from forge.context import Context
from sandbox.jobs import File
from tournament.common.user_files import missing
from tournament.council.providers.keys import holds_secret
from tournament.council.providers.roster import built_in_key_names
from tournament.decision.ignoring import IgnoreRules
from tournament.decision.limits import utf8_name
from tournament.decision.sources import read_file
from tournament.decision.tool_state import is_tool_state
from tournament.errors import InputError

MAX_FILES = 500
MAX_BYTES = 16 * 2**20

_SECRET_NAMES = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.kdbx", "*.tfstate*", "*.tfvars"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", ".ssh", ".aws", ".gnupg", ".kube"),
    *("credentials", ".git-credentials", "credentials*.json", "secret*.json", "secret*.y*ml"),
    "secret*.toml",
)
_SECRET_TEXT = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\bgh[pousr]_\w{30}"
    r"|\bgithub_pat_\w{30}|\bglpat-[\w-]{20}|\bxox[abprs]-[\w-]{10}|\b[sr]k_live_\w{16}"
    r"|://[^\s/:@]{1,64}:[^\s/@{$<%]{6,128}@"
    r"""|(?i:password|passwd|secret|secret_?key|access_?key|api_?key|token)["']?[ \t]*[:=][ \t]*"""
    r"""(?:["'](?=[^"'\s]{0,64}\d)[^"'\s{$<]{8,}["']|(?=[\w/+-]{0,64}\d)[\w/+-]{16,}[ \t\r]*$)""",
    re.MULTILINE,
)


def gather(paths: Sequence[str | os.PathLike[str]]) -> Context:
    files: dict[str, File] = {}
    withheld: dict[str, str] = {}
    roots = [Path(os.path.abspath(os.path.expanduser(path))) for path in paths]
    for typed, root in zip(paths, roots, strict=True):
        if not os.path.exists(root):
            raise InputError(f"--context: {missing(Path(typed))}")
    base = Path.cwd()
    if not all(root.is_relative_to(base) for root in roots):
        base = Path(os.path.commonpath([root if root.is_dir() else root.parent for root in roots]))
    size = 0
    for root in roots:
        for path, why in _walk(root, IgnoreRules.above(root, Path.cwd())):
            name = utf8_name(path.relative_to(base).as_posix())
            if not why and name not in files:
                size += path.stat().st_size
                _within_limits(len(files) + 1, size, name)
                file = read_file(path)
                if holds_secret(file.text, built_in_key_names()) or _SECRET_TEXT.search(file.text):
                    why = "it seems to hold a secret"
                else:
                    files[name] = file
            if why:
                withheld[name] = why
    if roots and not files:
        reasons = "".join(f" {name}: {why}." for name, why in list(withheld.items())[:5])
        raise InputError(f"--context has no file to send.{reasons} Name other paths.")
    return Context(files=dict(sorted(files.items())), withheld=withheld)


def _walk(path: Path, rules: IgnoreRules, top: bool = True) -> Iterator[tuple[Path, str | None]]:
    """Each file, and each thing left out with the reason."""
    if any(fnmatch(path.name.lower(), pattern) for pattern in _SECRET_NAMES):
        yield path, "its name marks it as secret"
    elif any(rules.ignore(one) for one in ((path, *path.parents) if top else (path,))):
        yield path, "git ignores it"
    elif path.is_symlink() and not top:
        yield path, "it is a link"
    elif path.is_file():
        yield path, None
    elif path.is_dir() and (top or not is_tool_state(path)):
        try:
            entries = sorted(path.iterdir())
        except OSError as error:
            raise InputError(f"--context: {path} cannot be read: {error.strerror}.") from None
        inner = rules.within(path)
        for entry in entries:
            yield from _walk(entry, inner, top=False)


def _within_limits(count: int, size: int, name: str) -> None:
    if count > MAX_FILES or size > MAX_BYTES:
        raise InputError(
            f"--context passes the limit of {MAX_FILES} files and {MAX_BYTES // 2**20} MiB at "
            f"{name}. Name only the files that bear on the question."
        )
