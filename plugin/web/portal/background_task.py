"""Slow work that a form starts and a page reports on, one at a time."""

import threading
from collections.abc import Callable

from leadline.bridges.base.deadline import run_with_deadline
from leadline.bridges.base.errors import LeadlineError

_WAIT_SECONDS = 10


class BackgroundTask:
    def __init__(self) -> None:
        self._running = threading.Lock()
        self.problem = ""
        """Why the last one failed."""

    @property
    def is_running(self) -> bool:
        return self._running.locked()

    def start(self, work: Callable[[], None]) -> bool:
        """Returns whether it ended within a short wait."""
        if not self._running.acquire(blocking=False):
            raise LeadlineError("One is running already.")

        def run() -> None:
            try:
                self.problem = ""
                work()
            except (LeadlineError, OSError) as error:
                self.problem = str(error)
            finally:
                self._running.release()

        return run_with_deadline(_WAIT_SECONDS, run)
