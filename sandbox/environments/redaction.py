"""Keeps credentials out of messages."""

import re

_URL = re.compile(r"\b([a-z][a-z0-9+.-]*://)(?:\S*@)?([^\s/?#'\"]*)([^\s'\"]*)", re.IGNORECASE)
_REQUEST = re.compile(r"(with url: |\)'?: )/\S+")


def redact(text: str) -> str:
    """Cuts each address down to its host: a token may stand before it, in the path or the query."""

    def cut(url: re.Match[str]) -> str:
        scheme, host, rest = url.groups()
        return f"{scheme}{host}{'/...' if rest.strip('/.,:)') else rest}" if host else url[0]

    return _REQUEST.sub(r"\1/...", _URL.sub(cut, text))
