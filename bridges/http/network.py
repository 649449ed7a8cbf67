"""Sockets that are guarded when they open, and that share one deadline however slowly a server sends."""

import ssl
import threading
import time
from typing import Any

import httpcore

from leadline.bridges.http.guard import permitted_addresses


class Deadline(threading.local):
    """A deadline for each thread, because a pooled connection serves one request after another."""

    at = 0.0

    def start(self, seconds: float) -> None:
        self.at = time.monotonic() + seconds

    def left(self) -> float:
        if (seconds := self.at - time.monotonic()) <= 0:
            raise httpcore.ReadTimeout
        return seconds


class _Stream(httpcore.NetworkStream):
    def __init__(self, inner: httpcore.NetworkStream, deadline: Deadline) -> None:
        self._inner, self._deadline = inner, deadline

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._inner.read(max_bytes, self._deadline.left())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._inner.write(buffer, self._deadline.left())

    def close(self) -> None:
        self._inner.close()

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        return _Stream(self._inner.start_tls(ssl_context, server_hostname, self._deadline.left()), self._deadline)

    def get_extra_info(self, info: str) -> Any:
        return self._inner.get_extra_info(info)


class GuardedNetwork(httpcore.SyncBackend):
    def __init__(self, deadline: Deadline, *, allow_private: bool) -> None:
        self._deadline, self._allow_private = deadline, allow_private

    def connect_tcp(self, host: str, port: int, *_unused: Any, **_options: Any) -> httpcore.NetworkStream:
        addresses = permitted_addresses(host, allow_private=self._allow_private)
        failures: list[Exception] = []
        for tried, address in enumerate(addresses):
            share = self._deadline.left() / min(2, len(addresses) - tried)
            try:
                return _Stream(super().connect_tcp(address, port, share), self._deadline)
            except (httpcore.ConnectError, httpcore.ConnectTimeout) as failure:
                failures.append(failure)
        # A refusal says more than an address family that this machine lacks.
        raise next((f for f in failures if isinstance(f.__cause__, ConnectionRefusedError)), failures[0])
