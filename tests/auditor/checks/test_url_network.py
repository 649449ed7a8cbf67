"""URL evidence through proxies and TLS, all on loopback."""

import contextlib
import json
import os
import select
import socket
import socketserver
import ssl
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.support.checks import check
from tests.support.peers import absent, program
from tests.support.sandboxes import backend
from tests.support.site import Site

# Loopback by a spelling that needs no look-up, and that is not exempt from proxies.
HOST = "127.1"


def url(address, folder):
    return check({"kind": "url", "value": address.replace("127.0.0.1", HOST)}, folder)


@contextlib.contextmanager
def proxy(greet):
    """`greet` takes the client's socket, and returns the loopback port to join it to, if any."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            if port := greet(self.request):
                with socket.create_connection(("127.0.0.1", port)) as server:
                    other = {server: self.request, self.request: server}
                    while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                        other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def socks(client):
    client.recv(100)
    client.sendall(b"\5\0")
    port = int.from_bytes(client.recv(300)[-2:])
    client.sendall(b"\5\0\0\1" + bytes(6))
    return port


def tunnel(client):
    port = int(client.recv(4096).split()[1].rpartition(b":")[2])
    client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
    return port


def overloaded(client):
    client.recv(4096)
    client.sendall(b"HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")


@pytest.fixture
def closed():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{unused.getsockname()[1]}"


@pytest.fixture
def secure(tmp_path, monkeypatch):
    """A site with a certificate of its own making, in `tmp_path / "ca.pem"`."""
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=DNS:{HOST},IP:127.0.0.1"
    files = ["-keyout", tmp_path / "key.pem", "-out", tmp_path / "ca.pem"]
    subprocess.run([program("openssl"), *request.split(), *files], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")
    with Site({"/": "up", "/down": (503, "down")}, tls=context) as site:
        yield site


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("kind", ["http://", "", "socks5://", "socks4://", "ftp://me:hunter22@"])
def test_a_proxy_that_is_down_or_unusable_says_nothing_of_the_site(tmp_path, monkeypatch, closed, scheme, kind):
    monkeypatch.setenv(f"{scheme}_proxy", kind + closed)
    outcome = url(f"{scheme}://{closed}/", tmp_path)
    assert (outcome.verdict, "proxy" in outcome.observed, "hunter22" in outcome.observed) == ("unverified", True, False)


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("kind", ["http", "socks5"])
def test_a_proxys_own_error_says_nothing_of_the_site(tmp_path, monkeypatch, closed, scheme, kind):
    with proxy(overloaded) as address:
        monkeypatch.setenv(f"{scheme}_proxy", f"{kind}://{address}")
        outcome = url(f"{scheme}://{closed}/", tmp_path)
    assert (outcome.verdict, "proxy" in outcome.observed) == ("unverified", True)


@pytest.mark.parametrize(("kind", "greet"), [("http", tunnel), ("socks5", socks), ("socks5h", socks)])
def test_through_a_tunnel_the_sites_answer_counts(tmp_path, monkeypatch, secure, kind, greet):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    clients = []
    with proxy(lambda client: clients.append(client) or greet(client)) as address:
        monkeypatch.setenv("ALL_PROXY", f"{kind}://{address}")
        assert [url(secure.url + path, tmp_path).verdict for path in ("/", "/down")] == ["verified", "contradicted"]
    assert clients


def test_a_command_whose_proxy_is_down_is_unverified(tmp_path, monkeypatch, closed, site):
    evidence = {"kind": "command", "value": f"{program('curl')} -fsS {site.url}/absent"}
    assert check(evidence, tmp_path).verdict == "contradicted"
    monkeypatch.setenv("http_proxy", f"http://{closed}")
    assert check(evidence, tmp_path).verdict == "unverified"


def test_an_authority_that_only_the_system_trusts_is_trusted(tmp_path, secure):
    backend("copy")
    if not (bundle := Path("/etc/ssl/certs/ca-certificates.crt")).exists():
        absent(f"there is no {bundle}")
    assert "not trusted" in url(secure.url, tmp_path).observed
    with_ca = [program("bwrap"), "--dev-bind", "/", "/", "--ro-bind", tmp_path / "ca.pem", os.path.realpath(bundle)]
    verify = [*with_ca, sys.executable, "-m", "leadline.plugin.cli", "verify", "-"]
    done = subprocess.run(
        verify, input=json.dumps({"kind": "url", "value": secure.url}), text=True, capture_output=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
