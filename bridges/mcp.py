"""Connects to a stdio MCP server through the official SDK, for use from ordinary threads."""

import contextlib
import math
import os
import time
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path
from typing import Any, TextIO

import anyio
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client, types

from leadline.bridges.base.deadline import CancelledError, unless_cancelled
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.models.base import ToolSpec
from leadline.bridges.sandbox import Launch

_START_SECONDS = 60
MAX_TOOLS = 200


class Server:
    def __init__(self, portal: BlockingPortal, session: Client, tools: list[ToolSpec]) -> None:
        self._portal, self._session, self.tools = portal, session, tools

    def call(
        self, tool: str, arguments: dict[str, Any], *, timeout: float, is_cancelled: Callable[[], bool]
    ) -> tuple[str, bool]:
        """Returns the result as text, and whether it is an error. Raises LeadlineError if there is no result."""
        reply = self._portal.start_task_soon(lambda: self._session.call_tool(tool, arguments))
        deadline = time.monotonic() + timeout
        try:
            result = unless_cancelled(reply.result, lambda: is_cancelled() or time.monotonic() > deadline)
        except CancelledError:
            reply.cancel()
            raise LeadlineError("it was stopped" if is_cancelled() else f"no answer within {timeout:g} s") from None
        except Exception as error:
            raise LeadlineError(_cause(error)) from None
        return "\n".join(map(_as_text, result.content)) or str(result.structured_content or ""), result.is_error


@contextlib.contextmanager
def connect(launch: Launch, log: Path) -> Iterator[Server]:
    """Starts the server, and ends it with the block. What it writes to stderr goes to `log`."""
    with contextlib.ExitStack() as stack:
        errors = stack.enter_context(log.open("w"))
        stack.callback(log.unlink, missing_ok=True)
        portal = stack.enter_context(start_blocking_portal())
        try:
            session, tools = stack.enter_context(portal.wrap_async_context_manager(_session(launch, errors)))
        except Exception as error:
            last_line = log.read_text(errors="replace").strip().rpartition(os.linesep)[2]
            raise LeadlineError(last_line or _cause(error)) from None
        yield Server(portal, session, tools)


@contextlib.asynccontextmanager
async def _session(launch: Launch, errors: TextIO) -> AsyncIterator[tuple[Client, list[ToolSpec]]]:
    server = StdioServerParameters(command=launch.argv[0], args=launch.argv[1:], env=launch.env, cwd=launch.cwd)
    # The client asks for the newest revision first, and falls back to the older handshake.
    with anyio.fail_after(_START_SECONDS) as starting:
        async with Client(stdio_client(server, errors)) as session:
            page = await session.list_tools()
            tools = list(page.tools)
            while page.next_cursor and len(tools) < MAX_TOOLS:
                page = await session.list_tools(cursor=page.next_cursor)
                tools += page.tools
            starting.deadline = math.inf
            yield session, [_spec(tool) for tool in tools[:MAX_TOOLS]]


def _as_text(part: types.ContentBlock) -> str:
    if isinstance(part, types.TextContent):
        return part.text
    if isinstance(part, types.ResourceLink):
        return f"[{part.title or part.name}: {part.uri}] {part.description or ''}".strip()
    if isinstance(part, types.EmbeddedResource):
        held = part.resource
        text = (
            held.text if isinstance(held, types.TextResourceContents) else f"[{held.mime_type or 'binary'}, not text]"
        )
        return f"[{held.uri}]\n{text}"
    return f"[{part.type}, {part.mime_type}: not shown]"


def _spec(tool: types.Tool) -> ToolSpec:
    read_only = bool(tool.annotations and tool.annotations.read_only_hint)
    return ToolSpec(tool.name, tool.description or "", tool.input_schema, read_only)


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__
