"""What Leadline puts into Codex's settings for this user: two hooks and an MCP server."""

import hashlib
import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.private_paths import real
from leadline.plugin.hosts.codex.history import CodexImporter
from leadline.plugin.hosts.history.values import part
from leadline.plugin.hosts.hooked import json_settings, parentage
from leadline.plugin.hosts.hooked.installer import Addition, HostProblem, Installer, read_setting

_TRUST = "Start Codex, type /hooks, and trust Leadline's two hooks"
_EVENT_NAMES = {"UserPromptSubmit": "user_prompt_submit", "Stop": "stop"}


def _parsed(text: str) -> Any:
    try:
        config = tomlkit.parse(text)
    except TOMLKitError as error:
        raise LeadlineError(f"it is not valid TOML: {error}") from None
    servers = config.get("mcp_servers", {})
    if not isinstance(servers, dict) or not isinstance(servers.get("leadline", {}), dict):
        raise LeadlineError("mcp_servers and each server in it should be tables")
    return config


def _with_server(command: list[str], text: str) -> str:
    config = _parsed(text)
    known = part(config.unwrap(), "mcp_servers", "leadline")
    # Codex gives a server only the variables that it names.
    variables = list(known.get("env_vars", ()))
    variables += [name for name in parentage.VARIABLES if name not in variables]
    wanted = {"command": command[0], "args": command[1:], "env_vars": variables}
    if known | wanted == known:
        return text
    if known or isinstance(config.get("mcp_servers"), InlineTable):
        config["mcp_servers"].setdefault("leadline", {})
        config["mcp_servers"]["leadline"].update(wanted)
        edited = config.as_string()
    else:
        gap = "\n" * bool(text) * (1 if text.endswith("\n") else 2)
        edited = text + gap + tomlkit.dumps({"mcp_servers": {"leadline": wanted}})
    edited = re.sub(r"\r?\n", "\r\n", edited) if "\r\n" in text else edited
    if part(_parsed(edited).unwrap(), "mcp_servers", "leadline") != known | wanted:
        raise LeadlineError("mcp_servers is written in a way that cannot be edited safely; give each server a table")
    return str(edited)


def _without_server(text: str) -> str:
    if "leadline" not in (config := _parsed(text)).get("mcp_servers", {}):
        return text
    del config["mcp_servers"]["leadline"]
    return str(config.as_string())


def _hash(event: str, hook: Json) -> str:
    """Returns what Codex stores when its user trusts this hook. Only Codex writes that."""
    identity = {"event_name": event, "hooks": [{"async": False} | hook]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"


class CodexInstaller(Installer):
    importer = CodexImporter()
    afterwards = _TRUST

    def additions(self, home: Path) -> list[Addition]:
        command = self.command("mcp", home)
        what = f"the MCP server leadline: {shlex.join(command)}"
        tool = Addition(self.folder / "config.toml", what, lambda text: _with_server(command, text), _without_server)
        return [*json_settings.hook_additions(self.folder / "hooks.json", self.command("hook", home)), tool]

    def installed_command(self) -> list[str] | None:
        return json_settings.command_in(self.folder / "hooks.json")

    def problems(self, *, has_run: bool) -> Iterator[HostProblem]:
        hooks, config = (self.folder / name for name in ("hooks.json", "config.toml"))
        yield from json_settings.unless_plain_json(hooks, self.importer.title)
        settings = _parsed((read_setting(config) or "").lstrip("\ufeff")).unwrap()
        if False in (part(settings, "features").get(name) for name in ("hooks", "codex_hooks")):
            yield HostProblem(f"Hooks are switched off under [features] in {config}.", "Remove that line.")
        states, text = part(settings, "hooks", "state"), (read_setting(hooks) or "").lstrip("\ufeff")
        for event, name in _EVENT_NAMES.items():
            for group, position, _ in json_settings.our_hooks(text, event):
                keys = (f"{file}:{name}:{group}:{position}" for file in (hooks, real(self.folder) / hooks.name))
                state = next(filter(None, (part(states, key) for key in keys)), {})
                hook = json_settings.value_at(text, ("hooks", event, group, "hooks", position))
                # Another version of Codex may hash a hook otherwise, so having run counts too.
                is_trusted = state.get("trusted_hash") == _hash(name, hook) or (has_run and state.get("trusted_hash"))
                if not is_trusted or state.get("enabled") is False:
                    yield HostProblem(f"Codex does not run the {event} hook until you trust it.", f"{_TRUST}.")

    def notes(self) -> list[str]:
        return [
            "Codex runs a hook only once you have trusted it, and asks again if its command changes.",
            'For unattended runs to use the tool, give its server default_tools_approval_mode = "approve".',
        ]


INSTALLER = CodexInstaller()
