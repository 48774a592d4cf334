"""Hashes that are the same on every machine."""

import hashlib
from typing import Any

import rfc8785


def canonical(data: Any) -> bytes:
    return rfc8785.dumps(data)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
