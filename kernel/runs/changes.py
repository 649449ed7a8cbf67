"""Shows and undoes what a run changed."""

import contextlib
import os
from pathlib import Path

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.private_paths import real
from leadline.bridges.base.secrets import mask
from leadline.kernel.runs import operations
from leadline.kernel.runs.driver import lock_run
from leadline.kernel.state.kernel import Kernel
from leadline.kernel.state.records import Run, Step
from leadline.kernel.state.store import Store
from leadline.kernel.tools.text_files import TextFile, earlier_version
from leadline.kernel.workspace.changes import RunChanges


def changes_of(kernel: Kernel, run: Run) -> RunChanges:
    return RunChanges(run, kernel.folder_of(run), kernel.auditor.environment.private)


def last_edit(kernel: Kernel, run: Run, step: Step) -> tuple[Path, str | None, str] | None:
    """Returns the file that a step has just written, with its masked text before and after. A new file had none."""
    if step.tool not in ("write", "edit", "restore") or step.failed:
        return None
    with contextlib.suppress(LeadlineError, OSError, StopIteration):
        name = next(value for key, value in step.arguments.items() if "path" in key or "file" in key)
        path = real(Path(run.workspace) / os.path.expanduser(name))  # noqa: PTH111 (pathlib raises for unknown users)
        earlier = real(earlier_version(kernel.folder_of(run), path))
        old, new = (mask(TextFile.read(file).text) if file.exists() else None for file in (earlier, path))
        return path, old, new or ""
    return None


def undo(kernel: Kernel, run_id: int) -> int:
    """Puts back the files that a run changed in its folder, and returns how many. A waiting run is stopped first."""
    run = operations.get(kernel, run_id)
    if run.status == "running":
        raise LeadlineError(f"Run {run.id} is still running. Stop it first.")
    if run.worktree:
        raise LeadlineError(f"Run {run.id} worked in a worktree, so {run.source} is as it was.")
    if run.undone:
        raise LeadlineError(f"Run {run.id} has been undone already.")
    if run.status == "waiting":
        operations.stop(kernel, run.id)
    return _set_undone(kernel, run.id, True)


def redo(kernel: Kernel, run_id: int) -> int:
    if not operations.get(kernel, run_id).undone:
        raise LeadlineError(f"Run {run_id} has not been undone.")
    return _set_undone(kernel, run_id, False)


def _set_undone(kernel: Kernel, run_id: int, undone: bool) -> int:
    with lock_run(kernel, run_id):
        with kernel.auditor.ledger.read() as tx:
            run = Store(tx).get(run_id)
        changes = changes_of(kernel, run)
        count, run.undone = changes.undo() if undone else changes.redo(), undone
        with kernel.auditor.ledger.write() as tx:
            Store(tx).save(run)
    return count
