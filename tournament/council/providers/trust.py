"""A record names a URL and a key's variable, and anyone can write a record.

So a key goes only to a URL that this user's own config has paired it with, now or earlier.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tournament.common.caches import cache_folder
from tournament.council.providers.config import Endpoint, load_config
from tournament.council.providers.keys import read_key
from tournament.errors import InputError

_trusted: set[str] = set()


def mark_trusted(endpoints: Iterable[Endpoint]) -> None:
    for marker in [_marker(endpoint) for endpoint in endpoints if endpoint.key_env]:
        _trusted.add(marker.name)
        with suppress(OSError):
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()


def require_trusted(endpoints: Iterable[Endpoint]) -> None:
    for endpoint in endpoints:
        marker = _marker(endpoint)
        if not read_key(endpoint.key_env) or marker.name in _trusted or marker.exists():
            continue
        if marker not in map(_marker, load_config().endpoints.values()):
            raise InputError(
                f"This record would send {' or '.join(endpoint.key_env)} to {endpoint.url}, which "
                "your config does not do. If that is right, set TOURNAMENT_CONFIG to a config "
                "with that endpoint, and resume."
            )


def _marker(endpoint: Endpoint) -> Path:
    pair = ascii((endpoint.url, endpoint.key_env)).encode()
    return cache_folder("endpoints") / hashlib.sha256(pair).hexdigest()
