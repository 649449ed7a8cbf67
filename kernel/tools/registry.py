"""Lists the tools that the model is offered."""

from collections.abc import Sequence

from leadline.kernel.state.extensions import ToolSource, skip_on_error
from leadline.kernel.tools import (
    ask,
    ask_user,
    edit,
    fetch,
    give_up,
    list_files,
    mcp,
    notes,
    plan,
    process,
    read,
    restore,
    search,
    shell,
    write,
)
from leadline.kernel.tools.base import Tool
from leadline.kernel.workspace.run_workspace import RunWorkspace

_MODULES = (plan, list_files, read, write, edit, search, restore, shell, process, fetch, notes, ask, ask_user, give_up)
TOOLS: tuple[Tool, ...] = tuple(module.TOOL for module in _MODULES)
_FOR_SMALL_MODELS = ("read", "write", "shell")


def available_tools(workspace: RunWorkspace, sources: Sequence[ToolSource[Tool]]) -> dict[str, Tool]:
    if workspace.for_small_model:
        return {tool.spec.name: tool for tool in TOOLS if tool.spec.name in _FOR_SMALL_MODELS}
    extra: list[Tool] = []
    recipes = dict(workspace.configured_servers)
    for source in sources:
        with skip_on_error("A source of tools"):
            extra += source.tools(workspace.run)
            recipes = {**source.recipes(workspace.run), **recipes}
    tools: dict[str, Tool] = {}
    for tool in (*TOOLS, *extra, *mcp.tools(workspace, recipes)):
        tools.setdefault(tool.spec.name, tool)
    return tools
