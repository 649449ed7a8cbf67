"""Runs `leadline kernel acp`: the kernel as an editor's agent, through the Agent Client Protocol."""

import asyncio
import contextlib
import secrets
from collections.abc import Coroutine
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar, cast

import acp
from acp import schema

from leadline import __version__
from leadline.bridges.base.deadline import CancelledError, unless_cancelled
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.secrets import mask, mask_all, remember
from leadline.kernel.runs import changes, operations, report
from leadline.kernel.state.extensions import Watcher
from leadline.kernel.state.kernel import Kernel
from leadline.kernel.state.records import Exit, Grant, Run, Step
from leadline.kernel.state.settings import Recipe
from leadline.plugin.app.app import App
from leadline.plugin.app.kernel import agent_named, kernel_of
from leadline.plugin.cli.parameters import Agent
from leadline.plugin.hosts.installed import open_app

T = TypeVar("T")
_INVALID_PARAMS, _INTERNAL_ERROR = -32602, -32603
_STOP_REASONS = {Exit.STOPPED: "cancelled", Exit.TOKEN_BUDGET: "max_tokens", Exit.STEP_BUDGET: "max_turn_requests"}
_KINDS = {
    **{"read": "read", "list": "read", "search": "search", "fetch": "fetch", "plan": "think"},
    **{"write": "edit", "edit": "edit", "restore": "edit", "shell": "execute", "process": "execute"},
}


@dataclass
class _Session:
    id: str
    kernel: Kernel
    folder: Path
    last: Run | None = None
    busy: bool = False
    cancelled: bool = False
    call_id: str = ""


class KernelAgent:
    def __init__(self, app: App, agent: str) -> None:
        self._kernel, self._agent = kernel_of(app), agent
        self._sessions: dict[str, _Session] = {}

    def on_connect(self, connection: acp.Client) -> None:
        self._client, self._loop = connection, asyncio.get_running_loop()

    async def initialize(self, **_: Any) -> acp.InitializeResponse:
        return acp.InitializeResponse(
            protocol_version=1,
            agent_info=schema.Implementation(name="leadline", version=__version__),
            agent_capabilities=schema.AgentCapabilities(
                prompt_capabilities=schema.PromptCapabilities(embedded_context=True)
            ),
        )

    async def new_session(self, cwd: str, mcp_servers: list[Any] | None = None, **_: Any) -> acp.NewSessionResponse:
        if not Path(cwd).is_dir():
            raise acp.RequestError(_INVALID_PARAMS, f"There is no folder {cwd}.")
        servers = dict(self._kernel.settings.mcp_servers)
        for server in mcp_servers or []:
            if isinstance(server, schema.McpServerStdio):
                env = {variable.name: variable.value for variable in server.env}
                for name, value in env.items():
                    remember(value if mask(f"{name}={value}") != f"{name}={value}" else None)
                servers[server.name] = Recipe(command=server.command, args=server.args, env=env)
        kernel = replace(self._kernel, settings=self._kernel.settings.model_copy(update={"mcp_servers": servers}))
        session = _Session(secrets.token_hex(8), kernel, Path(cwd))
        self._sessions[session.id] = session
        return acp.NewSessionResponse(session_id=session.id)

    async def prompt(self, session_id: str, prompt: list[Any], **_: Any) -> acp.PromptResponse:
        if not (session := self._sessions.get(session_id)) or session.busy:
            raise acp.RequestError(_INVALID_PARAMS, "That session is not known, or is still answering a prompt.")
        session.busy, session.cancelled, asked = True, False, "\n".join(map(_text_of, prompt)).strip()
        try:
            run = await asyncio.to_thread(self._take_turn, session, asked)
        except LeadlineError as error:
            code = _INTERNAL_ERROR if 0 < len(asked) <= operations.MAX_GOAL else _INVALID_PARAMS
            raise acp.RequestError(code, mask(str(error))) from None
        finally:
            session.busy = False
        text = report.result(run).replace("\n", "  \n")
        text = "\n\n".join([run.reply, *report.doubts(run)]) if run.status == "answered" else text
        await self._client.session_update(session.id, schema.AgentMessageChunk(content=_block(text)))
        reason = "cancelled" if session.cancelled else _STOP_REASONS.get(run.exit or Exit.STOPPED, "end_turn")
        return acp.PromptResponse.model_validate({"stopReason": reason})

    async def cancel(self, session_id: str, **_: Any) -> None:
        if session := self._sessions.get(session_id):
            self._stop(session)

    def stop_all(self) -> None:
        for session in self._sessions.values():
            self._stop(session)

    def _stop(self, session: _Session) -> None:
        session.cancelled = True
        if session.last and session.last.status == "running":
            with contextlib.suppress(LeadlineError):
                operations.stop(session.kernel, session.last.id)

    def _take_turn(self, session: _Session, text: str) -> Run:
        last, wants_more = session.last, text.lower().strip("/.! ") in ("continue", "go on")
        if last and last.can_continue and (wants_more or last.wants_words):
            started = operations.resume(session.kernel, last.id, "" if wants_more else text)
        else:
            earlier = last.session if last else None
            started = operations.start(session.kernel, text, session.folder, agent=self._agent, session=earlier)
        session.last = started.run
        if session.cancelled:
            self._stop(session)
        watcher = Watcher(
            on_step=lambda step: self._show(session, step),
            # The model's words are not the result until they have been reviewed.
            on_text=lambda piece: self._think(session, piece),
            on_retry=lambda *why: self._think(session, f"\n{report.retry_line(*why)}\n"),
            ask=lambda grant: self._ask(session, grant),
        )
        return started.execute(watcher)

    def _think(self, session: _Session, text: str) -> None:
        self._update(session, schema.AgentThoughtChunk(content=_block(text)))

    def _show(self, session: _Session, step: Step) -> None:
        if step.kind != "tool" or not session.last:
            return
        call_id = f"{session.last.id}.{step.number}"
        if session.call_id != call_id:
            session.call_id = call_id
            start = {"toolCallId": call_id, "title": step.headline, "kind": _KINDS.get(step.tool, "other")}
            start |= {"status": "in_progress", "rawInput": mask_all(step.arguments)}
            self._update(session, schema.ToolCallStart.model_validate(start))
        if step.state == "finished":
            content: list[object] = [schema.ContentToolCallContent(content=_block(step.result))]
            if edit := changes.last_edit(session.kernel, session.last, step):
                path, old, new = edit
                content.insert(0, schema.FileEditToolCallContent(path=str(path), old_text=old, new_text=new))
            end = {"toolCallId": call_id, "status": "failed" if step.failed else "completed", "content": content}
            self._update(session, schema.ToolCallProgress.model_validate(end))
        if step.state == "finished" and step.tool == "plan":
            entries = [
                schema.PlanEntry(content=line, priority="medium", status="pending") for line in session.last.plan
            ]
            self._update(session, schema.AgentPlanUpdate(entries=entries))

    def _ask(self, session: _Session, grant: Grant) -> bool:
        call = schema.ToolCallUpdate(tool_call_id=session.call_id, title=f"Leadline asks to {grant}")
        options = [
            schema.PermissionOption(option_id="allow", name="Allow for this run", kind="allow_once"),
            schema.PermissionOption(option_id="reject", name="Reject", kind="reject_once"),
        ]
        answer = self._wait(session, self._client.request_permission(session.id, call, options))
        return isinstance(answer.outcome, schema.AllowedOutcome) and answer.outcome.option_id == "allow"

    def _update(self, session: _Session, update: Any) -> None:
        with contextlib.suppress(CancelledError, ConnectionError):
            self._wait(session, self._client.session_update(session.id, update))

    def _wait(self, session: _Session, sending: Coroutine[Any, Any, T]) -> T:
        return unless_cancelled(asyncio.run_coroutine_threadsafe(sending, self._loop).result, lambda: session.cancelled)


def _block(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(text=mask(text))


def _text_of(block: object) -> str:
    if isinstance(block, schema.TextContentBlock):
        return block.text
    if isinstance(block, schema.EmbeddedResourceContentBlock):
        text = getattr(block.resource, "text", "")
        # A whole file would not fit in a goal, and the run can read it.
        return f"See {block.resource.uri}" + (f":\n{text}" if len(text) <= operations.MAX_GOAL // 4 else "")
    return f"See {block.uri}" if isinstance(block, schema.ResourceContentBlock) else ""


def serve(agent: Agent = None) -> None:
    app = open_app()
    name = agent_named(app, agent)

    async def until_the_client_leaves() -> None:
        kernel_agent = KernelAgent(app, name)
        try:
            await acp.run_agent(cast(acp.Agent, kernel_agent))
        finally:
            kernel_agent.stop_all()

    asyncio.run(until_the_client_leaves())
