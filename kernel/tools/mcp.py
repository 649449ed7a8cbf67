"""Offers the tools of MCP servers. A server starts when its recipe first appears, and ends with the run."""

import logging
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from leadline.bridges.base import secrets
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import safe_line
from leadline.bridges.models.base import ToolSpec
from leadline.kernel.state.settings import Recipe
from leadline.kernel.tools.base import Tool, ToolResult
from leadline.kernel.workspace.processes import confine
from leadline.kernel.workspace.run_workspace import RunWorkspace

if TYPE_CHECKING:
    from leadline.bridges.mcp import Server

log = logging.getLogger(__name__)

_CALL_SECONDS = 120


def tools(workspace: RunWorkspace, recipes: Mapping[str, Recipe]) -> list[Tool]:
    found = []
    for name, recipe in recipes.items():
        if (key := (name, recipe.model_dump_json())) not in workspace.servers:
            workspace.servers[key] = _start(workspace, name, recipe)
        if server := workspace.servers[key]:
            found += [_tool(name, server, spec) for spec in server.tools]
    return found


def read_only_names(workspace: RunWorkspace) -> set[str]:
    """Returns the names of the tools that their servers declare to be read-only."""
    started = [(name, server) for (name, _), server in workspace.servers.items() if server]
    return {_name(name, spec) for name, server in started for spec in server.tools if spec.read_only}


def _name(server_name: str, spec: ToolSpec) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", f"{server_name}_{spec.name}")[:64]


def _start(workspace: RunWorkspace, name: str, recipe: Recipe) -> "Server | None":
    from leadline.bridges.mcp import connect

    argv = [recipe.command, *recipe.args]
    try:
        env = {key: _variable_value(text) for key, text in recipe.env.items()}
        sandbox, job = confine(workspace, shlex.join(argv), env)
        launch = workspace.cleanup.enter_context(sandbox.launch(argv, job))
        return workspace.cleanup.enter_context(connect(launch, workspace.folder / f"mcp-{len(workspace.servers)}.log"))
    except (LeadlineError, OSError) as error:
        log.warning("The MCP server %s did not start: %s", safe_line(name, 40), safe_line(str(error), 300))
        workspace.run.remark(f"The MCP server {name} did not start, so its tools were missing: {error}")
        return None


def _variable_value(text: str) -> str:
    if not text.startswith("env:"):
        return text
    if not (value := os.environ.get(text.removeprefix("env:"))):
        raise LeadlineError(f"the variable {text.removeprefix('env:')} is not set")
    secrets.remember(value)
    return value


def _tool(server_name: str, server: "Server", spec: ToolSpec) -> Tool:
    def run(arguments: Json, workspace: RunWorkspace) -> ToolResult:
        unmask = workspace.masker.unmask
        sent = {k: unmask(v, only_given=True) if isinstance(v, str) else v for k, v in arguments.items()}
        try:
            text, failed = server.call(spec.name, sent, timeout=_CALL_SECONDS, is_cancelled=workspace.is_interrupted)
        except LeadlineError as error:
            return ToolResult(f"The server failed: {error}.", failed=True)
        return ToolResult(text, failed, changed_elsewhere=not failed)

    name = _name(server_name, spec)
    return Tool(replace(spec, name=name, description=spec.description[:1000]), run, lambda _: name, lambda _: True)
