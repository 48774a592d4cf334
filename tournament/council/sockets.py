"""httpcore's sockets, straight on asyncio.

Its own go through anyio, which sets up a cancel scope and visits the selector at every step.
"""

import asyncio
import selectors
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, cast

import aiohappyeyeballs
import httpcore

_NEXT_ADDRESS_SECONDS = 0.25
_MAX_UNREAD = 2**18
# select() takes no descriptor above 1023, and Windows has no poll().
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class Backend(httpcore.AsyncNetworkBackend):
    async def connect_tcp(
        self, host: str, port: int, timeout: float | None = None, *_: Any, **__: Any
    ) -> httpcore.AsyncNetworkStream:
        loop = asyncio.get_running_loop()
        async with _connecting(timeout):
            try:
                # A number needs no look-up, and so no wait for a free thread.
                addresses = socket.getaddrinfo(
                    host, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST
                )
            except socket.gaierror:
                addresses = await loop.getaddrinfo(host, port, type=socket.SOCK_STREAM)
            try:
                # asyncio can race IPv6 and IPv4 itself, but uvloop cannot.
                opened = await aiohappyeyeballs.start_connection(
                    addresses, happy_eyeballs_delay=_NEXT_ADDRESS_SECONDS
                )
            except OSError as error:
                # In the words that httpcore has for it when there is a proxy.
                raise OSError("All connection attempts failed") from error
            _transport, stream = await loop.create_connection(_Stream, sock=opened)
        return stream


@asynccontextmanager
async def _connecting(seconds: float | None) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError as error:
        raise httpcore.ConnectTimeout from error
    except OSError as error:
        raise httpcore.ConnectError(str(error)) from error


class _Stream(asyncio.Protocol, httpcore.AsyncNetworkStream):
    """Reads and writes have no timeout of their own: the caller's covers the whole request."""

    _transport: asyncio.Transport

    def __init__(self) -> None:
        self._unsent, self._unread = b"", bytearray()
        self._news = asyncio.Event()
        self._ended = False
        self._error: Exception | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._unread += data
        if len(self._unread) > _MAX_UNREAD:
            self._transport.pause_reading()
        self._news.set()

    def eof_received(self) -> None:
        self.connection_lost(None)

    def connection_lost(self, exc: Exception | None) -> None:
        if not self._ended:
            self._ended, self._error = True, exc
            self._news.set()

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        # Held until the reply is wanted, so that head and body take one system call.
        self._unsent += buffer

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if self._unsent and not self._ended:
            self._transport.write(self._unsent)
        self._unsent = b""
        while not self._unread and not self._ended:
            self._news.clear()
            self._transport.resume_reading()
            await self._news.wait()
        if self._error and not self._unread:
            said = str(self._error) if isinstance(self._error, ssl.SSLError) else ""
            raise httpcore.ReadError(said) from self._error
        data = bytes(self._unread[:max_bytes])
        del self._unread[:max_bytes]
        return data

    async def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore.AsyncNetworkStream:
        # A new stream, so that nothing that came in the clear can pass for a part of the reply.
        secure = _Stream()
        try:
            async with _connecting(timeout):
                transport = await asyncio.get_running_loop().start_tls(
                    self._transport, secure, ssl_context, server_hostname=server_hostname
                )
                if transport is None:
                    raise ConnectionResetError
        except BaseException:
            self._transport.abort()
            raise
        secure.connection_made(transport)
        return secure

    async def aclose(self) -> None:
        self._transport.abort()
        # The socket closes on the loop's next turn, which must come before another is opened.
        await asyncio.sleep(0)

    def get_extra_info(self, info: str) -> Any:
        if info == "is_readable":
            return self._ended or bool(self._unread) or self._has_unseen_news()
        return self._transport.get_extra_info(info)

    def _has_unseen_news(self) -> bool:
        """The server may have hung up since the loop last looked."""
        if self._transport.is_closing():
            return True
        with _Selector() as selector:
            selector.register(self._transport.get_extra_info("socket"), selectors.EVENT_READ)
            return bool(selector.select(0))
