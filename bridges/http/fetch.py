"""Makes GET requests with redirects, bounded in size and time, over one shared pool."""

import base64
import codecs
import contextlib
import re
import socket
import ssl
import threading
import urllib.request
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import httpcore
import httpx
import socksio

from leadline import __version__
from leadline.bridges.base.files import decode
from leadline.bridges.http.certificates import trusting_context
from leadline.bridges.http.guard import RefusedError, is_loopback, permitted_addresses
from leadline.bridges.http.network import Deadline, GuardedNetwork

MAX_BODY_BYTES = 5 * 1024 * 1024
MAX_REDIRECTS = 10
_SOCKS_PORT = 1080
_REDIRECTS = (301, 302, 303, 307, 308)
_CHARSET = re.compile(rb"charset\s{0,3}=\s{0,3}[\"']?([\w-]{1,30})", re.I)


class FetchError(Exception):
    def __init__(self, reason: str, *, is_servers_fault: bool = False, may_retry: bool = True) -> None:
        super().__init__(reason)
        self.is_servers_fault = is_servers_fault
        """The fault is the server's, rather than possibly this machine's or its network's."""
        self.may_retry = may_retry
        """Trying again may help."""


@dataclass(frozen=True)
class FetchedPage:
    url: httpx.URL
    status: int
    content_type: str
    body: bytes
    complete: bool
    redirected: bool

    @property
    def text(self) -> str:
        declared = _CHARSET.search(self.content_type.encode()) or _CHARSET.search(self.body[:2048])
        if declared and not self.body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            with contextlib.suppress(LookupError, UnicodeError):
                return self.body.decode(declared[1].decode())
        return decode(self.body) if self.complete else self.body.decode(errors="replace")


class Fetcher(contextlib.AbstractContextManager["Fetcher"]):
    """Fetches pages. It is safe to share between threads."""

    def __init__(self, *, allow_private: bool) -> None:
        self._allow_private = allow_private
        self._deadline = Deadline()
        self._proxies = urllib.request.getproxies()
        self._pools: dict[tuple[str, str | None], httpcore.ConnectionPool] = {}
        self._lock = threading.Lock()

    def __exit__(self, *exception: object) -> None:
        for pool in self._pools.values():
            pool.close()

    def get(self, address: str, *, timeout: float, stop_at: int | None = None) -> FetchedPage:
        """Fetches a page and follows redirects, unless one has the status `stop_at`."""
        self._deadline.start(timeout)
        try:
            return self._follow(httpx.URL(address), stop_at)
        except RefusedError as refusal:
            raise FetchError(f"not fetched: {refusal}", may_retry=False) from None
        except (httpx.InvalidURL, UnicodeError, OverflowError) as error:
            raise FetchError(f"not a usable address: {error}", may_retry=False) from None
        except socket.gaierror:
            raise FetchError("the host name does not resolve from here") from None
        except httpcore.TimeoutException:
            raise FetchError(f"no answer within {timeout:g} s") from None
        except (httpcore.NetworkError, httpcore.ProtocolError, OSError, zlib.error) as error:
            raise _as_fetch_error(error) from None

    def _follow(self, url: httpx.URL, stop_at: int | None) -> FetchedPage:
        cookies: dict[str, dict[str, str]] = {}
        for hop in range(MAX_REDIRECTS + 1):
            if url.scheme not in ("http", "https") or not url.host:
                raise RefusedError("only http and https addresses are followed")
            jar = cookies.setdefault(url.host, {})
            with self._request(url, _headers(url, jar)) as reply:
                headers = httpx.Headers(reply.headers)
                if reply.status not in _REDIRECTS or reply.status == stop_at or "location" not in headers:
                    body, complete = _read(reply.iter_stream(), headers.get("content-encoding", "").lower())
                    return FetchedPage(url, reply.status, headers.get("content-type", ""), body, complete, hop > 0)
            jar.update(line.partition(";")[0].partition("=")[::2] for line in headers.get_list("set-cookie"))
            url = url.join(headers["location"])
        raise FetchError(f"more than {MAX_REDIRECTS} redirects", is_servers_fault=True, may_retry=False)

    @contextlib.contextmanager
    def _request(self, url: httpx.URL, headers: list[tuple[bytes, bytes]]) -> Iterator[httpcore.Response]:
        """Sends one request. A failure that may be a proxy's is never put down to the server."""
        proxy = self._proxy(url)
        target = httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
        try:
            with self._pool(url, proxy).stream("GET", target, headers=headers) as reply:
                # Only in a tunnel is the answer sure to be the server's.
                if proxy and url.scheme == "http" and not proxy.lower().startswith("socks") and reply.status >= 500:
                    raise FetchError(f"HTTP {reply.status}, which may be the proxy's own answer")
                yield reply
        except (httpcore.NetworkError, httpcore.ProxyError, socksio.SOCKSError, socket.gaierror) as error:
            if not proxy:
                raise
            raise FetchError(f"not reached through the proxy: {_as_fetch_error(error)}") from None

    def _pool(self, url: httpx.URL, proxy: str | None) -> httpcore.ConnectionPool:
        with self._lock:
            if (url.scheme, proxy) not in self._pools:
                self._pools[url.scheme, proxy] = httpcore.ConnectionPool(
                    # Loading certificates takes tens of milliseconds, which plain http need not pay.
                    ssl_context=trusting_context() if url.scheme == "https" else None,
                    proxy=_proxy_settings(proxy) if proxy else None,
                    max_connections=None,
                    max_keepalive_connections=16,
                    network_backend=GuardedNetwork(self._deadline, allow_private=self._allow_private or bool(proxy)),
                )
            return self._pools[url.scheme, proxy]

    def _proxy(self, url: httpx.URL) -> str | None:
        proxy = self._proxies.get(url.scheme) or self._proxies.get("all")
        if not proxy or is_loopback(url.host) or urllib.request.proxy_bypass(url.host):
            return None
        # The proxy opens the socket, so the guard can only look ahead.
        with contextlib.suppress(socket.gaierror):
            permitted_addresses(url.host, allow_private=self._allow_private)
        return proxy


def _proxy_settings(address: str) -> httpcore.Proxy:
    try:
        proxy = httpx.Proxy(address if "://" in address else f"http://{address}")
    except (ValueError, httpx.InvalidURL):
        # The error would quote the address, and so its password.
        raise FetchError("the proxy is not an http, https, socks5 or socks5h address", may_retry=False) from None
    is_socks = proxy.url.scheme.startswith("socks")
    url = proxy.url.copy_with(port=proxy.url.port or _SOCKS_PORT) if is_socks else proxy.url
    context = trusting_context() if url.scheme == "https" else None
    return httpcore.Proxy(str(url), auth=proxy.raw_auth, ssl_context=context)


def _headers(url: httpx.URL, cookies: dict[str, str]) -> list[tuple[bytes, bytes]]:
    headers = {
        "Host": url.netloc.decode(),
        "User-Agent": f"Leadline/{__version__}",
        "Accept": "*/*",
        "Accept-Encoding": "gzip",
        "Cache-Control": "no-cache",
    }
    if cookies:
        headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in cookies.items())
    if url.username:
        headers["Authorization"] = "Basic " + base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
    return [(name.encode(), value.encode()) for name, value in headers.items()]


def _read(chunks: Iterable[bytes], encoding: str) -> tuple[bytes, bool]:
    """Returns the body, and whether that is all of it. It unpacks no more than the limit."""
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32) if encoding in ("gzip", "x-gzip", "deflate") else None
    if not unpacker and encoding not in ("", "identity"):
        return b"", False
    body = bytearray()
    try:
        for chunk in chunks:
            body += unpacker.decompress(chunk, MAX_BODY_BYTES + 1 - len(body)) if unpacker else chunk
            if len(body) > MAX_BODY_BYTES:
                return bytes(body[:MAX_BODY_BYTES]), False
    except httpcore.TimeoutException:
        if not body:
            raise
        return bytes(body), False
    return bytes(body), True


def _as_fetch_error(error: Exception) -> FetchError:
    cause = error.args[0] if error.args else None
    while isinstance(cause, httpcore.NetworkError) and cause.args:
        cause = cause.args[0]
    if isinstance(cause, ConnectionRefusedError):
        return FetchError("connection refused", is_servers_fault=True)
    if isinstance(cause, ssl.SSLCertVerificationError):
        return FetchError(f"its certificate is not trusted here: {cause.verify_message}", may_retry=False)
    return FetchError(f"the connection failed: {error}")
