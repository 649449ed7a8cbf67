"""The portal without the service. It takes no lock and schedules no audit, so a gateway can start beside it."""

import asyncio
import contextlib
import signal
import socket
from collections.abc import Callable, Iterator

import uvicorn

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.process import kill_all
from leadline.bridges.base.scheduler import Scheduler
from leadline.bridges.base.secrets import remember
from leadline.plugin.app import learning
from leadline.plugin.app.app import App
from leadline.plugin.app.kernel import drive_runs
from leadline.plugin.web.api import create_portal
from leadline.plugin.web.auth import Tokens
from leadline.plugin.web.portal.site import Site
from leadline.plugin.web.server import listen, server_config

_TICK_SECONDS = 1


def serve_alone(site: Site, port: int | None, usual_port: int, on_ready: Callable[[Callable[[], str]], None]) -> None:
    """Serves the portal until it is signalled. `on_ready` is given a function that makes sign-in links."""
    with _listener(port, usual_port) as listener, running(site) as server:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: setattr(server, "should_exit", True))
        on_ready(lambda: url + site.sessions.link())
        asyncio.run(server.serve([listener]))
    kill_all()


def _listener(port: int | None, usual_port: int) -> socket.socket:
    if port is None:
        with contextlib.suppress(LeadlineError):
            return listen(usual_port)
    return listen(port or 0)


@contextlib.contextmanager
def running(site: Site) -> Iterator[uvicorn.Server]:
    schedule = Scheduler()
    tokens = _prepare(site.app, schedule) if site.has_home else Tokens((), ())
    config = server_config(create_portal(site, tokens))
    schedule.start()
    try:
        yield uvicorn.Server(config)
    finally:
        schedule.stop()


def _prepare(app: App, schedule: Scheduler) -> Tokens:
    """Schedules what the portal's own actions need: following runs, sending announcements and applying approvals."""
    for token in app.host.bot_tokens:
        remember(token)
    schedule.every(_TICK_SECONDS, "Following runs", drive_runs(app).tick)
    schedule.every(_TICK_SECONDS, "Delivery", app.deliver)
    schedule.every(learning.LEARNING_SECONDS, "Learning", lambda: learning.keep_up(app))
    return Tokens.of(app)
