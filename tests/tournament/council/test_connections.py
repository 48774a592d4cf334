"""Connections as a server sees them: kept, dropped, encrypted and proxied."""

import asyncio
import json
import os
import re
import shutil
import socket
import ssl
import subprocess
from contextlib import AsyncExitStack, suppress
from socketserver import StreamRequestHandler

import pytest

from tests.loopback import document, error
from tournament.council import check_setup
from tournament.council.client import connection
from tournament.council.client.network import connect
from tournament.council.providers.roster import load_roster
from tournament.domain.calls import Call

BODY = json.dumps(document("openai", "Hi")).encode()
WHOLE = b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(BODY), BODY)
HANG = None


class Site:
    """Plays `replies` in order. It hangs up after any but a whole one, or if it is `curt`."""

    def __init__(self, replies, tls=None, curt=False, on_request=lambda: None):
        self.on_request = on_request
        self.replies, self.tls, self.curt = list(replies), tls, curt
        self.connections, self.heads = 0, []

    async def serve(self, reader, writer):
        self.connections += 1
        try:
            while True:
                self.heads.append(head := await reader.readuntil(b"\r\n\r\n"))
                if length := re.search(rb"content-length: (\d+)", head, re.I):
                    await reader.readexactly(int(length[1]))
                self.on_request()
                reply = self.replies.pop(0)
                writer.write(await reader.read() if reply is HANG else reply)
                if self.curt or reply != WHOLE:
                    return
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        finally:
            writer.close()


class Tunnel:
    """An HTTP or SOCKS proxy, which leads only to the test's own site."""

    def __init__(self, kind, tls=None):
        self.prefix, self.tls, self.connections = f"{kind}://", tls, 0

    async def serve(self, reader, writer):
        self.connections += 1
        if self.prefix.startswith("socks"):
            await reader.readexactly(3)
            writer.write(b"\x05\x00")
            assert (await reader.readexactly(10)).endswith(self.target.to_bytes(2))
            writer.write(b"\x05\x00\x00\x01" + bytes(6))
        else:
            head = await reader.readuntil(b"\r\n\r\n")
            assert head.startswith(b"CONNECT 127.0.0.1:%d " % self.target)
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        back, onward = await asyncio.open_connection("127.0.0.1", self.target)
        await asyncio.gather(relay(reader, onward), relay(back, writer))


async def relay(reader, writer):
    try:
        with suppress(OSError):
            while data := await reader.read(2**16):
                writer.write(data)
    finally:
        writer.close()


class Refuser:
    """A proxy that gives one answer to whatever it is sent."""

    def __init__(self, kind, answer):
        self.prefix, self.tls, self.answer = f"{kind}://me:hunter2@", None, answer

    async def serve(self, reader, writer):
        await reader.read(2**16)
        writer.write(await reader.read() if self.answer is HANG else self.answer)
        writer.close()


@pytest.fixture
def ask(tmp_path, monkeypatch):
    """One call for each of the site's replies, in turn and with no retry."""

    async def calls(site, scheme, proxies, timeout, prompt, host):
        async with AsyncExitStack() as servers:

            async def listen(one):
                server = await asyncio.start_server(one.serve, "127.0.0.1", 0, ssl=one.tls)
                servers.callback(server.close)
                return server.sockets[0].getsockname()[1]

            port = await listen(site)
            address = f"{host}:{port}"
            for variable, proxy in proxies.items():
                proxy.target = port
                monkeypatch.setenv(variable, f"{proxy.prefix}127.0.0.1:{await listen(proxy)}")
            config = tmp_path / "config.toml"
            config.write_text(
                f'[endpoints.lab]\nurl = "{scheme}://{address}/v1"\n'
                f"retries = 0\ntimeout = {timeout}\n"
            )
            roster, replies = load_roster("lab/m", config=config), []
            fields = {"place": "p", "phase": "p", "role": "r", "prompt_version": "1"}
            call = Call(member=roster.members[0], prompt=prompt, **fields)
            async with connect(roster) as caller:
                for _ in range(len(site.replies)):
                    replies.append(await caller(call))
                    await asyncio.sleep(0.05)
            return [reply.text or reply.error for reply in replies]

    def run(site, scheme="http", proxies=None, timeout=30, prompt="Hello?", host="127.0.0.1"):
        return asyncio.run(calls(site, scheme, proxies or {}, timeout, prompt, host))

    return run


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server's context, whose certificate is trusted."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=lab"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *names, *files], check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


def test_a_connection_is_used_again(ask):
    site = Site([WHOLE] * 3)
    assert (ask(site), site.connections) == (["Hi"] * 3, 1)


def test_a_connection_that_the_server_closed_costs_no_try(ask):
    site = Site([WHOLE] * 3, curt=True)
    assert (ask(site), site.connections) == (["Hi"] * 3, 3)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (b"", "The connection broke: Server disconnected without sending a response."),
        (WHOLE[:-5], "The connection broke: peer closed connection without sending complete"),
        (b"Hello\r\n\r\n", "The connection broke: illegal status line"),
        (HANG, "Timed out after 1 s."),
    ],
)
def test_a_broken_connection_is_named_and_does_not_spoil_the_next_call(ask, reply, message):
    site = Site([reply, WHOLE])
    first, second = ask(site, timeout=1 if reply is HANG else 30)
    assert first.startswith(message)
    assert (second, site.connections) == ("Hi", 2)


def test_tls_carries_long_requests_on_one_connection(ask, tls):
    site = Site([WHOLE] * 2, tls)
    assert (ask(site, "https", prompt="word " * 10**6), site.connections) == (["Hi"] * 2, 1)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_long_reply_may_end_with_the_connection(ask, tls, scheme):
    text = "word " * 10**6 + "end"
    reply = b"HTTP/1.1 200 OK\r\n\r\n" + json.dumps(document("openai", text)).encode()
    site = Site([reply], tls if scheme == "https" else None, curt=True)
    assert ask(site, scheme) == [text]


def test_a_handshake_that_hangs_is_given_up(ask, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.2)
    assert re.match(r"Cannot reach .*: no answer", ask(Site([WHOLE]), "https")[0])


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])
def test_an_unknown_certificate_is_refused_until_a_variable_names_it(
    ask, tls, monkeypatch, variable
):
    authority = os.environ["SSL_CERT_FILE"]
    monkeypatch.delenv("SSL_CERT_FILE")
    site = Site([WHOLE], tls)
    (message,) = ask(site, "https")
    assert "set SSL_CERT_FILE" in message and "Check the url" not in message
    assert not site.heads
    monkeypatch.setenv(variable, authority)
    assert ask(site, "https") == ["Hi"]


def test_a_certificate_for_another_host_is_named(ask, tls):
    assert "for another host" in ask(Site([WHOLE], tls), "https", host="localhost")[0]


def test_https_to_a_plain_server_is_named(lab):
    site = lab(["Hi"])
    site.config.write_text(site.config.read_text().replace("http:", "https:"))
    # The server answers only at the end of a line, and a handshake need not hold one.
    site.server._server.RequestHandlerClass = Greeter
    reply = site.call()
    assert "does not speak HTTPS" in reply.error and reply.tries == 1


class Greeter(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        self.rfile.read()


@pytest.mark.parametrize(
    ("variable", "content"),
    [("SSL_CERT_FILE", None), ("SSL_CERT_FILE", "x"), ("SSL_CERT_DIR", None)],
)
def test_unusable_certificates_are_named_by_a_call_and_by_the_setup_check(
    ask, tmp_path, monkeypatch, variable, content
):
    if content:
        (tmp_path / "own").write_text(content)
    monkeypatch.setenv(variable, str(tmp_path / "own"))
    (message,) = ask(Site([WHOLE]), "https")
    assert message.startswith(f"{variable} names")
    assert check_setup(tmp_path / "config.toml").problems == (message,)


@pytest.mark.parametrize("kind", ["http", "https", "socks5", "socks5h", "socks"])
@pytest.mark.parametrize("variable", ["HTTPS_PROXY", "all_proxy"])
def test_a_call_goes_through_the_proxy(ask, tls, variable, kind):
    proxy = Tunnel(kind, tls if kind == "https" else None)
    assert ask(Site([WHOLE] * 2, tls), "https", {variable: proxy}) == ["Hi"] * 2
    assert proxy.connections == 1


def test_a_proxy_that_does_not_apply_is_not_read(ask, tls, monkeypatch, tmp_path):
    monkeypatch.setenv("ALL_PROXY", "socks4://[broken")
    proxy = Tunnel("http")
    assert ask(Site([WHOLE], tls), "https", {"HTTPS_PROXY": proxy}) == ["Hi"]
    assert (proxy.connections, check_setup(tmp_path / "config.toml").problems) == (1, ())


@pytest.mark.parametrize(
    ("exceptions", "proxied"),
    [("127.0.0.1", 0), ("fd00::/8, 127.0.0.0/8", 0), ("fd00::/8,[::1],<local>,10.0.0.0/8", 1)],
)
def test_no_proxy_is_obeyed(ask, tls, monkeypatch, exceptions, proxied):
    monkeypatch.setenv("NO_PROXY", exceptions)
    proxy = Tunnel("http")
    assert ask(Site([WHOLE], tls), "https", {"HTTPS_PROXY": proxy}) == ["Hi"]
    assert proxy.connections == proxied


@pytest.mark.parametrize(
    ("kind", "answer", "remedy"),
    [
        ("http", b"HTTP/1.1 407 Who are you\r\n\r\n", "user and password in HTTPS_PROXY"),
        ("http", b"HTTP/1.1 403 No\r\n\r\n", "403 No. Check HTTPS_PROXY"),
        ("http", b"", "Check HTTPS_PROXY"),
        ("socks5", b"\x05\xff", "user and password in HTTPS_PROXY"),
        ("socks5", b"HTTP/1.1 400 What\r\n\r\n", "Check HTTPS_PROXY"),
        ("socks5", HANG, "no answer. Check HTTPS_PROXY"),
    ],
)
def test_a_failing_proxy_is_named_without_its_password(ask, monkeypatch, kind, answer, remedy):
    if answer is HANG:
        monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.2)
    (message,) = ask(Site([WHOLE]), "https", {"HTTPS_PROXY": Refuser(kind, answer)})
    assert "through the proxy 127.0.0.1:" in message and remedy in message
    assert "hunter2" not in message


def test_a_proxy_that_refuses_plain_http_is_named(lab, monkeypatch):
    proxy = lab(["Hi", error(407, "Who are you")])
    monkeypatch.setenv("HTTP_PROXY", proxy.server.url.removesuffix("/v1"))
    proxy.config.write_text('[endpoints.lab]\nurl = "http://lab.test/v1"')
    assert proxy.call().text == "Hi"
    assert proxy.requests[0].path == "http://lab.test/v1/chat/completions"
    assert "user and password in HTTP_PROXY" in proxy.call().error


@pytest.mark.skipif(not hasattr(socket, "TCP_KEEPIDLE"), reason="no TCP_KEEPIDLE here")
@pytest.mark.parametrize("kind", [None, "http", "socks5"])
def test_a_waiting_connection_is_kept_alive(ask, tls, monkeypatch, kind):
    sockets, seen, opened = [], [], connection._keep_alive
    monkeypatch.setattr(connection, "_keep_alive", lambda one: opened(one) or sockets.append(one))

    def on_request():
        seen.extend(one.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE) for one in sockets)
        seen.extend(one.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE) for one in sockets)

    site = Site([WHOLE], tls, on_request=on_request)
    assert ask(site, "https", {"HTTPS_PROXY": Tunnel(kind)} if kind else {}) == ["Hi"]
    assert seen == [1, 60]


def test_a_slow_reply_is_not_held_to_the_time_for_connecting(lab, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.5)
    site = lab(["Hi"])
    site.server.latency = 0.7
    assert site.call().text == "Hi"
