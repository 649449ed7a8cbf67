"""Repeating work in the background."""

import logging
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from apscheduler.executors.base import BaseExecutor, run_job
from apscheduler.schedulers.background import BackgroundScheduler

from leadline.bridges.errors import LeadlineError

log = logging.getLogger(__name__)


class Schedule:
    """A job runs at start and then on its interval. It never overlaps itself, and runs once after a sleep."""

    def __init__(self) -> None:
        # A run that outlasts its interval is expected, and APScheduler would warn of it each time.
        logging.getLogger("apscheduler").setLevel(logging.ERROR)
        defaults = {"coalesce": True, "max_instances": 1, "misfire_grace_time": None}
        self._scheduler = BackgroundScheduler(timezone=UTC, job_defaults=defaults, executors={"default": _Threads()})

    def every(self, seconds: float, name: str, work: Callable[[], object]) -> None:
        last_complaint = None

        def run() -> None:
            nonlocal last_complaint
            try:
                work()
                last_complaint = None
            except LeadlineError as error:
                if str(error) != last_complaint:
                    log.error("%s failed: %s", name, error)
                last_complaint = str(error)

        self._scheduler.add_job(run, "interval", seconds=seconds, name=name, next_run_time=datetime.now(UTC))

    def start(self) -> None:
        self._scheduler.start()

    def stop(self) -> None:
        """Does not wait: whatever a job has committed is whole, and the rest is done again next time."""
        if self._scheduler.running:
            self._scheduler.shutdown(wait=False)


class _Threads(BaseExecutor):  # type: ignore[misc]
    """APScheduler's own pool would keep the process alive until a long audit ends."""

    def _do_submit_job(self, job: Any, run_times: list[datetime]) -> None:
        def run() -> None:
            self._run_job_success(job.id, run_job(job, job._jobstore_alias, run_times, self._logger.name))

        threading.Thread(target=run, name=job.name, daemon=True).start()
