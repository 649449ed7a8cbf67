"""Finds the lists in the gateway's config that leave Leadline out, and whether Barnacle is in its way."""

from leadline.bridges.base.json5_edit import Keys
from leadline.plugin.hosts.openclaw.config_file import dig
from leadline.plugin.hosts.openclaw.gateway_config import PLUGIN_ID, GatewayConfig, state_dir
from leadline.plugin.hosts.openclaw.tool_rules import LEADLINE, blocking_keys, sandbox_list

ENTRY: Keys = ("plugins", "entries", PLUGIN_ID)


def lists_without_leadline(gateway: GatewayConfig) -> dict[Keys, str]:
    """Returns each list that lacks `leadline`, with what is lost while it does."""
    missing: dict[Keys, str] = {}
    # An absent or empty list allows every plugin; one name in it would shut all the others out.
    if (allowed := gateway.texts("plugins", "allow")) and PLUGIN_ID not in allowed:
        missing["plugins", "allow"] = "the gateway does not load the plugin"
    for agent, own in gateway.agent_paths.items():
        for keys in blocking_keys(gateway, agent, LEADLINE):
            if keys[-1] == "allow":
                missing[keys] = "the model does not get the tool"
        if sandboxed := sandbox_list(gateway, agent):
            missing[sandboxed] = "sandboxed sessions do not get the tool"
        skills = (*own, "skills") if "skills" in gateway.section(*own) else ("agents", "defaults", "skills")
        if isinstance(names := dig(gateway.data, *skills), list) and PLUGIN_ID not in names:
            missing[skills] = "the model does not get the skill"
    return missing


def lists_denying_leadline(gateway: GatewayConfig) -> list[Keys]:
    """Returns the deny lists that name Leadline. Setup leaves them alone, since somebody chose that."""
    found = [keys for agent in gateway.agent_paths for keys in blocking_keys(gateway, agent, LEADLINE)]
    plugin: list[Keys] = [("plugins", "deny")] if PLUGIN_ID in gateway.texts("plugins", "deny") else []
    return plugin + [keys for keys in dict.fromkeys(found) if keys[-1] == "deny"]


def barnacle_is_enabled(gateway: GatewayConfig) -> bool:
    entry, allowed = gateway.section("plugins", "entries", "barnacle"), gateway.texts("plugins", "allow")
    folders = [*map(str, state_dir().glob("extensions/*")), *gateway.texts("plugins", "load", "paths")]
    present = bool(entry) or any("barnacle" in folder.lower().rstrip("/").rpartition("/")[2] for folder in folders)
    shut_out = "barnacle" in gateway.texts("plugins", "deny") or (allowed and "barnacle" not in allowed)
    return present and entry.get("enabled") is not False and not shut_out
