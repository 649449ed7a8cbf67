"""The record of an incident."""

from enum import StrEnum

from pydantic import Field

from leadline.auditor.records.circles import OPERATORS, Sight, sees
from leadline.auditor.records.finding import Finding, Severity
from leadline.bridges.base.document import Document, Json, Moment

# Nothing can put these right afterwards, so seeing them is the end of them.
ENDED_BY_ACKNOWLEDGING = ("FALSE_CLAIM", "BROKEN_PROMISE")
OF_JOBS = ("JOB_STOPPED_WORKING", "JOB_NOT_DELIVERED")
FORGOTTEN_WORK = "forgotten work"
"""The subject of the one incident that stands for all stale work that nobody came back to."""
APPROVED, REJECTED = "approved", "rejected"
WITHHELD = "It comes from another chat or a job, so only an operator can read it, in a direct chat."


class IncidentState(StrEnum):
    OPEN = "open"
    ACKNOWLEDGED = "acknowledged"
    SNOOZED = "snoozed"
    DISMISSED = "dismissed"
    """An operator closed it while its cause lasts. It is kept so that the cause does not open another."""
    RESOLVED = "resolved"


class ApprovalRequest(Document):
    """A change that the agent asks for and that only an operator can grant."""

    remove_acceptance: list[str] = Field(default_factory=list)
    fields: Json = Field(default_factory=dict)
    run: int | None = None
    """The kernel run that asks. It reads the answer from the incident's resolution."""
    takes_words: bool = False
    """The reason that is given with an approval goes to the model."""


class Incident(Document):
    id: str = ""
    code: str
    severity: Severity
    detail: str
    hypothesis: str | None = None
    agent: str | None = None
    host: str = ""
    subject: str = ""
    claim: str = ""
    expected: str = ""
    observed: str = ""
    observed_at: Moment | None = None
    """When the observation last changed, if it has since the incident opened."""
    may_flap: bool = False
    standalone: bool = False
    """A single event opened it, so it stays open although no rule reports it."""
    request: ApprovalRequest | None = None
    circle: str = OPERATORS
    place: str = ""
    """The chat or job in which it happened."""
    turn: int | None = None

    state: IncidentState = IncidentState.OPEN
    opened_at: Moment
    announced: bool = False
    reminders: int = 0
    remind_at: Moment | None = None
    """For a snoozed incident, when it wakes."""
    clean_audits: int = 0
    decided_by: str | None = None
    resolved_at: Moment | None = None
    resolution: str | None = None
    """An operator's is stored as a code, such as `APPROVED`, and then ": " and their reason if they gave one."""
    is_withheld: bool = Field(False, exclude=True)
    """Set on the copy that is shown outside the incident's circle."""

    @property
    def is_live(self) -> bool:
        return self.state is not IncidentState.RESOLVED

    @property
    def is_open(self) -> bool:
        return self.state not in (IncidentState.RESOLVED, IncidentState.DISMISSED)

    @property
    def closed_by_operator(self) -> bool:
        return not self.is_open and (self.decided_by or "").startswith("operator") and self.resolution is not None

    @property
    def is_approved(self) -> bool:
        return self.closed_by_operator and (self.resolution or "").partition(": ")[0] == APPROVED

    @property
    def operators_reason(self) -> str:
        return (self.resolution or "").partition(": ")[2] if self.closed_by_operator else ""

    @property
    def finding(self) -> Finding:
        facts = self.claim, self.expected, self.observed
        return Finding(self.code, self.severity, self.detail, self.hypothesis, self.subject, *facts)

    def seen_with(self, sight: Sight) -> "Incident":
        """Returns the incident as it may be shown. Outside its circle, only its kind, agent and time are left."""
        if sees(sight, self.circle):
            return self
        blank = dict.fromkeys(("claim", "expected", "observed", "place"), "")
        hidden = {"detail": WITHHELD, "hypothesis": None, "request": None, "is_withheld": True}
        return self.model_copy(update=blank | hidden)

    def about(self) -> Json:
        return {"hypothesis": self.hypothesis, "agent": self.agent}
