"""The message, button and error types that all channels share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol


@dataclass(frozen=True)
class Button:
    label: str
    data: str
    """What is sent back when the button is pressed. At most 36 bytes, since the gateway adds its own prefix."""


@dataclass(frozen=True)
class Message:
    text: str
    """Plain text, never markup; the channel escapes it. The first line is the headline."""
    buttons: tuple[tuple[Button, ...], ...] = ()
    id: str = ""
    """An id that is the same on every attempt, so that a receiver can drop a repeat."""
    kind: str = "notice"
    details: Mapping[str, Any] = field(default_factory=dict)
    """The message's content as data, for channels that programs read."""


@dataclass(frozen=True)
class PressReply:
    """What to show after a button was pressed."""

    notice: str
    """One line for the person who pressed."""
    decided: bool = False
    """If true, the notice is appended to the message, and `buttons` replace its buttons."""
    buttons: tuple[tuple[Button, ...], ...] = ()


NOT_CONNECTED = "the gateway is not connected"


class DeliveryError(Exception):
    """A message did not arrive. The text holds no secret."""

    def __init__(self, reason: str, *, permanent: bool = False, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.permanent = permanent
        self.retry_after = retry_after


class Channel(Protocol):
    def send(self, message: Message) -> None:
        """Delivers the message or raises DeliveryError. It blocks for a bounded time, so call it from a thread."""
