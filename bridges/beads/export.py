"""Reads `.beads/issues.jsonl`, and works out from it what `bd ready` would list."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

from leadline.bridges.base.files import MAX_JSON_BYTES, decode, json_or_none
from leadline.bridges.base.text import counted
from leadline.bridges.beads.errors import BeadsError
from leadline.bridges.beads.task import Dependency, Task, read_tasks

_NOT_WORK = frozenset({"gate", "merge-request", "molecule", "message", "agent", "role", "rig"})


def read_export(path: Path) -> tuple[dict[str, Task], int, datetime]:
    """Returns the tasks by id, the number of unreadable lines, and the time when the file was written."""
    try:
        status = path.stat()
        if status.st_size > MAX_JSON_BYTES:
            raise BeadsError(f"{path} is larger than the limit of {MAX_JSON_BYTES // 2**20} MiB.")
        text = decode(path.read_bytes())
    except OSError as error:
        raise BeadsError(f"Cannot read {path}: {error.strerror}.") from None
    # Not splitlines(), which also cuts at characters that JSON allows inside a string.
    tasks, skipped = read_tasks(json_or_none(line, strict=False) for line in text.split("\n") if line.strip())
    if not tasks:
        raise BeadsError(f"{path} holds no tasks" + (f" ({counted(skipped, 'unreadable line')})." if skipped else "."))
    return tasks, skipped, datetime.fromtimestamp(status.st_mtime, UTC)


def _awaits_children(edge: Dependency, children: list[Task]) -> bool:
    if edge.metadata.get("gate") == "any-children" and any(child.closed for child in children):
        return False
    return any(child.active for child in children)


def ready_tasks(tasks: Mapping[str, Task], now: datetime) -> tuple[Task, ...]:
    """Lists ready tasks as bd 0.62 does. A blocked or deferred task holds back its children, but not theirs."""
    children = defaultdict(list)
    for task in tasks.values():
        for parent in task.parents:
            children[parent].append(task)

    def is_blocked(task: Task) -> bool:
        return any(other in tasks and tasks[other].active for other in task.blocked_by) or any(
            edge.type == "waits-for" and _awaits_children(edge, children[edge.target]) for edge in task.dependencies
        )

    deferred = {task.id for task in tasks.values() if task.defer_until and task.defer_until > now}
    held = deferred | {task.id for task in tasks.values() if task.active and is_blocked(task)}
    work = (task for task in tasks.values() if not (task.ephemeral or task.pinned or task.type in _NOT_WORK))
    ready = [task for task in work if task.status == "open" and held.isdisjoint((task.id, *task.parents))]
    return tuple(sorted(ready, key=lambda task: (task.priority, now - (task.created_at or now), task.id)))
