"""A run while it is being driven: its records, its limits, and what it has open."""

import contextlib
import logging
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from leadline.bridges.base.text import one_line
from leadline.bridges.models.base import Model
from leadline.kernel.state.extensions import Watcher
from leadline.kernel.state.kernel import Kernel
from leadline.kernel.state.records import Exit, Run, RunEnded, Step
from leadline.kernel.state.store import Store
from leadline.kernel.workspace.fingerprint import Fingerprints

if TYPE_CHECKING:
    from leadline.kernel.tools.base import Tool
    from leadline.kernel.workspace.processes import Process

log = logging.getLogger(__name__)

_STOP_POLL_SECONDS = 0.2


class ActiveRun:
    def __init__(self, kernel: Kernel, run: Run, model: Model, watcher: Watcher) -> None:
        self.kernel, self.run, self.model, self.watcher = kernel, run, model, watcher
        self.environment, self.vault = kernel.auditor.environment, kernel.vault
        self.mode, self.context_tokens = model.mode, model.context_tokens
        self.folder = kernel.runs_folder / str(run.id)
        self.spilled = self.folder / "output"
        self.spilled.mkdir(parents=True, exist_ok=True)
        self.fingerprints = Fingerprints(run.root, self.environment.private)
        self.cleanup = contextlib.ExitStack()
        self.processes: list[Process] = []
        self.mcp_tools: dict[str, list[Tool]] = {}
        with kernel.auditor.ledger.read() as tx:
            self.steps = Store(tx).steps(run.id)
        self._clocked_at, self._polled_at, self._stop_wanted = kernel.clock(), 0.0, False

    def step(self, kind: str, **fields: Any) -> Step:
        return Step(at=self.kernel.clock(), kind=kind, motive=one_line(self.run.goal, 200), **fields)

    def save(self, *steps: Step) -> None:
        """The run and these steps, together or not at all."""
        self._count_time()
        with self.kernel.auditor.ledger.write() as tx:
            store = Store(tx)
            for step in steps:
                if not step.number:
                    self.steps.append(step)
                store.save_step(self.run.id, step)
            store.save(self.run)
        for step in steps:
            if step.state != "queued":
                with tolerated("A watcher"):
                    self.watcher.on_step(step)

    def check_limits(self) -> None:
        self._polled_at = 0
        if ended := self.interruption():
            raise ended
        spent, earlier, budget = self.run.spent, self.run.spent_earlier, self.run.budget
        if spent.steps - earlier.steps >= budget.steps:
            raise RunEnded(Exit.STEP_BUDGET, f"The step budget ({budget.steps:,}) is spent.")
        if spent.tokens - earlier.tokens >= budget.tokens:
            raise RunEnded(Exit.TOKEN_BUDGET, f"The token budget ({budget.tokens:,}) is spent.")
        if spent.cost - earlier.cost >= budget.cost:
            raise RunEnded(Exit.COST_BUDGET, f"The cost budget (${budget.cost:g}) is spent.")

    def is_interrupted(self) -> bool:
        """For whatever is slow to ask as it goes."""
        return self.interruption() is not None

    def interruption(self) -> RunEnded | None:
        if time.monotonic() - self._polled_at >= _STOP_POLL_SECONDS:
            with self.kernel.auditor.ledger.read() as tx:
                self._stop_wanted, self._polled_at = Store(tx).stop_wanted(self.run.id), time.monotonic()
        if self._stop_wanted:
            return RunEnded(Exit.STOPPED, "It was asked to stop.")
        self._count_time()
        if self.run.spent.seconds - self.run.spent_earlier.seconds >= self.run.budget.minutes * 60:
            return RunEnded(Exit.TIME_BUDGET, f"The time budget ({self.run.budget.minutes:g} min) is spent.")
        return None

    def _count_time(self) -> None:
        now = self.kernel.clock()
        self.run.spent.seconds += max(0.0, (now - self._clocked_at).total_seconds())
        self._clocked_at = now

    @contextlib.contextmanager
    def off_the_clock(self) -> Iterator[None]:
        self._count_time()
        try:
            yield
        finally:
            self._clocked_at = self.kernel.clock()


@contextlib.contextmanager
def tolerated(who: str) -> Iterator[None]:
    try:
        yield
    except Exception:
        log.exception("%s failed; the run goes on without it", who)
