"""Runs jobs at intervals in the background."""

import logging
import threading
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from apscheduler.executors.base import BaseExecutor, run_job
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.interval import IntervalTrigger

from leadline.bridges.base.errors import LeadlineError

log = logging.getLogger(__name__)

# A wait does not count the time for which the machine sleeps.
_LONGEST_WAIT_SECONDS = 1


class Scheduler:
    """Runs each job at start and then on its interval. A job never overlaps itself, and missed runs count as one."""

    def __init__(self) -> None:
        # A run that outlasts its interval is expected, and APScheduler would warn of it each time.
        logging.getLogger("apscheduler").setLevel(logging.ERROR)
        defaults = {"coalesce": True, "max_instances": 1, "misfire_grace_time": None}
        self._scheduler = _Scheduler(timezone=UTC, job_defaults=defaults, executors={"default": _Threads()})

    def every(self, seconds: float, name: str, work: Callable[[], object]) -> None:
        last_error = None

        def run() -> None:
            nonlocal last_error
            try:
                work()
                last_error = None
            except LeadlineError as error:
                if str(error) != last_error:
                    log.error("%s failed: %s", name, error)
                last_error = str(error)

        interval = _Interval(seconds=seconds, timezone=UTC)
        self._scheduler.add_job(run, interval, name=name, next_run_time=datetime.now(UTC))

    def start(self) -> None:
        self._scheduler.start()

    def stop(self) -> None:
        """Stops without waiting for running jobs. What a job has committed is complete, and the rest is redone."""
        if self._scheduler.running:
            self._scheduler.shutdown(wait=False)


class _Interval(IntervalTrigger):  # type: ignore[misc]
    """Skips missed runs. APScheduler lists them all, which is billions once a clock that began in 1970 is set."""

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        interval: timedelta = self.interval
        following = (previous_fire_time or now) + interval
        return following if following > now else now + interval


class _Scheduler(BackgroundScheduler):  # type: ignore[misc]
    """Reschedules jobs when the clock is turned back. APScheduler would run nothing until it had caught up."""

    def _process_jobs(self) -> float:
        for job in self.get_jobs():
            if job.next_run_time > (latest := datetime.now(UTC) + job.trigger.interval):
                job.modify(next_run_time=latest)
        wait = super()._process_jobs()
        return _LONGEST_WAIT_SECONDS if wait is None else float(min(wait, _LONGEST_WAIT_SECONDS))


class _Threads(BaseExecutor):  # type: ignore[misc]
    """Runs jobs on daemon threads. APScheduler's own pool would keep the process alive until a long audit ends."""

    def _do_submit_job(self, job: Any, run_times: list[datetime]) -> None:
        def run() -> None:
            self._run_job_success(job.id, run_job(job, job._jobstore_alias, run_times, self._logger.name))

        threading.Thread(target=run, name=job.name, daemon=True).start()
