"""Executes runs on threads, continues them once the operator answers, and reports them to their chat."""

import contextlib
import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from leadline.auditor.incidents import wording
from leadline.bridges.base.durations import duration
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import counted
from leadline.bridges.channels.channel import NOT_CONNECTED, DeliveryError, Message
from leadline.kernel.runs import notices, operations, report, upkeep
from leadline.kernel.runs.driver import StartedRun
from leadline.kernel.state.kernel import Kernel
from leadline.kernel.state.records import Exit, Run
from leadline.plugin.app.host import HostConnection

log = logging.getLogger(__name__)

MOST_AT_ONCE = 4
_FIRST_PROGRESS = timedelta(minutes=2)
_RETRY_GAP = timedelta(seconds=15)
_PATIENCE_WITH_A_CHAT = timedelta(minutes=2)
_REPLY_WIDTH = 1500


@dataclass
class _Active:
    thread: threading.Thread
    began_at: datetime
    progress_after: timedelta = _FIRST_PROGRESS


class RunDriver:
    def __init__(self, make_kernel: Callable[[], Kernel], connection: Callable[[], HostConnection | None]) -> None:
        self._make_kernel, self._connection = make_kernel, connection
        self._active: dict[int, _Active] = {}
        self._not_before: dict[int, datetime] = {}
        self._unrecorded: set[tuple[int, datetime]] = set()
        """Results that went out while the ledger could not be written."""

    @cached_property
    def kernel(self) -> Kernel:
        return self._make_kernel()

    def require_room(self) -> None:
        if sum(active.thread.is_alive() for active in tuple(self._active.values())) >= MOST_AT_ONCE:
            raise LeadlineError(f"{MOST_AT_ONCE} runs are going on already. Wait for one, or stop it.")

    def launch(self, started: StartedRun) -> None:
        thread = threading.Thread(target=started.execute, name=f"run-{started.run.id}", daemon=True)
        thread.start()
        self._active[started.run.id] = _Active(thread, self.kernel.clock())

    def tick(self) -> None:
        now = self.kernel.clock()
        for run in upkeep.ready_to_resume(self.kernel):
            if self._is_due(run, now):
                try:
                    self.require_room()
                    self.launch(operations.resume(self.kernel, run.id))
                except LeadlineError as error:
                    self._put_off(run, now, error)
        for run in notices.unreported(self.kernel):
            if self._is_due(run, now):
                self._tell_result(run, now)
        for run_id, active in tuple(self._active.items()):
            if not active.thread.is_alive():
                if self._active[run_id] is active:
                    del self._active[run_id]
            elif now - active.began_at >= active.progress_after:
                active.progress_after = (now - active.began_at) * 3
                self._tell_progress(operations.get(self.kernel, run_id), now - active.began_at)

    def tidy(self) -> None:
        upkeep.tidy(self.kernel)

    def _is_due(self, run: Run, now: datetime) -> bool:
        return not now < self._not_before.get(run.id, now) <= now + _RETRY_GAP

    def _put_off(self, run: Run, now: datetime, error: Exception) -> None:
        if run.id not in self._not_before:
            log.warning("Run %s must wait: %s", run.id, error)
        self._not_before[run.id] = now + _RETRY_GAP

    def _tell_result(self, run: Run, now: datetime) -> None:
        with self.kernel.auditor.ledger.read() as tx:
            incident = tx.incidents.get(run.incident) if run.incident else None
        buttons = wording.request_buttons(incident) if incident else ()
        message, arrived = Message(mask(result_for_chat(run)), buttons, kind="run"), False
        try:
            arrived = (run.id, run.updated_at) in self._unrecorded or self._send(run, message)
        except DeliveryError as error:
            if not error.permanent and now - run.updated_at < _PATIENCE_WITH_A_CHAT:
                self._put_off(run, now, error)
                return
        if arrived:
            self._unrecorded.add((run.id, run.updated_at))
        notices.mark_reported(self.kernel, run, undelivered=None if arrived else message)
        self._unrecorded.discard((run.id, run.updated_at))
        self._not_before.pop(run.id, None)

    def _tell_progress(self, run: Run, took: timedelta) -> None:
        last = [report.step_line(step) for step in operations.steps(self.kernel, run.id)[-1:]]
        headline = f"⏳ Run {run.id} is still working: {counted(run.spent.steps, 'step')} in {duration(took)}."
        with contextlib.suppress(DeliveryError):
            self._send(run, Message(mask("\n".join([headline, *last, f"/planner stop {run.id}"])), kind="run"))

    def _send(self, run: Run, message: Message) -> bool:
        """Sends to the run's chat. Returns False for one that the host cannot write to, such as its web chat."""
        if not run.chat or not run.chat.to:
            return False
        if not (connection := self._connection()):
            raise DeliveryError(NOT_CONNECTED)
        connection.channel(run.chat.channel, run.chat.to).send(message)
        return True


def result_for_chat(run: Run) -> str:
    way_on = f"\n/planner continue {run.id}, with what to do differently if you like" if run.can_continue else ""
    if run.incident:
        approach = "" if run.wanted else " YOUR ANSWER" if run.exit is Exit.NEEDS_ANSWER else " ANOTHER APPROACH"
        way_on = f"\n/planner approve {run.incident}{approach} or /planner reject {run.incident}"
    return report.result(run, reply_width=_REPLY_WIDTH) + way_on
