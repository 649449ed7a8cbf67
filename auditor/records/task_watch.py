"""What Leadline remembers of a Beads task."""

from typing import Literal

from pydantic import Field

from leadline.auditor.records.evidence import Evidence
from leadline.bridges.base.document import Document, Json, Moment


class PendingWrite(Document):
    """A change that is still to be made in Beads. It is stored first, so that a crash cannot lose it."""

    what: Literal["comment", "label", "unlabel", "reopen"]
    text: str = ""


class TaskWatch(Document):
    id: str
    """The tracker's folder, `#`, and the task's id."""
    task: str
    agent: str
    hypotheses: list[str] = Field(default_factory=list)
    """The ids of the hypotheses to which both sides have linked it."""
    marks: list[str] = Field(default_factory=list)
    """The labels that say it rests on a hypothesis that was given up."""
    close: str | None = None
    """Tells the close that was last judged from a later one."""
    result: Literal["proven", "unproven", "failed"] | None = None
    judged_at: Moment | None = None
    costly: bool = False
    """Judging it ran a command."""
    failed_closes: int = 0
    kept_checks: list[Evidence] = Field(default_factory=list)
    """Its own checks when a close failed. Deleting them from its metadata does not make the next close pass."""
    incident: str | None = None
    accepted_by: str | None = None
    owed: list[PendingWrite] = Field(default_factory=list)

    @property
    def is_live(self) -> bool:
        return True

    def about(self) -> Json:
        return {"hypothesis": next(iter(self.hypotheses), None), "agent": self.agent}
