"""The one place where bytes go to a provider. Foreign errors become a `Failure` here."""

import asyncio
import codecs
import json
import ssl
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any

import httpx

from tournament.council.providers.config import Endpoint
from tournament.council.wires import WIRES
from tournament.council.wires.base import Json, Received, RequestSpec
from tournament.council.wires.errors import Failure, failure_from
from tournament.council.wires.sse import DONE, FIELDS, Events

MAX_REPLY_BYTES = 64 * 2**20
_CONNECT_SECONDS = 10


class Transport:
    """Each request in flight has a client to itself.

    httpx goes through its pool, and again for each idle connection, whenever a request begins or
    ends. With 32 connections in one pool, that takes more time than all the rest of a call.
    """

    def __init__(self) -> None:
        self._idle = defaultdict[str, list[httpx.AsyncClient]](list)
        self._certificates = cache(httpx.create_ssl_context)

    async def aclose(self) -> None:
        for client in chain(*self._idle.values()):
            await client.aclose()

    async def send(
        self, spec: RequestSpec, key: str | None, received: Received, arrived: Callable[[], None]
    ) -> None:
        """Make one request and fill `reading`, calling `arrived` as it grows. Raises `Failure`."""
        endpoint, wire = spec.endpoint, WIRES[spec.endpoint.wire]
        path, body = wire.request(spec)
        headers = wire.headers(key) | {"content-type": "application/json"}
        content = json.dumps(_merged(spec.settings.extra, body)).encode()
        idle, url = self._idle[endpoint.url], endpoint.url + path
        client = idle.pop() if idle else _new_client(endpoint, self._certificates)
        try:
            async with (
                asyncio.timeout(endpoint.timeout),
                client.stream("POST", url, headers=headers, content=content) as reply,
            ):
                await _receive(reply, spec, received, arrived)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise Failure(
                f"Cannot reach {endpoint.url}: {str(error) or 'no answer'}. Check the url, and "
                "that the server is running.",
                retry="CERTIFICATE" not in str(error),
                billed=False,
            ) from None
        except (httpx.InvalidURL, UnicodeError) as error:
            raise Failure(
                f"{endpoint.url} cannot be used: {error}. Correct the url.", billed=False
            ) from None
        except TimeoutError:
            raise Failure(
                f"Timed out after {endpoint.timeout:g} s. Raise the endpoint's timeout.", retry=True
            ) from None
        except (httpx.HTTPError, OSError) as error:
            # After the stop reason, only the usage can have been lost.
            if received.failure or not received.ended:
                cause = str(error) or type(error).__name__
                raise received.failure or Failure(
                    f"The connection broke: {cause}", retry=True
                ) from None
        finally:
            idle.append(client)


def _new_client(
    endpoint: Endpoint, certificates: Callable[[], ssl.SSLContext]
) -> httpx.AsyncClient:
    # Plain HTTP to this machine wants no proxy, and loading certificates takes 0.1 s.
    direct = endpoint.is_local and endpoint.url.startswith("http:")
    try:
        return httpx.AsyncClient(
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if direct else certificates(),
            trust_env=not direct,
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
        )
    except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
        raise Failure(
            f"The proxy or certificate settings cannot be used ({type(error).__name__}). "
            "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE.",
            billed=False,
        ) from None


def _merged(extra: Json, body: Json) -> Json:
    """Ours win, so that `extra` cannot lift the token limit on which a budget rests."""
    both = [key for key in body if isinstance(body[key], dict) and isinstance(extra.get(key), dict)]
    return extra | body | {key: _merged(extra[key], body[key]) for key in both}


async def _receive(
    response: httpx.Response, spec: RequestSpec, received: Received, arrived: Callable[[], None]
) -> None:
    wire, status = WIRES[spec.endpoint.wire], response.status_code
    chunks = _limited(response)
    if not response.is_success:
        text = b"".join([chunk async for chunk in chunks]).decode(errors="replace")
        try:
            body = json.loads(text)
        except (ValueError, RecursionError):
            body = text or response.reason_phrase
        if response.is_redirect:
            body = f"Redirected to {response.headers.get('location')}. Correct the url."
        raise replace(failure_from(body, status, response.headers), billed=False)

    # The body, not the header, tells a stream from a document: servers mislabel both.
    head = b""
    async for chunk in chunks:
        head = (head + chunk).removeprefix(codecs.BOM_UTF8).lstrip()
        if len(head) >= max(map(len, FIELDS)):
            break
    streamed = head.startswith(FIELDS)
    try:
        if streamed:
            await _read_stream(head, chunks, spec, received, arrived)
        else:
            head += b"".join([chunk async for chunk in chunks])
            _apply(
                wire.read, json.loads(head.decode(errors="replace"), strict=False), spec, received
            )
    except (ValueError, RecursionError):
        start = head[:4000].decode(errors="replace")
        raise Failure(f"The reply is not valid JSON: {start or '(empty)'}", retry=True) from None
    if received.failure:
        raise received.failure
    if streamed and not received.ended:
        raise Failure("The stream ended before the answer did.", retry=True)


async def _read_stream(
    head: bytes,
    chunks: AsyncIterator[bytes],
    spec: RequestSpec,
    received: Received,
    arrived: Callable[[], None],
) -> None:
    events, wire = Events(), WIRES[spec.endpoint.wire]
    chunk: bytes | None = head
    while True:
        for event in events.close() if chunk is None else events.feed(chunk):
            if event is DONE:
                received.ended = received.closed = True
            else:
                _apply(wire.read_event, event, spec, received)
            if received.closed:
                return
        arrived()
        if chunk is None:
            return
        chunk = await anext(chunks, None)


def _apply(
    read: Callable[[Json, Received], None], data: Any, spec: RequestSpec, received: Received
) -> None:
    try:
        read(data, received)
    except (AttributeError, LookupError, TypeError):
        raise Failure(
            f"The reply does not fit the {spec.endpoint.wire} wire. Check the endpoint's url and "
            f"wire. It was: {json.dumps(data, ensure_ascii=False)}"
        ) from None


async def _limited(response: httpx.Response) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in response.aiter_bytes():
        size += len(chunk)
        if size > MAX_REPLY_BYTES:
            raise Failure(f"The reply is over the limit of {MAX_REPLY_BYTES // 2**20} MiB.")
        yield chunk
