"""What Leadline puts into Claude Code's settings for this user: two hooks and an MCP server."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from leadline.plugin.hosts.claude_code.history import ClaudeCodeImporter
from leadline.plugin.hosts.hooked import json_settings
from leadline.plugin.hosts.hooked.installer import Addition, HostProblem, Installer, read_setting
from leadline.plugin.hosts.hooked.json_settings import value_at

_SERVER = ("mcpServers", "leadline")


class ClaudeCodeInstaller(Installer):
    importer = ClaudeCodeImporter()
    afterwards = "Start Claude Code again"

    @property
    def _settings(self) -> Path:
        return self.folder / "settings.json"

    def additions(self, home: Path) -> list[Addition]:
        state = (self.folder if os.environ.get("CLAUDE_CONFIG_DIR", "").strip() else Path.home()) / ".claude.json"
        program, *arguments = command = self.command("mcp", home)

        def put_in(text: str) -> str:
            known = value_at(text, _SERVER, dict) or {}
            server = known | {"type": "stdio", "command": program, "args": arguments}
            return text if server == known else json_settings.with_value(text, _SERVER, server)

        def take_out(text: str) -> str:
            return json_settings.without(text, _SERVER) if value_at(text, _SERVER) else text

        tool = Addition(state, f"the MCP server leadline: {shlex.join(command)}", put_in, take_out)
        return [*json_settings.hook_additions(self._settings, self.command("hook", home)), tool]

    def installed_command(self) -> list[str] | None:
        return json_settings.command_in(self._settings)

    def problems(self, *, has_run: bool) -> Iterator[HostProblem]:
        yield from json_settings.unless_plain_json(self._settings, self.importer.title)
        of_project = (Path.cwd() / ".claude" / name for name in ("settings.json", "settings.local.json"))
        for path in dict.fromkeys((self._settings, *of_project)):
            if re.search(r'"disableAllHooks"\s*:\s*true', read_setting(path) or ""):
                yield HostProblem(f"disableAllHooks is set in {path}, so replies go unchecked.", "Remove it.")

    def notes(self) -> list[str]:
        return ["Claude Code asks before it uses the tool. For unattended runs, allow mcp__leadline__leadline."]


INSTALLER = ClaudeCodeInstaller()
