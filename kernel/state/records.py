"""A run and its steps, as they are stored."""

from enum import StrEnum
from pathlib import Path
from typing import Literal

from pydantic import Field

from leadline.auditor.records.evidence import Origin
from leadline.bridges.base.document import Document, Json, Moment
from leadline.bridges.base.text import safe_line
from leadline.bridges.git.worktree import Worktree
from leadline.kernel.state.checks import RunCheck, RunClaim
from leadline.kernel.state.settings import Budget

_MOST_REMARKS = 10


class Exit(StrEnum):
    """Every way in which a run ends or pauses."""

    VERIFIED = "verified"
    UNCHECKED = "unchecked"
    SMALL_TALK = "small_talk"
    ANSWERED = "answered"
    REVIEW_FAILED = "review_failed"
    GAVE_UP = "gave_up"
    MODEL_ERROR = "model_error"
    STUCK = "frustrated"
    NEEDS_GRANT = "needs_grant"
    NEEDS_ANSWER = "needs_answer"
    STEP_BUDGET = "step_budget"
    TOKEN_BUDGET = "token_budget"
    COST_BUDGET = "cost_budget"
    TIME_BUDGET = "time_budget"
    STOPPED = "stopped"
    CRASHED = "crashed"


RunState = Literal["running", "done", "unverified", "answered", "failed", "waiting", "stopped"]
_STATUSES: dict[Exit | None, RunState] = {
    None: "running",
    Exit.VERIFIED: "done",
    Exit.UNCHECKED: "unverified",
    **dict.fromkeys((Exit.SMALL_TALK, Exit.ANSWERED), "answered"),
    **dict.fromkeys((Exit.REVIEW_FAILED, Exit.GAVE_UP, Exit.MODEL_ERROR), "failed"),
    **dict.fromkeys((Exit.STUCK, Exit.NEEDS_GRANT, Exit.NEEDS_ANSWER), "waiting"),
}


class RunEnded(Exception):
    """Raised to leave the loop, with the exit and the reason to record."""

    def __init__(self, exit: Exit, reason: str) -> None:
        super().__init__(reason)
        self.exit, self.reason = exit, reason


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
    """Failure counts that decide when a run stops retrying. They have no effect on the review."""

    dead_ends: int = Field(0, alias="frustration")
    """Approaches that led nowhere, less those that recovered. At the configured limit, the run asks the operator."""
    share_passing: float = Field(0, alias="satisfaction")
    """The share of the checks that held at the last review."""
    failed_reviews: int = 0
    fingerprint: str = Field("", alias="world")
    """The workspace's fingerprint after the last failure. The next two fields are cleared when it changes."""
    failed_calls: dict[str, int] = Field(default_factory=dict)
    """The step at which each call failed."""
    group_failures: dict[str, int] = Field(default_factory=dict, alias="familyFailures")
    failing_groups: list[str] = Field(default_factory=list, alias="troubled")
    """Tool groups whose last call failed."""


class Advice(Document):
    adviser: str
    text: str
    step: int
    """The step that it followed; 0 is before the first."""


class RunChat(Document):
    """The chat that is told how a run ended."""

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
    arguments: Json = Field(default_factory=dict)
    said: str = ""
    """What the model wrote beside its calls."""
    call_id: str = ""
    batch: int = 0
    """The first step of the reply that made this call."""
    result: str = ""
    failed: bool = False
    refused: bool = False
    """The call was never carried out."""
    exit_code: int | None = None
    reasoning: str = ""
    """See `ModelReply.reasoning`. The model made it from masked text, and it must go back unchanged."""

    @property
    def headline(self) -> str:
        keys = ("command", "path", "url", "text", "question")
        subject = next((self.arguments[key] for key in keys if key in self.arguments), "")
        return f"{self.tool} {safe_line(str(subject), 120)}".strip()

    def to_json(self, *, compact: bool = False) -> Json:
        return {key: value for key, value in super().to_json(compact=compact).items() if key != "reasoning"}


class ChangedFile(Document):
    path: str
    """From the run's root."""
    how: str
    """`added`, `changed`, `deleted`, or `large` for what has grown too large to record."""
    lines: tuple[int, int] | None = None
    """The lines added and removed, if it is text."""


class RunFiles(Document):
    """The snapshots of the workspace between which the run's changes lie."""

    before: str
    after: str
    left_out: list[str]
    """What was too large to record at the start."""
    grown: list[str] = Field(default_factory=list)
    """What has become so."""
    lost: list[str] = Field(default_factory=list)
    """What was too large to record, and the run has moved, removed or rewritten."""
    shared: list[str] = Field(default_factory=list)
    """The files that someone else edited too, between the run's calls."""
    closed: dict[str, int] = Field(default_factory=dict)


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
    files: RunFiles | None = None
    changed: list[ChangedFile] = Field(default_factory=list)
    """The first of the changed files that git does not ignore."""
    changed_count: int = 0
    ignored: list[str] = Field(default_factory=list)
    """The files and folders that it wrote and git ignores. No branch holds these."""
    changes_unknown: bool = False
    undone: bool = False
    chat: RunChat | None = None
    unattended: bool = False
    """Nobody is at a terminal, so the service continues the run once the operator has answered."""
    hypothesis: str | None = None
    model: str = ""
    created_at: Moment
    updated_at: Moment

    checks: list[RunCheck] = Field(default_factory=list)
    checks_fixed: bool = False
    suite: str | None = None
    """The command for the project's tests, if the caller named one."""
    passed_over: list[str] = Field(default_factory=list)
    """The learned checks that did not hold before the work."""
    rules_read: list[str] = Field(default_factory=list)
    acted_since_checks: bool = False
    """Something may have changed since the checks ran, so their outcomes may be out of date."""
    plan: list[str] = Field(default_factory=list)
    advice: list[Advice] = Field(default_factory=list)
    last_failure: str = ""
    """What last went wrong, for advisers."""
    retries: RetryState = Field(default_factory=RetryState, alias="drive")
    budget: Budget
    spent: Spent = Field(default_factory=Spent)
    spent_earlier: Spent = Field(default_factory=Spent)
    """What had been spent when the run was last continued."""
    grants: list[Grant] = Field(default_factory=list)
    denied: list[Grant] = Field(default_factory=list)
    wanted: Grant | None = None
    answer: str | None = None
    """The operator's answer to the model's question, until the model has it."""
    incident: str | None = None
    """The request to the operator that the run is waiting on."""

    exit: Exit | None = None
    reason: str = ""
    reply: str = ""
    claims: list[RunClaim] = Field(default_factory=list)
    objections: list[str] = Field(default_factory=list)
    """Why the last review failed."""
    remarks: list[str] = Field(default_factory=list)
    """What the operator should know, such as that a server did not start."""

    def remark(self, text: str) -> None:
        self.remarks = list(dict.fromkeys([*self.remarks, safe_line(text, 400)]))[:_MOST_REMARKS]

    @property
    def status(self) -> RunState:
        return _STATUSES.get(self.exit, "stopped")

    @property
    def can_continue(self) -> bool:
        return self.status in ("failed", "waiting", "stopped") and not self.undone

    @property
    def wants_words(self) -> bool:
        """Returns whether it waits for the operator's answer or advice, which is then whatever is typed next."""
        return self.exit in (Exit.STUCK, Exit.NEEDS_ANSWER)

    @property
    def origin(self) -> Origin:
        return Origin(agent=self.agent, workspace=self.workspace)

    @property
    def root(self) -> Path:
        """Returns the folder that the run may write in."""
        return self.worktree.path if self.worktree else Path(self.workspace)
