"""Which proxy applies to an endpoint. Nothing here opens a socket."""

import pytest

from tournament.council import check_setup
from tournament.council.providers.config import Endpoint
from tournament.council.providers.routes import proxy_for

NAME, V4, V6 = "https://api.lab.test/v1", "http://192.0.2.7:8000/v1", "http://[2001:db8::7]:80/v1"
COVERED = {
    NAME: "* lab.test .lab.test *.lab.test API.Lab.Test. lab.test:443 https://lab.test/ a;lab.test",
    V4: "192.0.2.7 192.0.2.7:8000 192.0.2.0/24 192.0.2.9/24 2001:db8::/32,192.0.0.0/8",
    V6: "2001:db8::7 [2001:db8::7] [2001:db8::7]:80 2001:db8::/32 [2001:db8::]/32 2001:db8:0::7",
}
NOT_COVERED = {
    NAME: "ab.test lab.test:80 http://lab.test . , 192.0.2.0/24 2001:db8::/32 [ <local> a:b",
    V4: "2.7 192.0.2.7:80 192.0.3.0/24 192.0.2.0/99 ::/0",
    V6: "2001:db9::/32 0.0.0.0/0 [2001:db8::7]:81 ::1",
}


@pytest.mark.parametrize(("entries", "direct"), [(COVERED, True), (NOT_COVERED, False)])
@pytest.mark.parametrize("url", [NAME, V4, V6])
def test_no_proxy(url, entries, direct, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "proxy.test:3128")
    for entry in entries[url].split():
        monkeypatch.setenv("NO_PROXY", entry)
        assert (proxy_for(Endpoint(url=url)) is None) == direct, entry


def test_plain_http_to_this_machine_takes_no_proxy(monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "proxy.test:3128")
    assert proxy_for(Endpoint(url="http://localhost:11434/v1")) is None
    assert str(proxy_for(Endpoint(url=V4))) == "the proxy proxy.test:3128 (HTTP_PROXY)"


@pytest.mark.parametrize(
    "value",
    [
        "socks4://me:hunter2@proxy.test",
        "http://me:hunter2#x@proxy.test",
        "http://me:12/hunter2@proxy.test",
        "http://me:hunter2@proxy.test:99999",
        "http://me:hunter2@[proxy",
        "http://me:hunter2@a b",
        "http://",
    ],
)
def test_the_setup_check_names_an_unusable_proxy_once_it_would_be_used(value, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", value)
    assert check_setup().problems == ()
    monkeypatch.setenv("OPENAI_API_KEY", "key-of-the-test")
    (problem,) = check_setup().problems
    assert "HTTPS_PROXY" in problem and "hunter2" not in problem
