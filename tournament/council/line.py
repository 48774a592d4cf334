"""An httpx transport that holds one connection, for one request at a time.

HTTP itself, and its errors, are httpcore's. What is left out is httpcore's pool.
"""

import ssl
from collections.abc import AsyncIterator

import httpcore
import httpx

from tournament.council.sockets import Backend

_KEEPALIVE_SECONDS = 5
_FOREIGN = (httpcore.NetworkError, httpcore.ProtocolError, httpcore.TimeoutException)


class Line(httpx.AsyncBaseTransport):
    def __init__(self, tls: ssl.SSLContext) -> None:
        self._tls = tls
        self._connection: httpcore.AsyncHTTPConnection | None = None

    async def aclose(self) -> None:
        if self._connection:
            await self._connection.aclose()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        at = request.url
        url = httpcore.URL(scheme=at.raw_scheme, host=at.raw_host, port=at.port, target=at.raw_path)
        sent = httpcore.Request(
            request.method,
            url,
            headers=request.headers.raw,
            content=request.content,
            extensions=request.extensions,
        )
        try:
            connection = await self._connection_to(url.origin)
            reply = await connection.handle_async_request(sent)
        except _FOREIGN as error:
            raise _translated(error) from error
        return httpx.Response(
            reply.status, headers=reply.headers, stream=_Body(reply), extensions=reply.extensions
        )

    async def _connection_to(self, origin: httpcore.Origin) -> httpcore.AsyncHTTPConnection:
        old = self._connection
        if old and old.can_handle_request(origin) and old.is_available() and not old.has_expired():
            return old
        await self.aclose()
        self._connection = httpcore.AsyncHTTPConnection(
            origin, self._tls, _KEEPALIVE_SECONDS, network_backend=Backend()
        )
        return self._connection


def _translated(error: Exception) -> httpx.TransportError:
    """httpx has an error of the same name for each of httpcore's."""
    kind: type[httpx.TransportError] = getattr(httpx, type(error).__name__, httpx.TransportError)
    return kind(str(error))


class _Body(httpx.AsyncByteStream):
    def __init__(self, reply: httpcore.Response) -> None:
        self._reply = reply

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            async for chunk in self._reply.aiter_stream():
                yield chunk
        except _FOREIGN as error:
            raise _translated(error) from error

    async def aclose(self) -> None:
        await self._reply.aclose()
