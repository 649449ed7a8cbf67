"""What an importer makes of a host's history: conversations, their turns, and the runs of scheduled jobs."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from pathlib import Path

from leadline.auditor.claims.turn import ToolCall
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import safe_line

Complain = Callable[[str], object]
"""Is told why a part of a history could not be read."""


class Trigger(Enum):
    """What led to a reply."""

    PERSON = auto()
    MACHINE = auto()
    """A schedule, or another agent."""
    HANDBACK = auto()
    """A delegate or a background command has ended, so the turn that started it goes on."""
    SAME_TURN = auto()
    """The agent has replied in this turn already."""


@dataclass
class PastTurn:
    began: datetime
    at: datetime
    """When the reply was given."""
    trigger: Trigger = Trigger.SAME_TURN
    prompt: str = ""
    reply: str = ""
    """Empty if the agent chose silence, or was cut off."""
    key: int = 0
    """It is the same in each copy of the reply, such as a fork's or an archive's."""
    model: str = ""
    job: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    """The calls since the last reply, each with its time."""
    delegations: list[tuple[ToolCall, list[str]]] = field(default_factory=list)
    """Those of the calls that involve delegates, each with the delegates' `name`s."""
    given: list[str] = field(default_factory=list)
    """What else the agent was shown, such as its instructions or a summary."""
    posted: list[str] = field(default_factory=list)
    """What reached a chat beside the reply."""
    gap: ToolCall | None = None
    """The last of the calls that only stand for missing ones."""


def key_of(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest())


@dataclass(frozen=True)
class PastConversation:
    """It is sent to other processes, so `read` must be something that can be pickled."""

    host: str
    agent: str
    session: str
    path: Path
    read: Callable[[Complain], Iterator[PastTurn]]
    place: str = ""
    """The chat or project, as its user would name it."""
    name: str = ""
    """For a delegate: what the call that started it knows it by."""
    began: datetime | None = None
    ended: datetime | None = None
    """No turn is later than this, if it is known."""
    remembers: bool = False
    """Its agent may speak of what it did in its other chats and jobs."""

    def turns(self, complain: Complain) -> Iterator[PastTurn]:
        """Yields the turns as far as they can be read."""
        try:
            yield from self.read(complain)
        except OSError as error:
            complain(f"it cannot be read: {error.strerror or error}")
        except LeadlineError as error:
            complain(safe_line(str(error), 200))


@dataclass(frozen=True)
class PastJobRun:
    """A scheduler's own note of a run, which may outlast the run's transcript."""

    job: str
    at: datetime
    session: str
    has_failed: bool
    was_undelivered: bool
