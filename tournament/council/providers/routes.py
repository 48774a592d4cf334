"""How a request gets to its endpoint: through which proxy, and trusting which certificates.

httpx can read the proxy variables itself, but it ignores ranges in NO_PROXY, and fails on an entry
or a variable that it does not understand even when the request has no use for it.
"""

import ipaddress
import os
import re
import ssl
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import SplitResult, urlsplit

from tournament.council.providers.config import Endpoint
from tournament.errors import InputError

_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")


@dataclass(frozen=True)
class Proxy:
    url: str = field(repr=False)
    """It may hold a password, so it is never shown."""
    setting: str
    """The variable that names it."""

    def __str__(self) -> str:
        return f"the proxy {urlsplit(self.url).netloc.rpartition('@')[2]} ({self.setting})"


def proxy_for(endpoint: Endpoint) -> Proxy | None:
    """Raises `InputError` if the proxy that applies to `endpoint` cannot be used."""
    from urllib.request import getproxies, getproxies_environment, proxy_bypass

    target, proxies = urlsplit(endpoint.url), getproxies()
    kind = next((kind for kind in (target.scheme, "all") if proxies.get(kind, "").strip()), None)
    if kind is None or (endpoint.is_local and target.scheme == "http"):
        return None
    if not getproxies_environment():
        # macOS and Windows have settings of their own, with their own exceptions.
        bypassed = proxy_bypass(target.netloc)
        return None if bypassed else _checked(proxies[kind], "the system's settings")
    if any(_covers(entry, target) for entry in re.split(r"[\s,;]+", proxies.get("no", ""))):
        return None
    name = f"{kind}_proxy"
    return _checked(proxies[kind], name if name in list(os.environ) else name.upper())


def _checked(url: str, setting: str) -> Proxy:
    scheme, found, rest = url.strip().partition("://")
    scheme, rest = (scheme.lower(), rest) if found else ("http", scheme)
    # GNOME writes socks:// for a SOCKS proxy of any version.
    scheme = "socks5" if scheme == "socks" else scheme
    try:
        parts = urlsplit(url := f"{scheme}://{rest}")
        sound = parts.hostname and parts.port != 0 and rest.count("@") == parts.netloc.count("@")
    except ValueError:
        sound = False
    if not sound or not url.isprintable() or " " in parts.netloc.rpartition("@")[2]:
        raise InputError(
            f"The proxy in {setting} is not an address. Write it as http://USER:PASSWORD@HOST:PORT "
            "or http://HOST:PORT, with any / # or ? in the password as %2F %23 or %3F."
        )
    if scheme not in _PROXY_SCHEMES:
        raise InputError(
            f"The proxy in {setting} is of a kind that is not supported. Name one that begins "
            "with http://, https:// or socks5://, or add the provider's host to NO_PROXY."
        )
    return Proxy(url, setting)


def _covers(entry: str, target: SplitResult) -> bool:
    """Whether one entry of NO_PROXY stands for `target`. One that makes no sense does not."""
    scheme, _, entry = entry.lower().rpartition("://")
    if scheme not in ("", "all", target.scheme):
        return False
    if with_port := re.fullmatch(r"(\[.*\]|[^:]*):(\d{1,5})/?", entry):
        if int(with_port[2]) != (target.port or (443 if target.scheme == "https" else 80)):
            return False
        entry = with_port[1]
    if entry == "*":
        return True
    name, host = re.sub(r"[\[\]]|^\*?\.|\.?/?$", "", entry), (target.hostname or "").rstrip(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return bool(name) and f".{host}".endswith(f".{name}")
    with suppress(ValueError):
        return address in ipaddress.ip_network(name, strict=False)
    return False


def certificates() -> ssl.SSLContext:
    """SSL_CERT_FILE or SSL_CERT_DIR alone, or else all the usual stores. Raises `InputError`."""
    import httpx

    file, folder = os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")
    if file or folder:
        name = "SSL_CERT_FILE" if file else "SSL_CERT_DIR"
        try:
            if folder and not file and not any(map(os.path.isdir, folder.split(os.pathsep))):
                raise NotADirectoryError(0, "it is not a folder")
            return ssl.create_default_context(cafile=file or None, capath=folder or None)
        except OSError as error:
            cause = "it holds no certificate" if isinstance(error, ssl.SSLError) else error.strerror
            raise InputError(
                f"{name} names {file or folder}, which cannot be used: {cause}. Point it at "
                "certificates in PEM format, or unset it."
            ) from None
    context = httpx.create_ssl_context()
    # A company's own authority is usually in the system's store, or in one of these two files.
    context.load_default_certs()
    for bundle in filter(None, map(os.environ.get, ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"))):
        with suppress(OSError):
            context.load_verify_locations(bundle)
    return context


def route_problem(endpoint: Endpoint) -> str | None:
    """Why no request could get to `endpoint`, with the remedy. It contacts no one."""
    try:
        proxy = proxy_for(endpoint)
        encrypted = endpoint.url.startswith("https:") or (proxy and proxy.url.startswith("https:"))
        if encrypted and os.environ.keys() & {"SSL_CERT_FILE", "SSL_CERT_DIR"}:
            certificates()
    except InputError as error:
        return str(error)
    return None
