"""Connections as a server sees them: kept, dropped, encrypted and proxied."""

import asyncio
import json
import re
import shutil
import ssl
import subprocess

import pytest

from tests.loopback import document
from tournament.council.client import transport
from tournament.council.client.network import connect
from tournament.council.providers.roster import load_roster
from tournament.domain.calls import Call

BODY = json.dumps(document("openai", "Hi")).encode()
WHOLE = b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(BODY), BODY)
HANG = None


class Site:
    """Plays `replies` in order. It hangs up after any but a whole one, or if it is `curt`."""

    def __init__(self, replies, tls=None, curt=False):
        self.replies, self.tls, self.curt = list(replies), tls, curt
        self.connections, self.heads = 0, []

    async def serve(self, reader, writer):
        self.connections += 1
        try:
            while True:
                self.heads.append(head := await reader.readuntil(b"\r\n\r\n"))
                if length := re.search(rb"content-length: (\d+)", head, re.I):
                    await reader.readexactly(int(length[1]))
                reply = self.replies.pop(0)
                writer.write(await reader.read() if reply is HANG else reply)
                if self.curt or reply != WHOLE:
                    return
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        finally:
            writer.close()


@pytest.fixture
def ask(tmp_path, monkeypatch):
    """One call for each of the site's replies, in turn and with no retry."""

    async def calls(site, scheme, proxy, timeout, prompt):
        async with await asyncio.start_server(site.serve, "127.0.0.1", 0, ssl=site.tls) as server:
            address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
            if proxy:
                monkeypatch.setenv(proxy, f"http://{address}")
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

    def run(site, scheme="http", proxy=None, timeout=30, prompt="Hello?"):
        return asyncio.run(calls(site, scheme, proxy, timeout, prompt))

    return run


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server's context, whose certificate is trusted."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=lab"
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
    monkeypatch.setattr(transport, "_CONNECT_SECONDS", 0.2)
    assert re.match(r"Cannot reach .*: no answer", ask(Site([WHOLE]), "https")[0])


def test_an_unknown_certificate_is_refused(ask, tls, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    site = Site([WHOLE], tls)
    assert "CERTIFICATE_VERIFY_FAILED" in ask(site, "https")[0]
    assert not site.heads


def test_missing_certificates_are_named(ask, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "none.pem"))
    assert "SSL_CERT_FILE" in ask(Site([WHOLE]), "https")[0]


@pytest.mark.parametrize("variable", ["HTTPS_PROXY", "all_proxy"])
def test_a_proxy_is_asked_for_a_tunnel(ask, variable):
    site = Site([b"HTTP/1.1 407 Who are you\r\ncontent-length: 0\r\n\r\n"])
    assert re.match(r"Cannot reach .*: 407 Who are you", ask(site, "https", variable)[0])
    assert site.heads[0].startswith(b"CONNECT 127.0.0.1:")


def test_no_proxy_is_obeyed(ask, tls, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert ask(Site([WHOLE], tls), "https", "HTTPS_PROXY") == ["Hi"]
