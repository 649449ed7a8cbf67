"""Does the periodic work on runs that the service needs."""

import shutil
from datetime import timedelta

from leadline.bridges.base.errors import NotFoundError
from leadline.kernel.runs import operations
from leadline.kernel.runs.driver import end_if_crashed
from leadline.kernel.state import run_hypothesis
from leadline.kernel.state.kernel import Kernel
from leadline.kernel.state.records import Exit, Run
from leadline.kernel.state.store import Store


def ready_to_resume(kernel: Kernel) -> list[Run]:
    """Returns the unattended runs that may go on. It also ends crashed runs, and stuck ones that were rejected."""
    with kernel.auditor.ledger.read() as tx:
        running = Store(tx).find(status="running")
        waiting = [(run, run_hypothesis.answer_to(tx, run)) for run in Store(tx).find(status="waiting")]
    for run in running:
        end_if_crashed(kernel, run)
    ready = []
    for run, answer in waiting:
        if answer and run.exit is Exit.STUCK and not answer[0]:
            operations.stop(kernel, run.id)
        elif answer and run.unattended:
            ready.append(run)
    return ready


def tidy(kernel: Kernel) -> None:
    """Deletes the worktrees and files of runs that ended long ago. Records stay as long as the history does."""
    with kernel.auditor.ledger.write() as tx:
        if start := tx.history.pruned_before():
            Store(tx).forget_before(start)
    for folder in kernel.runs_folder.glob("*/"):
        if not folder.is_dir() or not folder.name.isdigit():
            continue
        try:
            run = operations.get(kernel, int(folder.name))
        except NotFoundError:
            continue
        age = kernel.clock() - run.updated_at
        if run.status not in ("running", "waiting") and age > timedelta(days=kernel.settings.keep_days):
            # What no branch of the user's holds is the only copy of the result.
            if run.worktree and not run.uncommitted and not (run.worktree.has_own_repository and run.commit):
                run.worktree.remove(but_for=run.ignored)
            shutil.rmtree(folder, ignore_errors=True)
            folder.with_suffix(".lock").unlink(missing_ok=True)
