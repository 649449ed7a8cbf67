"""Waiting for something slow that cannot itself be stopped."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from leadline.bridges.models.base import POLL_SECONDS, CancelledError

T = TypeVar("T")


def unless_cancelled(slow: Callable[[], T], is_cancelled: Callable[[], bool]) -> T:
    """Raises CancelledError, and leaves `slow` to reach its own time limit in the background."""
    result = Future[T]()

    def attempt() -> None:
        try:
            result.set_result(slow())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=attempt, name="awaited", daemon=True).start()
    while not wait([result], POLL_SECONDS).done:
        if is_cancelled():
            raise CancelledError
    return result.result()
