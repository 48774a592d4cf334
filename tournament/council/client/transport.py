"""The one place where bytes go to a provider. Foreign errors become a `Failure` here."""

import asyncio
import codecs
import json
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any

import httpx
from socksio import SOCKSError

from tournament.council.client.connection import (
    Connecting,
    new_client,
    password_remedy,
    proxy_remedy,
    unreachable,
)
from tournament.council.providers.routes import Proxy, certificates, proxy_for
from tournament.council.wires import WIRES
from tournament.council.wires.base import Json, Received, RequestSpec
from tournament.council.wires.errors import Failure, failure_from
from tournament.council.wires.sse import DONE, FIELDS, Events
from tournament.errors import InputError

MAX_REPLY_BYTES = 64 * 2**20


class Transport:
    """Each request in flight has a client to itself.

    httpx goes through its pool, and again for each idle connection, whenever a request begins or
    ends. With 32 connections in one pool, that takes more time than all the rest of a call.
    """

    def __init__(self) -> None:
        self._idle = defaultdict[str, list[httpx.AsyncClient]](list)
        self._certificates = cache(certificates)
        self._proxies: dict[str, Proxy | None] = {}

    async def aclose(self) -> None:
        for client in chain(*self._idle.values()):
            await client.aclose()

    async def send(
        self, spec: RequestSpec, key: str | None, received: Received, arrived: Callable[[], None]
    ) -> None:
        """Make one request and fill `received`, calling `arrived` as it grows. Raises `Failure`."""
        endpoint, wire = spec.endpoint, WIRES[spec.endpoint.wire]
        path, body = wire.request(spec)
        headers = wire.headers(key) | {"content-type": "application/json"}
        content = json.dumps(_merged(spec.settings.extra, body)).encode()
        idle, url, connecting = self._idle[endpoint.url], endpoint.url + path, Connecting()
        try:
            if endpoint.url not in self._proxies:
                self._proxies[endpoint.url] = proxy_for(endpoint)
            proxy = self._proxies[endpoint.url]
            client = idle.pop() if idle else new_client(endpoint, proxy, self._certificates)
        except InputError as error:
            raise Failure(str(error), billed=False) from None
        except (httpx.InvalidURL, UnicodeError):
            raise Failure(
                f"The address of {proxy} is not valid. Correct it.", billed=False
            ) from None
        traced = {"trace": connecting.trace}
        try:
            async with (
                asyncio.timeout(endpoint.timeout),
                connecting.deadline,
                client.stream(
                    "POST", url, headers=headers, content=content, extensions=traced
                ) as reply,
            ):
                await _receive(reply, spec, received, arrived)
        except Failure as failure:
            # Plain HTTP has no tunnel, so the proxy's refusal comes as if it were the server's.
            if proxy and url.startswith("http:") and failure.status in (403, 407, 502, 503, 504):
                remedy = password_remedy if failure.status == 407 else proxy_remedy
                failure.message += f" (Sent through {proxy}. {remedy(proxy)})"
            raise
        except (httpx.InvalidURL, UnicodeError) as error:
            raise Failure(
                f"{endpoint.url} cannot be used: {error}. Correct the url.", billed=False
            ) from None
        except (httpx.HTTPError, OSError, SOCKSError) as error:
            if not connecting.sent:
                raise unreachable(endpoint, proxy, error) from None
            if isinstance(error, TimeoutError):
                raise Failure(
                    f"Timed out after {endpoint.timeout:g} s. Raise the endpoint's timeout.",
                    retry=True,
                ) from None
            # After the stop reason, only the usage can have been lost.
            if received.failure or not received.ended:
                cause = str(error) or type(error).__name__
                raise received.failure or Failure(
                    f"The connection broke: {cause}", retry=True
                ) from None
        finally:
            idle.append(client)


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
