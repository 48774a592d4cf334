"""Opening a connection, keeping it alive, and saying why it could not be opened."""

import asyncio
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx

from tournament.council.providers.config import Endpoint
from tournament.council.providers.routes import Proxy
from tournament.council.wires.errors import Failure

CONNECT_SECONDS = 20
# A probe each minute keeps a NAT from forgetting a connection while the model thinks.
# macOS calls TCP_KEEPIDLE by the name TCP_KEEPALIVE.
_KEEP_ALIVE = {"TCP_KEEPIDLE": 60, "TCP_KEEPALIVE": 60, "TCP_KEEPINTVL": 60, "TCP_KEEPCNT": 5}


def new_client(
    endpoint: Endpoint, proxy: Proxy | None, certificates: Callable[[], ssl.SSLContext]
) -> httpx.AsyncClient:
    """Loading certificates takes 0.1 s, so `certificates` is called only if they are needed."""
    through = None
    if proxy:
        tls = certificates() if proxy.url.startswith("https:") else None
        through = httpx.Proxy(proxy.url, ssl_context=tls)
    secure = endpoint.url.startswith("https:")
    return httpx.AsyncClient(
        verify=certificates() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        proxy=through,
        trust_env=False,
        timeout=None,
    )


class Connecting:
    """Follows one request through httpx's `trace` extension, up to when it is sent.

    httpx's own `socket_options` and connect timeout do not cover a proxy's part of the way.
    """

    def __init__(self) -> None:
        self.deadline = asyncio.timeout(CONNECT_SECONDS)
        self.sent = False

    async def trace(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith("connect_tcp.complete"):
            _keep_alive(details["return_value"].get_extra_info("socket"))
        elif event.endswith("send_request_headers.started"):
            self.sent = details["request"].method != b"CONNECT"
            if self.sent and not self.deadline.expired():
                self.deadline.reschedule(None)


def _keep_alive(opened: socket.socket) -> None:
    with suppress(OSError):
        opened.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in _KEEP_ALIVE.items():
            if hasattr(socket, name):
                opened.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)


def unreachable(endpoint: Endpoint, proxy: Proxy | None, error: Exception) -> Failure:
    cause, retry = str(error).rstrip(".") or "no answer", False
    if "CERTIFICATE_VERIFY_FAILED" in cause:
        remedy = _certificate_remedy(cause)
    elif "WRONG_VERSION_NUMBER" in cause or "RECORD_LAYER_FAILURE" in cause:
        remedy = "It does not speak HTTPS. Begin its address with http://"
        remedy += f", in the url or in {proxy.setting}." if proxy else "."
    elif proxy and (cause.startswith("407") or "username/password" in cause.lower()):
        remedy = password_remedy(proxy)
    elif proxy:
        remedy, retry = proxy_remedy(proxy), True
    else:
        remedy, retry = "Check the url, and that the server is running.", True
    way = f" through {proxy}" if proxy else ""
    return Failure(f"Cannot reach {endpoint.url}{way}: {cause}. {remedy}", retry, billed=False)


def password_remedy(proxy: Proxy) -> str:
    return f"Give the proxy's user and password in {proxy.setting}, as USER:PASSWORD@HOST:PORT."


def proxy_remedy(proxy: Proxy) -> str:
    return f"Check {proxy.setting}, or add the host to NO_PROXY if it needs no proxy."


def _certificate_remedy(cause: str) -> str:
    if "expired" in cause or "not yet valid" in cause:
        return "Check this machine's clock. If it is right, the certificate needs renewing."
    if "mismatch" in cause:
        return "The certificate is for another host. Use the name that it was issued for."
    return (
        "The certificate is not signed by an authority that is trusted here. If the server is "
        "yours, or your network inspects HTTPS, set SSL_CERT_FILE to a PEM file that includes "
        "that authority's certificate."
    )
