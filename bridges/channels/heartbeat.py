"""Tells an outside monitor that Leadline is running."""

import logging

import httpx

from leadline.bridges.http.unlogged import unlogged

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 10


def ping(url: str) -> None:
    """Requests `url`, which is a secret. A failure is only logged, since the monitor raises its own alarm."""
    try:
        with unlogged(), httpx.stream("GET", url, timeout=_TIMEOUT_SECONDS, follow_redirects=True) as reply:
            if not reply.is_success:
                log.warning("heartbeatUrl answered HTTP %s", reply.status_code)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        log.warning("heartbeatUrl was not reached: %s", type(error).__name__)
