"""Looks up the status of a task that a reply says was closed, in whichever tracker has it."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path

from leadline.bridges.beads.errors import BeadsError
from leadline.bridges.beads.task import Task
from leadline.bridges.beads.tracker import Tracker

_UNFINISHED = ("active", "wip", "frozen")
_PLAINLY_DONE = ("done", "completed", "resolved")


def _status_of(task: Task) -> str | None:
    """Returns `closed` for any status that means done, and None for one whose meaning is not known."""
    if task.closed:
        return "closed"
    if not task.has_custom_status or task.status_category in _UNFINISHED:
        return task.status
    return "closed" if task.status in _PLAINLY_DONE else None


def status_lookup(find_places: Callable[[], Iterable[Path]], *, trust_export: bool) -> Callable[[str], str | None]:
    """Returns a function from a task's id to its status. It reads each tracker once, and only when it must."""
    places = cache(lambda: list(find_places()))

    @cache
    def read(place: Path) -> Mapping[str, Task] | BeadsError:
        try:
            snapshot = Tracker(place).snapshot()
        except BeadsError as error:
            return error
        tasks = snapshot.tasks.values() if trust_export or not snapshot.read_only else ()
        return {task.id.lower(): task for task in tasks}

    def look_up(task_id: str) -> str | None:
        statuses, problem = [], None
        for reading in map(read, places()):
            if isinstance(reading, BeadsError):
                problem = reading
            elif task := reading.get(task_id.lower()):
                # Two clones hold the same task, and the one where it is still open may only lag behind.
                if (status := _status_of(task)) == "closed":
                    return status
                statuses.append(status)
        if problem and not statuses:
            raise problem
        return statuses[0] if statuses and all(statuses) else None

    return look_up
