"""A task, read from the JSON of any version of Beads. Fields that are not named here are ignored."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

_PARENT = "parent-child"
_BLOCKING = ("blocks", "conditional-blocks")


def _as_object(value: object) -> object:
    """Metadata comes as an object or as text that holds one. bd also stores other JSON, which has no keys to read."""
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return {}
    return value if isinstance(value, dict) else {}


def _in_utc(moment: datetime) -> datetime | None:
    if moment.year == 1:  # Go's way of writing "no time"
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


Metadata = Annotated[dict[str, Any], BeforeValidator(_as_object)]
Moment = Annotated[datetime, AfterValidator(_in_utc)] | None
Word = Annotated[str, AfterValidator(lambda word: word.strip().lower())]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, validate_by_name=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, raw: object) -> object:
        return {key: value for key, value in raw.items() if value not in (None, "")} if isinstance(raw, dict) else raw


class Comment(_Record):
    id: str = ""
    task_id: str = Field(default="", validation_alias="issue_id")
    author: str = ""
    text: str = ""
    created_at: Moment = None


class Dependency(_Record):
    """`list` and the export give an edge; `show` gives the whole task at its far end."""

    target: str = Field(validation_alias=AliasChoices("depends_on_id", "id"))
    type: Word = Field(default="blocks", validation_alias=AliasChoices("dependency_type", "type"))
    metadata: Metadata = {}


class Task(_Record):
    id: str
    title: str
    status: Word = "open"
    """Stays `open` while the task waits for another. `tombstone` is a deleted task; trackers can add their own."""
    priority: int = 0
    """0 is the most urgent, and some exports leave it out."""
    type: Word = Field(default="task", validation_alias="issue_type")
    labels: tuple[str, ...] = ()
    metadata: Metadata = {}
    acceptance_criteria: str = ""
    close_reason: str = ""
    created_at: Moment = None
    updated_at: Moment = None
    closed_at: Moment = None
    defer_until: Moment = None
    ephemeral: bool = False
    pinned: bool = False
    dependencies: tuple[Dependency, ...] = ()
    comment_count: int = 0
    comments: tuple[Comment, ...] = ()
    """Only where the source has them, as some exports do. `Tracker.comments` has them all."""

    @model_validator(mode="before")
    @classmethod
    def _count_comments(cls, raw: object) -> object:
        if isinstance(raw, dict) and isinstance(raw.get("comments"), list) and not raw.get("comment_count"):
            return {**raw, "comment_count": len(raw["comments"])}
        return raw

    @property
    def closed(self) -> bool:
        return self.status == "closed"

    @property
    def active(self) -> bool:
        """Still to be done, and so able to hold up others."""
        return self.status not in ("closed", "pinned", "tombstone")

    @property
    def blocked_by(self) -> tuple[str, ...]:
        """The ids that it has to wait for, including those that have since been closed."""
        return tuple(edge.target for edge in self.dependencies if edge.type in _BLOCKING)

    @property
    def parents(self) -> tuple[str, ...]:
        return tuple(edge.target for edge in self.dependencies if edge.type == _PARENT)


def read_tasks(records: Iterable[object]) -> tuple[dict[str, Task], int]:
    """The tasks by id, and how many records could not be read. Of two with one id, the newer counts."""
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
    """Exports also hold memories and a header."""
    return record.get("_type", "issue") != "issue" or ("_schema" in record and "id" not in record)
