"""What Leadline needs to know from the gateway's config."""

import contextlib
import os
from pathlib import Path
from typing import Any, Self

from leadline.plugin.hosts.openclaw.config_file import config_path, dig, environment, read_config, state_dir, user_path

__all__ = ["PLUGIN_ID", "GatewayConfig", "state_dir"]

PLUGIN_ID, TITLE = "leadline", "OpenClaw"
_CHANNEL_ALIASES = {"tg": "telegram", "teams": "msteams"}


class GatewayConfig:
    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data

    @classmethod
    def load(cls) -> Self:
        path = config_path()
        return cls(read_config(path) if os.path.exists(path) else {})  # noqa: PTH110 (False, not an error, if forbidden)

    def section(self, *keys: str | int) -> dict[str, Any]:
        found = dig(self.data, *keys)
        return found if isinstance(found, dict) else {}

    def texts(self, *keys: str | int) -> list[str]:
        found = dig(self.data, *keys)
        return [str(item).strip() for item in found] if isinstance(found, list) else []

    @property
    def plugin_settings(self) -> dict[str, Any]:
        """Returns what overrides config.json, which is nothing if the gateway attaches to another user's service."""
        if "url" in self.service_settings:
            return {}
        settings = self.section("plugins", "entries", PLUGIN_ID, "config")
        return {key: value for key, value in settings.items() if key != "service"}

    @property
    def service_settings(self) -> dict[str, Any]:
        """Returns the settings by which the shim starts or finds the service."""
        return self.section("plugins", "entries", PLUGIN_ID, "config", "service")

    @property
    def owners(self) -> list[str]:
        """Returns the owners as `channel:id`. With none named, the only person who may talk to it is the owner."""
        allowed = {
            owner
            for channel in self.section("channels")
            if dig(self.data, "channels", channel, "enabled") is not False
            for entry in self.texts("channels", channel, "allowFrom")
            for owner in [_qualified(entry, channel)]
        }
        named = self.texts("commands", "ownerAllowFrom") or (list(allowed) if len(allowed) == 1 else [])
        owners = (_qualified(entry, self._channel_of(entry, allowed)) for entry in named)
        return list(dict.fromkeys(owner for owner in owners if not owner.startswith(":") and "*" not in owner))

    def _channel_of(self, bare_id: str, allowed: set[str]) -> str:
        listing = [owner.partition(":")[0] for owner in allowed if owner.partition(":")[2] == bare_id]
        channels = listing or [name for name in self.section("channels") if name not in ("defaults", "modelByChannel")]
        return channels[0] if len(channels) == 1 else ""

    @property
    def agent_paths(self) -> dict[str, tuple[str | int, ...]]:
        """Returns where each agent's own settings are in the config, the default agent first."""
        entries = self.section("agents", "entries")
        paths: dict[str, tuple[str | int, ...]] = {name.lower(): ("agents", "entries", name) for name in entries}
        if not paths:
            for index, _ in enumerate(self.texts("agents", "list")):
                paths[str(self.section("agents", "list", index).get("id", "main")).lower()] = ("agents", "list", index)
        system_agent = dig(self.data, "agents", "defaults", "systemAgent", "agentId")
        marked = {name for name, path in paths.items() if self.section(*path).get("default")}
        order = sorted(paths, key=lambda name: (name not in marked, name != system_agent, name != "main"))
        return {name: paths[name] for name in order} or {"main": ("agents", "defaults")}

    def agent(self, name: str) -> dict[str, Any]:
        path = self.agent_paths.get(name.lower())
        return self.section(*path) if path else {}

    @property
    def workspaces(self) -> dict[str, Path]:
        if not self.data:
            return {}
        shared = dig(self.data, "agents", "defaults", "workspace")
        agents, found = self.agent_paths, {}
        for name in agents:
            settings = self.agent(name)
            if own := settings.get("workspace"):
                found[name] = user_path(str(own))
            elif len(agents) == 1 or settings.get("default"):
                chosen = shared or os.environ.get("OPENCLAW_WORKSPACE_DIR")
                found[name] = user_path(str(chosen)) if chosen else state_dir() / "workspace"
            else:
                found[name] = user_path(str(shared)) / name if shared else state_dir() / f"workspace-{name}"
        return found

    @property
    def bot_tokens(self) -> list[str]:
        """Returns the Telegram tokens that the gateway polls with, as far as they can be read from here."""
        if not self.data:
            return []
        variables, telegram = environment(), self.section("channels", "telegram")
        tokens = [variables.get("TELEGRAM_BOT_TOKEN")]
        for account in (telegram, *self.section("channels", "telegram", "accounts").values()):
            token = dig(account, "botToken")
            tokens.append(variables.get(str(token.get("id"))) if isinstance(token, dict) else token)
            if name := dig(account, "tokenFile"):
                with contextlib.suppress(OSError, ValueError):
                    tokens.append(user_path(str(name)).read_text(encoding="utf-8-sig"))
        return list(dict.fromkeys(token.strip() for token in tokens if isinstance(token, str) and token.strip()))


def _qualified(entry: str, channel: str) -> str:
    prefix, colon, rest = entry.partition(":")
    if colon and prefix.isalnum() and prefix != "user":
        channel, entry = _CHANNEL_ALIASES.get(prefix.lower(), prefix.lower()), rest
    return f"{channel}:{entry.strip().removeprefix('user:')}"
