"""Runs the HTTP server on loopback: the whole service, of which a home has one, or the portal alone."""

import asyncio
import contextlib
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import uvicorn
from filelock import FileLock, Timeout
from starlette.types import ASGIApp

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.process import kill_all
from leadline.bridges.base.secrets import MaskingFormatter, remember
from leadline.plugin.hosts.installed import open_app
from leadline.plugin.hosts.openclaw.attachment import Attachment
from leadline.plugin.web.address import Address, address_path
from leadline.plugin.web.api import create_api
from leadline.plugin.web.auth import Tokens, new_token
from leadline.plugin.web.background import Background

_GRACE_SECONDS = 3
_GATE_SECONDS = 0.5
_log = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, attachment: Attachment) -> None:
        super().__init__(config)
        self._attachment = attachment

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        _exit_soon()
        self._attachment.close()
        await super().shutdown(sockets)


def serve(port: int, *, supervised: bool, on_ready: Callable[[str], None]) -> None:
    """Serves until it is signalled. `supervised` means that it also ends when the shim closes stdin."""
    _log_to_stderr(timed=not supervised)
    # uvicorn handles the first signal and then raises it again; as an exit, it lets the cleanup below run.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(0))
    if supervised:
        threading.Thread(target=_stop_when_stdin_closes, daemon=True).start()
    app = open_app()
    for token in app.host.bot_tokens:
        remember(token)
    with _only_service(app.home), listen(port) as listener:
        agent, operator = new_token(), new_token()
        tokens = Tokens.of(app, (agent,), (operator,))
        attachment, background = Attachment(app), Background(app)
        background.every(_GATE_SECONDS, "The claim gate", attachment.hooks.run_gate_workers)
        config = server_config(create_api(app, attachment, tokens))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        address = Address(url=url, pid=os.getpid(), agent_token=agent, operator_token=operator)
        background.start()
        try:
            address.write(app.home)
            _log.info("Serving %s at %s", app.home, url)
            on_ready(url)
            asyncio.run(_Server(config, attachment).serve([listener]))
        finally:
            address_path(app.home).unlink(missing_ok=True)
            background.stop()


@contextlib.contextmanager
def _only_service(home: Path) -> Iterator[None]:
    lock = FileLock(home / "service.lock", mode=0o600)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        other = Address.read(home)
        where = f" at {other.url} (process {other.pid})" if other else ""
        raise LeadlineError(
            f"A service is already running for {home}{where}. Stop it first, or use that one."
        ) from None
    except OSError as error:
        raise LeadlineError(f"Cannot write in {home}: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()


def server_config(api: ASGIApp) -> uvicorn.Config:
    return uvicorn.Config(api, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=1)


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise LeadlineError(f"Cannot listen on port {port}: {reason}. Choose another with --port.") from None
    # Connections inherit this. Without it, each reply waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _stop_when_stdin_closes() -> None:
    while os.read(0, 1024):
        pass
    _exit_soon()
    os.kill(os.getpid(), signal.SIGTERM)


def _exit_soon() -> None:
    """Ends the process shortly, even if a check is still running. The ledger is safe against a sudden end."""

    def end() -> None:
        time.sleep(_GRACE_SECONDS)
        kill_all()
        os._exit(0)

    threading.Thread(target=end, daemon=True).start()


def _log_to_stderr(*, timed: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(MaskingFormatter("%(asctime)s " * timed + "%(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("leadline").setLevel(logging.INFO)
