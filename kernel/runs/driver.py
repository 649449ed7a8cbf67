"""Carries a run out and records how it ended. A file lock, which a crash frees, keeps other processes away."""

import contextlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass

from filelock import FileLock, Timeout

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import safe_line
from leadline.bridges.git.command import GitError
from leadline.bridges.models.base import Model
from leadline.kernel.loop.active_run import ActiveRun
from leadline.kernel.state import run_hypothesis
from leadline.kernel.state.extensions import Watcher, skip_on_error
from leadline.kernel.state.kernel import Kernel
from leadline.kernel.state.records import Exit, Run, RunEnded
from leadline.kernel.state.store import Store

log = logging.getLogger(__name__)


@dataclass
class StartedRun:
    """A run whose lock this process holds. Call `execute` once, on any thread."""

    kernel: Kernel
    run: Run
    model: Model
    lock: contextlib.ExitStack
    guidance: str = ""

    def execute(self, watcher: Watcher | None = None) -> Run:
        """Carries the run out until it ends or pauses."""
        from leadline.kernel.loop.turn import take_turn

        watcher = watcher or Watcher()
        ended = RunEnded(Exit.STOPPED, "It was interrupted.")
        try:
            active = ActiveRun(self.kernel, self.run, self.model, watcher)
            with active.workspace.cleanup:
                ended = take_turn(active, self.guidance)
        except Exception as error:
            log.exception("Run %s failed", self.run.id)
            ended = RunEnded(Exit.CRASHED, safe_line(f"Leadline failed: {type(error).__name__}: {error}", 400))
        finally:
            with self.lock:
                end(self.kernel, self.run, ended, ask=watcher.ask is None)
        return self.run


class RunLockedError(LeadlineError):
    """Another process holds the run's lock."""


@contextlib.contextmanager
def lock_run(kernel: Kernel, run_id: int, seconds: float = 2) -> Iterator[None]:
    lock = FileLock(kernel.runs_folder / f"{run_id}.lock", timeout=seconds, mode=0o600, thread_local=False)
    try:
        held = lock.acquire()
    except Timeout:
        raise RunLockedError("That run is going on in another process.") from None
    with held:
        yield


def end_if_crashed(kernel: Kernel, run: Run) -> Run:
    """Ends a run that is stored as running although no process holds its lock. Returns the run as it is now."""
    if run.status == "running":
        with contextlib.suppress(RunLockedError), lock_run(kernel, run.id, seconds=0):
            with kernel.auditor.ledger.read() as tx:
                run = Store(tx).get(run.id)
            if run.status == "running":
                end(kernel, run, RunEnded(Exit.CRASHED, "Its process ended before it did."))
    return run


def end(kernel: Kernel, run: Run, ended: RunEnded, *, ask: bool = True, tell: bool = True) -> None:
    """Commits the worktree, stores the exit and tells the observers. The caller must hold the run's lock."""
    run.exit, run.reason = ended.exit, ended.reason
    _commit(run)
    with kernel.auditor.ledger.write() as tx:
        store = Store(tx)
        if run.status != "waiting":
            run_hypothesis.withdraw_request(tx, run, "the run was stopped")
        elif ask:
            run_hypothesis.ask_operator(tx, kernel.auditor, run)
        run_hypothesis.close(tx, run)
        store.save(run)
        store.set_unreported(run.id, tell and run.chat is not None)
        steps = store.steps(run.id)
    for observer in kernel.extensions.observers:
        with skip_on_error("An observer"):
            observer.observe(run.model_copy(deep=True), steps)


def _commit(run: Run) -> None:
    if not run.worktree or not run.worktree.path.is_dir():
        return
    message = f"{safe_line(run.goal, 72)}\n\nLeadline run {run.id}: {run.status}. {run.reason}\n"
    try:
        run.commit, run.uncommitted = run.worktree.commit(message) or run.commit, False
    except GitError as error:
        run.uncommitted = True
        run.reason += f" The changes are in {run.worktree.path}, but could not be committed: {error}."
