"""Keeps the HTTP libraries from logging a request whose address is a secret."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_LOGGERS = (
    "httpx", "httpcore.http11", "httpcore.http2", "httpcore.proxy",
    "telegram.Bot", "telegram.request.BaseRequest", "telegram.request.HTTPXRequest",
)  # fmt: skip
_silent = ContextVar("silent", default=False)


def _allowed(_record: logging.LogRecord) -> bool:
    return not _silent.get()


@contextmanager
def unlogged() -> Iterator[None]:
    """Silences those libraries in this thread or task only, whatever handlers are set."""
    for name in _LOGGERS:
        logging.getLogger(name).addFilter(_allowed)
    before = _silent.set(True)
    try:
        yield
    finally:
        _silent.reset(before)
