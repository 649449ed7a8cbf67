"""Finds out whether the gateway lets an agent run commands. If it does not, evidence must not be a way round it."""

import json
import os
from collections.abc import Iterator
from typing import Any

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import read_json
from leadline.bridges.base.json5_edit import Keys
from leadline.bridges.foreign_database import first_value
from leadline.plugin.hosts.openclaw.config_file import dig, state_dir
from leadline.plugin.hosts.openclaw.gateway_config import GatewayConfig
from leadline.plugin.hosts.openclaw.tool_rules import EXEC, blocking_keys, blocking_list, dotted, sandbox_mode

_FREE = {"mode": "full", "security": "full", "ask": "off"}


def command_refusal(gateway: GatewayConfig, agent: str, model: str | None = None) -> str | None:
    """Returns why the gateway would not let this agent freely run shell commands on this machine, or None."""
    if not gateway.data:
        return None
    if key := next(blocking_keys(gateway, agent, EXEC, model), None):
        return f"the gateway's {dotted(key)} withholds exec from this agent"
    settings = exec_settings(gateway, agent)
    if settings.get("host") in ("node", "sandbox"):
        return f"the gateway runs this agent's commands on a {settings['host']} (tools.exec.host)"
    if sandbox_mode(gateway, agent) == "all":
        return "the gateway runs this agent in a sandbox (sandbox.mode)"
    if limit := _limit(settings):
        return f"the gateway limits this agent's commands (tools.exec.{limit})"
    if settings.get("strictInlineEval"):
        return "the gateway has some of this agent's commands approved first (tools.exec.strictInlineEval)"
    try:
        return approvals_refusal(_read_approvals(), agent)
    except (ValueError, LeadlineError):
        return "the gateway's exec approvals cannot be read"


def exec_settings(gateway: GatewayConfig, agent: str) -> dict[str, Any]:
    settings = dict(gateway.section("tools", "exec"))
    own = dig(gateway.agent(agent), "tools", "exec")
    if not isinstance(own, dict):
        return settings
    if "mode" in own:
        settings = {key: value for key, value in settings.items() if key not in _FREE}
    return settings | own


def approvals_refusal(approvals: Any, agent: str) -> str | None:
    """Returns how the exec approvals limit this agent, or None. They can only tighten the config."""
    names = ["*", "default", agent] if agent == "main" else ["*", agent]
    settings: dict[str, Any] = {}
    for layer in (dig(approvals, "defaults"), *(dig(approvals, "agents", name) for name in names)):
        settings |= {key: dig(layer, key) for key in ("security", "ask") if dig(layer, key)}
    limit = _limit(settings)
    return f"the gateway's exec approvals limit this agent's commands ({limit})" if limit else None


def conversation_limits(gateway: GatewayConfig, channel: str | None) -> Iterator[Keys]:
    """Yields the rules that withhold exec from some senders or groups only."""
    yield from _limits_under(gateway.section("tools"), ("tools",))
    yield from _limits_under(gateway.section("agents"), ("agents",))
    if channel:
        yield from _limits_under(gateway.section("channels", channel), ("channels", channel))


def _limits_under(node: Any, keys: Keys) -> Iterator[Keys]:
    is_rule = "toolsBySender" in keys[-2:-1] or (keys[0] == "channels" and keys[-1] == "tools")
    if is_rule and (key := blocking_list(node, EXEC)):
        yield (*keys, key)
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for name, child in children:
        yield from _limits_under(child, (*keys, name))


def _limit(settings: dict[str, Any]) -> str | None:
    # Asking on a miss never asks while there is no allowlist to miss.
    limits = (key for key, free in _FREE.items() if settings.get(key, free) not in (free, "on-miss"))
    return next((f"{key} is {settings[key]}" for key in limits), None)


def _read_approvals() -> Any:
    legacy, database = state_dir() / "exec-approvals.json", state_dir() / "state" / "openclaw.sqlite"
    if os.path.exists(legacy):  # noqa: PTH110 (False, not an error, if forbidden)
        return read_json(legacy)
    if not os.path.exists(database):  # noqa: PTH110
        return None
    text = first_value(database, "exec_approvals_config", "raw_json")
    return None if text is None else json.loads(text)
