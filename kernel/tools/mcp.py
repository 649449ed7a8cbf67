"""The tools of MCP servers. A server starts when its recipe first appears, and ends with the run."""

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
from leadline.kernel.workspace.active_run import ActiveRun, log
from leadline.kernel.workspace.processes import confine

if TYPE_CHECKING:
    from leadline.bridges.mcp import Server

_CALL_SECONDS = 120


def tools(work: ActiveRun, recipes: Mapping[str, Recipe]) -> list[Tool]:
    keys = {f"{name} {recipe.model_dump_json()}": name for name, recipe in recipes.items()}
    for key, name in keys.items():
        if key not in work.mcp_tools:
            work.mcp_tools[key] = _start(work, name, recipes[name])
    return [tool for key in keys for tool in work.mcp_tools[key]]


def _start(work: ActiveRun, name: str, recipe: Recipe) -> list[Tool]:
    from leadline.bridges.mcp import McpError, connect

    argv = [recipe.command, *recipe.args]
    try:
        sandbox, job = confine(work, shlex.join(argv), {key: _value(text) for key, text in recipe.env.items()})
        launch = work.cleanup.enter_context(sandbox.launch(argv, job))
        server = work.cleanup.enter_context(connect(launch, work.folder / f"mcp-{len(work.mcp_tools)}.log"))
    except (McpError, LeadlineError, OSError) as error:
        log.warning("The MCP server %s did not start: %s", safe_line(name, 40), safe_line(str(error), 300))
        return []
    return [_tool(name, server, spec) for spec in server.tools]


def _value(text: str) -> str:
    if not text.startswith("env:"):
        return text
    if not (value := os.environ.get(text.removeprefix("env:"))):
        raise LeadlineError(f"the variable {text.removeprefix('env:')} is not set")
    secrets.remember(value)
    return value


def _tool(server_name: str, server: "Server", spec: ToolSpec) -> Tool:
    from leadline.bridges.mcp import McpError

    def run(arguments: Json, work: ActiveRun) -> ToolResult:
        sent = {k: work.vault.unveil(v, only_given=True) if isinstance(v, str) else v for k, v in arguments.items()}
        try:
            text, failed = server.call(spec.name, sent, timeout=_CALL_SECONDS, is_cancelled=work.is_interrupted)
        except McpError as error:
            return ToolResult(f"The server failed: {error}.", failed=True)
        return ToolResult(text, failed, changed_elsewhere=not failed)

    name = re.sub(r"[^A-Za-z0-9_-]", "_", f"{server_name}_{spec.name}")[:64]
    return Tool(replace(spec, name=name, description=spec.description[:1000]), run, lambda _: name, lambda _: True)
