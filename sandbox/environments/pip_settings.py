"""The user's pip settings, from files and variables, without those that would break an install."""

import ast
import os
import re
import subprocess
import sys

from sandbox.environments.redaction import redact
from sandbox.jobs import EnvironmentRefused

# Each changes where packages go, what is installed, for which Python, or what pip prints.
_IGNORED = """
    user no-user global site prefix root target src python require-virtualenv require-venv
    config-file dry-run no-deps no-dependencies editable requirement group upgrade no-compile
    isolated platform python-version implementation abi report log log-file local-log quiet verbose
"""


def without_pip() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}


def read() -> dict[str, str]:
    """As `PIP_*` variables, one of which tells pip to read no file."""
    ignored = _IGNORED.split()
    # `pip config` obeys these too: with `user` set, it would list only the user's own file.
    off = {f"PIP_{name}": "0" for name in ("USER", "GLOBAL", "SITE", "QUIET", "VERBOSE")}
    variables = {**os.environ, **off, "PIP_PYTHON": ""}
    command = [sys.executable, "-P", "-m", "pip", "config", "list"]
    listing = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    if listing.returncode:
        # pip quotes the line that it cannot read, which may hold a password.
        reason = redact((listing.stderr or listing.stdout).strip().partition("\n")[0])
        raise EnvironmentRefused(
            f"pip cannot read its settings: {reason} Mend them: `pip config debug` lists the files."
        )
    settings = {}
    for section in ("global.", "install.", ":env:."):
        for line in listing.stdout.splitlines():
            key, _, value = line.partition("=")
            name = key.removeprefix(section)
            if key.startswith(section) and name not in ignored:
                settings[f"PIP_{name.upper().replace('-', '_')}"] = ast.literal_eval(value)
    return settings | {"PIP_CONFIG_FILE": os.devnull}


def obstacles(settings: dict[str, str], in_a_container: bool) -> list[str]:
    """The remedy for each of `settings` that is honoured, and stops every install."""

    def on(name: str) -> bool:
        return settings.get(f"PIP_{name}", "").lower() in ("1", "true", "yes", "on", "y", "t")

    found = []
    if on("REQUIRE_HASHES"):
        found.append(
            "pip is set to require hashes, which `packages` cannot give. "
            "Run tournament with PIP_REQUIRE_HASHES=0."
        )
    if on("NO_INDEX") and not settings.get("PIP_FIND_LINKS"):
        found.append("pip is set to use no index. Set PIP_FIND_LINKS, or PIP_NO_INDEX=0.")
    if in_a_container and settings.get("PIP_KEYRING_PROVIDER") in ("import", "subprocess"):
        found.append(
            "Packages are installed in a container, which cannot read your keyring. "
            "Put the index's password in ~/.netrc."
        )
    addresses = f"{settings.get('PIP_INDEX_URL')} {settings.get('PIP_PROXY')}"
    if in_a_container and re.search(r"[/@](localhost|127\.0\.0\.1)\b", addresses):
        found.append(
            "Packages are installed in a container, where localhost is not this machine. "
            "Name pip's index or proxy as host.docker.internal."
        )
    return found
