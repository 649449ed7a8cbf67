"""Serves the agent's tool over MCP, on standard input and output."""

import json
from collections.abc import Callable
from typing import Any

import anyio
from anyio import to_thread
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from leadline import __version__
from leadline.auditor.records.evidence import Origin
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.secrets import mask
from leadline.plugin.app.app import App
from leadline.plugin.hosts.openclaw.shim_files import tool_contract
from leadline.plugin.operations.agent_tool import call_tool


def serve_tool(open_app: Callable[[], App], origin: Origin) -> None:
    """The home is opened for each call, so that a session of days follows the settings and outlives a fault."""
    contract = tool_contract()
    tool = types.Tool(name="leadline", description=contract["description"], input_schema=contract["parameters"])

    def answer(arguments: Json) -> Json:
        try:
            reply = call_tool(app := open_app(), arguments, origin)
            app.deliver()
        except LeadlineError as error:
            return {"error": mask(str(error))}
        return reply

    async def on_list(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool])

    async def on_call(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        unknown = {"error": f"The only tool is {tool.name}."}
        reply = await to_thread.run_sync(answer, params.arguments or {}) if params.name == tool.name else unknown
        text = types.TextContent(type="text", text=json.dumps(reply, ensure_ascii=False))
        return types.CallToolResult(content=[text], is_error="error" in reply)

    async def serve() -> None:
        # A host may show its agent only the instructions, until it looks the tool up.
        server = Server(
            tool.name, version=__version__, instructions=tool.description, on_list_tools=on_list, on_call_tool=on_call
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)
