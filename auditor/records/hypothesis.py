"""The current state of a hypothesis. Its log and its earlier states are in the history."""

from enum import StrEnum
from typing import Any, Literal

from pydantic import Field

from leadline.auditor.records.circles import OPERATORS
from leadline.auditor.records.evidence import Evidence, Origin, Outcome, Verdict
from leadline.bridges.base.document import Document, Json, Moment
from leadline.bridges.base.text import safe_line


class Status(StrEnum):
    ACTIVE = "active"
    BLOCKED = "blocked"
    CONFIRMED = "confirmed"
    REFUTED = "refuted"
    ABANDONED = "abandoned"


class TrackedEvidence(Document):
    """A piece of evidence that is stored with a hypothesis, with the results of its checks."""

    id: str
    role: Literal["action", "acceptance", "kpi"]
    evidence: Evidence
    origin: Origin
    claim: str
    """What it is offered for: the action's description, or the KPI's name."""
    action: int = 0
    """The number of the action that last cited it."""
    recorded_at: Moment
    declared_as: str = ""
    """The evidence's key before pinning, by which it is recognised when it is sent again."""
    outcome: Outcome | None = None
    """None while the check is pending."""
    checked_at: Moment | None = None
    """When the outcome last changed, or a command last ran."""
    streak: int = 0
    """Checks in a row with this verdict, counted no further than the thresholds need."""
    verified_at: Moment | None = None
    receipt: str = ""
    """What was seen when it first verified."""
    failure: Outcome | None = None
    """The last contradiction. Only verifying clears it, so making the check impossible does not."""
    failures: int = 0
    """Contradictions since it last verified, counted like `streak`."""
    passed_at_start: bool = False
    has_failed: bool = False
    """It was contradicted at some time, so it is known to be able to fail."""
    withdrawn: str | None = None
    """Who withdrew it from checking, and why."""

    @property
    def verdict(self) -> Verdict | None:
        return self.outcome.verdict if self.outcome else None

    @property
    def was_never_true(self) -> bool:
        """Tells whether it backs an action, stands contradicted, and has never verified."""
        return self.role == "action" and bool(self.failure) and not self.verified_at and not self.withdrawn

    @property
    def label(self) -> str:
        value = self.evidence.value
        return f"{self.evidence.kind} {value[:12] if self.evidence.kind == 'commit' else safe_line(value, 120)}"

    @property
    def short_label(self) -> str:
        kind, value = self.evidence.kind, self.evidence.value
        short = {"commit": value[:7], "file": value.rpartition("/")[2], "url": value.rpartition("://")[2]}
        return f"{kind} {safe_line(short.get(kind, value), 48)}"

    @property
    def terms(self) -> str:
        """Returns the label with the conditions, which tell two checks of the same thing apart."""
        fields = self.evidence.to_json(compact=True)
        conditions = [f"{key}: {value}" for key, value in fields.items() if key not in ("kind", "value", "repo", "cwd")]
        return self.label + (f" ({safe_line(', '.join(conditions), 160)})" if conditions else "")


class Action(Document):
    number: int
    description: str | None = None
    result: str | None = None
    date: str


class Kpi(Document):
    name: str
    metric: str | None = None
    baseline: str | None = None
    target: str | None = None
    current: str | None = None
    measured_at: str | None = None


class Conclusion(Document):
    at: Moment
    by: str
    """`evidence`, `agent`, or the operator who decided it."""
    reason: str | None = None
    watched: bool = True
    """Whether a confirmation's acceptance checks are watched for a regression."""


class Effort(Document):
    """Counts what the agent has recorded since its last progress."""

    updates: int = 0
    repeats: int = 0
    repeated_on: int = 0
    """The action that was last counted as a repeat."""
    next_actions: list[str] = Field(default_factory=list)
    loops: int = Field(0, alias="circles")


class BarnacleSource(Document):
    """The Barnacle file that a hypothesis came from."""

    digest: str
    updated_at: Moment
    extra: dict[str, Any] = Field(default_factory=dict)


class Hypothesis(Document):
    id: str
    agent: str
    host: str = ""
    workspace: str
    created_at: Moment
    updated_at: Moment
    status: Status = Status.ACTIVE
    archived: bool = False
    conclusion: Conclusion | None = None
    circle: str = OPERATORS
    base: str | None = None
    """The workspace's commit when the hypothesis was made."""
    given_up: list[TrackedEvidence] = Field(default_factory=list)
    """The evidence that refuting or abandoning took from under watch, as it was, so that reopening can put it back."""

    goal: str = ""
    hypothesis: str | None = None
    test: str | None = None
    falsifier: str | None = None
    phase: str = "research"
    next_action: str | None = None
    review_by: str | None = None
    deadline: Moment | None = None
    """The instant that `review_by` means."""
    limitations: list[str] = Field(default_factory=list)
    outcome: str | None = None
    outcome_reached: bool = False
    kpis: list[Kpi] = Field(default_factory=list)
    tasks: list[str] = Field(default_factory=list)
    last_action: Action | None = None

    tracked: list[TrackedEvidence] = Field(default_factory=list, alias="proofs")
    tracked_count: int = Field(0, alias="proofsMade")
    log_entries: int = 0
    progress_at: Moment | None = None
    effort: Effort = Field(default_factory=Effort)
    has_failed: bool = False
    """Evidence was contradicted, or confirmation refused. From then on the deadline and the falsifier are locked."""
    job: str | None = None
    """Set if this only watches what a scheduled job produces. Nobody works on it, so it is never stale."""
    run: int | None = None
    """Set if this tracks a run of the kernel. A gateway's agents are not briefed on it."""
    tasks_done: bool = False
    """Its last linked task was closed with proof."""
    source: BarnacleSource | None = None

    @property
    def is_live(self) -> bool:
        return not self.archived

    @property
    def is_open(self) -> bool:
        return self.status in (Status.ACTIVE, Status.BLOCKED)

    @property
    def awaits_conclusion(self) -> bool:
        return self.tasks_done and self.is_open

    @property
    def shown_status(self) -> str:
        return "archived" if self.archived else self.status.value

    @property
    def acceptance(self) -> list[TrackedEvidence]:
        return [piece for piece in self.tracked if piece.role == "acceptance"]

    @property
    def cited(self) -> list[TrackedEvidence]:
        """Returns the evidence on the last action."""
        return [piece for piece in self.tracked if self.is_cited(piece)]

    @property
    def earlier(self) -> list[TrackedEvidence]:
        """Returns the evidence of earlier actions that is still watched."""
        return [piece for piece in self.tracked if piece.role == "action" and not self.is_cited(piece)]

    def is_cited(self, piece: TrackedEvidence) -> bool:
        return piece.role == "action" and self.last_action is not None and piece.action == self.last_action.number

    def piece(self, piece_id: str) -> TrackedEvidence | None:
        return next((piece for piece in self.tracked if piece.id == piece_id), None)

    def track(self, **fields: Any) -> TrackedEvidence:
        self.tracked_count += 1
        self.tracked.append(TrackedEvidence(id=f"e{self.tracked_count}", **fields))
        return self.tracked[-1]

    def drop_settled(self) -> None:
        """Drops the evidence of earlier actions, unless it is failed, pending or standing."""

        def is_unsettled(piece: TrackedEvidence) -> bool:
            return not piece.withdrawn and bool(piece.failure or not piece.outcome or piece.evidence.standing)

        self.tracked = [p for p in self.tracked if p.role != "action" or self.is_cited(p) or is_unsettled(p)]

    def about(self) -> Json:
        return {"hypothesis": self.id, "agent": self.agent}
