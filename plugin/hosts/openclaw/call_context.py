"""What the gateway says about one tool call, and what follows from it for the agent's evidence."""

from typing import Any

from pydantic import Field

from leadline.auditor.records.evidence import Origin
from leadline.bridges.base.document import Document, Json
from leadline.plugin.hosts.openclaw.gateway_config import TITLE, GatewayConfig, state_dir
from leadline.plugin.hosts.openclaw.policy import approvals_refusal, command_refusal, conversation_limits, exec_settings
from leadline.plugin.hosts.openclaw.tool_rules import dotted
from leadline.plugin.hosts.openclaw.turns import TurnContext


class CallContext(Document):
    agent_id: str = Field("main", min_length=1, max_length=200)
    session_key: str = ""
    requester_sender_id: str = ""
    delivery_to: str = ""
    workspace_dir: str | None = None
    message_channel: str | None = None
    model: str | None = None
    sandboxed: bool = False
    permission_mode: str | None = None
    exec_host: str | None = None
    exec_allowed: bool | None = None
    """Whether the turn's final tool list has exec. Unknown outside a turn, or without conversation access."""
    policy: Json = Field(default_factory=dict)
    """The tool rules of the running gateway, which a service under another user has no other way to see."""
    approvals: Any = None

    @property
    def turn(self) -> TurnContext:
        return TurnContext(
            session_key=self.session_key,
            channel=self.message_channel or "",
            chat_id=self.delivery_to,
            sender_id=self.requester_sender_id,
        )

    def origin(self, gateway: GatewayConfig) -> Origin:
        """Returns the origin of the call's evidence. The call can add to `gateway`'s limits, and never lift one."""
        configs = (gateway, GatewayConfig(self.policy))
        hosts = {self.exec_host, *(exec_settings(config, self.agent_id).get("host") for config in configs)}
        workspace = self.workspace_dir or gateway.workspaces.get(self.agent_id) or state_dir() / "workspace"
        reasons = (self._session_refusal(), *map(self._config_refusal, configs))
        return Origin(
            agent=self.agent_id,
            host=TITLE,
            workspace=str(workspace),
            commands_refused=next(filter(None, reasons), None),
            files_elsewhere=self.sandboxed or bool(hosts & {"node", "sandbox"}),
        )

    def _session_refusal(self) -> str | None:
        if self.sandboxed:
            return "the gateway runs this session in a sandbox"
        if self.exec_allowed is False:
            return "the gateway withholds exec from this conversation"
        if self.exec_host in ("node", "sandbox"):
            return f"the gateway runs this session's commands on a {self.exec_host}"
        if self.permission_mode not in (None, "full"):
            return f"the gateway's permission mode for this session is {self.permission_mode}"
        return approvals_refusal(self.approvals, self.agent_id)

    def _config_refusal(self, gateway: GatewayConfig) -> str | None:
        if refusal := command_refusal(gateway, self.agent_id, self.model):
            return refusal
        if self.exec_allowed is None and (keys := next(conversation_limits(gateway, self.message_channel), None)):
            return f"the gateway's {dotted(keys)} may withhold exec from this conversation"
        return None
