"""The sender of a command, and whether that is an operator."""

import getpass
from dataclasses import dataclass
from typing import Literal

from leadline.auditor.decisions import Operator
from leadline.auditor.records.circles import EVERYONE, Sight, for_people, for_prompts
from leadline.bridges.base.text import one_line
from leadline.plugin.app.audiences import circle_of, operators
from leadline.plugin.app.config import Config


@dataclass(frozen=True)
class Sender:
    channel: str
    id: str
    name: str = ""
    via: Literal["chat", "shell", "admin", "portal", "unproven", "reader"] = "chat"
    """A `reader` writes in a chat that is known, on a host that does not vouch for who they are."""
    chat: str = ""
    """Where the host can write to them later, if it can."""
    agent: str = ""
    """The agent whose chat they wrote in."""
    group: str = ""
    """The group that they wrote in, if it was not a direct chat."""
    circle: str = ""
    """A reader's."""

    @classmethod
    def unproven(cls) -> "Sender":
        """Returns a sender who may read, but whose identity cannot be trusted."""
        return cls("", "", via="unproven")

    @classmethod
    def reader(cls, circle: str) -> "Sender":
        """Returns a sender who sees what this circle may, and decides nothing."""
        return cls("", "", via="reader", circle=circle)

    @classmethod
    def shell(cls) -> "Sender":
        try:
            return cls("shell", getpass.getuser(), via="shell")
        except (KeyError, OSError):
            return cls("shell", "unknown", via="shell")

    @classmethod
    def portal(cls) -> "Sender":
        """Returns the portal's user. Signing in takes the operator token, so like a shell it proves local access."""
        return cls("portal", "", via="portal")

    @property
    def address(self) -> str:
        channel = self.channel.lower()
        return f"{channel}:{self.id.removeprefix(f'{channel}:')}"

    def as_operator(self, config: Config) -> Operator | None:
        if self.via == "shell":
            return Operator(f"{one_line(self.id, 40)} at the command line", from_shell=True)
        if self.via == "admin":
            return Operator("the gateway's admin in its web chat", from_shell=True)
        if self.via == "portal":
            return Operator("an operator in the portal", from_shell=True)
        if self.via == "chat" and self.id and self.address in operators(config):
            return Operator(f"{one_line(self.name, 40)} ({self.address})" if self.name else self.address)
        return None

    def sight(self, config: Config) -> Sight:
        """Returns the circles that an answer to them may show."""
        if self.via == "reader":
            return for_people(self.circle)
        if self.via != "chat":
            return for_prompts(EVERYONE) if self.via == "unproven" else None
        return for_people(circle_of(config, self.channel, self.group or self.id))
