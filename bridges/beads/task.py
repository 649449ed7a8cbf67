"""A task, read from the JSON of any version of Beads. Fields that are not named here are ignored."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from leadline.bridges.base.files import json_or_none

_PARENT = "parent-child"
_BLOCKING = ("blocks", "conditional-blocks")
_REPLACING = ("duplicates", "supersedes")
BUILT_IN_STATUSES = ("open", "in_progress", "blocked", "deferred", "closed", "pinned", "hooked", "tombstone")


def _as_object(value: object) -> object:
    """Reads metadata, which is an object or JSON text that holds one. Any other JSON that bd stores reads as empty."""
    value = json_or_none(value) if isinstance(value, str) else value
    return value if isinstance(value, dict) else {}


def _in_utc(moment: datetime) -> datetime | None:
    if moment.year == 1:  # Go's way of writing "no time"
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


Metadata = Annotated[dict[str, Any], BeforeValidator(_as_object)]
_Time = Annotated[datetime, AfterValidator(_in_utc)] | None
Word = Annotated[str, AfterValidator(lambda word: word.strip().lower())]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, validate_by_name=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, raw: object) -> object:
        return {key: value for key, value in raw.items() if value not in (None, "")} if isinstance(raw, dict) else raw


class Comment(_Record):
    id: str = ""
    author: str = ""
    text: str = ""
    created_at: _Time = None


class Dependency(_Record):
    """A link to another task. `list` and the export give only the link; `show` gives the whole other task."""

    target: str = Field(validation_alias=AliasChoices("depends_on_id", "id"))
    type: Word = Field(default="blocks", validation_alias=AliasChoices("dependency_type", "type"))
    metadata: Metadata = {}


class Task(_Record):
    id: str
    title: str = "(no title)"
    status: Word = "open"
    """A task stays `open` while it waits for another. `tombstone` means deleted, and trackers can add others."""
    status_category: Word = ""
    """What a status that the tracker added means: `active`, `wip`, `frozen` or `done`. The export does not say."""
    priority: int = 0
    """0 is the most urgent, and some exports leave it out."""
    type: Word = Field(default="task", validation_alias="issue_type")
    labels: tuple[str, ...] = ()
    metadata: Metadata = {}
    close_reason: str = ""
    created_at: _Time = None
    updated_at: _Time = None
    closed_at: _Time = None
    defer_until: _Time = None
    ephemeral: bool = False
    pinned: bool = False
    dependencies: tuple[Dependency, ...] = ()

    @property
    def closed(self) -> bool:
        return self.status == "closed" or self.status_category == "done"

    @property
    def has_custom_status(self) -> bool:
        return self.status not in BUILT_IN_STATUSES

    @property
    def finished_at(self) -> datetime | None:
        """Returns when it was closed. bd records no such time for a custom status, so the last change stands in."""
        return self.closed_at or (self.updated_at if self.has_custom_status else None)

    @property
    def is_replaced(self) -> bool:
        """Tells whether it has the link that `bd duplicate` or `bd supersede` adds."""
        return any(edge.type in _REPLACING for edge in self.dependencies)

    @property
    def active(self) -> bool:
        """Tells whether the task is still to be done, and so can hold up others."""
        return not self.closed and self.status not in ("pinned", "tombstone")

    @property
    def blocked_by(self) -> tuple[str, ...]:
        """Returns the ids of the tasks that it waits for, including those that have since been closed."""
        return tuple(edge.target for edge in self.dependencies if edge.type in _BLOCKING)

    @property
    def parents(self) -> tuple[str, ...]:
        return tuple(edge.target for edge in self.dependencies if edge.type == _PARENT)


def read_tasks(records: Iterable[object]) -> tuple[dict[str, Task], int]:
    """Returns the tasks by id, and the number of unreadable records. Of two with one id, the newer is kept."""
    tasks: dict[str, Task] = {}
    skipped = 0
    for record in records:
        if isinstance(record, dict) and _is_other_data(record):
            continue
        try:
            task = Task.model_validate(record)
        except (ValueError, OverflowError):
            skipped += 1
            continue
        known = tasks.get(task.id)
        if not (known and known.updated_at and task.updated_at and known.updated_at > task.updated_at):
            tasks[task.id] = task
    return tasks, skipped


def _is_other_data(record: dict[str, Any]) -> bool:
    """Tells whether a record is a memory or the header, which exports hold beside the tasks."""
    return record.get("_type", "issue") != "issue" or ("_schema" in record and "id" not in record)
