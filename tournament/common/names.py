"""Ids as file names, and models' words as ids."""

import hashlib
import re
from collections.abc import Container


def slug(text: str, fallback: str = "x") -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:40].strip("-") or fallback


def fresh(name: str, taken: Container[str]) -> str:
    found, number = name, 1
    while found in taken:
        number += 1
        found = f"{name}-{number}"
    return found


def file_name(name: str) -> str:
    """`name` itself if that is safe; otherwise a name that no other id shares."""
    if re.fullmatch(r"\w([\w.-]{0,58}\w)?", name):
        return name
    return f"{slug(name)}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def candidate_folder(candidate: str) -> str:
    return f"candidates/{file_name(candidate)}"


def patch_file(name: str) -> str:
    """Where a record keeps a candidate's difference from the base."""
    return f"patches/{file_name(name)}.patch"
