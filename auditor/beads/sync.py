"""Syncs with Beads. When nothing has changed, it calls bd twice for each tracker and writes nothing."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from leadline.auditor.auditor import Auditor
from leadline.auditor.beads import board as boards
from leadline.auditor.beads import close_judge, links, task_checks
from leadline.auditor.beads.board import FoundTask, TaskBoard
from leadline.auditor.beads.close_judge import Close
from leadline.auditor.beads.task_checks import CheckedTask
from leadline.auditor.checks.registry import is_command
from leadline.auditor.hypotheses import rechecks
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records import events
from leadline.auditor.records.hypothesis import Hypothesis
from leadline.auditor.records.task_watch import PendingWrite
from leadline.bridges.base.clock import stamp
from leadline.bridges.base.document import Json
from leadline.bridges.base.text import safe_line
from leadline.bridges.beads.errors import BeadsError, TaskNotFoundError

log = logging.getLogger(__name__)

_LAST = datetime.max.replace(tzinfo=UTC)


def sync(auditor: Auditor) -> Json:
    """Returns the summary that it stored for `/planner`."""
    from filelock import FileLock

    with auditor.ledger.read() as tx:
        places = boards.folders(auditor, tx)
    with FileLock(auditor.home / "beads.lock"):
        board = boards.read(auditor, places)
        since = _watched_since(auditor, places)
        with auditor.ledger.write() as tx:
            for item in board.items:
                with _saving(tx, item):
                    close_judge.follow_up(tx, item)
                    links.settle(tx, item)
        fresh = [i for i in board.items if close_judge.needs_judging(i, auditor, tx.now, since[i.tracker.folder])]
        closes = judge(auditor, board, [Close(item, item.task.close_reason) for item in fresh])
        with auditor.ledger.write() as tx:
            for close in closes:
                with _saving(tx, close.item):
                    close_judge.settle(tx, auditor, close)
        problems, wrote = _write_pending(auditor, board)
        summary = boards.summary(boards.read(auditor, places) if wrote else board)
        for entry in summary["trackers"]:
            entry |= {"writeProblem": problems[entry["folder"]]} if entry["folder"] in problems else {}
        with auditor.ledger.write() as tx:
            tx.meta.set("beads", summary)
    return summary


def _watched_since(auditor: Auditor, places: list[Path]) -> dict[Path, datetime]:
    with auditor.ledger.write() as tx:
        known = {str(place): stamp(tx.now) for place in places} | tx.meta.get("beadsSince", {})
        tx.meta.set("beadsSince", known)
    return {place: datetime.fromisoformat(known[str(place)]) for place in places}


@contextmanager
def _saving(tx: Transaction, item: FoundTask) -> Iterator[None]:
    before = item.watch.model_dump_json()
    yield
    if item.watch.model_dump_json() != before:
        tx.tasks.save(item.watch, events.Saved(kind="task.watched", task=item.task.id))


def judge(auditor: Auditor, board: TaskBoard, closes: list[Close]) -> list[Close]:
    """Runs each task's own checks, and then the acceptance checks of each hypothesis with no open task left.

    A close is left out if some of its hypothesis's tasks could not be read.
    """
    for close in closes:
        if close.claims_done and not close_judge.is_excused(close.item):
            close.results = task_checks.run_own(close.item, close.reason, auditor.environment)
    failed = {id(close.item) for close in closes if close.failures}
    closed = {id(close.item) for close in closes}
    postponed = set()
    for hypothesis in {h.id: h for close in closes for h in close.item.hypotheses if h.is_open}.values():
        items = board.tasks_of(hypothesis)
        if any(id(item) in failed or (item.task.active and id(item) not in closed) for item in items):
            continue
        own = [close for close in closes if any(item is close.item for item in items)]
        last = max(own, key=lambda close: (close.claims_done, close.item.task.finished_at or _LAST, close.item.task.id))
        if not board.knows_all_of(hypothesis):
            postponed.add(id(last))
        elif last.claims_done:
            last.finishes.append(hypothesis.id)
            last.results += _acceptance(auditor, hypothesis)
    return [close for close in closes if id(close) not in postponed]


def _acceptance(auditor: Auditor, hypothesis: Hypothesis) -> list[CheckedTask]:
    results = rechecks.check_now(auditor, hypothesis, lambda piece: piece.role == "acceptance")
    results.sort(key=lambda result: int(result.piece.id[1:]))
    return [CheckedTask(r.piece.label, r.outcome, is_command(r.piece.evidence.kind)) for r in results]


def _write_pending(auditor: Auditor, board: TaskBoard) -> tuple[dict[str, str], bool]:
    """Makes the pending writes. Returns what went wrong in each folder, and whether anything was written."""
    problems: dict[str, str] = {}
    wrote = False
    for item in board.items:
        folder, watch, owed = str(item.tracker.folder), item.watch, len(item.watch.owed)
        try:
            while watch.owed and not item.snapshot.read_only and folder not in problems:
                _write(item, watch.owed[0])
                watch.owed.pop(0)
        except TaskNotFoundError:
            watch.owed.clear()
        except BeadsError as error:
            log.warning("Could not write to %s: %s", item.task.id, error)
            problems[folder] = safe_line(str(error), 200)
        if len(watch.owed) != owed:
            wrote = True
            with auditor.ledger.write() as tx:
                tx.tasks.save(watch, events.Saved(kind="task.written", task=item.task.id))
    return problems, wrote


def _write(item: FoundTask, write: PendingWrite) -> None:
    tracker, task_id = item.tracker, item.task.id
    if write.what == "comment":
        tracker.comment(task_id, write.text)
    elif write.what == "label":
        tracker.add_label(task_id, write.text)
    elif write.what == "unlabel":
        tracker.remove_label(task_id, write.text)
    elif not item.watch.accepted_by:
        # Checks take time. A close that was made since is judged on its own.
        item.task = tracker.show(task_id)
        if item.task.closed and close_judge.mark_of(item) == write.text:
            item.task = tracker.reopen(task_id)
            item.watch.close = None
