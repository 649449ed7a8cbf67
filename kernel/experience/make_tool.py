"""`make_tool`, and the approved plugins as tools and recipes of a run."""

import json
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import parse_json, write_atomically
from leadline.bridges.base.secrets import mask
from leadline.kernel.experience import agent_tools
from leadline.kernel.experience.experience import Experience
from leadline.kernel.experience.store.records import Plugin
from leadline.kernel.state.records import Run
from leadline.kernel.state.settings import Recipe
from leadline.kernel.tools import mcp
from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.tools.registry import TOOLS
from leadline.kernel.tools.shell import run_command
from leadline.kernel.workspace.active_run import ActiveRun
from leadline.kernel.workspace.grants import Refusal
from leadline.kernel.workspace.risks import risk

MOST_FILES, MOST_CHARACTERS = 10, 50_000
_SECONDS = 120
_NAME = "make_tool"
_DESCRIPTION = (
    "When no tool fits, write one for later runs. Its check must pass and the operator must approve it. "
    "Its files are in $TOOL_DIR; one named panel.html is shown in the portal."
)


class MakeTool(Arguments):
    name: str = Field(pattern=r"^[a-z][a-z0-9_]{1,39}$")
    description: str = Field(min_length=1, max_length=300)
    kind: Literal["tool", "mcp"] = "tool"
    command: str = Field(min_length=1, max_length=300, description='As: python3 "$TOOL_DIR/main.py"')
    files: dict[str, str] = Field(default_factory=dict)
    check: str = Field(
        min_length=1,
        max_length=2000,
        description='A shell command that calls "$TOOL" ARGS and tests the result. '
        'For mcp, JSON: {"tool", "arguments", "expect"}.',
    )


class AgentToolArguments(Arguments):
    args: list[str] = Field(default_factory=list)


class McpCheck(Arguments):
    tool: str
    arguments: dict[str, object] = Field(default_factory=dict)
    expect: str = Field(min_length=1)


@dataclass(frozen=True)
class Toolmaking:
    of: Callable[[str], Experience]
    runs_folder: Path

    def tools(self, run: Run) -> Sequence[Tool]:
        own = [self._tool(plugin) for plugin in agent_tools.settle(self.of(run.agent)) if plugin.kind == "tool"]
        return [Tool.of(_NAME, _DESCRIPTION, MakeTool, self._make, family=_NAME, acts=True), *own]

    def recipes(self, run: Run) -> Mapping[str, Recipe]:
        usable = (plugin for plugin in self.of(run.agent).plugins() if plugin.kind == "mcp" and plugin.is_usable)
        return {plugin.name: Recipe(command=str(self._unpack(plugin, run))) for plugin in usable}

    def _tool(self, plugin: Plugin) -> Tool:
        def call(asked: AgentToolArguments, work: ActiveRun) -> ToolResult:
            words = [str(self._unpack(plugin, work.run)), *map(work.vault.unveil, asked.args)]
            _refuse_risks(f"{plugin.command} {shlex.join(asked.args)}", work)
            return run_command(work, shlex.join(words), _SECONDS)

        return Tool.of(plugin.name, plugin.description, AgentToolArguments, call, family=plugin.name, acts=True)

    def _unpack(self, plugin: Plugin, run: Run) -> Path:
        """Its launcher, beside the run's spilled output: the one part of the home that the sandbox can read."""
        folder = self.runs_folder / str(run.id) / "output" / "plugins" / plugin.digest
        launcher = folder / "run"
        if not launcher.exists():
            for name, text in plugin.sources.items():
                write_atomically(folder / "files" / name, text, 0o700)
            start = f'export TOOL_DIR={shlex.quote(str(folder / "files"))}\n{plugin.command.strip()} "$@"'
            write_atomically(launcher, f"#!/bin/sh\n{start}\n", 0o700)
        return launcher

    def _make(self, asked: MakeTool, work: ActiveRun) -> ToolResult:
        _require_fit(asked, work)
        plugin = Plugin(at=work.kernel.clock(), sources=asked.files, **asked.model_dump(exclude={"files"}))
        launcher = self._unpack(plugin, work.run)
        problem = (_try_server if plugin.kind == "mcp" else _try_tool)(plugin, launcher, work)
        if problem:
            return ToolResult(f"Not kept: {problem}", failed=True)
        kept = agent_tools.propose(self.of(work.run.agent), work.kernel.auditor, plugin)
        if kept.state != "waiting":
            return ToolResult(f"The operator has {kept.state} this already.", failed=kept.state == "rejected")
        return ToolResult(f"Its check passed. Request #{kept.request} asks the operator; go on without it for now.")


def _require_fit(asked: MakeTool, work: ActiveRun) -> None:
    if asked.name in (_NAME, *(tool.spec.name for tool in TOOLS), *work.kernel.settings.mcp_servers):
        raise LeadlineError(f"There is a tool named {asked.name} already.")
    if len(asked.files) > MOST_FILES or sum(map(len, asked.files.values())) > MOST_CHARACTERS:
        raise LeadlineError(f"A tool has at most {MOST_FILES} files and {MOST_CHARACTERS:,} characters.")
    if not all(re.fullmatch(r"\w[\w.-]{0,59}", name, re.A) for name in asked.files):
        raise LeadlineError("Its files need plain names, such as main.py, without folders.")
    texts = (asked.description, asked.command, asked.check, *asked.files.values())
    if any(mask(text) != text or "[secret#" in text for text in texts):
        raise LeadlineError("A tool may not hold a secret, or anything that looks like one.")
    _refuse_risks(asked.command, work)
    _refuse_risks(asked.check if asked.kind == "tool" else "", work)


def _refuse_risks(command: str, work: ActiveRun) -> None:
    if command and (reason := risk(command, Path(work.run.workspace))):
        raise Refusal(f"That needs the operator each time, as {reason}. Use the shell for it.")


def _try_tool(plugin: Plugin, launcher: Path, work: ActiveRun) -> str | None:
    # The stand-in goes first, so that it cannot pass on what the real tool has left behind.
    if not run_command(work, plugin.check, _SECONDS, {"TOOL": "true"}).failed:
        return 'its check also passes for a tool that does nothing. Test what "$TOOL" prints or writes.'
    result = run_command(work, plugin.check, _SECONDS, {"TOOL": str(launcher)})
    return f"its check failed.\n{result.text}" if result.failed else None


def _try_server(plugin: Plugin, launcher: Path, work: ActiveRun) -> str | None:
    check = McpCheck.model_validate(parse_json(plugin.check, "The check"))
    offered = {tool.spec.name: tool for tool in mcp.tools(work, {plugin.name: Recipe(command=str(launcher))})}
    if not (tool := offered.get(f"{plugin.name}_{check.tool}")):
        return f"the server did not start, or has no tool {json.dumps(check.tool)}."
    result = tool.run(check.arguments, work)
    return f"its check failed.\n{result.text}" if result.failed or check.expect not in result.text else None
