"""The one place where bytes go to a provider. Foreign errors become a `Failure` here."""

import asyncio
import codecs
import json
import ssl
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from functools import lru_cache
from typing import Any
from urllib.request import getproxies

import httpx

from tournament.council.line import Line
from tournament.council.providers.config import Endpoint
from tournament.council.wires import WIRES
from tournament.council.wires.base import Asking, Failure, Json, Reading
from tournament.council.wires.faults import fault
from tournament.council.wires.sse import DONE, FIELDS, Events

MAX_REPLY_BYTES = 64 * 2**20
_CONNECT_SECONDS = 10

_parsed = lru_cache(maxsize=256)(httpx.URL)


class Unbilled(Failure):
    """The request was turned away, or never arrived."""


class Transport:
    """Each request in flight has a client to itself.

    httpx goes through a shared pool, and again for each idle connection, whenever a request begins
    or ends. With 32 connections that takes more time than all the rest of a call.
    """

    def __init__(self) -> None:
        self._clients: list[httpx.AsyncClient] = []
        self._idle: defaultdict[str, list[httpx.AsyncClient]] = defaultdict(list)
        self._tls: dict[bool, ssl.SSLContext] = {}

    async def aclose(self) -> None:
        for client in self._clients:
            await client.aclose()

    async def send(
        self, asking: Asking, key: str | None, reading: Reading, arrived: Callable[[], None]
    ) -> None:
        """Make one request and fill `reading`, calling `arrived` as it grows. Raises `Failure`."""
        endpoint, wire = asking.endpoint, WIRES[asking.endpoint.wire]
        path, body = wire.request(asking)
        headers = wire.headers(key) | {"content-type": "application/json"}
        content = json.dumps(_merged(asking.seat.extra, body)).encode()
        idle = self._idle[endpoint.url]
        client = idle.pop() if idle else self._new_client(endpoint)
        try:
            async with (
                asyncio.timeout(endpoint.timeout),
                client.stream(
                    "POST", _parsed(endpoint.url + path), headers=headers, content=content
                ) as reply,
            ):
                await _receive(reply, asking, reading, arrived)
            # A response and its stream hold each other, and would wait for the garbage collector.
            reply.stream = httpx.AsyncByteStream()
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise Unbilled(
                f"Cannot reach {endpoint.url}: {str(error) or 'no answer'}. Check the url, and "
                "that the server is running.",
                retry="CERTIFICATE" not in str(error),
            ) from None
        except (httpx.InvalidURL, UnicodeError) as error:
            raise Unbilled(f"{endpoint.url} cannot be used: {error}. Correct the url.") from None
        except TimeoutError:
            raise Failure(
                f"Timed out after {endpoint.timeout:g} s. Raise the endpoint's timeout.", retry=True
            ) from None
        except (httpx.HTTPError, OSError) as error:
            # After the stop reason, only the usage can have been lost.
            if reading.failure or not reading.ended:
                cause = str(error) or type(error).__name__
                raise reading.failure or Failure(
                    f"The connection broke: {cause}", retry=True
                ) from None
        finally:
            idle.append(client)

    def _new_client(self, endpoint: Endpoint) -> httpx.AsyncClient:
        # Plain HTTP to this machine wants no proxy, and loading certificates takes 0.1 s.
        direct = endpoint.is_local and endpoint.url.startswith("http:")
        proxied = not direct and bool(getproxies().keys() & {"http", "https", "all"})
        try:
            if direct not in self._tls:
                self._tls[direct] = (
                    ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
                    if direct
                    else httpx.create_ssl_context()
                )
            client = httpx.AsyncClient(
                verify=self._tls[direct],
                # httpx follows the proxy settings only with a transport of its own.
                transport=None if proxied else Line(self._tls[direct]),
                timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
                limits=httpx.Limits(max_connections=None),
            )
        except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
            raise Unbilled(
                f"The proxy or certificate settings cannot be used ({type(error).__name__}). "
                "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
            ) from None
        self._clients.append(client)
        return client


def _merged(extra: Json, body: Json) -> Json:
    """Ours win, so that `extra` cannot lift the token limit on which a budget rests."""
    both = [key for key in body if isinstance(body[key], dict) and isinstance(extra.get(key), dict)]
    return extra | body | {key: _merged(extra[key], body[key]) for key in both}


async def _receive(
    response: httpx.Response, asking: Asking, reading: Reading, arrived: Callable[[], None]
) -> None:
    wire, status = WIRES[asking.endpoint.wire], response.status_code
    chunks = _limited(response)
    if not response.is_success:
        text = b"".join([chunk async for chunk in chunks]).decode(errors="replace")
        try:
            body = json.loads(text)
        except (ValueError, RecursionError):
            body = text or response.reason_phrase
        if response.is_redirect:
            body = f"Redirected to {response.headers.get('location')}. Correct the url."
        failure = fault(body, status, response.headers)
        raise Unbilled(str(failure), retry=failure.retry, wait=failure.wait, status=status)

    # The body, not the header, tells a stream from a document: servers mislabel both.
    head = b""
    async for chunk in chunks:
        head = (head + chunk).removeprefix(codecs.BOM_UTF8).lstrip()
        if len(head) >= max(map(len, FIELDS)):
            break
    streamed = head.startswith(FIELDS)
    try:
        if streamed:
            await _read_stream(head, chunks, asking, reading, arrived)
        else:
            head += b"".join([chunk async for chunk in chunks])
            _apply(
                wire.read, json.loads(head.decode(errors="replace"), strict=False), asking, reading
            )
    except (ValueError, RecursionError):
        start = head[:4000].decode(errors="replace")
        raise Failure(f"The reply is not valid JSON: {start or '(empty)'}", retry=True) from None
    if reading.failure:
        raise reading.failure
    if streamed and not reading.ended:
        raise Failure("The stream ended before the answer did.", retry=True)


async def _read_stream(
    head: bytes,
    chunks: AsyncIterator[bytes],
    asking: Asking,
    reading: Reading,
    arrived: Callable[[], None],
) -> None:
    events, wire = Events(), WIRES[asking.endpoint.wire]
    chunk: bytes | None = head
    while True:
        for event in events.close() if chunk is None else events.feed(chunk):
            if event is DONE:
                reading.ended = reading.closed = True
            else:
                _apply(wire.read_event, event, asking, reading)
            if reading.closed:
                return
        arrived()
        if chunk is None:
            return
        chunk = await anext(chunks, None)


def _apply(
    read: Callable[[Json, Reading], None], data: Any, asking: Asking, reading: Reading
) -> None:
    try:
        read(data, reading)
    except (AttributeError, LookupError, TypeError):
        raise Failure(
            f"The reply does not fit the {asking.endpoint.wire} wire. Check the endpoint's url and "
            f"wire. It was: {json.dumps(data, ensure_ascii=False)}"
        ) from None


async def _limited(response: httpx.Response) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in response.aiter_bytes():
        size += len(chunk)
        if size > MAX_REPLY_BYTES:
            raise Failure(f"The reply is over the limit of {MAX_REPLY_BYTES // 2**20} MiB.")
        yield chunk
