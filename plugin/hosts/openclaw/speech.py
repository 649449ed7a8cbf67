"""Works out which of an agent's words the gateway shows to a person."""

import re
from dataclasses import dataclass

from leadline.auditor.records.reply import Chat, Speaker
from leadline.bridges.base.document import Json
from leadline.plugin.hosts.openclaw.config_file import dig
from leadline.plugin.hosts.openclaw.gateway_config import GatewayConfig
from leadline.plugin.hosts.openclaw.turns import WEB_CHAT, TurnContext, chat_at

_DIRECTIVES = re.compile(r"\[\[\s*(?:reply_to|audio_as_voice)[^\]]{0,100}\]\]")
_SILENCE = ("NO_REPLY", "ANNOUNCE_SKIP", "REPLY_SKIP")
_ALL_IS_WELL = re.compile(r"\A[*`\s]{0,6}HEARTBEAT_OK\W{0,6}|[*`]{0,3}HEARTBEAT_OK\W{0,6}\Z")
_LONGEST_ACKNOWLEDGEMENT = 300
_CLOSING_IS_PRIVATE = "Delivery: Final assistant text is not automatically delivered"
_SENDING = ("send", "reply", "thread-reply", "sendAttachment", "sendWithEffect", "upload-file")


def spoken(text: str, *, prompted: bool) -> str:
    """Removes the gateway's directives and silence markers, and a heartbeat's short remark beside HEARTBEAT_OK."""
    text, acknowledgements = _ALL_IS_WELL.subn("", _DIRECTIVES.sub("", text).strip())
    is_dropped = acknowledgements and not prompted and len(text.strip()) <= _LONGEST_ACKNOWLEDGEMENT
    return "" if is_dropped or text.strip(" .*`") in _SILENCE else text.strip()


def shows_only_tool_messages(gateway: GatewayConfig, turn: TurnContext, prompt: str) -> bool:
    """Tells whether the closing text stays private, so that the reply is what the `message` tool sends."""
    in_groups = dig(gateway.data, "messages", "groupChat", "visibleReplies") if turn.is_group else None
    chosen = in_groups or dig(gateway.data, "messages", "visibleReplies")
    # A runner may choose this itself, as Codex does in direct chats. The gateway then tells the model.
    is_chosen = chosen == "message_tool" or _CLOSING_IS_PRIVATE in prompt
    return is_chosen and turn.trigger == "user" and turn.channel != WEB_CHAT


@dataclass(frozen=True)
class ToolMessage:
    text: str
    chat: Chat | None
    is_addressed: bool
    """Whether the call names its chat. Otherwise the gateway sends it to the session's."""
    key: str = "notificationText"
    """The parameter that holds its text."""

    def is_to_own_chat(self, speaker: Speaker) -> bool:
        return not self.is_addressed or self.chat is speaker.chat

    def answers(self, speaker: Speaker) -> bool:
        """Tells whether it is the reply to a person's request, and not a message that the agent was to send."""
        return speaker.prompted and self.is_to_own_chat(speaker)


def tool_message(tool: str, params: Json, speaker: Speaker) -> ToolMessage | None:
    if tool == "heartbeat_respond":
        text = params.get("notificationText") if params.get("notify") is True else None
        return ToolMessage(str(text), speaker.chat, is_addressed=False) if text else None
    if tool != "message" or (params.get("action") or "send") not in _SENDING or params.get("dryRun") is True:
        return None
    key = next((key for key in ("message", "text", "content", "caption") if _first(params, key)), "message")
    text = _first(params, key)
    if (attached := _first(params, "media", "mediaUrl", "path", "filePath")) and text:
        # As a closing answer would attach it, so that "I've sent you the file" is read as this very message.
        text += f"\nMEDIA:{attached}"
    here, target = speaker.chat, _first(params, "target", "to", "channelId")
    if not target:
        return ToolMessage(text, here, is_addressed=False, key=key)
    prefix = target.partition(":")[0] if ":" in target else ""
    channel = _first(params, "channel") or (here.channel if here else prefix)
    chat = chat_at(channel, target, _first(params, "accountId") or None, _first(params, "threadId") or None)
    return ToolMessage(text, here if chat.is_same(here) else chat, is_addressed=True, key=key)


def _first(params: Json, *keys: str) -> str:
    return next((str(params[key]) for key in keys if isinstance(params.get(key), str | int) and params[key]), "")
