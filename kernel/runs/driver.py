"""Who drives a run, and what happens when it ends. A file lock says who: the system frees it at a crash."""

from dataclasses import dataclass

from filelock import BaseFileLock, FileLock, Timeout

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import safe_line
from leadline.bridges.git.command import GitError
from leadline.bridges.models.base import Model
from leadline.kernel.state import run_hypothesis
from leadline.kernel.state.extensions import Watcher
from leadline.kernel.state.kernel import Kernel
from leadline.kernel.state.records import Exit, Run, RunEnded
from leadline.kernel.state.store import Store
from leadline.kernel.workspace.active_run import ActiveRun, log, tolerated

_LOCK_SECONDS = 2


@dataclass
class Started:
    """A run that this process has claimed. Call `drive` once, on any thread."""

    kernel: Kernel
    run: Run
    model: Model
    lock: BaseFileLock
    guidance: str = ""

    def drive(self, watcher: Watcher | None = None) -> Run:
        """Returns when the run ends or pauses."""
        watcher = watcher or Watcher()
        ended = RunEnded(Exit.STOPPED, "It was interrupted.")
        try:
            ended = self._work(watcher)
        except Exception as error:
            log.exception("Run %s failed", self.run.id)
            ended = RunEnded(Exit.CRASHED, safe_line(f"Leadline failed: {type(error).__name__}: {error}", 400))
        finally:
            try:
                end(self.kernel, self.run, ended, ask=watcher.ask is None)
            finally:
                self.lock.release()
        return self.run

    def _work(self, watcher: Watcher) -> RunEnded:
        from leadline.kernel.loop.turn import take_turn

        work = ActiveRun(self.kernel, self.run, self.model, watcher)
        with work.cleanup:
            return take_turn(work, self.guidance)


def hold(kernel: Kernel, run_id: int, seconds: float = _LOCK_SECONDS) -> BaseFileLock:
    """A lock to enter or acquire."""
    return _RunLock(kernel.runs_folder / f"{run_id}.lock", timeout=seconds, mode=0o600, thread_local=False)


class _RunLock(FileLock):
    def __enter__(self) -> "_RunLock":
        try:
            self.acquire()
        except Timeout:
            raise LeadlineError("That run is going on in another process.") from None
        return self


def note_crash(kernel: Kernel, run: Run) -> Run:
    """A run that is stored as running, but that nobody holds, was cut off."""
    if run.status != "running":
        return run
    lock = hold(kernel, run.id)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        return run
    try:
        with kernel.auditor.ledger.read() as tx:
            run = Store(tx).get(run.id)
        if run.status == "running":
            end(kernel, run, RunEnded(Exit.CRASHED, "Its process ended before it did."))
    finally:
        lock.release()
    return run


def end(kernel: Kernel, run: Run, ended: RunEnded, *, ask: bool = True, tell: bool = True) -> None:
    """The caller holds the lock."""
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
        store.set_untold(run.id, tell and run.chat is not None)
        steps = store.steps(run.id)
    for observer in kernel.extensions.observers:
        with tolerated("An observer"):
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
