"""Offers a run the `make_tool` tool, and the tools and MCP servers that were made with it and approved."""

import json
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field

from leadline.auditor.auditor import Auditor
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import parse_json, write_atomically
from leadline.bridges.base.secrets import mask
from leadline.kernel.experience import agent_tools
from leadline.kernel.experience.experience import Experience
from leadline.kernel.experience.records import AgentTool
from leadline.kernel.state.records import Run
from leadline.kernel.state.settings import Recipe
from leadline.kernel.tools import mcp
from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.tools.registry import TOOLS
from leadline.kernel.tools.shell import run_command
from leadline.kernel.workspace.grants import Refusal, risk_of
from leadline.kernel.workspace.run_workspace import OUTPUT_FOLDER, RunWorkspace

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
class AgentToolSource:
    of: Callable[[str], Experience]
    auditor: Auditor
    runs_folder: Path

    def tools(self, run: Run) -> Sequence[Tool]:
        usable = agent_tools.apply_approvals(self.of(run.agent))
        own = [self._tool(plugin) for plugin in usable if plugin.kind == "tool"]
        return [Tool.of(_NAME, _DESCRIPTION, MakeTool, self._make, group=_NAME, acts=True), *own]

    def recipes(self, run: Run) -> Mapping[str, Recipe]:
        usable = (plugin for plugin in self.of(run.agent).agent_tools() if plugin.kind == "mcp" and plugin.is_usable)
        return {plugin.name: Recipe(command=str(self._unpack(plugin, run))) for plugin in usable}

    def _tool(self, plugin: AgentTool) -> Tool:
        def call(arguments: AgentToolArguments, workspace: RunWorkspace) -> ToolResult:
            words = [str(self._unpack(plugin, workspace.run)), *map(workspace.masker.unmask, arguments.args)]
            _refuse_risks(f"{plugin.command} {shlex.join(arguments.args)}", workspace)
            return run_command(workspace, shlex.join(words), _SECONDS)

        return Tool.of(plugin.name, plugin.description, AgentToolArguments, call, group=plugin.name, acts=True)

    def _unpack(self, plugin: AgentTool, run: Run) -> Path:
        """Writes the tool's files to the run's output folder, which the sandbox can read. Returns the launcher."""
        folder = self.runs_folder / str(run.id) / OUTPUT_FOLDER / "plugins" / plugin.digest
        launcher = folder / "run"
        if not launcher.exists():
            for name, text in plugin.sources.items():
                write_atomically(folder / "files" / name, text, 0o700)
            start = f'export TOOL_DIR={shlex.quote(str(folder / "files"))}\n{plugin.command.strip()} "$@"'
            write_atomically(launcher, f"#!/bin/sh\n{start}\n", 0o700)
        return launcher

    def _make(self, arguments: MakeTool, workspace: RunWorkspace) -> ToolResult:
        _validate(arguments, workspace)
        fields = arguments.model_dump(exclude={"files"})
        plugin = AgentTool(at=workspace.environment.clock(), sources=arguments.files, **fields)
        launcher = self._unpack(plugin, workspace.run)
        problem = (_try_server if plugin.kind == "mcp" else _try_tool)(plugin, launcher, workspace)
        if problem:
            return ToolResult(f"Not kept: {problem}", failed=True)
        proposed = agent_tools.propose(self.of(workspace.run.agent), self.auditor, plugin)
        if proposed.state != "waiting":
            return ToolResult(f"The operator has {proposed.state} this already.", failed=proposed.state == "rejected")
        return ToolResult(f"Its check passed. Request #{proposed.request} asks the operator; go on without it for now.")


def _validate(arguments: MakeTool, workspace: RunWorkspace) -> None:
    if arguments.name in (_NAME, *(tool.spec.name for tool in TOOLS), *workspace.configured_servers):
        raise LeadlineError(f"There is a tool named {arguments.name} already.")
    if len(arguments.files) > MOST_FILES or sum(map(len, arguments.files.values())) > MOST_CHARACTERS:
        raise LeadlineError(f"A tool has at most {MOST_FILES} files and {MOST_CHARACTERS:,} characters.")
    if not all(re.fullmatch(r"\w[\w.-]{0,59}", name, re.A) for name in arguments.files):
        raise LeadlineError("Its files need plain names, such as main.py, without folders.")
    texts = (arguments.description, arguments.command, arguments.check, *arguments.files.values())
    if any(mask(text) != text or "[secret#" in text for text in texts):
        raise LeadlineError("A tool may not hold a secret, or anything that looks like one.")
    _refuse_risks(arguments.command, workspace)
    _refuse_risks(arguments.check if arguments.kind == "tool" else "", workspace)


def _refuse_risks(command: str, workspace: RunWorkspace) -> None:
    if command and (reason := risk_of(command, workspace.cwd)):
        raise Refusal(f"That needs the operator each time, as {reason}. Use the shell for it.")


def _try_tool(plugin: AgentTool, launcher: Path, workspace: RunWorkspace) -> str | None:
    # A tool that does nothing is tried first, so that it cannot pass on what the real tool has left behind.
    if not run_command(workspace, plugin.check, _SECONDS, {"TOOL": "true"}).failed:
        return 'its check also passes for a tool that does nothing. Test what "$TOOL" prints or writes.'
    result = run_command(workspace, plugin.check, _SECONDS, {"TOOL": str(launcher)})
    return f"its check failed.\n{result.text}" if result.failed else None


def _try_server(plugin: AgentTool, launcher: Path, workspace: RunWorkspace) -> str | None:
    check = McpCheck.model_validate(parse_json(plugin.check, "The check"))
    offered = {tool.spec.name: tool for tool in mcp.tools(workspace, {plugin.name: Recipe(command=str(launcher))})}
    if not (tool := offered.get(f"{plugin.name}_{check.tool}")):
        return f"the server did not start, or has no tool {json.dumps(check.tool)}."
    result = tool.run(check.arguments, workspace)
    return f"its check failed.\n{result.text}" if result.failed or check.expect not in result.text else None
