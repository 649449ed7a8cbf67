"""The events of the history, as a union that is tagged by `kind`.

They are a stored format. A kind or a field is never renamed, and a new field needs a default.
"""

from functools import cache
from typing import Any, ClassVar, Literal, Self, get_args

from pydantic import ConfigDict, Field, ValidationError

from leadline.auditor.records.evidence import Verdict
from leadline.bridges.base.document import Document, Json, Moment


class Event(Document):
    model_config = ConfigDict(extra="allow")

    kind: str
    is_masked: ClassVar[bool] = False
    """Its makers mask all its words. An audit writes thousands of such events, which need no second search."""

    def stored(self) -> Json:
        """Returns the fields that were given. The kind has a column of its own."""
        return self.model_dump(mode="json", exclude_unset=True, exclude={"kind"})

    @classmethod
    def from_stored(cls, kind: str, data: Json) -> Self:
        return cls.model_validate({**data, "kind": kind})

    @classmethod
    def kinds(cls) -> tuple[str, ...]:
        return get_args(cls.model_fields["kind"].annotation)


class Unreadable(Event):
    """An entry that does not fit its kind, because something other than Leadline changed it."""


class Saved(Event):
    """A record changed in a way that no code reads back. Its fields are for people who read the history."""

    kind: Literal[
        "circle.moved",
        "clock.corrected",
        "kept",
        "masked",
        "rechecked",
        "incident.watched",
        "reply.moved",
        "task.watched",
        "task.written",
        "promised",
        "promise.answered",
        "promise.carried",
        "promise.redated",
        "promise.woken",
        "promise.kept",
        "promise.replaced",
        "promise.broken",
    ]
    piece: str | None = Field(None, alias="proof")
    task: str | None = None
    stage: str | None = None
    text: str | None = None
    how: str | None = None


# Hypotheses


class Described(Event):
    """The changes that a `create` or an `update` made. Evidence is listed with its id."""

    action: Json | None = None
    acceptance: list[Json] | None = None
    measurements: list[Json] | None = None
    set: Json = Field(default_factory=dict)
    deadline_moved_from: str | None = None
    ignored: Json | None = None
    run: int | None = None

    @property
    def description(self) -> str | None:
        return (self.action or {}).get("description")


class Created(Described):
    kind: Literal["created"] = "created"


class Updated(Described):
    kind: Literal["updated"] = "updated"


class Imported(Event):
    kind: Literal["imported"] = "imported"
    file: Json


class Logged(Event):
    kind: Literal["log"] = "log"
    line: Json
    """A `date`, an `action` and perhaps a `result`; or, if it was imported, whatever Barnacle had."""

    def stored(self) -> Json:
        return self.line

    @classmethod
    def from_stored(cls, kind: str, data: Json) -> Self:
        return cls(line=data)


class VerdictChanged(Event):
    is_masked = True

    kind: Literal["verdict"] = "verdict"
    piece: str = Field(alias="proof")
    role: Literal["action", "acceptance", "kpi"]
    evidence: str
    claim: str
    verdict: Verdict
    expected: str
    observed: str
    first: bool
    """Whether this is the first time that the evidence was verified or contradicted."""


class Progressed(Event):
    is_masked = True

    kind: Literal["progress"] = "progress"
    identity: str
    action: int | str
    at: str
    seconds: int | float


class Measured(Event):
    kind: Literal["measured"] = "measured"
    kpi: str
    value: float


class Retracted(Event):
    kind: Literal["retracted"] = "retracted"
    piece: str = Field(alias="proof")
    evidence: str
    claim: str
    reason: str


class Refused(Event):
    """A confirmation was refused."""

    kind: Literal["refused"] = "refused"
    reason: str
    contradicted: bool

    @classmethod
    def from_stored(cls, kind: str, data: Json) -> Self:
        # The first release said only in the reason whether a check was contradicted.
        return super().from_stored(kind, {"contradicted": " is contradicted " in data["reason"]} | data)


class Concluded(Event):
    kind: Literal["concluded"] = "concluded"
    status: str = Field(alias="as")
    by: str
    reason: str | None


class Blocked(Event):
    kind: Literal["blocked"] = "blocked"
    reason: str | None


class Unlocked(Event):
    kind: Literal["unlocked"] = "unlocked"
    request: str
    granted: str
    deadline_moved_from: str | None = None


class Reopened(Event):
    kind: Literal["reopened"] = "reopened"
    was: str


class Archived(Event):
    kind: Literal["archived"] = "archived"


class TaskLinked(Event):
    kind: Literal["linked"] = "linked"
    task: str


class TaskClosed(Event):
    kind: Literal["task"] = "task"
    task: str
    result: str | None


# Incidents


class IncidentChanged(Event):
    kind: Literal[
        "incident.opened", "incident.acknowledged", "incident.snoozed", "incident.dismissed", "incident.resolved"
    ]
    code: str
    detail: str


class IncidentAnnounced(Event):
    """The operator was told of an incident, or its snooze ran out."""

    kind: Literal["incident.announced", "incident.woke"]
    code: str
    detail: str


# The gate


class ClaimJudged(Event):
    """A claim in a reply, or a closed task, was verified or contradicted. Its other fields are a `JudgedClaim`'s."""

    kind: Literal["claim"] = "claim"
    act: str
    text: str = ""
    verdict: Verdict
    first: bool = True
    reply: str | None = None
    session: str | None = None

    def stored(self) -> Json:
        # The act is stored under the key "kind".
        return {"kind" if key == "act" else key: value for key, value in super().stored().items()}

    @classmethod
    def from_stored(cls, kind: str, data: Json) -> Self:
        return super().from_stored(kind, {**data, "act": data["kind"]})


class ReplyJudged(Event):
    kind: Literal["reply"] = "reply"
    mode: str
    contradicted: bool


class ReplyContradictedLate(Event):
    kind: Literal["reply.late"] = "reply.late"
    mode: str


class ReplyRetried(Event):
    kind: Literal["reply.retried"] = "reply.retried"
    mode: str
    stubborn: bool


class ReplyDisputed(Event):
    kind: Literal["reply.disputed"] = "reply.disputed"
    mode: str
    reply: str


class ReplyUpheld(Event):
    """An operator took a false alarm back."""

    kind: Literal["reply.upheld"] = "reply.upheld"
    mode: str
    reply: str


# The ledger


class Restored(Event):
    """The ledger was put back from a backup. Its fields are those that `restore --json` prints."""

    kind: Literal["restored"] = "restored"


class Pruned(Event):
    """The entries up to this one were removed as too old. The chain goes on from its hash."""

    kind: Literal["pruned"] = "pruned"
    before: Moment
    up_to: int
    hash: str


class Purged(Event):
    """An operator had secrets masked in what was already stored."""

    kind: Literal["purged"] = "purged"
    entries: dict[str, str]
    """The hash that each changed entry has now, by its number."""


@cache
def _types() -> dict[str, type[Event]]:
    variants: list[type[Event]] = [*Event.__subclasses__(), *Described.__subclasses__()]
    return {kind: variant for variant in variants for kind in variant.kinds()}


def read_event(kind: str, data: Any) -> Event:
    try:
        return _types()[kind].from_stored(kind, data)
    except (KeyError, TypeError, ValidationError):
        return Unreadable(kind=kind)
