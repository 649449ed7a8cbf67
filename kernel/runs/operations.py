"""Starts, continues, stops and finds runs, from any process. Chat, the CLI, ACP and the portal all call these."""

import contextlib
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from leadline.auditor.records.evidence import Evidence
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.private_paths import real
from leadline.bridges.base.text import safe_line
from leadline.bridges.git.command import GitError
from leadline.bridges.git.worktree import Worktree
from leadline.kernel.acceptance import criteria, goals
from leadline.kernel.runs.driver import StartedRun, end, end_if_crashed, lock_run
from leadline.kernel.state import run_hypothesis
from leadline.kernel.state.checks import RunCheck
from leadline.kernel.state.kernel import Kernel
from leadline.kernel.state.records import Exit, RetryState, Run, RunChat, RunEnded, Step
from leadline.kernel.state.settings import Budget
from leadline.kernel.state.store import RunFilter, Store

MAX_GOAL = 20_000


def start(
    kernel: Kernel,
    goal: str,
    workspace: Path,
    *,
    agent: str = "main",
    checks: Sequence[Evidence] = (),
    worktree: bool = False,
    budget: Budget | None = None,
    session: int | None = None,
    chat: RunChat | None = None,
    unattended: bool = False,
    suite: str | None = None,
    after: Worktree | None = None,
) -> StartedRun:
    """Records a new run, ready to be carried out. With `session`, its prompt tells of that conversation's runs."""
    source = _validate(kernel, goal, workspace, checks)
    model, now = kernel.model_for(agent), kernel.clock()
    run = Run(
        session=session or 0,
        goal=kernel.masker.mask(goal.strip(), given=True),
        agent=agent,
        workspace=str(source),
        source=str(source),
        chat=chat,
        unattended=unattended or chat is not None,
        model=model.name,
        suite=suite,
        created_at=now,
        updated_at=now,
        budget=budget or kernel.settings.budget,
    )
    pins = criteria.pin(checks, run.origin, kernel.auditor.environment)
    run.checks = [RunCheck(evidence=item, by="caller") for item in pins]
    with contextlib.ExitStack() as lock:
        with kernel.auditor.ledger.write() as tx:
            Store(tx).save(run)
            lock.enter_context(lock_run(kernel, run.id))
        shutil.rmtree(kernel.folder_of(run), ignore_errors=True)  # Left by a ledger that was replaced.
        is_task = not goals.is_small_talk(run)
        is_work = is_task and not goals.is_question(run)
        if worktree and is_task:
            _move_to_worktree(kernel, run, after)
        for check in run.checks:
            check.evidence = criteria.for_this_project(check.evidence, run)
        with kernel.auditor.ledger.write() as tx:
            if is_work:
                run_hypothesis.open_hypothesis(tx, run)
            Store(tx).save(run)
        return StartedRun(kernel, run, model, lock.pop_all())


def _validate(kernel: Kernel, goal: str, workspace: Path, checks: Sequence[Evidence]) -> Path:
    if not goal.strip():
        raise LeadlineError("Say what to do: the goal is empty.")
    if len(goal) > MAX_GOAL or len(checks) > criteria.MAX_CHECKS:
        raise LeadlineError(f"A run takes a goal of up to {MAX_GOAL:,} characters, and {criteria.MAX_CHECKS} checks.")
    if not os.path.isdir(source := real(workspace)):  # noqa: PTH112 (pathlib raises for a name that is too long)
        raise LeadlineError(f"There is no folder {workspace} to work in.")
    if source == source.parent or kernel.auditor.environment.private.hides(source, source):
        raise LeadlineError(f"{source} is private or holds everything, so no run may work in it. Choose another.")
    return source


def _move_to_worktree(kernel: Kernel, run: Run, after: Worktree | None) -> None:
    path = kernel.worktrees_folder / f"run-{run.id}"
    while path.exists():
        path = path.with_name(f"{path.name}+")
    try:
        run.worktree = Worktree.create(Path(run.source), path, f"leadline/run-{run.id}", after)
    except (GitError, OSError) as error:
        end(kernel, run, RunEnded(Exit.CRASHED, f"No worktree could be made: {error}."), tell=False)
        raise LeadlineError(f"Cannot make a worktree of {run.source}: {error}.") from None
    run.workspace = str(run.worktree.folder)
    for check in run.checks:
        check.evidence = criteria.relocate(check.evidence, run.source, run.workspace)


def resume(
    kernel: Kernel, run_id: int, guidance: str = "", *, budget: Budget | None = None, chat: RunChat | None = None
) -> StartedRun:
    """Continues a run after a stop, a spent budget, a crash, a failure or the operator's answer."""
    if not (run := get(kernel, run_id)).can_continue:
        raise LeadlineError(
            f"Run {run.id} is {'undone' if run.undone else run.status}, so there is nothing to continue."
        )
    if not Path(run.workspace).is_dir() or (run.checks_fixed and not kernel.folder_of(run).is_dir()):
        raise LeadlineError(f"The files of run {run.id} are gone, so it cannot go on. Retry it instead.")
    model = kernel.model_for(run.agent)
    with contextlib.ExitStack() as lock:
        lock.enter_context(lock_run(kernel, run.id))
        with kernel.auditor.ledger.write() as tx:
            store = Store(tx)
            if not (run := store.get(run_id)).can_continue:
                raise LeadlineError(f"Run {run.id} has just been continued by someone else.")
            approved, words = (answer := run_hypothesis.answer_to(tx, run)) or (False, "")
            if run.wanted and not answer:
                raise LeadlineError(f"Run {run.id} is waiting for an answer: approve or reject {run.incident} first.")
            if run.wanted:
                (run.grants if approved else run.denied).append(run.wanted)
            guidance = safe_line(f"{words} {guidance}", MAX_GOAL)
            if run.exit is Exit.NEEDS_ANSWER:
                run.answer, guidance = guidance, ""
            run_hypothesis.withdraw_request(tx, run, "the run was continued")
            run_hypothesis.reopen(tx, run)
            is_fresh_start = run.exit in (Exit.STUCK, Exit.REVIEW_FAILED, Exit.GAVE_UP) or approved or guidance
            run.retries = RetryState(share_passing=run.retries.share_passing) if is_fresh_start else run.retries
            run.budget, run.spent_earlier = budget or run.budget, run.spent.model_copy()
            run.exit, run.reason, run.model, run.chat = None, "", model.name, chat or run.chat
            run.unattended |= chat is not None
            store.save(run)
            store.set_stop(run.id, False)
            store.set_unreported(run.id, False)
        return StartedRun(kernel, run, model, lock.pop_all(), guidance=guidance)


def retry(kernel: Kernel, run_id: int, *, chat: RunChat | None = None, unattended: bool = False) -> StartedRun:
    """Starts a new run with the same goal and the caller's checks."""
    if (old := get(kernel, run_id)).status == "running":
        raise LeadlineError(f"Run {old.id} is still running. Stop it first.")
    if old.status == "waiting":
        stop(kernel, old.id)
    return start(
        kernel,
        old.goal,
        Path(old.source),
        agent=old.agent,
        checks=[
            criteria.relocate(check.evidence, old.workspace, old.source) for check in old.checks if check.by == "caller"
        ],
        worktree=old.worktree is not None,
        budget=old.budget,
        session=old.session,
        suite=old.suite,
        chat=chat,
        unattended=unattended,
    )


def follow_up(kernel: Kernel, run_id: int, goal: str) -> StartedRun:
    """Starts an unattended run in the same session, on the files as that run left them."""
    if (old := get(kernel, run_id)).status in ("running", "waiting"):
        raise LeadlineError(f"Run {old.id} has not ended yet.")
    return start(
        kernel,
        goal,
        Path(old.source),
        agent=old.agent,
        worktree=old.worktree is not None,
        after=None if old.undone else old.worktree,
        session=old.session,
        suite=old.suite,
        unattended=True,
    )


def stop(kernel: Kernel, run_id: int) -> Run:
    """Asks the run to stop, and returns at once. The process that carries it out ends it within a moment."""
    run = get(kernel, run_id)
    if run.status == "running":
        with kernel.auditor.ledger.write() as tx:
            Store(tx).set_stop(run.id, True)
    elif run.status == "waiting":
        with lock_run(kernel, run.id):
            end(kernel, run, RunEnded(Exit.STOPPED, "It was stopped while it waited."), tell=False)
    else:
        raise LeadlineError(f"Run {run.id} is not running: it is {run.status}.")
    return run


def get(kernel: Kernel, run_id: int) -> Run:
    with kernel.auditor.ledger.read() as tx:
        run = Store(tx).get(run_id)
    return end_if_crashed(kernel, run)


def find(kernel: Kernel, *, limit: int = 20, **wanted: Unpack[RunFilter]) -> list[Run]:
    """Returns the matching runs, newest first."""
    with kernel.auditor.ledger.read() as tx:
        runs = Store(tx).find(limit=limit, **wanted)
    return [run for run in (end_if_crashed(kernel, run) for run in runs) if wanted.get("status") in (None, run.status)]


def steps(kernel: Kernel, run_id: int, since: int = 0) -> list[Step]:
    """Returns the steps after `since`. To follow a run, ask again from the last step whose state is `finished`."""
    with kernel.auditor.ledger.read() as tx:
        return Store(tx).steps(Store(tx).get(run_id).id, since)
