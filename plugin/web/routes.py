"""The routes that the shim, `leadline hook` and `leadline doctor` call. Each only parses and renders."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from leadline import __version__
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import NotFoundError
from leadline.bridges.base.text import one_line
from leadline.plugin import chat
from leadline.plugin.app.app import App
from leadline.plugin.app.audit_cycle import run_cycle
from leadline.plugin.hosts import hooked_hosts
from leadline.plugin.hosts.hooked.host import HookedEvent, read_event
from leadline.plugin.hosts.openclaw.attachment import Attachment
from leadline.plugin.hosts.openclaw.call_context import CallContext
from leadline.plugin.hosts.openclaw.events import HookCall
from leadline.plugin.hosts.openclaw.gateway_channel import group_in, payload, press_response, reply_target
from leadline.plugin.hosts.openclaw.link import LinkResponse
from leadline.plugin.operations.agent_tool import call_tool
from leadline.plugin.operations.request_body import RequestBody
from leadline.plugin.operations.sender import Sender
from leadline.plugin.web.auth import IsOperator, require_operator


class ToolCallRequest(RequestBody):
    params: Json = Field(default_factory=dict)
    context: CallContext = Field(default_factory=CallContext)


class ClaimedSender(RequestBody):
    channel: str = ""
    id: str = ""
    name: str = ""
    scopes: list[str] = Field(default_factory=list)
    """The rights of a client of the gateway itself, such as its web chat."""
    agent: str = ""
    source: str = ""
    to: str = ""
    thread: str = ""

    def believed(self, *, is_operator: bool) -> Sender:
        if not is_operator:
            return Sender.unproven()
        if self.channel == "webchat" and "operator.admin" in self.scopes:
            # The gateway counts its admin as an owner. Like a shell, that proves access and names nobody.
            return Sender(self.channel, "", via="admin", agent=self.agent)
        chat = reply_target(self.channel, self.id, self.source, self.to, self.thread)
        return Sender(self.channel, self.id, self.name, chat=chat, agent=self.agent, group=group_in(self.source, chat))


class PlannerRequest(RequestBody):
    words: str = ""
    sender: ClaimedSender = Field(default_factory=ClaimedSender)


class Press(RequestBody):
    data: str
    message_text: str = ""
    sender: ClaimedSender = Field(default_factory=ClaimedSender)


class CallResult(RequestBody):
    result: Any = None
    error: str | None = None


def agent_routes(app: App, attachment: Attachment) -> APIRouter:
    router, hooks = APIRouter(), attachment.hooks

    @router.post("/tool")
    def tool(call: ToolCallRequest) -> Json:
        origin, turn = call.context.origin(attachment.current_config()), call.context.turn
        if turn.session_key:
            origin = origin.model_copy(update={"circle": hooks.circle_of(turn)})
        return call_tool(app, call.params, origin, leaves_no_record=turn.is_incognito)

    @router.post("/hooks/{name}")
    def hook(name: str, call: HookCall) -> Json:
        return {"result": hooks.answer(name, call)}

    @router.get("/status")
    def status() -> Json:
        return app.status()

    @router.post("/audit")
    def audit() -> Json:
        run_cycle(app)
        return {"ok": True}

    return router


def operator_routes(app: App) -> APIRouter:
    router = APIRouter()

    @router.post("/planner")
    def command(call: PlannerRequest, is_operator: IsOperator) -> Json:
        message = chat.answer(app, call.words, call.sender.believed(is_operator=is_operator))
        return {"text": message.text, "payload": payload(message, call.sender.channel)}

    @router.post("/press")
    def press(call: Press, is_operator: IsOperator) -> Json:
        reply = chat.press(app, call.data, call.sender.believed(is_operator=is_operator))
        return press_response(reply, call.message_text)

    @router.post("/send-test", dependencies=[Depends(require_operator)])
    def send_test() -> Json:
        return {"channels": app.send_test()}

    return router


def host_routes(app: App) -> APIRouter:
    router = APIRouter()

    # An event names files to read and the chat to show, so the agent token is not enough.
    @router.post("/hosts/{name}", dependencies=[Depends(require_operator)])
    async def host_event(
        name: str, request: Request, is_handed_over: Annotated[bool, Query(alias="handedOver")] = False
    ) -> Json:
        if name not in hooked_hosts.FOLDERS:
            raise NotFoundError(f"There are hooks for {', '.join(hooked_hosts.FOLDERS)}, and for no other host.")
        event = HookedEvent(app, read_event(await request.body()), chat.answer_reader, is_handed_over)
        return {"result": await run_in_threadpool(hooked_hosts.answer, name, event)}

    return router


def link_routes(app: App, attachment: Attachment) -> APIRouter:
    router = APIRouter()

    @router.post("/link")
    async def link(is_operator: IsOperator, leadline_shim: Annotated[str, Header()] = "unknown") -> Response:
        opened = attachment.open(shim_version=one_line(leadline_shim, 40), trusted=is_operator)
        return LinkResponse(opened, attachment.state, attachment.closed)

    @router.post("/link/{call_id}")
    async def settle(call_id: str, reply: CallResult, is_operator: IsOperator) -> Json:
        if attachment.link and (is_operator or not attachment.link.trusted):
            attachment.link.settle(call_id, reply.result, reply.error)
        return {"ok": True}

    @router.get("/service")
    def service() -> Json:
        link = attachment.link
        shim = {"version": link.shim_version, "trusted": link.trusted} if link else None
        return {
            "version": __version__,
            "shim": shim,
            "routes": list(app.auditor.routes),
            "alertsNeedGateway": bool(app.config.report_target and not app.config.telegram.bot_token),
            "deliveryProblems": app.delivery_problems(),
            "settingsDigest": app.config.digest,
            "gateMode": app.config.gate.mode,
            "coverage": [one.to_json() for one in app.coverage()],
        }

    return router
