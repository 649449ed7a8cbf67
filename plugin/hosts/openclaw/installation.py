"""OpenClaw's config, as the `HostSettings` that the app asks for."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from leadline.auditor.records.evidence import Origin
from leadline.plugin.hosts.openclaw import config_file, policy
from leadline.plugin.hosts.openclaw.gateway_config import TITLE, GatewayConfig

if TYPE_CHECKING:
    from leadline.auditor.claims.effects.table import Table


class Installation(GatewayConfig):
    @property
    def state_dir(self) -> Path:
        return config_file.state_dir()

    @property
    def recorded_home(self) -> str | None:
        return self.service_settings.get("home")

    def variables(self) -> Mapping[str, str]:
        return config_file.environment()

    def command_refusal(self, origin: Origin) -> str | None:
        return policy.command_refusal(self, origin.agent) if self.data and origin.host in ("", TITLE) else None

    def effect_tables(self) -> list["Table"]:
        from leadline.plugin.hosts.openclaw.effects import openclaw_table

        return [openclaw_table()]
