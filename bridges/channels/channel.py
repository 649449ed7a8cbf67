"""What every way of reaching a human has in common."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol


@dataclass(frozen=True)
class Button:
    label: str
    data: str
    """Comes back when the button is pressed. At most 36 bytes: the gateway adds its own prefix."""


@dataclass(frozen=True)
class Message:
    text: str
    """Plain text, never markup; the channel escapes it. The first line is the headline."""
    buttons: tuple[tuple[Button, ...], ...] = ()
    id: str = ""
    """The same on every attempt, so that a receiver can drop a repeat."""
    kind: str = "notice"
    details: Mapping[str, Any] = field(default_factory=dict)
    """The facts behind the text, for channels that programs read."""


@dataclass(frozen=True)
class PressReply:
    """What to show after a button was pressed."""

    notice: str
    """One line for the person who pressed."""
    decided: bool = False
    """If true, the notice is appended to the message, whose buttons become `buttons`. If false, it stays as it is."""
    buttons: tuple[tuple[Button, ...], ...] = ()


class DeliveryError(Exception):
    """A message did not arrive. The text holds no secret."""

    def __init__(self, reason: str, *, permanent: bool = False, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.permanent = permanent
        self.retry_after = retry_after


class Channel(Protocol):
    def send(self, message: Message) -> None:
        """Return once it is delivered, or raise DeliveryError. Blocks, for a bounded time; call it from a thread."""
