"""Waits for slow work that cannot be interrupted. After a timeout, the work continues in the background."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from leadline.bridges.base.errors import LeadlineError

log = logging.getLogger(__name__)

T = TypeVar("T")

POLL_SECONDS = 0.05


class CancelledError(Exception):
    """The caller no longer wants the result."""


def in_background(work: Callable[[], T]) -> Future[T]:
    """Starts `work` on a daemon thread. An executor would keep the process alive for work that never returns."""
    result = Future[T]()

    def attempt() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=attempt, name="background-work", daemon=True).start()
    return result


def run_with_deadline(seconds: float | None, work: Callable[[], object]) -> bool:
    """Returns whether `work` finished in time. Its error is raised if it comes in time, and logged if it is late."""
    result = in_background(work)
    if not wait([result], seconds).done:
        result.add_done_callback(_log_late_error)
        return False
    result.result()
    return True


def unless_cancelled(work: Callable[[], T], is_cancelled: Callable[[], bool]) -> T:
    """Returns the result of `work`, or raises CancelledError as soon as `is_cancelled` says so."""
    result = in_background(work)
    while not wait([result], POLL_SECONDS).done:
        if is_cancelled():
            raise CancelledError
    return result.result()


def _log_late_error(result: Future[object]) -> None:
    if (error := result.exception()) and not isinstance(error, LeadlineError):
        log.error("Work that went on in the background failed", exc_info=error)
