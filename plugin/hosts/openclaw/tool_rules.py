"""The gateway's tool profiles and its allow and deny lists."""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from leadline.bridges.base.json5_edit import Keys
from leadline.plugin.hosts.openclaw.config_file import dig
from leadline.plugin.hosts.openclaw.gateway_config import PLUGIN_ID, GatewayConfig


@dataclass(frozen=True)
class GatewayTool:
    name: str
    also: tuple[str, ...]
    """Its aliases and groups."""
    profiles: tuple[str, ...]

    def is_in(self, patterns: Any) -> bool:
        spellings = [str(pattern).strip().lower() for pattern in patterns] if isinstance(patterns, list) else []
        return any(pattern in self.also or fnmatchcase(self.name, pattern) for pattern in spellings)


EXEC = GatewayTool("exec", ("bash", "group:runtime"), ("coding", "full"))
LEADLINE = GatewayTool(PLUGIN_ID, ("group:plugins",), ("minimal", "coding", "messaging", "full"))


def dotted(keys: Keys) -> str:
    return ".".join(map(str, keys))


def blocking_list(rules: Any, tool: GatewayTool) -> str | None:
    """Returns the key in one set of rules that withholds the tool, or None."""
    if tool.is_in(dig(rules, "deny")):
        return "deny"
    allow = dig(rules, "allow")
    return "allow" if allow and not tool.is_in(allow) and not tool.is_in(dig(rules, "alsoAllow")) else None


def blocking_keys(gateway: GatewayConfig, agent: str, tool: GatewayTool, model: str | None = None) -> Iterator[Keys]:
    """Yields the config keys that withhold a tool from an agent. `model` is `provider/name`, or else its own."""
    own = gateway.agent_paths.get(agent.lower())
    general: list[Keys] = [(*own, "tools"), ("tools",)] if own else [("tools",)]
    model = model or _primary_model(gateway, agent)
    by_provider = [found for scope in general if (found := _provider_scope(gateway, scope, model))]
    for scopes in (general, by_provider):
        # The agent's profile and alsoAllow replace the global ones; allow and deny lists all apply.
        profile = next((scope for scope in scopes if gateway.section(*scope).get("profile")), None)
        extra = next((rules["alsoAllow"] for s in scopes if "alsoAllow" in (rules := gateway.section(*s))), None)
        if profile and gateway.section(*profile)["profile"] not in tool.profiles and not tool.is_in(extra):
            yield (*profile, "profile")
        for scope in scopes:
            if key := blocking_list(gateway.section(*scope), tool):
                yield (*scope, key)


def sandbox_mode(gateway: GatewayConfig, agent: str) -> str:
    own = dig(gateway.agent(agent), "sandbox", "mode")
    return str(own or dig(gateway.data, "agents", "defaults", "sandbox", "mode") or "off")


def _primary_model(gateway: GatewayConfig, agent: str) -> str:
    model = gateway.agent(agent).get("model") or dig(gateway.data, "agents", "defaults", "model")
    return str(model if isinstance(model, str) else dig(model, "primary") or "")


def _provider_scope(gateway: GatewayConfig, scope: Keys, model: str) -> Keys | None:
    names = {name.lower(): name for name in gateway.section(*scope, "byProvider")}
    name = names.get(model.lower()) or names.get(model.lower().partition("/")[0])
    return (*scope, "byProvider", name) if name else None


def sandbox_list(gateway: GatewayConfig, agent: str) -> Keys | None:
    """Returns the list that must name Leadline before this agent's sandboxed sessions see it, if it does not yet."""
    if sandbox_mode(gateway, agent) == "off":
        return None
    scopes = [(*gateway.agent_paths[agent], "tools", "sandbox", "tools"), ("tools", "sandbox", "tools")]
    lists = [next(((*s, key) for s in scopes if key in gateway.section(*s)), None) for key in ("allow", "alsoAllow")]
    named = [keys for keys in lists if keys]
    allows_all = any(keys[-1] == "allow" and not gateway.texts(*keys) for keys in named)
    if allows_all or any(LEADLINE.is_in(dig(gateway.data, *keys)) for keys in named):
        return None
    return named[0] if named else (*scopes[1], "alsoAllow")
