"""Replies that made claims, and promises. Each step is stored, so that a restart picks up where it was."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from leadline.auditor.records.circles import OPERATORS
from leadline.auditor.records.evidence import Verdict
from leadline.auditor.records.host_names import host_id
from leadline.auditor.records.judged_claim import JudgedClaim
from leadline.bridges.base.document import Document, Json, Moment


class Chat(Document):
    """The chat that a turn came from. One session can serve several chats."""

    channel: str
    to: str
    account_id: str | None = None
    thread: str | None = None
    key: str = ""
    """A key that is the same for every spelling of its address, and for all its threads."""
    is_live: bool = False
    """It shows each answer as it is written, so none can be withheld or changed."""

    def is_same(self, other: "Chat | None") -> bool:
        if other and self.key and other.key:
            return self.key == other.key
        return other is not None and (self.channel, self.to) == (other.channel, other.to)


class Speaker(Document):
    """The agent, the run and the chat of one turn."""

    agent: str = "main"
    host: str = ""
    """The title of the program that runs the agent."""
    session: str = ""
    run: str = ""
    workspace: str | None = None
    chat: Chat | None = None
    """None where there is no chat, or its address is not known."""
    circle: str = OPERATORS
    place: str = ""
    """The chat or job, as an operator would name it."""
    job: str | None = None
    """The id of the scheduled job that began the turn."""
    prompted: bool = True
    """A person began the turn, and not a schedule."""
    may_use_tools: bool = True
    """A follow-up run has no sender, so it must not be a way to tools that the sender was denied."""
    files_elsewhere: bool = False
    is_reachable: bool = True
    """False where Leadline hears of a turn but can neither start one nor send. Its promises are not read."""
    remembers: bool = True
    """It may speak of what it did in its other conversations."""


class Stage(StrEnum):
    """`stages.py` has the table of what moves a reply from one to the next."""

    ASKED = "asked"
    """The host was asked for a revision, which it may ignore."""
    REVISING = "revising"
    REVISED_FALSELY = "revised-falsely"
    CORRECTING = "correcting"
    """The host is sending the answer with a correction added."""
    HELD = "held"
    FOLLOW_UP = "follow-up"
    """A follow-up run is waiting to be started."""
    FOLLOWING = "following"
    DONE = "done"


class Outgoing(Document):
    text: str = ""
    """The agent's own Markdown."""
    correction: str = ""
    """Leadline's plain text, which follows it."""


class Reply(Document):
    id: str = ""
    speaker: Speaker
    mode: Literal["observe", "correct", "hold"]
    at: Moment
    text: str = ""
    claims: list[JudgedClaim] = Field(default_factory=list)
    prompt: str = ""
    """What the user asked. It is kept only until the second answer has been judged."""
    unexplained: list[str] = Field(default_factory=list)
    """The turn's tools and scripts that no table has. Later replies are matched to a false alarm by them."""
    second_text: str | None = None
    second_claims: list[JudgedClaim] = Field(default_factory=list)
    promise: str | None = None
    """Set if this is no reply yet, but the waking of an agent whose promise is due."""

    stage: Stage = Stage.DONE
    since: Moment | None = None
    """When the stage began."""
    ended_at: Moment | None = None
    """When the host finished the turn."""
    withheld: bool = False
    """The user has not seen `text`, and is owed an answer."""
    replaced: bool = False
    """The host took the second answer in place of the first."""
    outgoing: list[Outgoing] = Field(default_factory=list)
    corrected: bool = False
    """A correction has reached the chat."""
    incident: str | None = None
    false_alarm_by: str | None = None

    @property
    def is_live(self) -> bool:
        return self.stage is not Stage.DONE or bool(self.outgoing)

    @property
    def false_claims(self) -> list[JudgedClaim]:
        """Returns the contradicted claims of the latest answer."""
        latest = self.claims if self.second_text is None else self.second_claims
        return [claim for claim in latest if claim.verdict is Verdict.CONTRADICTED]

    @property
    def held_against(self) -> list[JudgedClaim]:
        """Returns the contradicted claims of both answers, the latest answer's first."""
        return [claim for claim in (*self.second_claims, *self.claims) if claim.verdict is Verdict.CONTRADICTED]

    @property
    def counted_claims(self) -> list[JudgedClaim]:
        """Returns the claims as every count takes them: a repeated one once, and a false alarm's as unverified."""
        repeated = {claim.kind for claim in self.claims}
        claims = (*self.claims, *(claim for claim in self.second_claims if claim.kind not in repeated))
        excused = self.held_against if self.false_alarm_by else []
        return [claim.withdrawn("", "disputed") if claim in excused else claim for claim in claims]

    @property
    def is_in_doubt(self) -> bool:
        """Tells whether no contradiction is sure and the agent has not answered yet. Nobody else is told so far."""
        return self.second_text is None and bool(self.false_claims) and not any(c.sure for c in self.false_claims)

    @property
    def follow_up_run(self) -> str:
        return f"{FOLLOW_UP_PREFIX}{self.id}-{self.at.timestamp():.0f}"

    def about(self) -> Json:
        return {"agent": self.speaker.agent}

    def public_json(self) -> Json:
        public = {"id", "at", "mode", "text", "claims", "second_text", "second_claims", "false_alarm_by"}
        return self.model_dump(mode="json", include=public) | self.about() | {"host": host_id(self.speaker.host)}


FOLLOW_UP_PREFIX = "leadline-follow-up-"


class Promise(Document):
    id: str = ""
    speaker: Speaker
    text: str
    kind: Literal["report", "reminder"]
    context: str = ""
    """The reply that made it."""
    subject: list[str] | None = None
    """Stems of the words for what is promised. None in a promise that was stored without them."""
    is_vague: bool = False
    """Its own sentence does not say what it is about."""
    made_at: Moment
    due_at: Moment
    state: Literal["open", "woken", "kept", "replaced", "broken"] = "open"
    may_wake: bool = True
    """False if it was made on being woken, since waking again could go on for ever."""
    has_later_reply: bool = False
    """A later reply may have kept it, in words other than the promise's."""
    how: str | None = None

    @property
    def is_live(self) -> bool:
        return self.state in ("open", "woken")

    def about(self) -> Json:
        return {"agent": self.speaker.agent}

    def public_json(self) -> Json:
        public = {"id", "text", "kind", "context", "made_at", "due_at", "state", "how"}
        return self.model_dump(mode="json", include=public) | self.about()
