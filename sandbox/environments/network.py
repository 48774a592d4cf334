"""The user's proxies, certificates and pip settings, lent to one step that fetches.

They travel as files, which are gone before the step's result is saved. An engine would keep
variables in the image.
"""

import os
import shlex
import shutil
import ssl
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from sandbox.environments import pip_settings

LENT = "/tmp/tournament-step"
"""Where the step finds the folder."""
START = f". {LENT}/variables && . {LENT}/script"
PROXIES = tuple(
    name
    for kind in ("http", "https", "ftp", "all", "no")
    for name in (f"{kind}_proxy", f"{kind.upper()}_PROXY")
)

_CERTIFICATES = """
    SSL_CERT_FILE REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO NODE_EXTRA_CA_CERTS
"""
_ONE_PATH = ("PIP_CERT", "PIP_CLIENT_CERT", "NETRC", *_CERTIFICATES.split())
_PATHS = ("PIP_FIND_LINKS", "PIP_CONSTRAINT", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL")


def lend(folder: Path, script: str, proxies: Mapping[str, str]) -> None:
    """Fill `folder` so that `START` runs `script`. The host's own proxies outrank `proxies`."""
    bundle = ssl.get_default_verify_paths().cafile
    variables = dict.fromkeys(_CERTIFICATES.split(), bundle) if bundle else {}
    variables["NETRC"] = os.path.expanduser("~/.netrc")
    variables |= {name: os.environ[name] for name in _ONE_PATH if name in os.environ}
    variables |= {name: os.environ[name] for name in PROXIES if name in os.environ} or proxies
    variables |= pip_settings.read() | {"PIP_NO_CACHE_DIR": "1", "PIP_ROOT_USER_ACTION": "ignore"}
    variables.pop("PIP_CACHE_DIR", None)
    for name in set(variables) & {*_ONE_PATH, *_PATHS}:
        values = variables[name].split() if name in _PATHS else [variables[name]]
        lent = [_lend_path(value, folder, f"{name}-{n}") for n, value in enumerate(values)]
        variables[name] = " ".join(lent)
    exports = [f"export {name}={shlex.quote(value)}\n" for name, value in variables.items()]
    (folder / "variables").write_bytes("".join(exports).encode())
    (folder / "script").write_bytes(script.encode())


def _lend_path(value: str, folder: Path, name: str) -> str:
    """`value` as the step should see it: a file or folder of the host is copied."""
    is_url = value.startswith("file:")
    source = Path(url2pathname(urlsplit(value).path) if is_url else value).expanduser()
    if not value or not os.path.exists(source):
        return value
    if source.is_dir():
        shutil.copytree(source, folder / name, ignore_dangling_symlinks=True)
    else:
        name += source.suffix
        shutil.copyfile(source, folder / name)
    return f"{'file://' * is_url}{LENT}/{name}"
