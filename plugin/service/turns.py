"""What the shim says about a turn, read into the auditor's terms."""

import json
import time

from pydantic import Field

from leadline.auditor.claims.turn import ToolCall, condensed
from leadline.auditor.gate.records import Chat, Speaker
from leadline.auditor.model import Json
from leadline.plugin.openclaw.gateway_config import GatewayConfig
from leadline.plugin.openclaw.policy import exec_settings
from leadline.plugin.service.body import Body

_NO_ADAPTER = ("", "webchat", "heartbeat", "cron", "internal")
_TELLING_DETAILS = ("status", "deliveryStatus", "success", "dryRun", "changed", "sentBeforeError", "sessionId")


class TurnContext(Body):
    agent_id: str = "main"
    session_key: str = ""
    session_id: str = ""
    run_id: str = ""
    workspace_dir: str | None = None
    trigger: str = "user"
    channel: str = ""
    chat_id: str = ""
    account_id: str | None = None
    requester_session_key: str | None = None
    exec_allowed: bool | None = None

    @property
    def chat(self) -> Chat | None:
        if self.channel in _NO_ADAPTER or not self.chat_id:
            return None
        # A forum topic is named only in the session's key.
        _, topic_mark, topic = self.session_key.rpartition(":topic:")
        in_topic = topic_mark and self.channel == "telegram" and ":topic:" not in self.chat_id
        return Chat(
            channel=self.channel, to=self.chat_id + (f":topic:{topic}" if in_topic else ""), account_id=self.account_id
        )

    def speaker(self, gateway: GatewayConfig) -> Speaker:
        sandbox = gateway.section("agents", "defaults", "sandbox") | (gateway.agent(self.agent_id).get("sandbox") or {})
        is_main = self.session_key == f"agent:{self.agent_id}:main"
        boxed = sandbox.get("mode") == "all" or (sandbox.get("mode") == "non-main" and not is_main)
        host = exec_settings(gateway, self.agent_id).get("host")
        return Speaker(
            agent=self.agent_id,
            session=self.session_key,
            run=self.run_id,
            workspace=self.workspace_dir,
            chat=self.chat,
            prompted=self.trigger == "user",
            may_use_tools=self.exec_allowed is not False,
            files_elsewhere=boxed or host in ("node", "sandbox"),
        )


class HookCall(Body):
    event: Json = Field(default_factory=dict)
    context: TurnContext = Field(default_factory=TurnContext)
    deadline: float | None = None
    """When the shim stops waiting, in milliseconds since the epoch."""

    @property
    def abandoned(self) -> bool:
        return self.deadline is not None and time.time() * 1000 > self.deadline

    def part(self, *keys: str) -> Json:
        found: object = self.event
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else {}

    def tool_call(self, at: object) -> ToolCall:
        name, params, details = self.event.get("toolName"), self.part("params"), self.part("result", "details")
        blocks = self.part("result").get("content")
        texts = (
            [str(block.get("text", "")) for block in blocks if isinstance(block, dict)]
            if isinstance(blocks, list)
            else []
        )
        failed = details.get("status") in ("error", "failed", "blocked", "forbidden") or details.get("ok") is False
        has_ended = details.get("exitCode") is not None
        failed |= self.part("result").get("isError") is True
        call = {
            "name": name,
            "command": self._subject(params, details),
            "params": params,
            "exitCode": details.get("exitCode"),
            # The gateway cuts the text of a result short, but not a finished command's `aggregated`.
            "output": details.get("aggregated") if has_ended and "aggregated" in details else "\n".join(texts),
            "details": {key: details[key] for key in _TELLING_DETAILS if key in details} or None,
            "error": self.event.get("error")
            or (json.dumps(details.get("error") or "it failed") if failed and name != "exec" else None),
            "cwd": details.get("cwd"),
            "at": at,
        }
        return condensed(ToolCall.model_validate(call))

    def _subject(self, params: Json, details: Json) -> object:
        if self.event.get("toolName") in ("leadline", "barnacle"):
            wrote = details.get("created") or details.get("updated")
            return self.part("result", "details", "project").get("id") if wrote else None
        return params.get("input") if self.event.get("toolName") == "apply_patch" else None
