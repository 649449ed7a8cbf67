"""A run and its steps, as they are stored."""

from enum import StrEnum
from pathlib import Path
from typing import Literal

from pydantic import Field

from leadline.auditor.records.evidence import Evidence, Origin, Outcome, Verdict
from leadline.bridges.base.document import Document, Json, Moment
from leadline.bridges.base.text import safe_line
from leadline.bridges.git.worktree import Worktree
from leadline.kernel.state.settings import Budget


class Exit(StrEnum):
    """Every way in which a run ends or pauses."""

    VERIFIED = "verified"
    UNCHECKED = "unchecked"
    SMALL_TALK = "small_talk"
    REVIEW_FAILED = "review_failed"
    GAVE_UP = "gave_up"
    MODEL_ERROR = "model_error"
    FRUSTRATED = "frustrated"
    NEEDS_GRANT = "needs_grant"
    STEP_BUDGET = "step_budget"
    TOKEN_BUDGET = "token_budget"
    COST_BUDGET = "cost_budget"
    TIME_BUDGET = "time_budget"
    STOPPED = "stopped"
    CRASHED = "crashed"


_STATUSES: dict[Exit | None, str] = {
    None: "running",
    Exit.VERIFIED: "done",
    Exit.UNCHECKED: "unverified",
    Exit.SMALL_TALK: "answered",
    **dict.fromkeys((Exit.REVIEW_FAILED, Exit.GAVE_UP, Exit.MODEL_ERROR), "failed"),
    **dict.fromkeys((Exit.FRUSTRATED, Exit.NEEDS_GRANT), "waiting"),
}


class RunEnded(Exception):
    """Leaves the loop by a named exit."""

    def __init__(self, exit: Exit, reason: str) -> None:
        super().__init__(reason)
        self.exit, self.reason = exit, reason


class RunCheck(Document):
    evidence: Evidence
    by: Literal["caller", "model"]
    passed_before: bool = False
    outcome: Outcome | None = None
    """At the last look."""

    @property
    def holds(self) -> bool:
        return bool(self.outcome and self.outcome.verdict is Verdict.VERIFIED and not self.outcome.weakened)

    @property
    def counts(self) -> bool:
        """A check of the model's own that passed before any work can fail a run, but shows nothing."""
        return self.by == "caller" or not self.passed_before


class Claim(Document):
    kind: str
    text: str
    verdict: Verdict
    detail: str


class Grant(Document):
    kind: Literal["read", "write", "command"]
    what: str
    """A real path, or a command exactly as it would run."""
    why: str = ""

    def __str__(self) -> str:
        wish = {"read": "read", "write": "write to", "command": "run"}[self.kind]
        return f"{wish} {safe_line(self.what, 2000)}" + (f" ({safe_line(self.why, 200)})" if self.why else "")


class Spent(Document):
    steps: int = 0
    tokens: int = 0
    cost: float = 0
    seconds: float = 0


class RetryState(Document):
    """Wanting to go on, kept apart from liking the result. Neither has a say in the review."""

    frustration: int = 0
    """Paths that led nowhere, less those that recovered. It decides whether to go on."""
    satisfaction: float = 0
    """The share of the checks that held at the last review."""
    failed_reviews: int = 0
    world: str = ""
    """The workspace's fingerprint after the last failure. What follows holds only while it lasts."""
    failed_calls: dict[str, int] = Field(default_factory=dict)
    """The step at which each call failed."""
    family_failures: dict[str, int] = Field(default_factory=dict)
    troubled: list[str] = Field(default_factory=list)
    """Families whose last call failed."""


class Advice(Document):
    adviser: str
    text: str
    step: int
    """The step that it followed; 0 is before the first."""


class Chat(Document):
    channel: str
    to: str


class Step(Document):
    number: int = 0
    at: Moment
    kind: Literal["tool", "reply", "review", "notice"]
    """A notice is what the operator or the kernel told the model."""
    state: Literal["queued", "started", "finished"] = "finished"
    motive: str
    """The run's goal."""
    action: str = ""
    """What the step is for: the model's own words, or else the step of its plan."""
    tool: str = ""
    """The operation."""
    arguments: Json = Field(default_factory=dict)
    said: str = ""
    """What the model wrote beside its calls."""
    call_id: str = ""
    batch: int = 0
    """The first step of the reply that made this call."""
    result: str = ""
    failed: bool = False
    refused: bool = False
    """It was never carried out."""
    exit_code: int | None = None


class Run(Document):
    id: int = 0
    session: int = 0
    """The first run of the conversation that this one belongs to."""
    goal: str
    agent: str
    workspace: str
    """Where the work is done: `source`, or its place in the worktree."""
    source: str
    worktree: Worktree | None = None
    commit: str | None = None
    uncommitted: bool = False
    """The worktree holds the only copy of some changes."""
    chat: Chat | None = None
    unattended: bool = False
    """Nobody is at a terminal, so the service continues it once the operator has answered."""
    hypothesis: str | None = None
    model: str = ""
    created_at: Moment
    updated_at: Moment

    checks: list[RunCheck] = Field(default_factory=list)
    checks_fixed: bool = False
    acted_since_checks: bool = False
    """So the checks' outcomes may be out of date."""
    plan: list[str] = Field(default_factory=list)
    advice: list[Advice] = Field(default_factory=list)
    last_failure: str = ""
    """What last went wrong, for advisers."""
    drive: RetryState = Field(default_factory=RetryState)
    budget: Budget
    spent: Spent = Field(default_factory=Spent)
    spent_earlier: Spent = Field(default_factory=Spent)
    """When it was last continued."""
    grants: list[Grant] = Field(default_factory=list)
    denied: list[Grant] = Field(default_factory=list)
    wanted: Grant | None = None
    incident: str | None = None
    """The request that it is waiting on."""

    exit: Exit | None = None
    reason: str = ""
    reply: str = ""
    claims: list[Claim] = Field(default_factory=list)
    objections: list[str] = Field(default_factory=list)
    """Why the last review failed."""

    @property
    def status(self) -> str:
        return _STATUSES.get(self.exit, "stopped")

    @property
    def can_continue(self) -> bool:
        return self.status in ("failed", "waiting", "stopped")

    @property
    def origin(self) -> Origin:
        return Origin(agent=self.agent, workspace=self.workspace)

    @property
    def root(self) -> Path:
        """The folder that the run may write in."""
        return self.worktree.path if self.worktree else Path(self.workspace)
