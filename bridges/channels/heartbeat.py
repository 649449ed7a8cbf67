"""Telling an outside monitor that Leadline is alive."""

import logging

import httpx

from leadline.bridges.http.unlogged import unlogged

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 10


def ping(url: str) -> None:
    """A failure is only logged: the monitor's own alarm is the report of it. The address is a secret."""
    try:
        with unlogged(), httpx.stream("GET", url, timeout=_TIMEOUT_SECONDS, follow_redirects=True) as reply:
            if not reply.is_success:
                log.warning("heartbeatUrl answered HTTP %s", reply.status_code)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        log.warning("heartbeatUrl was not reached: %s", type(error).__name__)
