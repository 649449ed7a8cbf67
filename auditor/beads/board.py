"""Reads the trackers, with the hypotheses that their tasks are linked to."""

import shutil
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from leadline.auditor.auditor import Auditor
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records.evidence import Origin
from leadline.auditor.records.hypothesis import Hypothesis, Status
from leadline.auditor.records.task_watch import TaskWatch
from leadline.bridges.base.clock import stamp
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import safe_line
from leadline.bridges.beads.errors import BeadsError
from leadline.bridges.beads.folder import find_beads, project_folder, projects_below, trackers_around
from leadline.bridges.beads.task import Task
from leadline.bridges.beads.tracker import Snapshot, Tracker

LINK = "hyp:"
GIVEN_UP = (Status.REFUTED, Status.ABANDONED)
_READY_KEPT = 50


@dataclass
class FoundTask:
    """A task, with its tracker and what Leadline knows of it."""

    task: Task
    tracker: Tracker
    snapshot: Snapshot
    watch: TaskWatch
    hypotheses: list[Hypothesis] = field(default_factory=list)
    rests_on: list[Hypothesis] = field(default_factory=list)
    """The given-up hypotheses to which it, or a task that it waits for, is linked."""

    @property
    def origin(self) -> Origin:
        agent = self.hypotheses[0].agent if self.hypotheses else self.watch.agent
        return Origin(agent=agent, workspace=str(self.tracker.folder))

    @property
    def is_current(self) -> bool:
        """Tells whether the reading is current. If bd is installed but failed, the file may lag behind."""
        return not self.snapshot.read_only or not shutil.which("bd")

    def is_accepted(self, auditor: Auditor) -> bool:
        """Tells whether an operator accepted the close, perhaps since the last sync."""
        with auditor.ledger.read() as tx:
            incident = tx.incidents.get(self.watch.incident) if self.watch.incident else None
        return bool(self.watch.accepted_by or (incident and incident.closed_by_operator))


@dataclass
class TaskBoard:
    readings: dict[Path, Snapshot | str]
    """Each folder's tasks, or why they could not be read."""
    items: list[FoundTask]

    def tasks_of(self, hypothesis: Hypothesis) -> list[FoundTask]:
        return [item for item in self.items if any(linked.id == hypothesis.id for linked in item.hypotheses)]

    def named(self, folder: Path, name: str) -> FoundTask | None:
        """Returns the task that bd takes `name` for: the whole id, the id without its prefix, or a unique start."""
        items = [item for item in self.items if item.tracker.folder == folder]
        whole = [item for item in items if f"-{item.task.id}".endswith(f"-{name}")]
        exact = [item for item in whole if item.task.id == name]
        found = exact or whole or [item for item in items if f"-{name}" in f"-{item.task.id}"]
        return found[0] if name and len(found) == 1 else None

    def knows_all_of(self, hypothesis: Hypothesis) -> bool:
        """Tells whether all its tasks are known. One that was not found may be in an unreadable tracker."""
        all_read = not any(isinstance(reading, str) for reading in self.readings.values())
        return all_read or {item.task.id for item in self.tasks_of(hypothesis)} >= set(hypothesis.tasks)


def folders(auditor: Auditor, tx: Transaction) -> list[Path]:
    """Returns a folder for each tracker. A configured one stays even if it has none, so that this is reported."""
    configured = [project_folder(auditor.home / Path(name).expanduser()) for name in auditor.settings.beads.dirs]
    below = (project for workspace in auditor.workspaces for project in projects_below(workspace))
    candidates = configured or [*auditor.workspaces, *below, *map(Path, tx.hypotheses.distinct("workspace"))]
    found: dict[Path, Path] = {}
    for folder in candidates:
        if beads := find_beads(folder):
            found.setdefault(beads, beads.parent)
        elif configured:
            found.setdefault(folder, folder)
    return list(found.values())


def folders_near(auditor: Auditor, workspace: str | None) -> list[Path]:
    """Returns the trackers that an agent may speak of: those in and below its workspace, and the configured ones."""
    near = trackers_around(Path(workspace)) if workspace else []
    with auditor.ledger.read() as tx:
        return list(dict.fromkeys([*near, *(folders(auditor, tx) if auditor.settings.beads.dirs else [])]))


def read(auditor: Auditor, places: Iterable[Path], timeout: float = 20) -> TaskBoard:
    trackers = {folder: Tracker(folder, timeout, auditor.environment.clock) for folder in places}
    board = TaskBoard({}, [])
    for folder, tracker in trackers.items():
        try:
            board.readings[folder] = tracker.snapshot()
        except BeadsError as error:
            board.readings[folder] = safe_line(str(error), 200)
    with auditor.ledger.read() as tx:
        watches = {watch.id: watch for watch in tx.tasks.all()}
        hypotheses = {hypothesis.id: hypothesis for hypothesis in tx.hypotheses.having("tasks")}
        listed = defaultdict(list)
        for hypothesis in hypotheses.values():
            for task_id in hypothesis.tasks:
                listed[task_id].append(hypothesis)
        for folder, snapshot in board.readings.items():
            if isinstance(snapshot, str):
                continue
            items = {}
            for task in snapshot.tasks.values():
                if task.status != "tombstone":
                    key = f"{folder}#{task.id}"
                    watch = watches.get(key) or TaskWatch(id=key, task=task.id, agent=auditor.agent_at(folder))
                    linked = _linked(tx, task, watch, listed[task.id], hypotheses)
                    items[task.id] = FoundTask(task, trackers[folder], snapshot, watch, linked)
            _mark_dependents(items)
            board.items += items.values()
    return board


def _linked(
    tx: Transaction, task: Task, watch: TaskWatch, listing: list[Hypothesis], known: dict[str, Hypothesis]
) -> list[Hypothesis]:
    """Returns the task's hypotheses. Either side makes a link; only a hypothesis undoes one, after any check."""
    linked = {hypothesis.id: hypothesis for hypothesis in listing}
    answerable = (watch.result == "failed" and not watch.accepted_by) or (task.closed and not watch.close)
    labelled = [label.removeprefix(LINK) for label in task.labels if label.startswith(LINK)]
    for name in (*labelled, *watch.hypotheses):
        try:
            hypothesis = known.get(name) or tx.hypotheses.get_any_case(name)
        except LeadlineError:
            continue
        if hypothesis and (hypothesis.id not in watch.hypotheses or answerable):
            linked.setdefault(hypothesis.id, known.setdefault(hypothesis.id, hypothesis))
    return list(linked.values())


def _mark_dependents(items: dict[str, FoundTask]) -> None:
    waiting_on = defaultdict(list)
    for item in items.values():
        for other in (*item.task.blocked_by, *item.task.parents):
            waiting_on[other].append(item)
    reached = [(item, h) for item in items.values() for h in item.hypotheses if h.status in GIVEN_UP]
    while reached:
        item, hypothesis = reached.pop()
        if not any(known.id == hypothesis.id for known in item.rests_on):
            item.rests_on.append(hypothesis)
            reached += [(dependent, hypothesis) for dependent in waiting_on[item.task.id]]


def summary(board: TaskBoard) -> Json:
    """Returns what `/planner` shows until the next reading."""
    by_key = {(item.tracker.folder, item.task.id): item for item in board.items}
    trackers = []
    for folder, reading in board.readings.items():
        entry: Json = {"folder": str(folder)}
        if isinstance(reading, str):
            entry["problem"] = reading
        else:
            ready = [by_key[folder, task.id] for task in reading.ready if (folder, task.id) in by_key]
            doubtful = sum(bool(item.rests_on) for item in ready)
            entry |= {"count": len(ready), "doubtful": doubtful, "skipped": reading.skipped}
            entry["ready"] = list(map(_row, ready[:_READY_KEPT]))
            if reading.file_age is not None:
                written_at = stamp((reading.taken_at - reading.file_age).replace(microsecond=0))
                entry |= {"fileWrittenAt": written_at, "problem": safe_line(reading.problem or "", 200)}
        trackers.append(entry)
    return {"trackers": trackers, "linked": {item.task.id: _row(item) for item in board.items if item.hypotheses}}


def _row(item: FoundTask) -> Json:
    return {
        "id": item.task.id,
        "title": safe_line(item.task.title, 80),
        "status": item.task.status,
        "result": "accepted" if item.watch.accepted_by else item.watch.result,
        "hypotheses": [hypothesis.id for hypothesis in item.hypotheses],
        "restsOn": {hypothesis.id: hypothesis.status.value for hypothesis in item.rests_on},
    }
