"""Reads and updates one tracker. bd completes partial ids and can exit 0 having done nothing, so both are checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Literal

from leadline.bridges.base.clock import Clock, system_clock
from leadline.bridges.base.text import one_line, plain
from leadline.bridges.beads.command import ACTOR, Bd
from leadline.bridges.beads.errors import BeadsError, TaskNotFoundError
from leadline.bridges.beads.export import read_export, ready_tasks
from leadline.bridges.beads.folder import EXPORT, project_folder, require_beads
from leadline.bridges.beads.task import BUILT_IN_STATUSES, Comment, Task, read_tasks

# The sizes of bd's columns.
MAX_COMMENT_BYTES = 65_535
MAX_NAME_CHARACTERS = 255


@dataclass(frozen=True)
class Snapshot:
    tasks: Mapping[str, Task]
    """All tasks by id, including closed and ephemeral ones."""
    ready: tuple[Task, ...]
    """The tasks that can be started, in bd's order."""
    source: Literal["bd", "file"]
    taken_at: datetime
    skipped: int = 0
    """The number of records that could not be read."""
    file_age: timedelta | None = None
    """How old the file was at `taken_at`."""
    problem: str | None = None
    """Why the export file was read instead of bd."""

    @property
    def read_only(self) -> bool:
        return self.source == "file"


def _check_name(name: str, what: str) -> None:
    if not name or name != one_line(name, MAX_NAME_CHARACTERS):
        shown = one_line(name, 40)
        raise BeadsError(f"{what} must be one trimmed line of 1 to {MAX_NAME_CHARACTERS} characters, not {shown!r}.")


class Tracker:
    """A tracker. `timeout` applies to each call to bd. Only `snapshot` falls back on the export, and it says so."""

    def __init__(self, folder: Path | str, timeout: float = 20.0, clock: Clock = system_clock) -> None:
        self.folder = project_folder(folder)
        self._bd, self._clock = Bd(self.folder, timeout), clock

    def snapshot(self) -> Snapshot:
        """Reads all tasks with two calls to bd, or from the export if bd fails or has none."""
        export = require_beads(self.folder) / EXPORT
        try:
            live = self._from_bd()
        except BeadsError as error:
            if not export.is_file():
                raise
            try:
                return self._from_file(export, str(error))
            except BeadsError as file_error:
                raise BeadsError(f"{error} {file_error}") from None
        if live.tasks or not export.is_file():
            return live
        try:
            return self._from_file(export, f"bd's database is empty, as in a new clone; `bd import` loads {EXPORT}.")
        except BeadsError:
            return live

    def _from_bd(self) -> Snapshot:
        tasks, skipped = self._list()
        ready, skipped_ready = read_tasks(self._bd.records("ready", "--limit=0"))
        if (skipped and not tasks) or (skipped_ready and not ready):
            raise BeadsError("bd printed its tasks in a form that this version of Leadline cannot read.")
        # `list` hides templates and misses a task made between the two calls.
        tasks |= {task.id: task for task in ready.values() if task.id not in tasks}
        in_order = tuple(tasks[task_id] for task_id in ready)
        return Snapshot(tasks, in_order, "bd", self._clock(), max(skipped, skipped_ready))

    def _list(self, *filters: str) -> tuple[dict[str, Task], int]:
        tasks, skipped = read_tasks(self._bd.records("list", "--all", "--include-gates", "--limit=0", *filters))
        return {task.id: self._categorised(task) for task in tasks.values()}, skipped

    def _categorised(self, task: Task) -> Task:
        if not task.has_custom_status:
            return task
        return task.model_copy(update={"status_category": self._categories.get(task.status, "")})

    @cached_property
    def _categories(self) -> dict[str, str]:
        """Returns the category of each custom status. It costs a call to bd, which most trackers never need."""
        return self._bd.status_categories()

    def means_done(self, status: str) -> bool:
        return status == "closed" if status in BUILT_IN_STATUSES else self._categories.get(status) == "done"

    def _from_file(self, export: Path, problem: str) -> Snapshot:
        tasks, skipped, written_at = read_export(export)
        now = self._clock()
        age = max(now - written_at, timedelta())
        return Snapshot(tasks, ready_tasks(tasks, now), "file", now, skipped, age, problem)

    def show(self, task_id: str) -> Task:
        """Returns the task with exactly this id. Every write calls this first, so that none changes another task."""
        _check_name(task_id, "A task's id")
        require_beads(self.folder)
        # `bd show` would make it the task that an agent's bare `bd close` closes, so that is for what `list` hides.
        if task := self._list(f"--id={task_id}")[0].get(task_id):
            return task
        tasks, skipped = read_tasks(self._bd.records("show", operands=[task_id]))
        if task_id in tasks:
            return self._categorised(tasks[task_id])
        if skipped:
            raise BeadsError(f"bd printed {task_id} in a form that this version of Leadline cannot read.")
        hint = f" Did you mean {next(iter(tasks))}?" if tasks else ""
        raise TaskNotFoundError(f"There is no task {task_id} in {self.folder}.{hint}")

    def comments(self, task_id: str) -> tuple[Comment, ...]:
        self.show(task_id)
        return self._comments(task_id)

    def _comments(self, task_id: str) -> tuple[Comment, ...]:
        records = self._bd.records("comments", operands=[task_id])
        try:
            return tuple(map(Comment.model_validate, records))
        except ValueError:
            raise BeadsError(f"bd printed the comments on {task_id} in a form that Leadline cannot read.") from None

    def comment(self, task_id: str, text: str) -> Comment:
        """Adds a comment, unless it is Leadline's and the last one already, so that a repeat after a crash is safe."""
        text = plain(text).strip()
        if not 0 < len(text.encode()) <= MAX_COMMENT_BYTES:
            raise BeadsError(f"A comment must hold 1 to {MAX_COMMENT_BYTES:,} bytes.")
        before = self.comments(task_id)
        if before and (before[-1].author, before[-1].text.strip()) == (ACTOR, text):
            return before[-1]
        self._bd.run("comments add", "--file=/dev/stdin", operands=[task_id], stdin=text)
        for comment in self._comments(task_id):
            if comment not in before and comment.text.strip() == text:
                return comment
        raise BeadsError(f"bd reported success, but the comment is not on {task_id}.")

    def add_label(self, task_id: str, label: str) -> Task:
        return self._set_label(task_id, label, present=True)

    def remove_label(self, task_id: str, label: str) -> Task:
        return self._set_label(task_id, label, present=False)

    def _set_label(self, task_id: str, label: str, *, present: bool) -> Task:
        _check_name(label, "A label")
        if (label in (task := self.show(task_id)).labels) == present:
            return task
        self._bd.run("label add" if present else "label remove", operands=[task_id, label])
        if (label in (task := self.show(task_id)).labels) != present:
            state = "not" if present else "still"
            raise BeadsError(f"bd reported success, but the label {label} is {state} on {task_id}.")
        return task

    def reopen(self, task_id: str) -> Task:
        """Reopens the task if it is closed. bd erases the close reason, so save that in a comment first."""
        if not (task := self.show(task_id)).closed:
            return task
        self._bd.run("reopen", operands=[task_id])
        if (task := self.show(task_id)).closed and task.has_custom_status:
            # Some versions reopen only what has the status `closed`.
            self._bd.run("update", "--status=open", operands=[task_id])
            task = self.show(task_id)
        if task.closed:
            raise BeadsError(f"bd reported success, but {task_id} is still closed.")
        return task
