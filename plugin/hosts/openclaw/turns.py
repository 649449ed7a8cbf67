"""Works out who speaks in a turn and where, from what the gateway says of it."""

import re

from pydantic import Field

from leadline.auditor.records.circles import OPERATORS
from leadline.auditor.records.reply import Chat, Speaker
from leadline.bridges.base.text import one_line
from leadline.plugin.app.audiences import chat_key, circle_of, operators
from leadline.plugin.app.config import Config
from leadline.plugin.hosts.openclaw.gateway_config import TITLE, GatewayConfig
from leadline.plugin.hosts.openclaw.policy import exec_settings
from leadline.plugin.operations.request_body import RequestBody

WEB_CHAT = "webchat"
_NO_ADAPTER = ("", WEB_CHAT, "heartbeat", "cron", "internal")
_OWN_SESSION = re.compile(
    r"agent:[^:]+:(?:(?P<channel>[^:]+):(?:[^:]+:)?)?(?P<kind>group|channel|direct|dm):(?P<id>.+)"
)


def chat_at(channel: str, to: str, account_id: str | None = None, thread: str | None = None) -> Chat:
    to, _, named = to.partition(":thread:")
    # Telegram names a private chat's topic as CHAT:ID, and a forum's in the address itself.
    thread = None if ":topic:" in to else thread or named.rpartition(":")[2] or None
    return Chat(channel=channel, to=to, account_id=account_id, thread=thread, key=chat_key(channel, to))


class Route(RequestBody):
    """Where the gateway last delivered for the session. Several direct chats can share one."""

    channel: str = ""
    to: str = ""
    thread_id: str | None = None
    chat_type: str = ""
    label: str = ""


class TurnContext(RequestBody):
    agent_id: str = "main"
    session_key: str = ""
    session_id: str = ""
    run_id: str = ""
    workspace_dir: str | None = None
    trigger: str = "user"
    source_tool: str = ""
    """What began a turn that no person did, such as `cron` or `sessions_send`."""
    channel: str = ""
    chat_id: str = ""
    sender_id: str = ""
    account_id: str | None = None
    route: Route = Field(default_factory=Route)
    requester_session_key: str | None = None
    exec_allowed: bool | None = None

    @property
    def is_incognito(self) -> bool:
        return self.session_key.rpartition(":")[2].startswith("incognito-")

    @property
    def is_group(self) -> bool:
        own = _OWN_SESSION.fullmatch(self.session_key)
        by_key = bool(own and own["kind"] in ("group", "channel")) or self.chat_id.startswith("-")
        return by_key or (self._has_own_route and self.route.chat_type in ("group", "channel"))

    @property
    def _has_own_route(self) -> bool:
        keys = {chat_key(self.channel, name) for name in (self.chat_id, self.sender_id) if name}
        return chat_key(self.route.channel, self.route.to) in keys

    @property
    def chat(self) -> Chat | None:
        if self.channel == WEB_CHAT and self.trigger == "user":
            return Chat(channel=WEB_CHAT, to=self.session_key, is_live=True)
        if self.channel in _NO_ADAPTER or not self.chat_id:
            return None
        in_key = re.search(r":(?:topic|thread):.+", self.session_key)
        if self._has_own_route:
            to, thread = self.route.to.removeprefix(f"{self.channel}:"), self.route.thread_id
        else:
            to, thread = self.chat_id, None
        is_bare = not thread and ":topic:" not in to and ":thread:" not in to
        return chat_at(self.channel, to + (in_key[0] if in_key and is_bare else ""), self.account_id, thread)

    def circle(self, config: Config) -> str:
        if self.channel not in _NO_ADAPTER and (to := self.chat_id or self.sender_id):
            is_direct = self._has_own_route and self.route.chat_type == "direct"
            return circle_of(config, self.channel, to, alone_with=self.sender_id if is_direct else "")
        # What is said in a session stays in its history, wherever this turn's answer goes.
        if own := _OWN_SESSION.fullmatch(self.session_key):
            named = (person.partition(":")[0] for person in operators(config) if person.endswith(f":{own['id']}"))
            return circle_of(config, own["channel"] or next(named, "direct"), own["id"])
        return OPERATORS

    @property
    def place(self) -> str:
        if self.trigger != "user":
            return "the heartbeat" if self.trigger == "heartbeat" else "a scheduled job"
        if self.channel in _NO_ADAPTER:
            return "the web chat"
        label = self.route.label.partition(" id:")[0] if self._has_own_route else ""
        name, channel = one_line(label or self.chat_id, 50), self.channel.capitalize()
        return f'the {channel} group "{name}"' if self.is_group else f"the {channel} chat with {name}"

    def speaker(self, config: Config, gateway: GatewayConfig) -> Speaker:
        sandbox = gateway.section("agents", "defaults", "sandbox") | (gateway.agent(self.agent_id).get("sandbox") or {})
        is_main = self.session_key == f"agent:{self.agent_id}:main"
        boxed = sandbox.get("mode") == "all" or (sandbox.get("mode") == "non-main" and not is_main)
        host = exec_settings(gateway, self.agent_id).get("host")
        return Speaker(
            agent=self.agent_id,
            host=TITLE,
            session=self.session_key,
            run=self.run_id,
            workspace=self.workspace_dir,
            chat=self.chat,
            circle=self.circle(config),
            place=self.place,
            prompted=self.trigger == "user",
            may_use_tools=self.exec_allowed is not False,
            files_elsewhere=boxed or host in ("node", "sandbox"),
        )
