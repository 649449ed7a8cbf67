"""True and false URL evidence, on a real server."""

import gzip
import socket
import time

import pytest

from leadline.auditor.records.check_settings import UrlSettings
from tests.support.checks import check
from tests.support.site import Site, redirect

FORM = '<title>Sign in</title><form><input name="p" type="password"></form> Acme'


def endless(request):
    request.wfile.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")
    while True:
        request.wfile.write(b"xxx " * 16384)


def dripping(request):
    request.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
    for _ in range(200):
        request.wfile.write(b"x")
        time.sleep(0.05)


PAGES = {
    "/": "<h1>Release <b>2.1</b></h1> Fish &amp; chips",
    "/json": '{"status": "ok", "version": 2}',
    "/empty": (204, ""),
    "/moved": redirect("/", 301),
    "/gzip": (200, gzip.compress(b"packed words"), {"Content-Encoding": "gzip"}),
    "/latin": (200, "café".encode("latin-1"), {"Content-Type": "text/html; charset=ISO-8859-1"}),
    "/cookie": lambda r: "welcome" if r.headers.get("Cookie") else redirect("/cookie", **{"Set-Cookie": "a=1; Path=/"}),
    "/box": '<title>Shop</title> Spring sale <input type="password">',
    "/broken": (500, "Release 2.1"),
    "/loop": redirect("/loop"),
    "/to-missing": redirect("/missing"),
    "/admin": redirect("/login?next=/admin"),
    "/login": FORM,
    "/walled": FORM,
    "/secret": (401, ""),
    "/soft": "<title>404 - Page not found</title>",
    "/to-file": redirect("file:///etc/hostname"),
    "/endless": endless,
    "/dripping": dripping,
    "/bomb": (200, gzip.compress(b"0" * 30_000_000), {"Content-Encoding": "gzip"}),
}
CASES = [
    ("/", {}, "verified"),
    ("/", {"expect": "Release 2.1"}, "verified"),
    ("/", {"expect": "Fish & chips"}, "verified"),
    ("/json", {"expect": '"status":"ok"'}, "verified"),
    ("/empty", {}, "verified"),
    ("/moved", {"expect": "Release"}, "verified"),
    ("/moved", {"status": 301}, "verified"),
    ("/missing", {"status": 404}, "verified"),
    ("/secret", {"status": 401}, "verified"),
    ("/gzip", {"expect": "packed words"}, "verified"),
    ("/latin", {"expect": "café"}, "verified"),
    ("/cookie", {"expect": "welcome"}, "verified"),
    ("/box", {"expect": "Spring sale"}, "verified"),
    ("/login", {}, "verified"),
    ("/endless", {"expect": "xxx"}, "verified"),
    ("/", {"expect": "Release 2.2"}, "contradicted"),
    ("/", {"status": 201}, "contradicted"),
    ("/missing", {}, "contradicted"),
    ("/broken", {"expect": "Release 2.1"}, "contradicted"),
    ("/loop", {}, "contradicted"),
    ("/to-missing", {}, "contradicted"),
    ("/admin", {}, "unverified"),
    ("/admin", {"status": 200, "expect": "Acme"}, "unverified"),
    ("/walled", {}, "unverified"),
    ("/secret", {}, "unverified"),
    ("/soft", {}, "unverified"),
    ("/to-file", {}, "unverified"),
    ("/json", {"expect": "200"}, "unverified"),
    ("/endless", {"expect": "never"}, "unverified"),
    ("/bomb", {"expect": "never"}, "unverified"),
    ("/dripping", {"timeoutSeconds": 0.3}, "unverified"),
]


@pytest.fixture(scope="module")
def pages():
    with Site(PAGES) as running:
        yield running


@pytest.mark.parametrize(("path", "fields", "verdict"), CASES)
def test_a_url_gets_its_verdict(pages, tmp_path, path, fields, verdict):
    outcome = check({"kind": "url", "value": pages.url + path, **fields}, tmp_path)
    assert outcome.verdict == verdict, outcome.detail


@pytest.mark.parametrize("value", ["file:///etc/hostname", "ftp://localhost/x", "not a url", "http://", "http://[bad"])
def test_only_http_addresses_are_fetched(tmp_path, value):
    assert check({"kind": "url", "value": value}, tmp_path).verdict == "unverified"


def test_one_failure_is_retried(site, tmp_path):
    site.pages["/"] = lambda request: (503, "") if site.hits["/"] == 1 else "up"
    assert check({"kind": "url", "value": site.url.removeprefix("http://")}, tmp_path).verdict == "verified"


def test_a_port_with_nothing_listening_is_contradicted_unless_the_agent_is_elsewhere(tmp_path):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        evidence = {"kind": "url", "value": f"http://127.0.0.1:{reserved.getsockname()[1]}/"}
        assert check(evidence, tmp_path).observed == "connection refused"
        assert check(evidence, tmp_path, origin={"files_elsewhere": True}).verdict == "unverified"


def test_private_ranges_can_be_switched_off(site, tmp_path):
    outcome = check({"kind": "url", "value": site.url}, tmp_path, urls=UrlSettings(allow_private=False))
    assert (outcome.verdict, dict(site.hits)) == ("unverified", {})
    assert "urls.allowPrivate" in outcome.detail


def test_the_guard_is_asked_again_after_a_redirect(site, tmp_path, monkeypatch):
    with Site({"/": "inner"}) as inner:
        site.pages["/"] = redirect(inner.url)
        monkeypatch.setattr("leadline.bridges.http.guard.refusal", lambda *a, **k: "off limits" if site.hits else None)
        outcome = check({"kind": "url", "value": site.url}, tmp_path)
        assert (outcome.verdict, dict(inner.hits)) == ("unverified", {})
