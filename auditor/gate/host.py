"""What the gate needs from a host, which is the program that runs the agent, and what a host tells the gate."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Flag, auto
from typing import Literal

from leadline.auditor.records.reply import Chat, Outgoing, Speaker
from leadline.bridges.channels.channel import DeliveryError


class Ability(Flag):
    REVISE = auto()
    """It can have the agent answer again, within the turn."""
    WITHHOLD = auto()
    FOLLOW_UP = auto()
    SEND = auto()


@dataclass(frozen=True)
class Answer:
    text: str
    """Only what is meant for the user. It is empty if the agent chose silence."""
    call_ids: Sequence[str] | None = None
    """The calls that the host knows of, oldest first, which show any that the gate missed. None if it cannot say."""
    supplied: str | None = None
    """The words, ids and links of the answer that the user or a tool supplied earlier."""
    revision: Literal["sure", "possible", "too late"] = "possible"
    """Whether a challenge would be put to the agent before the user sees this answer."""
    shown: Sequence[str] = ()
    """What the agent was shown in this turn, beside its request and its calls' results."""
    ever_shown: Callable[[], Iterable[str]] | None = None
    """Reads all that it was shown in the conversation, for a host that leaves `supplied` to be worked out."""


@dataclass(frozen=True)
class Delivery:
    agent: str
    chat: Chat
    text: str


@dataclass(frozen=True)
class FollowUp:
    status: Literal["running", "answered", "failed"]
    text: str = ""
    """Only what is meant for the user."""


@dataclass(frozen=True)
class ScheduledJob:
    id: str
    words: str
    """Its name and instructions."""
    enabled: bool = True
    agent: str | None = None
    chat: Chat | None = None
    """Where it reports, if it names a chat."""
    session: str | None = None
    """The conversation that it speaks in, if it names no chat."""
    runs: Sequence[datetime] = ()
    """Its next run, and its last one if that went well."""


@dataclass(frozen=True)
class JobRun:
    """A finished run of a scheduled job."""

    speaker: Speaker
    instructions: str
    """A job whose instructions have changed is learned anew."""
    is_green: bool = True
    """The host counts it as a success, and its turn was seen."""
    error: str | None = None
    """Set if the host says that it failed."""
    was_silent: bool = False
    was_delivered: bool | None = None
    """None if it had no report to deliver, or the host does not know."""
    delivery_error: str = ""
    is_frequent: bool = False
    """It runs many times a day, and does not do everything each time."""


class Host:
    """A host that can only have the agent answer again. One that can do more overrides these methods.

    Each method raises DeliveryError if the host cannot be reached.
    """

    abilities = Ability.REVISE

    def send(self, chat: Chat, message: Outgoing, reply_id: str) -> None:
        raise DeliveryError("this host cannot send", permanent=True)

    def follow_up(self, run: str, speaker: Speaker, message: str | None) -> FollowUp:
        """Returns the run's state, after starting it if a message is given. A run that the host forgot has failed."""
        return FollowUp("failed")

    def jobs(self) -> list[ScheduledJob] | None:
        """Returns the agents' scheduled jobs, or None if the host has no store of them."""
        return None

    def read(self, agent: str, instructions: str, message: str) -> str:
        """Returns what the agent's cheap model answers, within the second reader's deadline."""
        raise DeliveryError("this host has no model to lend", permanent=True)


def known_jobs(host: Host) -> list[ScheduledJob] | None:
    try:
        return host.jobs()
    except DeliveryError:
        return None
