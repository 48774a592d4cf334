"""Keys are known by the name of their variable. A value lives only as long as one request."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from tournament.council.providers.config import Endpoint

REDACTED = "[redacted]"

# Servers that ignore the key are given words such as "none", which answers must be free to use.
_SHORTEST_SECRET = 8
_TELLING_PIECE = 12
_TOKEN = re.compile(r"[\w+/=.~%-]+")
_KEY_SHAPED = re.compile(
    r"(?<![\w-])(?:(?:sk-|xai-|pplx-|gsk_)(?=[\w-]*[A-Za-z0-9]{20})|AIza)[\w-]{20,}"
    r"|(?<=[Bb]earer )(?=[\w.~+/-]*\d)[\w.~+/-]{24,}"
)
# JSON inside JSON escapes the backslash itself. The bound keeps a run of them from taking long.
_BACKSLASH = r"\\(?:\\|u005[cC]){0,6}"
_LONGEST_ESCAPE = len("\\" + 6 * "u005c" + "u002d")
_UNFINISHED = rf"(?:{_BACKSLASH}(?:u[0-9a-fA-F]{{0,3}})?)?\Z"
_NEEDLESS_ESCAPE = re.compile(rf"{_BACKSLASH}(?:u00([2-6][0-9a-fA-F]|7[0-9a-eA-E])|/)")


def read_key(names: Iterable[str]) -> str | None:
    """The value of the first of these variables that is set."""
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), None)


def key_problem(endpoint: Endpoint) -> str | None:
    """Why `endpoint` cannot be called, with the remedy."""
    names, key = " or ".join(endpoint.key_env), read_key(endpoint.key_env)
    if not key and names and not endpoint.key_optional:
        return f"{names} is not set. Set it to the provider's key."
    if key and not (key.isascii() and key.isprintable()):
        return f"{names} holds a line break or a character that no key has. Set it again."
    return None


def _keys(names: Iterable[str], shortest: int = _SHORTEST_SECRET) -> list[str]:
    keys = [key for name in names if (key := read_key([name])) and len(key) >= shortest]
    return sorted(keys, key=len, reverse=True)


def _spellings(keys: Sequence[str]) -> list[str]:
    escaped = [json.dumps(key)[1:-1].replace("/", "\\/") for key in keys]
    quoted = [quote(key, safe="", errors="replace") for key in keys]
    return sorted({*keys, *escaped, *quoted}, key=len, reverse=True)


def _in_json(char: str) -> str:
    """A pattern for every way in which JSON can write `char`."""
    short = f"|{re.escape(char)}" if char in '"\\/' else ""
    return rf"{re.escape(char)}|{_BACKSLASH}(?:u(?i:{ord(char):04x}){short})"


def _unescaped(text: str) -> str:
    return _NEEDLESS_ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else "/", text)


def redact(text: str, names: Iterable[str]) -> str:
    """`text` without the keys held by these variables, nor what a JSON reader would make one of."""
    keys = _keys(names)
    if keys and "\\" in text:
        # Few replies have such an escape, so few pay for a pattern.
        disguised = _NEEDLESS_ESCAPE.search(text)
        for key in keys:
            if disguised or '"' in key or "\\" in key:
                text = re.sub("".join(f"(?:{_in_json(char)})" for char in key), REDACTED, text)
    for key in _spellings(keys):
        text = text.replace(key, REDACTED)
    return text


def redact_error(text: str, names: Iterable[str]) -> str:
    """Stricter than `redact`: servers quote keys that are short, cut off or someone else's."""
    names = tuple(names)
    text = _unescaped(redact(text, names))
    pieces: set[str] = set()
    for key in _spellings(_keys(names, shortest=4)):
        whole = re.escape(key) if len(key) >= _SHORTEST_SECRET else rf"\b{re.escape(key)}\b"
        text = re.sub(whole, REDACTED, text)
        pieces |= {key[i : i + _TELLING_PIECE] for i in range(len(key) - _TELLING_PIECE + 1)}
    text = _TOKEN.sub(lambda t: REDACTED if any(p in t[0] for p in pieces) else t[0], text)
    return _KEY_SHAPED.sub(REDACTED, text)


def holds_secret(text: str, names: Iterable[str]) -> bool:
    """Whether a key, or something shaped like one, is in `text`. Words about keys are not."""
    return redact(text, names) != text or bool(_KEY_SHAPED.search(_unescaped(text)))


def safe_to_show(text: str, names: Iterable[str]) -> str:
    """A stream's text so far, redacted, and short of any ending that may grow into a key."""
    names = tuple(names)
    text = redact(text, names)
    keys, held = _keys(names), 0
    for key in keys:
        tail = text[-_LONGEST_ESCAPE * len(key) :]
        if "\\" in tail:
            beginning = "".join(f"(?:{_in_json(char)}|{_UNFINISHED})" for char in key)
            if found := re.search(rf"{beginning}\Z", tail):
                held = max(held, len(found[0]))
    for key in _spellings(keys):
        start = text.find(key[0], max(0, len(text) - len(key)))
        while start >= 0 and not key.startswith(text[start:]):
            start = text.find(key[0], start + 1)
        if start >= 0:
            held = max(held, len(text) - start)
    return text[: len(text) - held]
