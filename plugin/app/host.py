"""What the app needs from the program that runs the agents. `plugin/hosts/` supplies it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from leadline.auditor.records.evidence import Origin
from leadline.bridges.channels.channel import Channel

if TYPE_CHECKING:
    from leadline.auditor.claims.effects.table import Table
    from leadline.bridges.models.base import Model


class HostSettings(Protocol):
    """What is known of a host from its files, whether or not it is running."""

    @property
    def state_dir(self) -> Path:
        """The folder of its credentials and history, which no check may read."""

    @property
    def recorded_home(self) -> str | None:
        """The home that `setup` recorded in its settings."""

    @property
    def plugin_settings(self) -> dict[str, Any]:
        """The settings that override config.json."""

    @property
    def workspaces(self) -> dict[str, Path]:
        """Where each agent works, the default agent first."""

    @property
    def owners(self) -> list[str]:
        """Its owners as `channel:id`. They are the operators unless the config names others."""

    @property
    def bot_tokens(self) -> list[str]:
        """The Telegram tokens that it polls with."""

    def variables(self) -> Mapping[str, str]:
        """Returns the environment variables that it sees."""

    def command_refusal(self, origin: Origin) -> str | None:
        """Returns why it would not let this agent run commands, or None if it would or the agent is another host's."""

    def effect_tables(self) -> Sequence["Table"]:
        """Returns its rows for the table of effects."""


class HostConnection(Protocol):
    """A running host that has attached to the service with the operator token."""

    def channel(self, name: str, to: str) -> Channel: ...

    def model(self, agent: str | None) -> "Model":
        """Returns the model of an agent, or with None that of the default agent."""
