"""The tools on offer at a step."""

from leadline.kernel.tools import (
    ask,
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
from leadline.kernel.workspace.active_run import ActiveRun, tolerated

TOOLS = (
    plan.TOOL,
    list_files.TOOL,
    read.TOOL,
    write.TOOL,
    edit.TOOL,
    search.TOOL,
    restore.TOOL,
    shell.TOOL,
    process.TOOL,
    fetch.TOOL,
    notes.TOOL,
    ask.TOOL,
    give_up.TOOL,
)
_FOR_SMALL_MODELS = ("read", "write", "shell")


def offered(work: ActiveRun) -> dict[str, Tool]:
    if work.mode == "small":
        return {tool.spec.name: tool for tool in TOOLS if tool.spec.name in _FOR_SMALL_MODELS}
    extra: list[Tool] = []
    recipes = dict(work.kernel.settings.mcp_servers)
    for source in work.kernel.extensions.tool_sources:
        with tolerated("A source of tools"):
            extra += source.tools(work.run)
            recipes = {**source.recipes(work.run), **recipes}
    tools: dict[str, Tool] = {}
    for tool in (*TOOLS, *extra, *mcp.tools(work, recipes)):
        tools.setdefault(tool.spec.name, tool)
    return tools
